"""What the reader gives, and the one door through which any frame comes in."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.files.units import THREE_DIGITS, is_currency
from tfs_core.wording import listing

EXACT_INTEGERS = 2**53
"""From here on, a float no longer tells whole numbers apart."""
_UNITS = "tfs_units"


@dataclass(frozen=True, eq=False)
class Table:
    """A file's table, as `read_table` gives it.

    Attributes
    ----------
    frame : DataFrame
        The rows. Its `attrs` remember the units that were taken off the numbers.
    notes : list of str
        All that was guessed or skipped.
    name : str
        What messages call the file.
    doubtful : list of int
        The lines that only look like units or totals, which `drop_doubtful` leaves out.
    written : mapping
        By column, the cells as the file spells them.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> table = tfs.read_table(b"price,sold\\n1.50,yes\\n2.25,no\\n")
    >>> table.frame["price"][0].item(), table.as_written(["price"])["price"][0]
    (1.5, '1.50')
    """

    frame: pd.DataFrame
    notes: list[str]
    name: str
    doubtful: list[int] = field(default_factory=list)
    written: Mapping[str, pa.ChunkedArray] = field(default_factory=dict, repr=False)

    def as_written(self, columns: Iterable[str]) -> pd.DataFrame:
        """`frame`, with the file's own text in those of `columns` that an export would respell.

        So `NA` and `1.50` pass unchanged through what does not use them.
        """
        texts = {
            name: pc.if_else(pc.equal(cells, ""), None, cells).to_pandas()
            for name in columns
            if (cells := self.written.get(name)) is not None
            and not cells.equals(_exported(self.frame[name]))
        }
        return replaced(self.frame, texts)


def replaced(frame: pd.DataFrame, columns: Mapping[Any, Any]) -> pd.DataFrame:
    """`frame` with other values in some columns. The rest is not copied."""
    if not columns:
        return frame
    frame = frame.copy(deep=False)
    for name, column in columns.items():
        frame[name] = column
    return frame


def as_frame(given: Any) -> Any:
    """A DataFrame for a `Table`, or for an Arrow, polars or similar frame. The rest stays as it is.

    Units that the reader took off go back into the cells, where nothing can lose them.
    """
    if isinstance(given, Table):
        given = given.frame
    if isinstance(given, pd.DataFrame):
        return _with_units(given)
    if hasattr(given, "__arrow_c_stream__") and hasattr(given, "schema"):
        return arrow_frame(pa.table(given), [])
    return given


def remembering_units(frame: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    """Their range and decimals later tell whether the user has converted the numbers since."""
    for name, unit in units.items():
        if frame[name].dtype.kind in "if" and len(values := frame[name].dropna().to_numpy()):
            decimals = next((n for n in range(9) if (values.round(n) == values).all()), None)
            marks = [unit, float(values.min()), float(values.max()), decimals]
            frame.attrs.setdefault(_UNITS, {})[name] = marks
    return frame


def _are_as_read(numbers: pd.Series, low: float, high: float, decimals: int | None) -> bool:
    """Rows may have been dropped, and gaps filled with 0 or with one value such as the mean."""
    values = pd.Series(numbers[numbers != 0].dropna().unique())
    finer = 0 if decimals is None else (values.round(decimals) != values).sum()
    return bool(values.between(low, high).all()) and finer <= min(1, len(values) // 3)


def _with_units(frame: pd.DataFrame) -> pd.DataFrame:
    if _UNITS not in frame.attrs or not frame.columns.is_unique:
        return frame
    frame = frame.copy(deep=False)
    for name, (unit, *marks) in frame.attrs.pop(_UNITS).items():
        if name in frame and frame[name].dtype.kind in "if" and _are_as_read(frame[name], *marks):
            frame[name] = with_unit(frame[name], unit)
    return frame


def with_unit(numbers: pd.Series, unit: str) -> pd.Series:
    """As text, from which `read_numbers` gives them back exactly."""
    if unit == THREE_DIGITS:  # Whichever way the mark was read.
        is_whole = numbers.abs().min() >= 1000
        return numbers.map(("{:,.0f}" if is_whole else "{:.3f}").format, "ignore").astype("str")
    digits = pa.array(numbers).cast(pa.string()).to_pandas().set_axis(numbers.index)
    return unit + digits if len(unit) == 1 and is_currency(unit) else digits + f" {unit}"


def arrow_frame(table: pa.Table, notes: list[str]) -> pd.DataFrame:
    """With the index that pandas stored as columns, unless it only numbers the rows."""
    columns = list(zip(table.column_names, map(_series, table.columns), strict=True))
    for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, dict) and level["name"] is not None:  # Stored as its ends alone.
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == len(table):
                columns.append((str(level["name"]), pd.Series(numbers)))
    columns = [
        ("index" if name.startswith("__index_level_") else name, column)
        for name, column in columns
        if not (name.startswith("__index_level_") and column.dtype.kind in "iu")
    ]
    names = unique_names([name for name, _ in columns], notes)
    return pd.DataFrame({name: column for name, (_, column) in zip(names, columns, strict=True)})


def _series(column: pa.ChunkedArray) -> pd.Series:
    kind = column.type
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):  # As in polars.
        column = column.cast(pa.dictionary(pa.int32(), pa.string(), kind.ordered))
    elif pa.types.is_decimal(kind):
        digits = column.cast(pa.string())
        column = digits.cast(pa.float64())  # A direct cast does not round well.
        if not kind.scale and is_long(column):
            column = digits
    elif pa.types.is_integer(kind) and column.null_count and is_long(column):
        return column.to_pandas(
            types_mapper={pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}.get
        )
    elif pa.types.is_null(kind):
        column = column.cast(pa.float64())
    elif pa.types.is_time(kind):
        return pd.to_timedelta(column.cast(pa.string()).to_pandas())
    elif pa.types.is_binary(kind):  # Older writers do not mark text as text.
        texts = [cell and cell.decode(errors="backslashreplace") for cell in column.to_pylist()]
        column = pa.chunked_array([texts], pa.string())
    series = column.to_pandas(date_as_object=False)
    return series.astype("boolean") if pa.types.is_boolean(kind) and column.null_count else series


def is_long(numbers: pa.ChunkedArray) -> bool:
    return any(abs(end or 0) >= EXACT_INTEGERS for end in pc.min_max(numbers).as_py().values())


def _exported(column: pd.Series) -> pa.ChunkedArray:
    cells = pa.chunked_array(
        pa.array(column if column.dtype.kind in "iuf" else column.astype("str"))
    )
    return cells.cast(pa.string()).fill_null("")


def unique_names(cells: Sequence[str], notes: list[str]) -> list[str]:
    """Names on one line each. A blank one is made up, and a repeated one is numbered."""
    given = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    taken, names = set(given), []
    copies: Counter[str] = Counter()
    for position, cell in enumerate(given, start=1):
        stem = name = cell or f"column_{position}"
        if not cell or copies[stem]:
            while name in taken:
                copies[stem] += 1
                name = f"{stem}_{max(2, copies[stem])}"
        copies[stem] = max(1, copies[stem])
        taken.add(name)
        names.append(name)
    made = [name for name, cell in zip(names, given, strict=True) if name != cell]
    if made and any(given):
        notes.append(f"Columns with a blank or repeated name were called {listing(made)}.")
    return names

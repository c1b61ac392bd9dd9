"""What a column of text holds: one rule for files, DataFrames, later rows and `fit`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.errors import InputError
from tfs_core.files import numerals
from tfs_core.files.dates import DATE_TEXT, date_order, is_date, read_dates, serial_dates
from tfs_core.files.table import EXACT_INTEGERS, is_long, remembering_units
from tfs_core.files.units import CLOCK, THREE_DIGITS, conversions, convert
from tfs_core.wording import counted, listing, quoted

UNREADABLE = "neither numbers nor text"
_MOST_STRAY_TEXT = 0.1
FEW_VALUES = 10
_SAMPLE_CELLS = 2_000
_MISSING = pa.array(sorted(numerals.MISSING))
_MISSING_WORDS = pa.array(sorted(numerals.MISSING - {""}))
_PLACES = {
    *("EU", "EMEA", "APAC", "LATAM", "ANZ", "MEA", "MENA", "AF", "AS", "OC", "SA", "EUROPE"),
    *("ASIA", "AFRICA", "ZA", "BW", "AO", "ZM", "ZW", "KE", "NG", "US", "GB", "DE", "FR", "CN"),
}
_THREE_DIGITS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_FILE_SAMPLE_CELLS = 20_000
_WIDE_COLUMNS, _FEW_ROWS = 100, 1_000

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


def is_number_type(dtype: Any) -> bool:
    return dtype.kind in "iuf" and not isinstance(dtype, pd.CategoricalDtype)


def is_category_type(dtype: Any) -> bool:
    """Whether the type itself says that the values are categories, whatever they look like."""
    return isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b"


def is_readable(column: pd.Series) -> bool:
    """False for lists, dicts and complex numbers."""
    if column.dtype == object:
        kinds = set(map(type, column))
        return not any(issubclass(kind, list | dict | set | np.ndarray | complex) for kind in kinds)
    return column.dtype.kind != "c"


def readable(column: pd.Series, what: str) -> pd.Series:
    if not is_readable(column):
        raise InputError(f"{what} holds {UNREADABLE}: give one plain value a cell.")
    return column


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers."""

    values: pd.Series
    strays: pd.Series
    """The cells that are neither a number nor a gap."""
    words: pd.Series
    """Those, and the cells that hold a usual word for a gap, such as "unknown"."""
    remarks: list[str]
    """What else was guessed or taken off."""
    unit: str
    """The one that all values are in: the commonest of those written."""
    bounds: Bools
    """Which values stand for a limit, as 100 does for `>100`."""

    @classmethod
    def joined(cls, parts: Collection["Numbers"]) -> "Numbers":
        """For judging several tables' columns as one. Their units are not matched."""
        values, strays, words = (
            pd.concat([getattr(part, name) for part in parts], ignore_index=True)
            for name in ("values", "strays", "words")
        )
        return cls(values, strays, words, [], "", np.concatenate([part.bounds for part in parts]))

    @property
    def plausible(self) -> bool:
        """Whether the column is one of numbers with a few slips, rather than one of names."""
        if self.bounds.any():
            # `<=50K` and `>50K` are classes, and so are `1+` and `2+`.
            exact, limits = self.values[~self.bounds].dropna(), self.values[self.bounds]
            if exact.nunique() <= (FEW_VALUES if limits.isin(exact).any() else 2):
                return False
        if self.strays.empty:
            return self.values.count() > 0 or self.words.nunique() < 2
        few = len(self.strays) <= _MOST_STRAY_TEXT * (len(self.strays) + self.values.count())
        return few and self.values.nunique() > FEW_VALUES

    def notes(self, column: str) -> list[str]:
        notes = [f"In {column!r}, {remark}." for remark in self.remarks]
        if self.unit:
            notes.append(unit_note(column, self.unit))
        if len(self.words):
            notes.append(
                f"{column!r} is read as numbers, with a gap for {counted(len(self.words), 'cell')} "
                f"holding {listing(sorted(set(map(str, self.words))), 4)}."
            )
        return notes


def unit_note(column: str, unit: str) -> str:
    if unit == CLOCK:
        return f"In {column!r}, a time such as 12:30 counts as 12.5."
    return f"The numbers of {column!r} are in {unit!r}."


def read_numbers(
    column: pd.Series, missing: Collection[Any] = (), decimal: str | None = None
) -> Numbers:
    """A date counts in days, a duration in seconds, and each of `missing` is a gap."""
    remarks: list[str] = []
    codes = pd.to_numeric(pd.Series(list(missing), dtype=object), errors="coerce").astype(float)
    unit = ""
    if column.dtype.kind == "m":
        column, unit = column.dt.total_seconds(), "s"
    elif is_date(column):
        column = (read_dates(column) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    if column.dtype.kind in "iufb":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        read = pd.Series(values, index=column.index).mask(np.isin(values, codes))
        none = column.iloc[:0]
        return Numbers(read, none, none, remarks, unit, np.zeros(len(read), dtype=bool))

    found, distinct = pd.factorize(column)
    cells = pd.Series(distinct.to_numpy(dtype=object), dtype=object)
    written = _written(cells, decimal, remarks)
    is_code = np.isin(written.values, codes.dropna())
    if missing:
        is_code |= cells.map(_folded).isin([*map(_folded, missing)]).to_numpy()
    written.values[is_code] = np.nan
    values, unit = _in_one_unit(written, np.bincount(found + 1)[1:], remarks)
    bounds = np.flatnonzero(written.bounds & ~np.isnan(values))
    for at in bounds[:1]:
        remarks.append(f"a limit such as {quoted(cells[at])} counts as {values[at]:.15g}")
    texts = cells[np.isnan(values) & ~is_code].map(_folded)
    words = ~texts.isin({"", "?"})
    strays = words & ~texts.isin(numerals.GAPS_AMONG_NUMBERS)
    is_word, is_stray = (np.isin(found, texts.index[some]) for some in (words, strays))
    read = pd.Series(np.append(values, np.nan)[found], index=column.index)
    return Numbers(read, column[is_stray], column[is_word], remarks, unit, np.isin(found, bounds))


def has_three_digits(column: pd.Series) -> bool:
    """Whether all of many cells are like `1.234`, which may be a thousand times as much."""
    cells = column.dropna() if column.dtype == "str" else ()
    return len(cells) >= FEW_VALUES and all(map(_THREE_DIGITS.fullmatch, cells))


def holds_numbers(column: pd.Series) -> bool:
    """The type of a column that nobody has set: numbers, or else categories."""
    if column.dtype.kind in "mM" or is_category_type(column.dtype) or not is_readable(column):
        return False
    truth_values = pd.api.types.infer_dtype(column) == "boolean"
    return not (truth_values or is_date(column)) and read_numbers(column).plausible


def later_numbers(name: str, column: pd.Series, missing: Collection[Any] = ()) -> Numbers:
    """More rows of a column that is known to hold numbers."""
    numbers = read_numbers(readable(column, repr(name)), missing)
    if len(numbers.strays) > numbers.values.count():
        raise InputError(
            f"{name!r} should hold numbers, and holds {numbers.strays.iloc[0]!r}: correct the "
            "column."
        )
    return numbers


def _written(cells: pd.Series, decimal: str | None, remarks: list[str]) -> numerals.Written:
    """Cells of any type. A time among them says the same as text."""
    is_text = np.array([isinstance(cell, str | time | timedelta) for cell in cells], dtype=bool)
    numbers = pd.to_numeric(cells.mask(is_text), errors="coerce")
    written = numerals.Written.bare(np.array(numbers, dtype=np.float64))
    texts = pc.utf8_trim_whitespace(pa.array([*map(str, cells[is_text])], pa.string()))
    if decimal is None:
        decimal, doubt = numerals.guess_decimal([texts[:_SAMPLE_CELLS].to_pylist()], ",")
        remarks += filter(None, [doubt])
    said = numerals.written_numbers(texts, decimal, remarks)
    written.values[is_text], written.units[is_text] = said.values, said.units
    written.bounds[is_text] = said.bounds
    return written


def _in_one_unit(written: numerals.Written, rows: Ints, remarks: list[str]) -> tuple[Floats, str]:
    """The numbers in the unit of the most `rows`, and that unit. NaN where it cannot be had."""
    values, units = written.values.copy(), written.units
    has_unit = ~np.isnan(values) & (units != "")
    if not has_unit.any():
        return values, ""
    # `12:30` could be in two units, so any other is preferred.
    counts = pd.Series((rows * (units != CLOCK))[has_unit]).groupby(units[has_unit]).sum()
    common = str(counts.idxmax())
    others = [str(unit) for unit in counts.index if unit != common]
    apart = [unit for unit in others if not conversions(unit, common)]
    converted = [unit for unit in others if unit not in apart]
    near = values[units == common]
    for unit in (*converted, ""):
        values[units == unit] = convert(values[units == unit], unit, common, near)[0]
    values[np.isin(units, apart)] = np.nan
    if converted:  # A bare number may then be in any of them, unless it is 0.
        values[(units == "") & (values != 0)] = np.nan
        remarks.append(f"amounts in {listing(converted)} were converted to {common!r}")
    if apart:
        remarks.append(f"amounts in {listing(apart)} cannot be converted to {common!r}")
    return values, common


def _folded(cell: object) -> str:
    return " ".join(str(cell).casefold().split())


def typed_frame(
    names: list[str],
    columns: list[pa.ChunkedArray],
    notes: list[str],
    decimal: str | None,
    delimiter: str | None,
    order: str | None,
    units: Mapping[str, str],
) -> pd.DataFrame:
    """A file's columns of text as numbers, truth values, dates or words, wherever no cell is lost.

    `order` is the user's for dates, and `units` are those that the file gives apart from the cells.
    """
    doubt = None
    if decimal is None:
        rows = max(3, _FILE_SAMPLE_CELLS // len(columns))
        sample = [column[:rows].to_pylist() for column in columns]
        decimal, doubt = numerals.guess_decimal(sample, delimiter)
        if doubt:
            notes.append(f"{doubt[0].upper()}{doubt[1:]}: if that is wrong, name the decimal mark.")
        if decimal == ",":
            notes.append("Numbers were read with a decimal comma.")
    data: dict[str, Values] = {}
    if len(columns) > _WIDE_COLUMNS and len(columns[0]) <= _FEW_ROWS:
        data = _decimal_columns(names, columns, decimal)
    remarks: dict[str, list[str]] = defaultdict(list)
    gaps: set[str] = set()
    units = dict(units)
    for name, cells in zip(names, columns, strict=True):
        if name in data:
            continue
        column = _Column(name, cells, decimal, order)
        data[name] = column.values()
        gaps |= column.gap_words
        if column.unit:
            units[name] = column.unit
            column.remarks.append(f"the unit {column.unit!r} was taken off the numbers")
        elif doubt and has_three_digits(column.cells.to_pandas()):
            units[name] = THREE_DIGITS
        for remark in column.remarks:
            remarks[remark].append(name)
    if gaps := gaps - {""}:
        notes.append(f"Read as missing: {listing(sorted(gaps))}.")
    notes.extend(f"In {listing(where)}, {remark}." for remark, where in remarks.items())
    return remembering_units(pd.DataFrame({name: data[name] for name in names}), units)


def _decimal_columns(
    names: list[str], columns: list[pa.ChunkedArray], decimal: str
) -> dict[str, Values]:
    """The fast path for a wide table: plain decimal numbers and blanks, many columns at a time."""
    found: dict[str, Values] = {}
    for start in range(0, len(columns), _WIDE_COLUMNS):
        block = slice(start, start + _WIDE_COLUMNS)
        cells = pa.chunked_array(chunk for column in columns[block] for chunk in column.chunks)
        cells = pa.chunked_array([cells.combine_chunks()])
        if pc.any(pc.is_in(cells, _MISSING_WORDS)).as_py():  # They are owed a note.
            continue
        numbers = numerals.plain_numbers(pc.if_else(pc.equal(cells, ""), None, cells), decimal)
        if numbers is None:
            continue
        shape = len(names[block]), -1
        marked = pc.match_substring(cells, decimal).to_numpy().reshape(shape).any(axis=1)
        for name, values, is_decimal in zip(
            names[block], numbers.to_numpy().reshape(shape), marked, strict=True
        ):
            if is_decimal and serial_dates(name, values) is None:
                found[name] = values
    return found


class _Column:
    """One column's cells, and what there is to say about how they were read."""

    def __init__(self, name: str, cells: pa.ChunkedArray, decimal: str, order: str | None) -> None:
        self.name, self.decimal, self.order = name, decimal, order
        self.remarks: list[str] = []
        self.unit = ""
        missing = pc.is_in(cells, _MISSING)
        self.gap_words: set[str] = set()
        if pc.any(missing).as_py():
            self.gap_words = set(cells.filter(missing).unique().to_pylist())
            if _is_na_a_name(cells, missing, self.gap_words):
                self.gap_words.remove("NA")
                missing = pc.and_(missing, pc.not_equal(cells, "NA"))
                self.remarks.append("'NA' was kept as a name, like the others")
            cells = pc.if_else(missing, None, cells)
        self.cells = cells

    def values(self) -> Values:
        numbers = numerals.plain_numbers(self.cells, self.decimal)
        if numbers is not None and not self._holds_codes(numbers):
            return self._narrowed(numbers)
        # From here on, each distinct text is looked at once.
        encoded = self.cells.combine_chunks().dictionary_encode()
        texts = _normalised(encoded.dictionary)
        if numbers is None:
            for read in (self._truth_values, self._dates, self._written_numbers):
                if (values := read(texts, encoded.indices)) is not None:
                    return values
        return pd.array(texts.take(encoded.indices), dtype="str")

    def _holds_codes(self, numbers: pa.ChunkedArray) -> bool:
        """Postcodes and long identifiers, which would lose digits as numbers."""
        first = next((cell for cell in self.cells[:20].to_pylist() if cell), "0")
        if not first.lstrip("-").isdigit() or numbers.null_count == len(numbers):
            return False
        lengths = pc.min_max(pc.binary_length(self.cells)).as_py()
        padded = (
            lengths["min"] == lengths["max"] > 3 and pc.any(pc.starts_with(self.cells, "0")).as_py()
        )
        may_be = padded or is_long(numbers)
        if may_be and pc.all(pc.ascii_is_decimal(pc.ascii_ltrim(self.cells, "-"))).as_py():
            self.remarks.append("digits that look like codes were kept as text")
            return True
        return False

    def _narrowed(self, numbers: pa.ChunkedArray | pa.Array) -> Values:
        """Integers where all are whole and none is written as 1.0."""
        values = numbers.to_numpy(zero_copy_only=False)
        if (dates := serial_dates(self.name, values)) is not None:
            self.remarks.append("a spreadsheet's day numbers were read as dates")
            return dates.array
        whole = (np.abs(values) < EXACT_INTEGERS).all() and (values == np.rint(values)).all()
        if whole and not pc.any(pc.match_substring(self.cells, self.decimal)).as_py():
            return values.astype(np.int64)
        return values

    def _truth_values(self, texts: pa.Array, codes: pa.Array) -> Values | None:
        lower = pc.ascii_lower(texts)
        if not pc.all(pc.is_in(lower, pa.array(["true", "false"]))).as_py():
            return None
        truth = pc.equal(lower, "true").take(codes).to_numpy(zero_copy_only=False)
        return pd.array(truth, dtype="boolean") if codes.null_count else truth

    def _dates(self, texts: pa.Array, codes: pa.Array) -> Values | None:
        written = texts.to_pandas()
        is_version = re.match(r"(\d\d?\.){2}\d\d\b", written[0])  # 1.2.10 is as likely that.
        if is_version or not all(map(DATE_TEXT.fullmatch, written)):
            return None
        own = date_order(written)
        if own == "" and not self.order:
            self.remarks.append(
                f"dates such as {quoted(written[0])} could be day first or month first, so they "
                "were kept as text: say which comes first"
            )
            return None
        dates = read_dates(written, self.order)
        if dates.hasnans:
            return None
        if own is not None:
            self.remarks.append(f"dates were read {own or self.order}")
        if re.search(r":\d\d.*[-+]\d\d", written[0]):
            self.remarks.append("times were converted to UTC")
        return dates.array.take(codes.fill_null(-1).to_numpy(), allow_fill=True)

    def _written_numbers(self, texts: pa.Array, codes: pa.Array) -> Values | None:
        if not pc.any(pc.match_substring_regex(texts, r"\pN")).as_py():
            return None
        if is_date(column := texts.to_pandas()):
            return None
        sample = texts[:_SAMPLE_CELLS]
        if np.isnan(numerals.written_numbers(sample, self.decimal, []).values).mean() > 0.95:
            return None  # Names, which are slow to read to the end.
        read = read_numbers(column, decimal=self.decimal)
        written = numerals.written_numbers(texts, self.decimal, [])
        is_clock = np.array(pc.match_substring(texts, ":"))
        as_read = np.isclose(read.values, written.values, rtol=1e-12, atol=0)
        is_whole = as_read & ~written.bounds & ~is_clock & np.isin(written.units, ["", read.unit])
        odd = column[~is_whole]
        odd = odd[~odd.map(_folded).isin(numerals.GAPS_AMONG_NUMBERS)]
        if odd.empty:
            self.gap_words.update(read.words)
            self.remarks += read.remarks
            self.unit = read.unit
            return self._narrowed(pa.array(read.values).take(codes))
        if 2 * len(read.strays) > len(texts) or is_clock.any():
            return None
        self.remarks.append(
            f"numbers stand beside {listing(odd.str[:40], 2)}, so the cells were left as text"
        )
        if self.decimal == "." and not pc.any(pc.match_substring(texts, ",")).as_py():
            return None
        # Only the whole file shows its decimal mark, so these numbers are spelled plainly now.
        plain = [
            text if np.isnan(value) else numerals.respelled(text, value, unit)
            for text, value, unit in zip(column, written.values, written.units, strict=True)
        ]
        return pd.array(pa.array(plain).take(codes), dtype="str")


def _is_na_a_name(cells: pa.ChunkedArray, missing: pa.ChunkedArray, gap_words: set[str]) -> bool:
    """Whether NA is North America or Namibia, or one code among others where blanks are gaps."""
    others = cells.filter(pc.invert(missing)) if "NA" in gap_words else cells[:0]
    if not len(others) or not others[0].as_py()[0].isalpha():
        return False
    names = others.unique().to_pylist()
    if len({name.upper() for name in names} & _PLACES) >= min(2, len(names)):
        return True
    codes = [name for name in names if re.fullmatch("[A-Z]{1,5}", name)]
    return "" in gap_words and len(codes) >= max(3, 0.8 * len(names))


def _normalised(texts: pa.Array) -> pa.Array:
    """One spelling for accents and for spaces, which look the same on screen however stored."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    spaced = pc.replace_substring_regex(texts, "[\u00a0\u2009\u202f]", " ")
    return pa.array([unicodedata.normalize("NFC", text) for text in spaced.to_pylist()])

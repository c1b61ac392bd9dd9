"""Whether a column holds numbers: one rule for files, DataFrames, later rows and `fit`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.errors import InputError
from tfs_core.files import numerals
from tfs_core.files.dates import day_comes_first, is_date, order_doubt, read_dates
from tfs_core.wording import counted, listing

UNREADABLE = "neither numbers nor text"
_MOST_STRAY_TEXT = 0.1
_SAMPLE_CELLS = 2_000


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

    @property
    def plausible(self) -> bool:
        """Whether the column is one of numbers with a few slips, rather than one of names."""
        if self.strays.empty:
            return self.values.count() > 0 or self.words.nunique() < 2
        few = len(self.strays) <= _MOST_STRAY_TEXT * (len(self.strays) + self.values.count())
        return few and self.values.nunique() > 10

    def notes(self, column: str) -> list[str]:
        notes = [f"In {column!r}, {remark}." for remark in self.remarks]
        if len(self.words):
            notes.append(
                f"{column!r} is read as numbers, with a gap for {counted(len(self.words), 'cell')} "
                f"holding {listing(sorted(set(map(str, self.words))), 4)}."
            )
        return notes


def read_numbers(
    column: pd.Series, missing: Collection[Any] = (), n_target: int = 0, decimal: str | None = None
) -> Numbers:
    """A date counts in days, a duration in seconds, and each of `missing` is a gap.

    The first `n_target` rows come from another file, which may write dates in its own order.
    """
    remarks: list[str] = []
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif is_date(column):
        column = _days(column, n_target, remarks)
    if column.dtype.kind in "iufb":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        is_word = is_stray = np.zeros(len(column), dtype=bool)
    else:
        found, distinct = pd.factorize(column)
        cells = pd.Series(distinct.to_numpy(dtype=object), dtype=object)
        numbers = _cell_numbers(cells, decimal, remarks)
        texts = cells[numbers.isna()].map(_folded)
        words = ~texts.isin({"", "?", *map(_folded, missing)})
        strays = words & ~texts.isin(numerals.GAPS_AMONG_NUMBERS)
        values = numbers.reindex(found).to_numpy()
        is_word, is_stray = (np.isin(found, texts.index[some]) for some in (words, strays))
    codes = pd.to_numeric(pd.Series(list(missing), dtype=object), errors="coerce")
    read = pd.Series(values, index=column.index).mask(np.isin(values, codes.astype(float)))
    return Numbers(read, column[is_stray], column[is_word], remarks)


def holds_numbers(column: pd.Series) -> bool:
    """The type of a column that nobody has set: numbers, or else categories."""
    if column.dtype.kind in "mM" or is_category_type(column.dtype) or not is_readable(column):
        return False
    truth_values = pd.api.types.infer_dtype(column) == "boolean"
    return not (truth_values or is_date(column)) and read_numbers(column).plausible


def later_numbers(name: str, column: pd.Series, missing: Collection[Any] = ()) -> Numbers:
    """More rows of a column that is known to hold numbers."""
    if not is_readable(column):
        raise InputError(f"{name!r} holds {UNREADABLE}: give one plain value a cell.")
    numbers = read_numbers(column, missing)
    if len(numbers.strays) > numbers.values.count():
        raise InputError(
            f"{name!r} should hold numbers, and holds {numbers.strays.iloc[0]!r}: correct the "
            "column."
        )
    return numbers


def _days(column: pd.Series, n_target: int, remarks: list[str]) -> pd.Series:
    usual = day_comes_first(column)
    sides = [side for side in (column.iloc[:n_target], column.iloc[n_target:]) if len(side)]
    remarks += [doubt for side in sides if (doubt := order_doubt(side, usual))][:1]
    dates = pd.concat([read_dates(side, usual) for side in sides])
    return (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)


def _cell_numbers(cells: pd.Series, decimal: str | None, remarks: list[str]) -> pd.Series:
    is_text = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
    numbers = pd.to_numeric(cells.mask(is_text), errors="coerce").astype(np.float64)
    texts = pc.utf8_trim_whitespace(pa.array(cells[is_text].tolist(), pa.string()))
    if decimal is None:
        decimal, doubt = numerals.guess_decimal(texts[:_SAMPLE_CELLS].to_pylist(), ",")
        remarks += filter(None, [doubt])
    numbers[is_text] = numerals.written_numbers(texts, decimal, remarks).to_pandas().to_numpy()
    return numbers


def _folded(cell: object) -> str:
    return " ".join(str(cell).casefold().split())

"""Columns that name or number the rows. In a file sorted by its label, one gives the label away."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.files.column_types import is_number_type

DATE = "a date"
IDENTIFIER = "an identifier or free text"
ROW_NUMBER = "a running row number"

_LEAST_ROWS = 15
_MOST_ROWS = 5000
# Deleting some rows leaves holes in the count.
_LEAST_FILLED = 0.6
_MOST_CATEGORIES = 200
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier)|id[\W_].*|index|idx|row|unnamed.*|mrn"
    r"|(row|patient|subject|participant|customer|user|record|case|sample|person|student)"
    r"[\W_]?(id|no|nr|num|number|code)|patient|subject|participant)|.*[a-z]I[Dd]"
)


def named_like_identifier(name: str) -> bool:
    return _IDENTIFIER_NAME.fullmatch(name.strip()) is not None


def is_identifier(name: str, column: pd.Series, n_target: int) -> bool:
    """Whether text has too many different values to learn from."""
    distinct = column.nunique()
    if distinct > _MOST_CATEGORIES or (distinct >= 10 and named_like_identifier(name)):
        return True
    if distinct >= 12 and distinct > 0.6 * column.count():
        return True
    sides = (column.iloc[:n_target], column.iloc[n_target:])
    return any(side.nunique() >= max(30, 0.9 * side.count()) for side in sides)


def row_numbers(tables: Sequence[pd.DataFrame]) -> set[str]:
    """The columns that count the rows of one table, or of all together, as before a split."""
    numbers = [_whole_columns(table) for table in tables]
    shared = [name for name in numbers[0] if all(name in each for each in numbers)]
    found = set()
    for table in (*numbers, pd.concat([each[shared] for each in numbers])):
        X = table.to_numpy(dtype=np.float64, na_value=np.nan)
        found |= set(table.columns[_counts_rows(X)]) if len(X) >= _LEAST_ROWS else set()
    # A few ages may happen to follow one another, but then they repeat in the larger tables.
    return {
        name
        for name in found
        if all(
            3 * t[name].nunique() >= len(t)
            for t in tables
            if name in t and is_number_type(t[name].dtype)
        )
    }


def _whole_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Those whose first rows hold whole numbers that never repeat: in a large table, very few."""
    numeric = np.flatnonzero([is_number_type(dtype) for dtype in table.dtypes])
    head = table.iloc[:_MOST_ROWS, numeric].to_numpy(dtype=np.float64, na_value=np.nan)
    whole = (np.isfinite(head) & (np.round(head) == head)).all(axis=0)
    whole[whole] = np.diff(np.sort(head[:, whole], axis=0), axis=0).all(axis=0)
    return table.iloc[:, numeric[whole]]


def _counts_rows(X: Floats) -> Bools:
    """In any order, so that sorting the file afterwards changes nothing."""
    steps = np.diff(np.sort(X, axis=0), axis=0)
    return (steps > 0).all(axis=0) & ((steps == 1).mean(axis=0) >= _LEAST_FILLED)

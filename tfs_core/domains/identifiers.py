"""Columns that name or number the rows. In a file sorted by its label, one gives the label away."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.files.column_types import holds_numbers, is_number_type, is_readable
from tfs_core.files.dates import is_date
from tfs_core.problem.association import adjusted_share

DATE = "a date"
IDENTIFIER = "an identifier or free text"
ROW_NUMBER = "a running row number"

_LEAST_ROWS = 15
_MOST_ROWS = 5000
# Deleting some rows leaves holes in the count.
_LEAST_FILLED = 0.6
_MOST_CATEGORIES, _MOST_SHARED_CATEGORIES, _FEWEST_IDS = 200, 2000, 10
_BEINGS = (
    "patient|pat|pt|subject|subj|participant|respondent|person|student|customer|client|user|member"
    "|employee|household|donor|animal|mouse"
)
_NUMBER = r"[\W_]?(id|no|nr|nbr|num|number|code|key)"
_BEING_NAME = re.compile(
    rf"(.*[\W_])?({_BEINGS}|account|record|case|sample){_NUMBER}|id[\W_]({_BEINGS})"
    r"|patient|subject|participant|respondent|id|pid|uid|usubjid|uuid|mrn|identifier",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(?i:.*[\W_](id|uuid|identifier)|id[\W_].*)|.*[a-z]I[Dd]")
_INDEX_NAME = re.compile(rf"index|idx|row({_NUMBER})?|unnamed.*", re.IGNORECASE)


def named_like_identifier(name: str) -> bool:
    return any(each.fullmatch(name.strip()) for each in (_BEING_NAME, _ID_NAME, _INDEX_NAME))


def holds_numeric_ids(name: str, column: pd.Series) -> bool:
    """Whether numbers only name things. `index` and `row` may also measure something."""
    values = column.dropna()
    if not named_like_identifier(name) or not (values == values.round()).all():
        return False
    return not _INDEX_NAME.fullmatch(name.strip()) or values.nunique() > 0.6 * len(values)


def is_identifier(name: str, column: pd.Series, n_target: int) -> bool:
    """Whether names have too many different values to learn from, unless they are shared."""
    distinct = column.nunique()
    if distinct > _MOST_CATEGORIES or (distinct >= _FEWEST_IDS and named_like_identifier(name)):
        return True
    if distinct >= 12 and distinct > 0.6 * column.count():
        return True
    sides = (column.iloc[:n_target], column.iloc[n_target:])
    return any(side.nunique() >= max(30, 0.9 * side.count()) for side in sides)


def is_shared_category(name: str, ours: pd.Series, theirs: pd.Series) -> bool:
    """Whether the source has several rows for most of the target's values, as for its shops."""
    distinct = theirs.nunique()
    if distinct > min(_MOST_SHARED_CATEGORIES, theirs.count() / 4) or not ours.count():
        return False
    if _BEING_NAME.fullmatch(name.strip()):
        # A school's subjects are words.
        words = not theirs.dropna().astype(str).str.contains(r"\d").any()
        if not (words and name.strip().casefold() == "subject"):
            return False
    return bool(ours.dropna().isin(theirs).mean() >= 0.7)


def find_group(
    target: pd.DataFrame, source: pd.DataFrame, names: Iterable[str], counters: Collection[str]
) -> str | None:
    """Of the columns `names`, an identifier that repeats: a person's first, or else the finest."""
    found, dtypes = [], target.dtypes.to_dict()
    for name in names:
        named = named_like_identifier(name)
        if _INDEX_NAME.fullmatch(name.strip()) or (is_number_type(dtypes[name]) and not named):
            continue
        ours, theirs = target[name], source.get(name, target[name][:0])
        if not (is_readable(ours) and is_readable(theirs)) or is_date(ours):
            continue
        if is_number_type(ours.dtype) and not holds_numeric_ids(name, ours):
            continue
        ours, theirs = ours.dropna(), theirs.dropna()
        both, repeated = pd.concat([ours, theirs]), ours.duplicated(keep=False)
        if both.nunique() < _FEWEST_IDS or is_shared_category(name, ours, theirs):
            continue
        if is_being := _BEING_NAME.fullmatch(name.strip()) is not None:
            # Each file's own count from 1 does not mean the same people.
            repeats = ours.nunique() > 1 and not (ours if name in counters else both).is_unique
        elif named:
            repeats = ours.nunique() >= 5 and repeated.any()
        else:
            repeats = (
                ours.nunique() >= _FEWEST_IDS
                and repeated.mean() >= 0.5
                and ours.value_counts().max() <= 0.2 * len(ours)
                and not holds_numbers(ours)
                and (is_identifier(name, both, len(ours)) or _rows_are_alike(target, name))
            )
        if repeats:
            found.append((is_being, repeated.any(), ours.nunique(), name))
    return max(found)[-1] if found else None


def _rows_are_alike(target: pd.DataFrame, name: str) -> bool:
    """Whether the column settles most of the numbers, as a person does and a town does not."""
    X = target.select_dtypes("number").iloc[:, :50].to_numpy(np.float64, na_value=np.nan)
    if X.shape[1] < 3:
        return False
    codes, numbers = pd.factorize(target[name])[0], np.zeros(X.shape[1], dtype=np.int64)
    return bool(np.median(adjusted_share(X, codes, numbers, classes=True)) > 0.8)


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

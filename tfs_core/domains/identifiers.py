"""Columns that name or number the rows. In a file sorted by its label, one gives the label away."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.domains.spelling import value_key
from tfs_core.files.column_types import holds_numbers, is_number_type, is_readable
from tfs_core.files.dates import is_date
from tfs_core.problem.association import adjusted_share

DATE = "a date"
IDENTIFIER = "an identifier or free text"
ROW_NUMBER = "a running row number"

_LEAST_ROWS = 15
_MOST_ROWS, _FIRST_COLUMNS = 5000, 20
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
_PLACES = r"shop|store|branch|sku|zip|post(al)?[\W_]?code"
_ID_NAME = re.compile(
    rf"(?i:.*[\W_](id|uuid|identifier)|id[\W_].*|({_PLACES})({_NUMBER})?)|.*[a-z]I[Dd]"
)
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
    if distinct > min(_MOST_SHARED_CATEGORIES, theirs.count() / 3) or not ours.count():
        return False
    if _BEING_NAME.fullmatch(name.strip()):
        # A school's subjects are words.
        words = not theirs.dropna().astype(str).str.contains(r"\d").any()
        if not (words and name.strip().casefold() == "subject"):
            return False
    return _is_shared(ours, theirs)


def _is_shared(ours: pd.Series, theirs: pd.Series) -> bool:
    known = {*map(value_key, theirs.unique())}
    return bool(ours.dropna().head(_MOST_ROWS).map(value_key).isin(known).mean() >= 0.7)


def find_group(
    target: pd.DataFrame, source: pd.DataFrame, names: Iterable[str], counters: Collection[str]
) -> str | None:
    """Of the columns `names`, an identifier that repeats: a person's first, or else the finest."""
    found, dtypes = [], target.dtypes.to_dict()
    for place, name in enumerate(names):
        named, is_number = named_like_identifier(name), is_number_type(dtypes[name])
        if _INDEX_NAME.fullmatch(name.strip()) or (
            is_number and not named and place > _FIRST_COLUMNS
        ):
            continue
        if (
            is_number
            and (target[name].to_numpy(np.float64, na_value=0).clip(-1e18, 1e18) % 1).any()
        ):
            continue
        ours, theirs = target[name].dropna(), source.get(name, target[name][:0]).dropna()
        if not (is_readable(ours) and is_readable(theirs)) or is_date(ours):
            continue
        distinct = ours.nunique()
        if distinct < (2 if named else _FEWEST_IDS) or is_shared_category(name, ours, theirs):
            continue
        both, repeated = pd.concat([ours, theirs]), ours.duplicated(keep=False)
        if is_being := _BEING_NAME.fullmatch(name.strip()) is not None:
            # Each file's own count from 1 does not mean the same people.
            repeats = not (ours if name in counters else both).is_unique
        elif named:
            repeats = distinct >= 5 and repeated.any()
        elif repeated.mean() < 0.5 or ours.value_counts().max() > 0.2 * len(ours):
            repeats = False
        elif holds_numbers(ours):
            repeats = not _is_shared(ours, theirs) and _rows_are_alike(target, name)
        else:
            repeats = is_identifier(name, both, len(ours)) or _rows_are_alike(target, name)
        if repeats and both.nunique() >= _FEWEST_IDS:
            found.append((is_being, repeated.any(), named or not is_number, distinct, name))
    return max(found)[-1] if found else None


def _rows_are_alike(target: pd.DataFrame, name: str) -> bool:
    """Whether the column settles most of the numbers, as a person does and a town does not.

    What its order explains does not count, or a year would do that too.
    """
    numbers = target.drop(columns=name).select_dtypes("number").iloc[:, :50]
    ids = target[name].isin(target[name].dropna().unique()[:_MOST_CATEGORIES])
    numbers = numbers[ids].head(_MOST_ROWS).drop_duplicates()
    if numbers.shape[1] < 3:
        return False
    X, levels = numbers.to_numpy(np.float64, na_value=np.nan), np.zeros(numbers.shape[1], np.int64)
    codes = pd.factorize(target[name][numbers.index], sort=True)[0]
    by_value, by_order = (adjusted_share(X, codes, levels, classes) for classes in (True, False))
    return bool(np.median(by_value - by_order) > 0.5)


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

"""First guesses about a user's tables, each of which the user can overrule."""

import re
from collections.abc import Sequence

import pandas as pd

from tfs_core.domains.identifiers import named_like_identifier
from tfs_core.domains.spelling import column_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import is_number_type, is_readable, read_numbers
from tfs_core.files.dates import is_date, is_time, read_dates
from tfs_core.files.numerals import either_reading
from tfs_core.problem.encoding import category_name

MOST_PARTS = 200
_LABEL_NAMES = (
    *("label", "class", "target", "y", "outcome", "diagnosis", "disease", "response", "result"),
    *("labels", "species", "survived", "churn", "default", "fraud", "quality", "grade"),
)
_DOMAIN_NAMES = (
    *("domain", "cell", "batch", "hospital", "site", "school", "centre", "center", "clinic"),
    *("cohort", "study", "dataset", "source", "field", "lab", "country", "region", "year"),
)
_TIME_NAME = re.compile(
    r"(.*[\W_])?(when|date|time|timestamp|year|quarter|month|week|day|period|season|wave)", re.I
)
_NUMBERED = re.compile(r"column_\d+")
# Only so many columns from the end are looked at, which keeps a wide table quick.
_MOST_LOOKED_AT = 50
_MOST_ROWS_COMPARED = 200


def guess_label(frames: Sequence[pd.DataFrame]) -> str | None:
    """The column that is plainly the label, or None, in which case the user must be asked.

    `frames` are the sources and then the target, with their columns matched. The target may lack
    the label.
    """
    frame, in_target = frames[0], {column_key(name) for name in frames[-1].columns}
    by_key = {column_key(name): name for name in frame.columns.tolist()}
    names = [name for name in by_key.values() if not named_like_identifier(name)]

    def distinct(name: str) -> int:
        column = frame[name]
        return column.nunique() if is_readable(column) and not is_date(column) else 0

    def has_few_values(name: str, most: int) -> bool:
        return 2 <= distinct(name) <= min(most, max(2, len(frame) // 2))

    for name in (by_key[key] for key in _LABEL_NAMES if key in by_key):
        if has_few_values(name, 50) or (is_number_type(frame[name].dtype) and distinct(name) > 1):
            return name
    # A column that the target lacks may be the label, unlabelled or under another name.
    lacking = [name for name in names[-_MOST_LOOKED_AT:] if column_key(name) not in in_target]
    if any(has_few_values(name, 10) for name in lacking) or names[-1:] == lacking[-1:]:
        return next((n for n in lacking[-1:] if n == names[-1] and has_few_values(n, 50)), None)
    if has_few_values(names[-1], 50 if not is_number_type(frame[names[-1]].dtype) else 20):
        return names[-1]
    # Some files begin with the label. A count could stand there too, so it must be the only choice.
    few = [name for name in (names[0], *names[1:][-_MOST_LOOKED_AT:]) if has_few_values(name, 10)]
    unlike_a_count = few == names[:1] and (
        distinct(few[0]) == 2 or not is_number_type(frame[few[0]].dtype) or _NUMBERED.match(few[0])
    )
    return few[0] if unlike_a_count else None


def guess_split_column(frame: pd.DataFrame) -> str | None:
    """A column named like a place or a batch, if there is one."""
    by_key = {column_key(name): name for name in frame.columns}
    for name in (by_key[key] for key in _DOMAIN_NAMES if key in by_key):
        if is_readable(frame[name]) and 2 <= frame[name].nunique() <= MOST_PARTS:
            return name
    return None


def guess_date_column(frame: pd.DataFrame) -> str | None:
    texts = frame.select_dtypes(exclude="number").iloc[:, :_MOST_LOOKED_AT]
    return next((str(name) for name, column in texts.items() if is_date(column)), None)


def is_time_column(column: pd.Series) -> bool:
    """Whether it holds dates, or is named like a count of time, such as the year."""
    return is_readable(column) and (is_time(column) or bool(_TIME_NAME.fullmatch(str(column.name))))


def guess_threshold(column: pd.Series) -> str:
    """The date or number from which on about a quarter of the rows lie; "" if there is none."""
    if not is_readable(column):
        return ""
    dates = is_time(column)
    values = (read_dates(column).dt.date if dates else read_numbers(column).values).dropna()
    later = values[values > values.min()].sort_values()
    if later.empty:
        return ""
    return category_name(later.iloc[max(0, len(later) - 1 - len(values) // 4)])


def match_by_position(sources: Sequence[pd.DataFrame], target: pd.DataFrame) -> dict[str, str]:
    """Pair the columns in order, where one side has no header and both are equally wide."""

    def headless(frame: pd.DataFrame) -> bool:
        return all(_NUMBERED.fullmatch(name) for name in frame.columns)

    return {
        old: new
        for source in sources
        if source.shape[1] == target.shape[1] and headless(source) != headless(target)
        for old, new in zip(source.columns, target.columns, strict=True)
    }


def unchanged_columns(old: pd.DataFrame, new: pd.DataFrame) -> set[str] | None:
    """The columns that a corrected file has kept; None if it holds other rows altogether."""
    rows = min(len(old), len(new), _MOST_ROWS_COMPARED)
    shared = old.columns.intersection(new.columns)
    before, after = (f[shared].head(rows).astype(str).fillna("").to_numpy() for f in (old, new))
    kept, varies = (before == after).mean(axis=0) >= 0.9, (before != before[0]).any(axis=0)
    return set(shared[kept]) if 2 * (kept & varies).sum() >= max(1, varies.sum()) else None


def guess_number(text: str, low: float, high: float) -> float:
    """A typed number, where 180,000 or 1.500 means whichever lies between `low` and `high`."""
    readings = either_reading(re.sub(r"[\s_'’]", "", text).replace("−", "-"))
    if not readings:
        raise InputError(f"{text!r} is no number: write it as 10, 6.5 or 180000.")
    inside = {number for number in readings if low < number <= high}
    if len(likely := sorted(inside or readings)) == 1:
        return likely[0]
    small, large = map(category_name, likely)
    raise InputError(f"{text!r} could be {small} or {large}: write {large}, or {likely[0]:.4f}.")

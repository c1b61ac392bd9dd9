"""What a column holds: numbers, categories, or something that is no feature."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from tfs_core.domains.spelling import value_key
from tfs_core.wording import counted, listing

DATE = "a date"
IDENTIFIER = "an identifier or free text"
UNREADABLE = "neither numbers nor text"

_MOST_CATEGORIES = 200
_MOST_STRAY_TEXT = 0.1
_GAP_WORDS = {"na", "n/a", "nan", "null", "none", "-", ".", "#n/a"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_TEXT = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-(0\d|1[0-2])"
    rf"|\d\d?[ -]{_MONTH}[ ,-]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ t]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.]")
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|identifier)|id[\W_].*|index|idx|row|unnamed.*|mrn"
    r"|(row|patient|subject|participant|customer|user|record|case|sample|person|student)"
    r"[\W_]?(id|no|nr|num|number|code)|patient|subject|participant)|.*[a-z]I[Dd]"
)


def is_number_type(dtype: Any) -> bool:
    return dtype.kind in "iuf" and not isinstance(dtype, pd.CategoricalDtype)


def named_like_identifier(name: str) -> bool:
    return _IDENTIFIER_NAME.fullmatch(name.strip()) is not None


def is_readable(column: pd.Series) -> bool:
    """False for lists, dicts and complex numbers."""
    if column.dtype == object:
        kinds = set(map(type, column))
        return not any(issubclass(kind, list | dict | set | np.ndarray | complex) for kind in kinds)
    return column.dtype.kind != "c"


def is_date(column: pd.Series) -> bool:
    if is_number_type(column.dtype):
        return False
    known = column.dropna()
    if infer_dtype(known) in ("datetime64", "datetime", "date", "time", "period"):
        return True
    sample = known.iloc[:: max(1, len(known) // 100)]
    dates = sum(_DATE_TEXT.fullmatch(str(value).strip()) is not None for value in sample)
    return dates > 0.8 * len(sample)


def is_identifier(name: str, column: pd.Series, n_target: int) -> bool:
    """Whether text has too many different values to learn from."""
    distinct = column.nunique()
    if distinct > _MOST_CATEGORIES or (distinct >= 10 and named_like_identifier(name)):
        return True
    if distinct >= 12 and distinct > 0.6 * column.count():
        return True
    sides = (column.iloc[:n_target], column.iloc[n_target:])
    return any(side.nunique() >= max(30, 0.9 * side.count()) for side in sides)


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers."""

    values: pd.Series
    strays: pd.Series
    """The cells that are neither a number nor a gap."""
    words: pd.Series
    """Those, and the cells that hold a usual word for a gap, such as "none"."""

    @property
    def plausible(self) -> bool:
        """Whether the column is one of numbers with a few slips, rather than one of names."""
        if self.strays.empty:
            return True
        few = len(self.strays) <= _MOST_STRAY_TEXT * (len(self.strays) + self.values.count())
        return few and self.values.nunique() > 10

    def notes(self, column: str) -> list[str]:
        if self.words.empty:
            return []
        return [
            f"{column!r} is read as numbers, with a gap for {counted(len(self.words), 'cell')} "
            f"holding {listing(sorted(set(map(str, self.words))), 4)}."
        ]


def read_numbers(column: pd.Series, missing: Collection[Any] = (), n_target: int = 0) -> Numbers:
    """A date counts in days, a duration in seconds, and each of `missing` is a gap.

    The first `n_target` rows come from another file, which may write dates in its own order.
    """
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif is_date(column):
        usual = day_comes_first(column)
        sides = [side for side in (column.iloc[:n_target], column.iloc[n_target:]) if len(side)]
        dates = pd.concat([read_dates(side, usual) for side in sides])
        column = (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
    values = _floats(column)
    unread = column[values.isna() & column.notna()]
    expected = {"", *map(value_key, missing)}
    words = [text for text in unread.unique() if value_key(text) not in expected]
    stray = [text for text in words if value_key(text) not in _GAP_WORDS]
    codes = _floats(pd.Series(list(missing), dtype=object))
    return Numbers(
        values.mask(values.isin(codes)), unread[unread.isin(stray)], unread[unread.isin(words)]
    )


def _floats(column: pd.Series) -> pd.Series:
    if column.dtype.kind not in "iufb":
        column = pd.to_numeric(column.astype(object), errors="coerce")
    return pd.Series(column.to_numpy(dtype=np.float64, na_value=np.nan), index=column.index)


def read_dates(column: pd.Series, day_first: bool = True) -> pd.Series:
    """Moments in UTC. `day_first` settles 03/04/2020 where no other cell does."""
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    found, texts = pd.factorize(column.astype("str").str.strip())
    year_first = texts.str.match(r"\d{4}")
    read = [
        pd.to_datetime(texts.where(rows), format="mixed", dayfirst=first, errors="coerce", utc=True)
        for rows, first in ((year_first, False), (~year_first, day_comes_first(texts, day_first)))
    ]
    moments = pd.Series(read[0]).where(year_first, pd.Series(read[1])).dt.tz_localize(None)
    return moments.reindex(found).set_axis(column.index)


def day_comes_first(dates: pd.Series | pd.Index, in_doubt: bool = True) -> bool:
    texts = map(str, dates.unique())
    starts = [found.groups() for text in texts if (found := _DAY_AND_MONTH.match(text))]
    if any(int(second) > 12 for _, second in starts):
        return False
    return in_doubt or any(int(first) > 12 for first, _ in starts)

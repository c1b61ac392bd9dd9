"""Dates in text, and a spreadsheet's day numbers."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from pandas.tseries.api import guess_datetime_format

from tfs_core.errors import InputError
from tfs_core.wording import quoted

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE_TEXT = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-(0\d|1[0-2])"
    rf"|\d\d?[ -]{_MONTH}[ ,-]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ t]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_PERIOD_TEXT = re.compile(
    rf"(?i){_MONTH}[ -](\d\d)?\d\d|\d\d?[-/.]\d{{4}}|\d{{4}}/\d\d?"
    r"|\d{4}[ -]?q[1-4]|q[1-4][ -]\d{4}"
)
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)[-/.](\d+)")
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|datetime|timestamp)(?![a-z])|[_ ]at$)|Date")
DAY_FIRST, MONTH_FIRST = "day first", "month first"


def is_date(column: pd.Series) -> bool:
    if column.dtype.kind in "iuf":
        return False
    known = column.dropna()
    if infer_dtype(known) in ("datetime64", "datetime", "date", "period"):
        return True
    sample = known.iloc[:: max(1, len(known) // 100)].tolist()
    dates = sum(DATE_TEXT.fullmatch(str(value).strip()) is not None for value in sample)
    return dates > 0.8 * len(sample)


def is_time(column: pd.Series) -> bool:
    """Dates, or months or quarters such as `Jan-24`, which are otherwise categories."""
    is_period = [
        isinstance(c, str) and _PERIOD_TEXT.fullmatch(c) for c in column.dropna().head(100)
    ]
    return is_date(column) or (bool(is_period) and all(is_period))


def date_order(*columns: pd.Series) -> str | None:
    """The one order that fits all the dates. Empty if they do not tell, None if none has any."""
    texts = (str(text) for own in columns if own.dtype.kind != "M" for text in own.unique())
    parts = {found.groups() for text in texts if (found := _DAY_AND_MONTH.match(text))}
    if not parts:
        return None
    firsts, seconds, years = ({int(part[at]) for part in parts} for at in (0, 2, 3))
    for order, days, months in (DAY_FIRST, firsts, seconds), (MONTH_FIRST, seconds, firsts):
        # One day of each month or quarter, rather than some days of one month in each year.
        monthly = len(days) == 1 and max(months) - min(months) >= 9
        monthly &= len(years) > 1 or len(months) in (4, 12)
        if max(months) <= 12 and (max(days) > 12 or monthly):
            return order
    is_plain = all(mark == "." or int(a) == int(b) for a, mark, b, _ in parts)
    return DAY_FIRST if is_plain and max(seconds) <= 12 else ""


def settled_dates(name: str, column: pd.Series, usual: str | None) -> pd.Series:
    """`read_dates`, but refusing to guess an order."""
    if not usual and date_order(column) == "":
        example = next(date for date in column if _DAY_AND_MONTH.match(str(date)))
        raise InputError(
            f"In {name!r}, dates such as {quoted(example)} could be day first or month first: say "
            "which comes first when reading the file, or write them as 2024-01-31."
        )
    return read_dates(column, usual)


def read_dates(column: pd.Series, usual: str | None = None) -> pd.Series:
    """Moments in UTC. The `usual` order settles 03/04/2020 where no other cell does."""
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    found, distinct = pd.factorize(column.astype("str").str.strip())
    texts = pd.Series(distinct).str.replace(r"^([A-Za-z]+)\.?[ -](\d\d)$", r"1 \1 \2", regex=True)
    texts = texts.str.replace(r"(?i)^(q\d)?[ -]?(\d{4})[ -]?(q\d)?$", r"\2\1\3", regex=True)
    year_first = texts.str.match(r"\d{4}")
    day_first = (date_order(texts) or usual) != MONTH_FIRST
    parts = [_parsed(texts[year_first], False), _parsed(texts[~year_first], day_first)]
    return pd.concat(parts).reindex(found).set_axis(column.index)


def _parsed(texts: pd.Series, day_first: bool) -> pd.Series:
    """Those that are written as the first one are read much faster than the others."""

    def read(some: pd.Series, pattern: str | None) -> pd.Series:
        dates = pd.to_datetime(
            some, format=pattern or "mixed", dayfirst=day_first, errors="coerce", utc=True
        )
        return dates.dt.tz_localize(None).dt.as_unit("us")

    with warnings.catch_warnings(action="ignore"):
        dates = read(texts, guess_datetime_format(next(iter(texts), ""), dayfirst=day_first))
        return dates.fillna(read(texts[dates.isna()], None))


def serial_dates(name: str, values: np.ndarray) -> pd.DatetimeIndex | None:
    """The day numbers that a spreadsheet leaves when a date loses its format.

    Both signs are needed: a name that says "date", and every value between 1970 and 2050.
    """
    if not _DATE_NAME.search(name):
        return None
    days = values[~np.isnan(values)]
    if not len(days) or days.min() < 25_569 or days.max() > 54_789:
        return None
    return pd.to_datetime(values, unit="D", origin="1899-12-30").round("s").as_unit("us")

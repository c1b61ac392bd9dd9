"""Dates in text, read only where a whole column allows one reading."""

import re

import numpy as np
import pandas as pd

_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?([T ]\d.*)?|(19|20)\d\d-(0[1-9]|1[0-2])")
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)( \d.*)?")
_MONTH_NAMED = re.compile(r"(\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?, )(\d{4}|\d\d)( \d.*)?")
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|datetime|timestamp)(?![a-z])|[_ ]at$)|Date")
_NAMED_FORMATS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y")


def date_readings(texts: list[str]) -> dict[str, pd.DatetimeIndex]:
    """Each distinct way of reading all of `texts` as dates, by the order of its parts.

    Times with an offset become UTC.
    """
    if _YEAR_FIRST.fullmatch(texts[0]) and all(map(_YEAR_FIRST.fullmatch, texts)):
        formats = {"year first": ["ISO8601"]}
    elif found := _YEAR_LAST.fullmatch(texts[0]):
        mark, year = found[1], "%Y" if len(found[2]) == 4 else "%y"
        if mark == "." and year == "%y":  # As likely a version or a section number.
            return {}
        formats = {"day first": [mark.join(["%d", "%m", year]) + time for time in _TIMES]}
        if mark != ".":
            formats["month first"] = [mark.join(["%m", "%d", year]) + time for time in _TIMES]
    elif _MONTH_NAMED.fullmatch(texts[0]):
        formats = {"with month names": [day + time for day in _NAMED_FORMATS for time in _TIMES]}
    else:
        return {}
    readings: dict[str, pd.DatetimeIndex] = {}
    for order, patterns in formats.items():
        dates = _parse(texts, patterns)
        if dates is not None and not any(dates.equals(other) for other in readings.values()):
            readings[order] = dates
    return readings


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


def _parse(texts: list[str], patterns: list[str]) -> pd.DatetimeIndex | None:
    """Each text by the first pattern that fits it, since spreadsheets leave out midnight."""
    left = pd.Series(texts)
    parts = []
    while len(left):
        fitting = (p for p in patterns if _to_dates(left.iloc[:1], p).notna().all())
        if (pattern := next(fitting, None)) is None:
            return None
        dates = _to_dates(left, pattern)
        parts.append(dates.dropna())
        left = left[dates.isna()]
    return pd.DatetimeIndex(pd.concat(parts).sort_index())


def _to_dates(texts: pd.Series, pattern: str) -> pd.Series:
    dates = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us")

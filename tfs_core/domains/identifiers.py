"""Columns that are no features: dates and identifiers."""

import re

import pandas as pd

DATE = "a date"
IDENTIFIER = "an identifier or free text"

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

"""Single values as strict JSON. What JSON lacks becomes `{"$": tag, "value": ...}`."""

import datetime
import decimal
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

TAG = "$"

_READERS: dict[str, Callable[[Any], object]] = {
    "float": float,
    "na": lambda _: pd.NA,
    "nat": lambda _: pd.NaT,
    "timestamp": lambda text: pd.Timestamp(datetime.datetime.fromisoformat(text)),
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": pd.Timedelta,
    "period": lambda parts: pd.Period(ordinal=parts[0], freq=parts[1]),
    "interval": lambda parts: pd.Interval(*parts),
    "decimal": decimal.Decimal,
    "complex": complex,
    "bytes": bytes.fromhex,
    "tuple": tuple,
    "set": set,
    "dict": dict,
}


def to_json(value: object, other: Callable[[Any], Any]) -> Any:
    """`other` is asked about any value of a type that is not known here."""

    def tagged(tag: str, content: object) -> dict[str, Any]:
        return {TAG: tag, "value": to_json(content, other)}

    match value:
        case np.datetime64() | np.timedelta64():
            return to_json(pd.Series([value]).iloc[0], other)
        case np.generic():
            return to_json(value.item(), other)
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else tagged("float", str(value))
        case list():
            return [to_json(item, other) for item in value]
        case dict() if TAG not in value and all(isinstance(key, str) for key in value):
            return {key: to_json(item, other) for key, item in value.items()}
        case dict():
            return tagged("dict", [list(pair) for pair in value.items()])
        case tuple() | set():
            return tagged("set" if isinstance(value, set) else "tuple", list(value))
        case _ if value is pd.NA or value is pd.NaT:
            return tagged("na" if value is pd.NA else "nat", None)
        case datetime.datetime():
            return tagged("timestamp", value.isoformat())
        case datetime.date() | datetime.time():
            return tagged("date" if isinstance(value, datetime.date) else "time", value.isoformat())
        case datetime.timedelta():
            return tagged("timedelta", str(pd.Timedelta(value)))
        case pd.Period():
            return tagged("period", [value.ordinal, value.freqstr])
        case pd.Interval():
            return tagged("interval", [value.left, value.right, value.closed])
        case decimal.Decimal() | complex():
            return tagged("complex" if isinstance(value, complex) else "decimal", str(value))
        case bytes():
            return tagged("bytes", value.hex())
    return other(value)


def from_json(value: Any, other: Callable[[dict[str, Any]], Any]) -> Any:
    """`other` is asked about any tag that is not known here."""
    if isinstance(value, list):
        return [from_json(item, other) for item in value]
    if not isinstance(value, dict):
        return value
    if TAG not in value:
        return {key: from_json(item, other) for key, item in value.items()}
    if value[TAG] in _READERS:
        return _READERS[value[TAG]](from_json(value["value"], other))
    return other(value)

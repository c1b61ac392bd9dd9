"""Values as strict JSON, and DataFrames as flat Arrow tables, from which both come back whole.

What JSON lacks becomes `{"$": tag, "value": ...}`. A DataFrame's layout is our own JSON, as pandas'
Parquet metadata fails on mixed columns, loses some types, and lets the file say what to build.
"""

import datetime
import decimal
import json
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tfs_core.files.table import unique_names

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
# The only type names that are ever handed to pandas from a file.
_NATIVE = re.compile(r"bool(ean)?|[uU]?[iI]nt\d+|[fF]loat(16|32|64)|str|string")
_RESTORED = re.compile(r"complex\d+|period\[[\w-]+\]|interval\[\w+, \w+\]|object")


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


def frame_to_table(frame: pd.DataFrame) -> tuple[pa.Table, dict[str, Any]]:
    """The levels of the index come first, unless it only counts the rows."""
    index = frame.index
    counts = isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index)))
    levels = [] if counts else [index.get_level_values(n) for n in range(index.nlevels)]
    columns = [*map(pd.Series, levels), *(column for _, column in frame.items())]
    stored = [_store(column) for column in columns]
    names = unique_names([str(column.name) for column in columns], [])
    layout = {
        "rows": len(frame),
        "index_levels": len(levels),
        "index_names": _plain(list(index.names)),
        "columns": _describe_index(frame.columns),
        "types": [kind for _, kind in stored],
    }
    return pa.table([array for array, _ in stored], names=names), layout


def table_to_frame(table: pa.Table, layout: dict[str, Any]) -> pd.DataFrame:
    columns = [_restore(c, kind) for c, kind in zip(table.columns, layout["types"], strict=True)]
    levels, names = columns[: layout["index_levels"]], _typed(layout["index_names"])
    frame = pd.DataFrame(dict(enumerate(columns[len(levels) :])))
    if len(levels) > 1:
        index = pd.MultiIndex.from_arrays(levels)
    else:
        index = pd.Index(levels[0]) if levels else pd.RangeIndex(layout["rows"])
    frame = frame.set_axis(index) if frame.shape[1] else pd.DataFrame(index=index)
    return frame.rename_axis(names).set_axis(_restore_index(layout["columns"]), axis=1)


def _store(column: pd.Series) -> tuple[pa.Array, dict[str, Any]]:
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _store(column.sparse.to_dense())
    if isinstance(dtype, pd.ArrowDtype):
        return _store(pa.chunked_array(pa.array(column)).to_pandas().rename(column.name))
    if isinstance(dtype, pd.CategoricalDtype):
        kind = {"categories": _describe_index(dtype.categories), "ordered": bool(dtype.ordered)}
        return pa.array(column.cat.codes), {"as": "codes"} | kind
    if dtype.kind in "mM":
        return pa.array(column), {"as": "times", "unit": column.dt.unit}
    if _NATIVE.fullmatch(str(dtype)):
        return pa.array(column), {"as": "values", "dtype": str(dtype)}
    texts = [json.dumps(_plain(cell), allow_nan=False) for cell in column]
    return pa.array(texts, pa.large_string()), {"as": "json", "dtype": str(dtype)}


def _restore(column: pa.ChunkedArray, kind: dict[str, Any]) -> pd.Series:
    if kind["as"] == "codes":
        categories = _restore_index(kind["categories"])
        return pd.Series(pd.Categorical.from_codes(column.to_numpy(), categories, kind["ordered"]))
    if kind["as"] == "times":
        return column.to_pandas().dt.as_unit(kind["unit"])
    if kind["as"] == "json":
        return _series([_typed(json.loads(text)) for text in column.to_pylist()], kind["dtype"])
    if not _NATIVE.fullmatch(kind["dtype"]):
        raise ValueError("unknown type")
    dtype = pd.api.types.pandas_dtype(kind["dtype"])
    if isinstance(dtype, np.dtype):
        return pd.Series(column.to_numpy(), dtype=dtype)
    return column.to_pandas(types_mapper=lambda _: dtype)


def _series(cells: list[Any], dtype: str) -> pd.Series:
    series = pd.Series(cells, dtype=object)
    known = _NATIVE.fullmatch(dtype) or _RESTORED.fullmatch(dtype)
    return series.astype(dtype) if known else series.infer_objects()


def _describe_index(index: pd.Index) -> dict[str, Any]:
    return {
        "values": _plain(list(index)),
        "dtype": str(index.dtype),
        "names": _plain(list(index.names)),
    }


def _restore_index(description: dict[str, Any]) -> pd.Index:
    values, names = _typed(description["values"]), _typed(description["names"])
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(values, names=names)
    return pd.Index(_series(values, description["dtype"]), name=names[0], tupleize_cols=False)


def _plain(value: object) -> Any:
    """A cell of a user's own class is kept as its text, which is all that is ever read of it."""
    return to_json(
        value, lambda cell: _plain(cell.tolist()) if isinstance(cell, np.ndarray) else str(cell)
    )


def _typed(value: Any) -> Any:
    def unknown(tagged: dict[str, Any]) -> None:
        raise ValueError(f"unknown tag in {list(tagged)}")

    return from_json(value, unknown)

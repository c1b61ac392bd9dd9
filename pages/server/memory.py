"""Weighing what the server keeps, and a store that forgets the least recently used."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

MIB = 2**20
_SAMPLE = 64


def weigh(value: object, seen: set[int] | None = None) -> int:
    """Roughly the bytes that a value holds. What is already in `seen` weighs nothing."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, type | FunctionType | ModuleType):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes + (_weigh_parts(value.ravel(), seen) if value.dtype == object else 0)
    if isinstance(value, pd.Series):
        return _weigh_frame(value.to_frame(), seen)
    if isinstance(value, pd.DataFrame):
        return _weigh_frame(value, seen)
    if isinstance(value, Figure):
        return 50_000 + sum(weigh(trace.to_plotly_json(), set()) for trace in value.data)
    if isinstance(value, Mapping):
        parts = list(value.values())
    elif isinstance(value, list | tuple | set | frozenset):
        parts = list(value)
    elif isinstance(value, partial):
        parts = list(value.args)
    else:
        parts = list(getattr(value, "__dict__", {}).values())
    return sys.getsizeof(value) + _weigh_parts(parts, seen)


def _weigh_parts(parts: Sequence[Any] | np.ndarray, seen: set[int]) -> int:
    step = max(1, len(parts) // _SAMPLE)
    return step * sum(weigh(part, seen) for part in parts[::step])


def _weigh_frame(frame: pd.DataFrame, seen: set[int]) -> int:
    """Asking thousands of columns for their size is slow, and a number takes eight bytes."""
    texts = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    weight = 1024 + 12 * len(frame) * (frame.shape[1] - len(texts))
    step = max(1, len(texts) // _SAMPLE)
    return weight + step * sum(_weigh_text(frame.iloc[:, place], seen) for place in texts[::step])


def _weigh_text(column: pd.Series, seen: set[int]) -> int:
    if column.dtype == object:
        return 8 * len(column) + _weigh_parts(column.to_numpy(), seen)
    if not isinstance(column.array, pd.arrays.ArrowExtensionArray):
        return column.memory_usage(index=False, deep=True)
    # A file's table and the domains made of it share their text.
    chunks = column.array.__arrow_array__().chunks
    sizes = {part.address: part.size for chunk in chunks for part in chunk.buffers() if part}
    weight = sum(size for address, size in sizes.items() if address not in seen)
    seen.update(sizes)
    return weight


class Store:
    """Values by key, within a budget of bytes. The newest always stays, whatever it weighs."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.weight = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        """The value, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: object, weight: int) -> None:
        with self._lock:
            self.weight += weight - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, weight
            while self.weight > self.budget and len(self._entries) > 1:
                self.weight -= self._entries.popitem(last=False)[1][1]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.weight = 0

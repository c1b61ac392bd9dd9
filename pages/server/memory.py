"""Weighing what the server keeps, and a store that forgets the least recently used."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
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
        return value.nbytes
    if isinstance(value, pd.DataFrame | pd.Series):
        # Asking thousands of columns for their size is slow, and most cells take eight bytes.
        return 12 * value.size + 1024
    if isinstance(value, Figure):
        return 50_000 + sum(weigh(trace.to_plotly_json(), set()) for trace in value.data)
    if isinstance(value, Mapping):
        parts = list(value.values())
    elif isinstance(value, list | tuple | set | frozenset):
        parts = list(value)
    else:
        parts = list(getattr(value, "__dict__", {}).values())
    step = max(1, len(parts) // _SAMPLE)
    return sys.getsizeof(value) + step * sum(weigh(part, seen) for part in parts[::step])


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

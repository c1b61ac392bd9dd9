"""Remembering quick results by the digest of their data.

What is computed from a sample is shared by all visitors. What is computed from anything else stays
in its visitor's workspace, and goes with it.
"""

import hashlib
import inspect
from collections.abc import Callable, Hashable, Mapping
from typing import Any, ParamSpec, TypeVar

import numpy as np

from pages.server.memory import MIB, Store, weigh
from pages.server.visitor import workspace
from tfs_core.domains import Domains

P = ParamSpec("P")
R = TypeVar("R")

SHARED = Store(256 * MIB)
_SAMPLES = Store(budget=1000)


def mark_public(domains: Domains) -> None:
    """Say that these are a sample or task, which any visitor may load."""
    _SAMPLES.put(domains.digest, True, 1)


def is_public(domains: Domains) -> bool:
    return bool(_SAMPLES.get(domains.digest))


def cached(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """`function(*args, **kwargs)`, computed once. Never change what it returns.

    Domains count by digest, arrays and plain values by content, and anything else, such as a
    result or a frame, by identity. The function must depend on its arguments alone.
    """
    domains = [value for value in (*args, *kwargs.values()) if isinstance(value, Domains)]
    store = SHARED if domains and all(map(is_public, domains)) else workspace().cache
    return _remember(store, function, *args, **kwargs)


def shared(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """As `cached`, for all visitors at once: only for what owes nothing to anyone's own data."""
    return _remember(SHARED, function, *args, **kwargs)


def _remember(store: Store, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    held: list[object] = []
    key = _identify(function), _freeze((args, kwargs), held)
    entry = store.get(key)
    if entry is None:
        # Holding what counts by identity keeps its id from being given to another object.
        entry = function(*args, **kwargs), held
        store.put(key, entry, weigh(entry))
    return entry[0]


def _identify(function: Any) -> Hashable:
    function = inspect.unwrap(function)
    if getattr(function, "__closure__", None) or hasattr(function, "__self__"):
        raise TypeError("Cache a plain function, and pass it all that it uses as arguments.")
    # A page defines its functions anew on every run, from the same code.
    code = getattr(function, "__code__", None)
    return function if code is None else (code.co_filename, code)


def _freeze(value: object, held: list[object]) -> Hashable:
    if isinstance(value, Domains):
        return value.digest
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        return type(value).__name__, value
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.dtype.str, hashlib.blake2b(value.tobytes()).digest()
    if isinstance(value, Mapping):
        return frozenset((name, _freeze(part, held)) for name, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(_freeze(part, held) for part in value)
    held.append(value)
    return id(value)

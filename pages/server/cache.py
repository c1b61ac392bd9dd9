"""Remembering quick results by the digest of their data.

What is computed from a sample is shared by all visitors. What is computed from anything else stays
in its visitor's workspace, and goes with it.
"""

import hashlib
import inspect
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary, ref

import numpy as np

from pages.server.memory import MIB, Store, weigh
from pages.server.visitor import workspace
from tfs_core.domains import Domains
from tfs_core.progress import ProgressCallback
from tfs_core.result import Result

P = ParamSpec("P")
R = TypeVar("R")
A = TypeVar("A", bound=Result)

SHARED = Store(256 * MIB)
_SAMPLES = Store(budget=1000)
_PUBLIC = WeakValueDictionary[int, object]()
"""By id, what has been made from samples alone."""
_MAKING = WeakValueDictionary[Hashable, Any]()
_MAKING_LOCK = threading.Lock()


def mark_public(domains: Domains) -> None:
    """Say that these are a sample or task, which any visitor may load."""
    _SAMPLES.put(domains.digest, True, 1)


def is_public(value: object) -> bool:
    return bool(_SAMPLES.get(value.digest)) if isinstance(value, Domains) else id(value) in _PUBLIC


def result_key(name: str, domains: Domains, settings: Mapping[str, Any]) -> Hashable:
    """Under which `SHARED` holds an analysis of a sample."""
    return name, domains.digest, repr(sorted(settings.items()))


def published(key: Hashable, work: Callable[..., A], progress: ProgressCallback) -> A:
    """The result of `work`. A finished one is kept for all visitors, with all `cached` from it."""
    if (result := SHARED.get(key)) is None and (result := work(progress=progress)).finished:
        SHARED.put(key, result, weigh(result))
        _mark_parts(result)
    return result


def cached(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """`function(*args, **kwargs)`, computed once. Never change what it returns.

    Domains count by digest, arrays and plain values by content, and anything else, such as a
    result or a frame, by identity. The function must depend on its arguments alone.
    """
    return _remember(function, args, kwargs, for_all=False)


def shared(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """As `cached`, for all visitors at once: only for what owes nothing to anyone's own data."""
    return _remember(function, args, kwargs, for_all=True)


def derived(result: object, name: str) -> Any:
    """A result's property, such as its summary, `cached`."""
    return cached(_attribute, result, name)


def _attribute(result: object, name: str) -> Any:
    return getattr(result, name)


def _remember(
    function: Callable[..., R], args: tuple[Any, ...], kwargs: dict[str, Any], for_all: bool
) -> R:
    subjects: list[object] = []
    key = _identify(function), _freeze((args, kwargs), subjects)
    store = SHARED if for_all or (subjects and all(map(is_public, subjects))) else workspace().cache
    with _MAKING_LOCK:
        making = _MAKING.setdefault((id(store), key), threading.Lock())
    # Of visitors who ask at once, one computes and the others wait.
    with making:
        entry = store.get(key)
        # The id of an object that is gone may since have been given to another.
        if entry is None or any(subject() is None for subject in entry[1]):
            pointers = [_pointer(each) for each in subjects if not isinstance(each, Domains)]
            entry = function(*args, **kwargs), pointers
            store.put(key, entry, weigh(entry[0]))
            if store is SHARED:
                _mark_parts(entry[0])
    return entry[0]


def _pointer(subject: object) -> Callable[[], object]:
    """Weak if it can be, so that a small figure neither keeps nor weighs its large result."""
    try:
        return ref(subject)
    except TypeError:
        return lambda: subject


def _mark_parts(value: object) -> None:
    for part in value if isinstance(value, tuple) else [value]:
        # What takes no weak reference counts by content.
        with suppress(TypeError):
            _PUBLIC[id(part)] = part


def _identify(function: Any) -> Hashable:
    function = inspect.unwrap(function)
    if getattr(function, "__closure__", None) or hasattr(function, "__self__"):
        raise TypeError("Cache a plain function, and pass it all that it uses as arguments.")
    # A page defines its functions anew on every run, from the same code.
    code = getattr(function, "__code__", None)
    return function if code is None else (code.co_filename, code)


def _freeze(value: object, subjects: list[object]) -> Hashable:
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        return type(value).__name__, value
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.dtype.str, hashlib.blake2b(value.tobytes()).digest()
    if isinstance(value, Mapping):
        return frozenset((name, _freeze(part, subjects)) for name, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(_freeze(part, subjects) for part in value)
    if inspect.isfunction(value):
        return _identify(value)
    subjects.append(value)
    return value.digest if isinstance(value, Domains) else id(value)

"""Within one piece of work, such as a report, equal fits are made only once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import joblib

T = TypeVar("T")
_FITTED: ContextVar[dict[str, Any] | None] = ContextVar("fitted", default=None)


@contextmanager
def reusing_fits() -> Iterator[None]:
    """Nothing is kept afterwards, so a server holds no model of rows that were erased."""
    outer = _FITTED.get()
    token = _FITTED.set({} if outer is None else outer)
    try:
        yield
    finally:
        _FITTED.reset(token)


def reused(key: object, make: Callable[[], T]) -> T:
    """`make()`, or what it gave for an equal `key`, which names all that it depends on."""
    if (known := _FITTED.get()) is None:
        return make()
    digest = joblib.hash(key, hash_name="sha1")
    if digest not in known:
        known[digest] = make()
    return known[digest]

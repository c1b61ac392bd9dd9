"""Within one piece of work, such as a report, equal fits are made only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import joblib

from tfs_core.arrays import Floats, Labels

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


def fitted(estimator: Any, X: Floats, y: Labels) -> Any:
    """`estimator.fit(X, y)`, for one that is seeded and is not changed afterwards."""
    if (known := _FITTED.get()) is None:
        return estimator.fit(X, y)
    key = joblib.hash((estimator, X, y), hash_name="sha1")
    if key not in known:
        known[key] = estimator.fit(X, y)
    return known[key]

"""One piece of work, done the same way wherever it runs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tfs_core.errors import InputError
from tfs_core.progress import ProgressCallback
from tfs_core.running.records import Record
from tfs_core.running.threads import one_thread


@dataclass(frozen=True)
class Unit:
    key: Any
    """A JSON value that names all that the record depends on: data digest, settings and seed."""
    work: Callable[[Any, ProgressCallback | None], Record]
    """Called with the run's shared data and a progress callback. It may travel to a worker."""


@dataclass(frozen=True)
class Attempt:
    record: Record = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None
    """Why there is no record."""
    resumed: bool = False


def perform(unit: Unit, shared: Any, progress: ProgressCallback | None = None) -> Attempt:
    start = time.perf_counter()
    try:
        with one_thread():
            record = unit.work(shared, progress)
    except Exception as error:  # The work may be a user's code, and must not end the other units.
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Attempt(seconds=time.perf_counter() - start, error=" ".join(cause.split()))
    return Attempt(record, time.perf_counter() - start)

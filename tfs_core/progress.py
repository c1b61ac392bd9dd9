"""The one callback through which long work reports, and can be stopped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    """How far some work has come.

    `snapshot()` builds the result so far, marked unfinished. It costs time, so it is built only
    on request, and only while the callback runs. `total` is None when the end is not known.
    """

    stage: str
    done: int
    total: int | None = None
    snapshot: Callable[[], Any] | None = None


ProgressCallback = Callable[[Progress], bool | None]
"""Returns True to stop the work, which then returns its best so far with `finished=False`."""


def should_stop(
    callback: ProgressCallback | None,
    stage: str,
    done: int,
    total: int | None = None,
    snapshot: Callable[[], Any] | None = None,
) -> bool:
    """Report a step, and say whether the listener wants the work to end."""
    return callback is not None and bool(callback(Progress(stage, done, total, snapshot)))

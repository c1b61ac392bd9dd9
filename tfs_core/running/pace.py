"""The pace of any work that reports its progress, from running it for a moment."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from numba.core.event import install_recorder

from tfs_core.progress import Progress, ProgressCallback

# The thread's own time, so that a busy moment is not carried forward. But on Windows that moves in
# steps of 16 ms, which is longer than most of what is timed.
clock = time.perf_counter if sys.platform == "win32" else time.thread_time

_TRIAL_SECONDS, _MOST_TRIES = 0.1, 3


@dataclass(frozen=True)
class Pace:
    fixed: float
    """The seconds that do not grow with the steps."""
    step: float
    steps: int | None
    """How many the whole work has, if that is known."""

    def seconds(self, steps: float) -> float:
        return self.fixed + self.step * steps


def measure_pace(work: Callable[[ProgressCallback], object]) -> Pace:
    """A first try that is not quick may have loaded code, and any try may compile some."""
    pace = _try(work)
    if pace.seconds(pace.steps or 2) < _TRIAL_SECONDS / 5:
        return pace
    for _ in range(_MOST_TRIES):
        with install_recorder("numba:compile") as compiled:
            pace = _try(work)
        if not compiled.buffer:
            break
    return pace


def _try(work: Callable[[ProgressCallback], object]) -> Pace:
    start, reports, stopped = clock(), list[tuple[float, Progress]](), False

    def listen(step: Progress) -> bool:
        nonlocal stopped
        reports.append((clock(), step))
        stopped = len(reports) > 1 and reports[-1][0] - start > _TRIAL_SECONDS
        return stopped

    work(listen)
    spent = clock() - start
    if len(reports) < 2:
        return Pace(0.0, spent, 1)
    (began, first), (ended, last) = reports[0], reports[-1]
    step = (ended - began) / max(1, last.done - first.done)
    return Pace(max(0.0, spent - step * last.done), step, last.total if stopped else last.done)

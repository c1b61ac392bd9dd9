"""Timing for one-thread work."""

import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of `repeats` calls, with the numerical libraries held to one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return min(times)

"""Timing for one-thread work."""

import time
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

import pandas as pd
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


def side_by_side(
    theirs: list[Callable[[], object]], ours: Callable[[], object]
) -> tuple[float, float]:
    """The mean CPU time of each side, taken in turns, so that a busy spell slows both alike."""
    turns = [(cpu_seconds(work, 1), cpu_seconds(ours, 1)) for work in theirs]
    return sum(turn[0] for turn in turns) / len(turns), sum(turn[1] for turn in turns) / len(turns)


def with_ratios(rows: list[dict[str, Any]], theirs: str, **labels: str) -> pd.DataFrame:
    """A row per task and one of geometric means, with the column `theirs` over "ours (ms)"."""
    means = {key: geometric_mean(row[key] for row in rows) for key in (theirs, "ours (ms)")}
    table = pd.DataFrame([*rows, labels | {"task": "geometric mean"} | means])
    return table.assign(ratio=table[theirs] / table["ours (ms)"]).fillna("")

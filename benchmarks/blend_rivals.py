"""The blend beside the other methods, with naive Bayes, on the same draws."""

import pandas as pd

from benchmarks.blend import DRAWS, measure
from benchmarks.transfer_tasks import PLANTED, REAL
from tfs_core.methods.registry import METHODS


def summarise(gains: pd.DataFrame) -> pd.DataFrame:
    by_task = gains.pivot_table("gain", "task", "method")
    real = gains[gains["task"].isin(list(REAL))]
    table = pd.DataFrame(
        {
            "mean gain, real tasks": by_task.loc[list(REAL)].mean(),
            "worst real task": by_task.loc[list(REAL)].min(),
            "worst planted source": by_task.loc[list(PLANTED)].min(),
            "CPU seconds a fit": real.groupby("method")["seconds"].median(),
        }
    )
    return table.sort_values("mean gain, real tasks", ascending=False).round(3)


def run(quick: bool) -> pd.DataFrame:
    methods = [name for name in METHODS if name != "target_only"]
    return summarise(measure(REAL | PLANTED, methods, "nb", range(1 if quick else DRAWS)))

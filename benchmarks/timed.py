"""`auto` with a time, beside the same without one on each window of the past."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks import natural_tasks
from tfs_core import make_method
from tfs_core.problem.problem import Problem

DRAWS = 10
SHARES = 0.5 ** np.arange(6)


def run(quick: bool) -> pd.DataFrame:
    lines = []
    for name in natural_tasks.names("number", "timed"):
        draws = [natural_tasks.split(name, seed) for seed in range(2 if quick else DRAWS)]
        scores = {}
        for share in (None, *SHARES):
            auto, found = make_method("auto", outcome="number"), list[float]()
            for problem, test in draws:
                used = problem if share is None else _latest(problem, share)
                auto = auto.refitted(used) if found else auto.fit_problem(used)
                found.append(problem.outcome.score(test.y, auto.predict_encoded(test.X)))
            scores[share] = np.mean(found)
        best = max(SHARES, key=scores.__getitem__)
        lines.append([name, scores[1], f"1/{1 / best:.0f}", scores[best], scores[None]])
    columns = ["task", "all the past", "best window", "its R²", "auto with the time"]
    table = pd.DataFrame(lines, columns=columns)
    return table.assign(lead=table[columns[4]] - table[columns[3]]).round(3)


def _latest(problem: Problem, share: float) -> Problem:
    """With no time left to go by."""
    times = problem.source.times
    source = problem.source.take(times >= np.quantile(times, 1 - share))
    return replace(problem, source=replace(source, times=np.empty(0)), clock=None)

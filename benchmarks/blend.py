"""The blend's gain in AUC over target-only, with four learners. Do not tune it on `HELD_OUT`."""

import numpy as np
import pandas as pd

from benchmarks.transfer_tasks import HELD_OUT, REAL, Draws
from tfs_core import make_method

LEARNERS = ("nb", "knn", "svm", "c45")


def _gain(draws: Draws, learner: str, seeds: range) -> float:
    gains = []
    for seed, (problem, test) in zip(seeds, draws(seeds), strict=True):
        blend, alone = (
            make_method(name, learner, seed).fit_problem(problem).predict_encoded(test.X)
            for name in ("blend", "target_only")
        )
        gains.append(problem.outcome.score(test.y, blend) - problem.outcome.score(test.y, alone))
    return float(np.mean(gains))


def run(quick: bool) -> pd.DataFrame:
    seeds = range(1 if quick else 20)
    lines = {
        kind: [np.mean([_gain(d, learner, seeds) for d in tasks.values()]) for learner in LEARNERS]
        for kind, tasks in (("developed on", REAL), ("held out", HELD_OUT))
    }
    return pd.DataFrame(lines, LEARNERS).T.rename_axis("tasks")

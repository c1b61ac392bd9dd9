"""The blend's gain in AUC over target-only, with every learner, on the tasks of its development."""

import time
from collections.abc import Iterable, Mapping

import pandas as pd

from benchmarks.transfer_tasks import PLANTED, REAL, Draws
from tfs_core import make_method
from tfs_core.problem.class_scores import auc

LEARNERS = ("nb", "knn", "svm", "c45")
DRAWS = 20


def measure(
    tasks: Mapping[str, Draws], methods: Iterable[str], classifier: str, seeds: range
) -> pd.DataFrame:
    """A row per task, draw and method: its `gain` on the unlabelled rows, and its CPU `seconds`."""
    lines = []
    for task, draws in tasks.items():
        for seed, (problem, test) in zip(seeds, draws(seeds), strict=True):
            aucs = {}
            for name in ("target_only", *methods):
                start = time.process_time()
                model = make_method(name, classifier, seed).fit_problem(problem)
                seconds = time.process_time() - start
                aucs[name] = auc(test.y, model.predict_encoded(test.X))
                gain = aucs[name] - aucs["target_only"]
                lines.append((task, classifier, seed, name, gain, seconds))
    table = pd.DataFrame(lines, columns=["task", "classifier", "seed", "method", "gain", "seconds"])
    return table[table["method"] != "target_only"]


def by_learner(tasks: Mapping[str, Draws], quick: bool) -> pd.DataFrame:
    """The blend's mean gain: a row per task, a column per learner."""
    seeds = range(1 if quick else DRAWS)
    gains = pd.concat(measure(tasks, ["blend"], learner, seeds) for learner in LEARNERS)
    return gains.pivot_table("gain", "task", "classifier", sort=False)


def run(quick: bool) -> pd.DataFrame:
    table = by_learner(REAL | PLANTED, quick)
    table.loc["mean of the real tasks"] = table.loc[list(REAL)].mean()
    return table.round(3)

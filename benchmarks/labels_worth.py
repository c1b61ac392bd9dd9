"""What `relevance` says a source is worth, beside learning curves that really add the labels."""

import numpy as np
import pandas as pd

from benchmarks import natural_tasks
from benchmarks.natural_tasks import LABELS, split
from tfs_core import make_method, relevance
from tfs_core.problem.problem import Problem, Rows

SIZES = (LABELS, 120, 240, 480)
LEAST_TEST_ROWS = 150
FIRST_SEED = 100


def _score(problem: Problem, test: Rows) -> float:
    model = make_method("auto", outcome=problem.outcome.kind).fit_problem(problem)
    return problem.outcome.score(test.y, model.predict_encoded(test.X))


def true_worth(name: str, seed: int, sizes: list[int]) -> float:
    """The labels that `auto` alone needs on top of the first 60. Infinite if all are too few."""
    test = split(name, seed, sizes[-1])[1]
    helped = _score(split(name, seed)[0], test)
    alone = [_score(split(name, seed, size)[0].without_source(), test) for size in sizes]
    needed = np.interp(helped, np.maximum.accumulate(alone), np.log(sizes), right=np.inf)
    return float(np.exp(needed)) - LABELS


def run(quick: bool) -> pd.DataFrame:
    lines = []
    for name in natural_tasks.names("class") + natural_tasks.names("number"):
        rows = len(natural_tasks.natural(name).target)
        sizes = [size for size in SIZES if size + LEAST_TEST_ROWS <= rows]
        for seed in range(FIRST_SEED, FIRST_SEED + (1 if quick else 4)) if len(sizes) > 2 else ():
            d = natural_tasks.with_few_labels(name, seed)
            said = relevance(d.replace(source=pd.concat(d.given_sources.values())), seed).together
            truth, most = true_worth(name, seed, sizes), sizes[-1] - LABELS
            if said["verdict"] == "helps":
                lines.append((name, said["worth_low"], truth, most, said["worth_low"] <= truth))
    found = pd.DataFrame(lines, columns=["task", "said", "true", "most added", "bound holds"])
    table = found.groupby("task", sort=False).median()
    table["bound holds"] = found.groupby("task")["bound holds"].mean()
    table.loc["all", "bound holds"] = found["bound holds"].mean()
    return table

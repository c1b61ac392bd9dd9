"""How often `compare`'s verdicts are right, and how often its intervals hold the true gain.

Each natural task keeps 60 labels, and its other target rows give the true gain. The planted sources
teach nothing, so every `helps` there is false. The factors in `borrowing/gain.py` were set on other
data.
"""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks import natural_tasks
from tfs_core import Domains, compare, make_method, make_planted
from tfs_core.problem.problem import Problem, Rows

FIRST_SEED = 10_000
USELESS: dict[str, dict[str, Any]] = {
    "pure noise": {"separation": 0},
    "noise, 9 of 150 positive": {"separation": 0, "n_target": 150, "balance": [141, 9]},
    "source labels shuffled": {"shuffled_labels": 1.0},
}


def _score(method: str, problem: Problem, test: Rows, seed: int) -> float:
    model = make_method(method, "logistic", seed, outcome=problem.outcome.kind).fit_problem(problem)
    return problem.outcome.score(test.y, model.predict_encoded(test.X))


def _natural(name: str, seed: int) -> pd.DataFrame:
    d, (problem, test) = natural_tasks.with_few_labels(name, seed), natural_tasks.split(name, seed)
    methods = ["auto", "pooled"]
    table = compare(d, methods, "logistic", seed=seed).table.loc[methods]
    baseline = _score("auto", problem.without_source(), test, seed)
    truth = np.array([_score(method, problem, test, seed) for method in methods]) - baseline
    return table.assign(truth=truth, source=f"natural, {d.outcome.kind}")


def _useless(name: str, d: Domains, seed: int) -> pd.DataFrame:
    methods = ["auto", "pooled", "blend"]
    return compare(d, methods, "nb", folds=5, seed=seed).table.loc[methods].assign(source=name)


def run(quick: bool = False) -> pd.DataFrame:
    seeds = range(FIRST_SEED, FIRST_SEED + (1 if quick else 20))
    tasks = natural_tasks.names("class") + natural_tasks.names("number")
    tables = [_natural(name, seed) for name in tasks for seed in seeds[:4]]
    for name, dials in USELESS.items():
        tables += [_useless(name, make_planted(**dials, seed=seed)[0], seed) for seed in seeds]
    found = pd.concat(tables).reset_index()
    helps, hurts, truth = found["verdict"] == "helps", found["verdict"] == "hurts", found["truth"]
    found = found.assign(
        helps=helps,
        hurts=hurts,
        wrong=(helps & ~(truth > 0)) | (hurts & (truth > 0)),
        held=truth.between(found["low"], found["high"]).astype(float).where(truth.notna()),
    )
    groups = found.groupby(["source", "method"], sort=False)
    shares = groups[["gain", "truth", "helps", "hurts", "wrong", "held"]].mean()
    return shares.assign(draws=groups.size())

"""On real sources: how often a verdict is given, and how often it, its interval and its worth hold.

Each natural task keeps 60 labels, and its other target rows give the true gain. The factors in
`borrowing/gain.py` were set on other data.
"""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.natural_tasks import LABELS, names, natural, split, with_few_labels
from tfs_core import compare, make_method
from tfs_core.borrowing.examination import Assessment, assess
from tfs_core.problem.problem import Problem, Rows
from tfs_core.running.reuse import reusing_fits

FIRST_SEED, DRAWS = 10_000, 4
_SIZES, _LEAST_TEST_ROWS = (LABELS, 120, 240, 480), 150


def _score(method: str, problem: Problem, test: Rows, seed: int) -> float:
    model = make_method(method, seed=seed, outcome=problem.outcome.kind).fit_problem(problem)
    return problem.outcome.score(test.y, model.predict_encoded(test.X))


def _worth_holds(name: str, seed: int, said: float) -> float:
    """Whether `auto` alone needs at least so many more labels. NaN if the target is too small."""
    sizes = [size for size in _SIZES if size + _LEAST_TEST_ROWS <= len(natural(name).target)]
    if np.isnan(said) or len(sizes) < 3:
        return np.nan
    test = split(name, seed, sizes[-1])[1]
    helped = _score("auto", split(name, seed)[0], test, seed)
    alone = [_score("auto", split(name, seed, n)[0].without_source(), test, seed) for n in sizes]
    needed = np.interp(helped, np.maximum.accumulate(alone), np.log(sizes), right=np.inf)
    return float(said <= np.exp(needed) - LABELS)


def _draw(name: str, seed: int) -> list[dict[str, Any]]:
    d, (problem, test) = with_few_labels(name, seed), split(name, seed)
    with reusing_fits():
        found = assess(d, seed)
        assert isinstance(found, Assessment)
        row = found.together
        auto = row | {"low": row["gain_low"], "high": row["gain_high"]}
        auto["related"] = float(row["relation"] == "related")
        auto["worth holds"] = _worth_holds(name, seed, row["worth_low"])
        pooled = compare(d, ["pooled"], seed=seed).table.loc["pooled"].to_dict()
        baseline = _score("auto", problem.without_source(), test, seed)
        return [
            line
            | {"label": d.outcome.kind, "method": method}
            | {"true gain": _score(method, problem, test, seed) - baseline}
            for method, line in (("auto", auto), ("pooled", pooled))
        ]


def run(quick: bool) -> pd.DataFrame:
    seeds = range(FIRST_SEED, FIRST_SEED + (1 if quick else DRAWS))
    tasks = names("class") + names("number")
    found = pd.DataFrame(line for name in tasks for seed in seeds for line in _draw(name, seed))
    helps, hurts = found["verdict"] == "helps", found["verdict"] == "hurts"
    truth = found["true gain"]
    groups = found.assign(
        helps=helps,
        hurts=hurts,
        wrong=(helps & (truth <= 0)) | (hurts & (truth > 0)),
        holds=truth.between(found["low"], found["high"]),
    ).groupby(["label", "method"], sort=False)
    shown = ["gain", "true gain", "related", "helps", "hurts", "wrong", "holds", "worth holds"]
    return groups[shown].mean().assign(draws=groups.size(), worths=groups["worth holds"].count())

"""`auto` beside its rivals, beside itself without a source, and with spoiled sources."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import natural_tasks
from benchmarks.recipes import RECIPES, Recipe
from benchmarks.transfer_tasks import REAL, Draws
from tfs_core import make_method
from tfs_core.arrays import Floats
from tfs_core.problem.problem import Problem, Rows
from tfs_core.randomness import stream
from tfs_core.running.reuse import reusing_fits

DRAWS = 10
ALONE = "auto, no source"


def _ours(
    name: str, spoil: Callable[[Problem], Problem], problem: Problem, X: Floats, seed: int
) -> Floats:
    method = make_method(name, seed=seed, outcome=problem.outcome.kind)
    return method.fit_problem(spoil(problem)).predict_encoded(X)


def _flipped(problem: Problem) -> Problem:
    """Each class becomes the next, and a number its negative."""
    y = (problem.source.y + 1) % problem.outcome.width if problem.classes else -problem.source.y
    return replace(problem, source=replace(problem.source, y=y))


AUTO: dict[str, Recipe] = {
    "auto": partial(_ours, "auto", lambda problem: problem),
    ALONE: partial(_ours, "auto", Problem.without_source),
}
SPOILED: dict[str, Recipe] = {
    "auto, shuffled source": partial(_ours, "auto", lambda p: p.with_placebo(stream(0, "spoil"))),
    "auto, flipped source": partial(_ours, "auto", _flipped),
}
BLEND: dict[str, Recipe] = {"blend": partial(_ours, "blend", lambda problem: problem)}


def _scores(problem: Problem, test: Rows, found: Floats) -> tuple[float, float]:
    score = problem.outcome.score(test.y, found)
    if not problem.classes:
        return score, np.nan
    return score, -np.log(found[np.arange(len(test)), test.y].clip(1e-4)).mean()


def measure(tasks: Mapping[str, Draws], recipes: Mapping[str, Recipe], draws: int) -> pd.DataFrame:
    """By task and method: the mean score and log loss on the target rows without a label."""
    lines = []
    for task, made in tasks.items():
        with reusing_fits():
            lines += [
                (task, name, *_scores(problem, test, recipe(problem, test.X, seed)))
                for seed, (problem, test) in enumerate(made(range(draws)))
                for name, recipe in recipes.items()
            ]
    table = pd.DataFrame(lines, columns=["task", "method", "score", "log loss"])
    return table.groupby(["task", "method"], sort=False).mean()


def summarise(measured: pd.DataFrame, **groups: Mapping[str, Draws]) -> pd.DataFrame:
    """The worst task is that with the greatest loss against `auto` without a source."""
    scores, losses = (measured[name].unstack(sort=False) for name in ("score", "log loss"))
    lead, excess = scores.sub(scores[ALONE], axis=0), losses.sub(losses[ALONE], axis=0)
    table = {name: scores.loc[list(tasks)].mean() for name, tasks in groups.items()}
    table |= {"mean": scores.mean(), "worst task": lead.min(), "which": lead.idxmin()}
    table |= {"log loss": losses.mean(), "its worst task": excess.max()}
    return pd.DataFrame(table).dropna(axis=1).sort_values("mean", ascending=False).round(3)


def run(quick: bool) -> pd.DataFrame:
    natural = natural_tasks.tasks("class")
    measured = measure(natural | REAL, AUTO | SPOILED | RECIPES | BLEND, 1 if quick else DRAWS)
    return summarise(measured, natural=natural, earlier=REAL)

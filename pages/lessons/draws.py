"""The rows that lessons learn from and test on.

One small sample can show anything. So a lesson's figure is a mean over many draws, or comes from
rows that are spread evenly over their distribution.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from scipy.special import ndtri

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.catalogue import make_planted
from tfs_core.learners import get_learner
from tfs_core.problem import Problem, Rows, auc
from tfs_core.randomness import stream

FRESH_ROWS = 2000
Predictor = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Population:
    """Two Gaussian classes of unit spread and equal size."""

    separations: tuple[float, ...]
    """How far class 1 lies from class 0, on each feature."""

    def rows(self, count: int, rng: np.random.Generator) -> Rows:
        """The classes take turns, and a larger `count` only adds rows."""
        places = np.arange(count)
        y = places % 2
        noise = rng.standard_normal((count, len(self.separations)))
        return Rows(noise + np.outer(y - 0.5, self.separations), y, places, places)

    def draws(self, count: int, n_source: int, n_target: int, seed: int) -> list[Problem]:
        """Problems whose source is like their target, until a lesson spoils it."""
        blank, problems = _blank(len(self.separations), n_source, n_target), []
        for draw in range(count):
            target = self.rows(n_target, stream(seed, "lesson target", draw))
            source = self.rows(n_source, stream(seed, "lesson source", draw))
            source = replace(source, groups=source.groups + n_target)
            problems.append(replace(blank, target=target, source=source))
        return problems

    def auc(self, predict: Predictor, features: Ints | None = None) -> float:
        """On new target rows: what real data never offers."""
        fresh = _fresh(self)
        X = fresh.X if features is None else fresh.X[:, features]
        return auc(fresh.y, predict(X))


@lru_cache(64)
def _blank(n_features: int, n_source: int, n_target: int) -> Problem:
    return make_planted(n_source, n_target, n_features=n_features).domains.problem


@cache
def _fresh(population: Population) -> Rows:
    return population.rows(FRESH_ROWS, stream(0, "lesson test rows"))


def pooled(problem: Problem, classifier: str = "nb") -> Predictor:
    """The rows have no gaps and one scale, so they need no preparation."""
    rows = problem.target.joined(problem.source)
    return get_learner(classifier).fit(rows.X, rows.y, problem.schema).predict_proba


def with_source_values(problem: Problem, X: Floats) -> Problem:
    return replace(problem, source=replace(problem.source, X=X))


def turned(problem: Problem, degrees: float, rows: Bools | None = None) -> Problem:
    """Turn the source, or some of its rows, about the origin. Their class boundary turns too."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    X = problem.source.X @ np.array([[cos, sin], [-sin, cos]])
    if rows is not None:
        X = np.where(rows[:, None], X, problem.source.X)
    return with_source_values(problem, X)


def even_normal(count: int, rng: np.random.Generator) -> Floats:
    """A value from the middle of each of `count` equally likely slices, in random order."""
    return ndtri((rng.permutation(count) + rng.uniform(0.4, 0.6, count)) / count)

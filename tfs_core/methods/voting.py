"""What boosting and bagging share: refitting one table many times, and the vote."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.errors import check_count
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.base import TransferMethod
from tfs_core.problem.problem import Rows, Schema

# Reuse may hold a matrix of all pairs of rows.
_MOST_REUSED_ROWS = 6_000

Refit = Callable[[Floats], tuple[Model, Floats]]
"""From row weights to the model, and its scores for every row of the table."""


class Ensemble(TransferMethod):
    """A method that fits its learner once in each of `rounds`."""

    many_fits: ClassVar[bool] = True

    def __init__(
        self, classifier: Any = "nb", seed: int = 0, rounds: int = 100, *, outcome: str = "class"
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.rounds = rounds

    def check_options(self) -> None:
        super().check_options()
        check_count("rounds", self.rounds)


@dataclass(frozen=True, eq=False)
class Vote:
    """Each model names one class. The weighted shares are the probabilities."""

    models: Sequence[Model]
    weights: Floats

    @classmethod
    def equal(cls, models: Sequence[Model]) -> "Vote":
        return cls(models, np.ones(len(models)))

    def predict_proba(self, X: Floats) -> Floats:
        tally = sum(
            weight * ballots(model.predict_proba(X))
            for model, weight in zip(self.models, self.weights, strict=True)
        )
        return tally / np.sum(tally, axis=1, keepdims=True)


class MedianVote(Vote):
    """Each model names a number. The answer is their weighted median."""

    def predict_proba(self, X: Floats) -> Floats:
        named = np.hstack([model.predict_proba(X) for model in self.models])
        order = np.argsort(named, axis=1)
        middle = (self.weights[order].cumsum(axis=1) >= self.weights.sum() / 2).argmax(axis=1)
        rows = np.arange(len(X))
        return named[rows, order[rows, middle], None]


def ballots(scores: Floats) -> Floats:
    """1 for each row's best class, 0 for the others."""
    return np.eye(scores.shape[1])[scores.argmax(axis=1)]


def reweighing(learner: Learner, rows: Rows, schema: Schema) -> Refit:
    def refit(weights: Floats) -> tuple[Model, Floats]:
        model = learner.fit(rows.X, rows.y, schema, weights)
        return model, model.predict_proba(rows.X)

    return _fast_refit(learner, rows, schema) or refit


def bootstraps(
    learner: Learner, rows: Rows, schema: Schema, rng: np.random.Generator
) -> Iterator[Model]:
    """Models of ever new draws with replacement."""
    refit = _fast_refit(learner, rows, schema)
    while True:
        counts = np.bincount(rng.integers(len(rows), size=len(rows)), minlength=len(rows))
        if refit:
            yield refit(counts.astype(np.float64))[0]
        else:
            yield learner.fit(rows.X.repeat(counts, axis=0), rows.y.repeat(counts), schema)


def _fast_refit(learner: Learner, rows: Rows, schema: Schema) -> Refit | None:
    """The learner's own way to reuse work between weightings, if it has one."""
    if hasattr(learner, "reweighing") and len(rows) <= _MOST_REUSED_ROWS:
        return learner.reweighing(rows.X, rows.y, schema)
    return None

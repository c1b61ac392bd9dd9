"""What the algorithms ask of a classifier or a regressor.

Rows arrive prepared (`problem.preparation`): numbers standardised, categories as codes, and gaps
only for a learner that `takes_gaps`. Scores have `schema.width` columns: a classifier's one for
every class, seen in training or not, which sum to 1; a regressor's one, the predicted number.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.problem.problem import Schema


class Model(Protocol):
    """A fitted learner. It can be pickled. Its one method has this name for numbers too."""

    def predict_proba(self, X: Floats) -> Floats: ...


class Session(Protocol):
    """A learner tied to one table, to be asked many times about subsets of it.

    `features`, `rows`, `train` and `test` are ascending indices into that table. A session may keep
    whatever speeds up the next question, but the answer never depends on the earlier ones.
    It serves one thread.
    """

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        """Scores (test, width) from the model of `train`."""

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        """Scores (rows, width), each from the model of those `rows` outside its group."""

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        """Out-of-fold scores (repeats, rows, width), for `folds` of shape (repeats, rows)."""


class Learner(Protocol):
    """A way to make models. It holds settings only, and can be pickled."""

    @property
    def takes_gaps(self) -> bool: ...

    def fit(self, X: Floats, y: Labels, schema: Schema, weights: Floats | None = None) -> Model:
        """Only the ratios of `weights` matter: the learner scales them to mean 1."""

    def session(self, X: Floats, y: Labels, schema: Schema) -> Session: ...


@dataclass(frozen=True, eq=False)
class ConstantModel:
    """What can be said from equal labels, or from no rows."""

    scores: Floats

    @classmethod
    def of(cls, y: Labels, n_classes: int) -> ConstantModel:
        if not n_classes:
            return cls(np.array([y.mean() if len(y) else 0.0]))
        counts = np.bincount(y, minlength=n_classes) if len(y) else np.ones(n_classes)
        return cls(counts / counts.sum())

    def predict_proba(self, X: Floats) -> Floats:
        return np.tile(self.scores, (len(X), 1))


@dataclass(frozen=True, eq=False)
class RefitSession:
    """A session that reuses nothing: the reference for the fast ones, and their base."""

    learner: Learner
    X: Floats
    y: Labels
    schema: Schema

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        schema = self.schema.take(features)
        model = self.learner.fit(self.cells(features, train), self.y[train], schema)
        return model.predict_proba(self.cells(features, test))

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        folds = np.unique(groups, return_inverse=True)[1]
        return self.cross_validate(features, rows, folds[None])[0]

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        scores = np.empty((*folds.shape, self.schema.width))
        for repeat, dealt in enumerate(folds):
            for fold in np.unique(dealt):
                out = dealt == fold
                scores[repeat, out] = self.predict(features, rows[~out], rows[out])
        return scores

    def cells(self, features: Ints, rows: Ints) -> Floats:
        return self.X.take(rows, axis=0).take(features, axis=1)


def weighted_rows(X: Floats, y: Labels, weights: Floats | None) -> tuple[Floats, Labels, Floats]:
    """The rows that count, with their weights scaled to mean 1 over all the rows given."""
    if weights is None or not len(y):
        return X, y, np.ones(len(y))
    weights = weights / weights.mean()
    counts = weights > 0
    return (X, y, weights) if counts.all() else (X[counts], y[counts], weights[counts])


def as_votes(y: Labels, schema: Schema) -> tuple[Ints, Floats]:
    """Each row's column of the scores, and what it adds there: 1 to its class, or its number.

    The mean of votes is then the classes' shares, or the mean number.
    """
    if schema.n_classes:
        return np.ascontiguousarray(y), np.ones(len(y))
    return np.zeros(len(y), dtype=np.int64), np.ascontiguousarray(y, dtype=np.float64)

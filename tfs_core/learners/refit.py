"""A session that reuses nothing: the reference for the fast ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.learners.protocol import Learner
from tfs_core.problem.problem import Schema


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
    learner: Learner
    X: Floats
    y: Labels
    schema: Schema

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        model = self.learner.fit(
            self.X[np.ix_(train, features)], self.y[train], self.schema.take(features)
        )
        return model.predict_proba(self.X[np.ix_(test, features)])

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        scores = np.empty((len(rows), self.schema.width))
        for group in np.unique(groups):
            out = groups == group
            scores[out] = self.predict(features, rows[~out], rows[out])
        return scores

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        return np.stack([self.leave_one_out(features, rows, repeat) for repeat in folds])

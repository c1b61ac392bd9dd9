"""k nearest neighbours. Rows tied for the last places share them, so row order never matters."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.errors import check_count
from tfs_core.learners.kernels.neighbours import shortlists, vote
from tfs_core.learners.protocol import RefitSession, as_votes, weighted_rows
from tfs_core.problem.problem import Schema


@dataclass(frozen=True)
class NearestNeighbours:
    k: int = 5
    takes_gaps: bool = False

    def __post_init__(self) -> None:
        check_count("k", self.k)

    def fit(
        self, X: Floats, y: Labels, schema: Schema, weights: Floats | None = None
    ) -> NeighbourModel:
        X, y, weights = weighted_rows(X, y, weights)
        return NeighbourModel(
            self.k, np.array(X, dtype=np.float64, order="C"), y.copy(), weights, schema
        )

    def session(self, X: Floats, y: Labels, schema: Schema) -> NeighbourSession:
        return NeighbourSession(self, X, y, schema)


@dataclass(frozen=True, eq=False)
class NeighbourModel:
    k: int
    X: Floats
    y: Labels
    weights: Floats
    schema: Schema

    def predict_proba(self, X: Floats) -> Floats:
        queries = np.ascontiguousarray(X, dtype=np.float64)
        apart = np.zeros((1, len(self.y)), dtype=np.int64), np.ones((1, len(X)), dtype=np.int64)
        return self._scores(queries, *apart, wanted=self.k)[0]

    def out_of_fold(self, folds: Ints) -> Floats:
        """Scores (repeats, rows, classes) of the model's own rows, each from the other folds."""
        folds = np.ascontiguousarray(folds)
        # One short list of neighbours nearly always serves a row in every repeat.
        crowded = np.count_nonzero(folds[0] == folds[0, :1]) > 2
        return self._scores(self.X, folds, folds, 2 * self.k + 2 if crowded else self.k + 2)

    def _scores(self, queries: Floats, folds: Ints, query_folds: Ints, wanted: int) -> Floats:
        scores = np.zeros((len(folds), len(queries), self.schema.width))
        table = self.X, self.schema.levels, *as_votes(self.y, self.schema), self.weights, folds
        for block in shortlists(queries, self.X, self.schema.levels, wanted):
            vote(*(*block, queries, query_folds, *table), self.k, wanted, scores)
        return scores


@dataclass(frozen=True, eq=False)
class NeighbourSession(RefitSession):
    learner: NearestNeighbours

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        X, schema = self.cells(features, rows), self.schema.take(features)
        return self.learner.fit(X, self.y[rows], schema).out_of_fold(folds)

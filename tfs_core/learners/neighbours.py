"""k nearest neighbours. Rows tied for the last places share them, so row order never matters."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.errors import check_count
from tfs_core.jit import kernel, kernel_part
from tfs_core.learners.neighbour_search import Keys, Singles, keep_nearest, list_nearest, shortlists
from tfs_core.learners.weights import as_votes, weighted_rows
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
        return NeighbourSession(self.k, X, y, schema)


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
            _vote(*block, queries, query_folds, *table, self.k, wanted, scores)
        return scores


@dataclass(frozen=True, eq=False)
class NeighbourSession:
    k: int
    X: Floats
    y: Labels
    schema: Schema

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        return self._model(features, train).predict_proba(self._cells(features, test))

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        return self.cross_validate(features, rows, groups[None])[0]

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        return self._model(features, rows).out_of_fold(folds)

    def _model(self, features: Ints, rows: Ints) -> NeighbourModel:
        X, schema = self._cells(features, rows), self.schema.take(features)
        return NeighbourModel(self.k, X, self.y[rows], np.ones(len(rows)), schema)

    def _cells(self, features: Ints, rows: Ints) -> Floats:
        return self.X.take(rows, axis=0).take(features, axis=1)


@kernel
def _vote(
    start: int,
    floors: Singles,
    ranked: Keys,
    seconds: Keys,
    radii: Floats,
    queries: Floats,
    query_folds: Ints,
    X: Floats,
    levels: Ints,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    folds: Ints,
    k: int,
    wanted: int,
    scores: Floats,
) -> None:
    """Score a block of queries. One whose short list runs out of voters measures every row."""
    n = len(y)
    near, voters = np.empty(n + 1, dtype=np.int64), np.empty(n + 1, dtype=np.int64)
    gaps, reach = np.empty(n + 1), np.empty(n + 1)
    for q in range(len(radii)):
        query, at = start + q, np.uint64(start + q)
        listed = list_nearest(floors, ranked, seconds, q, radii[q], near)
        listed = keep_nearest(queries, query, X, levels, listed, wanted, radii[q], near, gaps)
        for repeat in range(len(folds)):
            own, found = query_folds[repeat, query], 0
            for t in range(listed):
                voters[np.uint64(found)], reach[np.uint64(found)] = near[t], gaps[t]
                found += folds[repeat, np.uint64(near[t])] != own
            if found < k and listed < n:
                found = 0
                for row in range(n):
                    voters[found] = row
                    found += folds[repeat, row] != own
                found = keep_nearest(queries, query, X, levels, found, k, math.inf, voters, reach)
            _share_votes(voters, reach, found, k, y, amounts, weights, scores, repeat, at)


@kernel_part
def _share_votes(
    voters: Ints,
    reach: Floats,
    found: int,
    k: int,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    scores: Floats,
    repeat: int,
    query: np.uint64,
) -> None:
    """The weighted mean of the `k` nearest voters' votes; equal shares if there is no voter."""
    places = min(k, found)
    inside, stop = places, places
    while stop < found and reach[stop] == reach[places - 1]:
        stop += 1
    while stop > places and inside and reach[inside - 1] == reach[places - 1]:
        inside -= 1
    # Counting in whole parts of a place keeps equal shares equal to the last bit.
    total, whole = 0.0, max(1, stop - inside)
    for t in range(stop):
        voter = np.uint64(voters[t])
        parts = weights[voter] * (whole if t < inside else places - inside)
        scores[repeat, query, np.uint64(y[voter])] += parts * amounts[voter]
        total += parts
    for label in range(scores.shape[2]):
        share = scores[repeat, query, label] / total
        scores[repeat, query, label] = share if found else 1 / scores.shape[2]

"""k nearest neighbours. Rows tied for the last places share them, so row order never matters."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.data.problem import Schema
from tfs_core.errors import check_count
from tfs_core.jit import kernel
from tfs_core.learners.distances import Points, fill_distances
from tfs_core.learners.weights import weighted_rows

# Multiplying by this and subtracting twice drops a number's last 17 bits (Veltkamp's split), so
# that distances which differ only by rounding tie.
_SPLITTER = 2.0**17 + 1
_FARTHEST = 1e300


@dataclass(frozen=True)
class NearestNeighbours:
    k: int = 5
    takes_gaps: bool = False

    def __post_init__(self) -> None:
        check_count("k", self.k)

    def fit(
        self, X: Floats, y: Ints, schema: Schema, weights: Floats | None = None
    ) -> NeighbourModel:
        X, y, weights = weighted_rows(X, y, weights)
        return NeighbourModel(self.k, Points.of(X, schema.levels), y.copy(), weights, schema)

    def session(self, X: Floats, y: Ints, schema: Schema) -> NeighbourSession:
        return NeighbourSession(self.k, Points.of(X, schema.levels), y, schema)


@dataclass(frozen=True, eq=False)
class NeighbourModel:
    k: int
    points: Points
    y: Ints
    weights: Floats
    schema: Schema

    def predict_proba(self, X: Floats) -> Floats:
        return self.vote(Points.of(X, self.schema.levels))[0]

    def vote(self, queries: Points, folds: Ints | None = None) -> Floats:
        """Scores (repeats, queries, classes).

        With `folds`, the queries are the model's own rows, and none hears from its own fold.
        """
        folds = np.empty((0, 0), dtype=np.int64) if folds is None else np.ascontiguousarray(folds)
        scores = np.zeros((max(1, len(folds)), len(queries), self.schema.n_classes))
        points = self.points
        _vote(
            queries.columns,
            points.columns,
            points.caps,
            self.y,
            self.weights,
            folds,
            self.k,
            scores,
        )
        return scores


@dataclass(frozen=True, eq=False)
class NeighbourSession:
    k: int
    points: Points
    y: Ints
    schema: Schema

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        return self._model(features, train).vote(self.points.take(features, test))[0]

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        return self.cross_validate(features, rows, groups[None])[0]

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        model = self._model(features, rows)
        return model.vote(model.points, folds)

    def _model(self, features: Ints, rows: Ints) -> NeighbourModel:
        points, schema = self.points.take(features, rows), self.schema.take(features)
        return NeighbourModel(self.k, points, self.y[rows], np.ones(len(rows)), schema)


@kernel
def _vote(
    queries: Floats,
    columns: Floats,
    caps: Floats,
    y: Ints,
    weights: Floats,
    folds: Ints,
    k: int,
    scores: Floats,
) -> None:
    """One row of distances and one short list of neighbours serve a query in every repeat."""
    n = len(y)
    distances, others, minima = np.empty(n), np.empty(n), np.empty(n)
    near, gaps = np.empty(n + 1, dtype=np.int64), np.empty(n + 1)
    voters, reach = np.empty(n + 1, dtype=np.int64), np.empty(n + 1)
    wanted = k + len(folds) if len(folds) < 2 else 2 * k + 1
    for query in range(queries.shape[1]):
        fill_distances(queries, query, columns, caps, distances)
        listed = _list_nearest(distances, wanted, minima, near, gaps)
        for repeat in range(scores.shape[0]):
            found = 0
            for t in range(listed):
                voters[found], reach[found] = near[t], gaps[t]
                found += len(folds) == 0 or folds[repeat, near[t]] != folds[repeat, query]
            if found < k and listed < n:
                for t in range(n):
                    own = folds[repeat, t] == folds[repeat, query]
                    others[t] = math.inf if own else distances[t]
                found = _list_nearest(others, k, minima, voters, reach)
            _share_votes(voters, reach, found, k, y, weights, scores[repeat, query])


@kernel
def _list_nearest(distances: Floats, wanted: int, minima: Floats, near: Ints, gaps: Floats) -> int:
    """List, nearest first, every row within a radius that holds `wanted` rows or more.

    Rows are dealt into stripes. The `wanted`-th smallest of the stripes' minima is such a radius,
    and only the stripes that reach inside it need a second look.
    """
    n = len(distances)
    stripes = min(n, 32 * (1 + wanted // 24))
    for s in range(stripes):
        minima[s] = distances[s]
    for start in range(stripes, n, max(1, stripes)):
        block = distances[start : start + stripes]
        for s in range(len(block)):
            minima[s] = block[s] if block[s] < minima[s] else minima[s]
    radius = _FARTHEST
    for s in range(stripes):
        value, within = minima[s], 0
        for other in range(stripes):
            within += minima[other] <= value
        radius = min(radius, value if within >= wanted else _FARTHEST)
    radius = _rounded(radius)
    outer = radius * (1 + 1e-9)

    listed = 0
    for s in range(stripes):
        if minima[s] <= outer:
            for t in range(s, n, stripes):
                near[np.uint64(listed)] = t
                listed += distances[np.uint64(t)] <= outer
    kept = 0
    for t in range(listed):
        row = near[t]
        gap = _rounded(distances[row])
        if gap <= radius:
            at = kept
            while at and gaps[at - 1] > gap:
                near[at], gaps[at] = near[at - 1], gaps[at - 1]
                at -= 1
            near[at], gaps[at] = row, gap
            kept += 1
    return kept


@kernel
def _rounded(distance: float) -> float:
    split = distance * _SPLITTER
    return split - (split - distance)


@kernel
def _share_votes(
    voters: Ints, reach: Floats, found: int, k: int, y: Ints, weights: Floats, scores: Floats
) -> None:
    """Each class's share of the `k` nearest voters' weight; equal shares if there is no voter."""
    places = min(k, found)
    inside, stop = places, places
    while inside and reach[inside - 1] == reach[places - 1]:
        inside -= 1
    while stop < found and reach[stop] == reach[places - 1]:
        stop += 1
    # Counting in whole parts of a place keeps equal shares equal to the last bit.
    total = 0.0
    for t in range(stop):
        vote = weights[voters[t]] * (stop - inside if t < inside else places - inside)
        scores[y[voters[t]]] += vote
        total += vote
    for label in range(len(scores)):
        scores[label] = scores[label] / total if found else 1 / len(scores)

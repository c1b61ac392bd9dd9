"""Breiman's random forest: unpruned Gini trees on bootstraps, √columns tried at each node.

For a number the trees lower the squared error, and try a third of the columns.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.learners.kernels.gini_tree import BINS, Codes, add_votes, grow
from tfs_core.learners.protocol import ConstantModel, Model, RefitSession, as_votes, weighted_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema
from tfs_core.randomness import stream

TREES = 100
MOST_DRAWS = 10_000
"""The size of a bootstrap, where there are more rows."""
MOST_REFITS = 20
"""With more groups than this, leaving each out is approximated by the out-of-bag votes."""

Tree = tuple[Ints, Floats]


@dataclass(frozen=True)
class Forest:
    seed: int = 0
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Labels, schema: Schema, weights: Floats | None = None) -> Model:
        X, y, weights = weighted_rows(X, y, weights)
        if not len(y):
            return ConstantModel.of(y, schema.n_classes)
        X = one_hot(X, schema.levels)
        edges = _edges(X)
        grown = self.trees(_binned(X, edges), y, schema, weights, np.arange(len(y)), TREES)
        return ForestModel(edges, [tree for tree, _ in grown], schema)

    def session(self, X: Floats, y: Labels, schema: Schema) -> ForestSession:
        return ForestSession(self, X, y, schema)

    def trees(
        self, codes: Codes, y: Labels, schema: Schema, weights: Floats, groups: Ints, count: int
    ) -> Iterator[tuple[Tree, Ints]]:
        """Each tree, and how often its bootstrap of whole groups drew each row."""
        rng, n_groups, votes = stream(self.seed, "forest"), groups.max() + 1, as_votes(y, schema)
        tried = max(1, math.isqrt(len(codes)) if schema.n_classes else -(-len(codes) // 3))
        nodes = np.empty((2 * len(y), 5), dtype=np.int64)
        shares = np.empty((2 * len(y), schema.width))
        for chance in rng.integers(2**31, size=count):
            draws = (rng.random(min(n_groups, MOST_DRAWS)) * n_groups).astype(np.int64)
            drawn = np.bincount(draws, minlength=n_groups)[groups]
            size = grow(
                codes, *votes, drawn * weights, drawn.nonzero()[0], tried, chance, nodes, shares
            )
            yield (nodes[:size, :3].astype(np.int32), shares[:size].copy()), drawn


@dataclass(frozen=True, eq=False)
class ForestModel:
    edges: list[Floats]
    trees: list[Tree]
    schema: Schema

    def predict_proba(self, X: Floats) -> Floats:
        codes = _binned(one_hot(X, self.schema.levels), self.edges)
        votes, rows = np.zeros((len(X), self.schema.width)), np.arange(len(X))
        for tree in self.trees:
            add_votes(*tree, codes, rows, votes)
        return votes / len(self.trees)


@dataclass(frozen=True, eq=False)
class ForestSession(RefitSession):
    learner: Forest

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        """Each row is scored by the trees whose bootstrap missed its group."""
        names, groups = np.unique(groups, return_inverse=True)
        if len(names) <= MOST_REFITS:
            return super().leave_one_out(features, rows, groups)
        X = one_hot(self.cells(features, rows), self.schema.levels[features])
        codes, votes = _binned(X, _edges(X)), np.zeros((len(rows), self.schema.width))
        # One tree in e misses a group: so as many vote on it as on a new row, with the same noise.
        count, ones, voters = round(TREES * math.e), np.ones(len(rows)), np.zeros(len(rows))
        for tree, drawn in self.learner.trees(
            codes, self.y[rows], self.schema, ones, groups, count
        ):
            add_votes(*tree, codes, np.flatnonzero(drawn == 0), votes)
            voters += drawn == 0
        return votes / voters[:, None]


def _edges(X: Floats) -> list[Floats]:
    """Per column, where it may be cut: between any two values, or else at its quantiles."""
    edges = []
    for column in np.sort(X.T, axis=1):
        steps = np.flatnonzero(column[1:] > column[:-1])
        if len(steps) >= BINS:
            nearest = steps.searchsorted(np.arange(1, BINS) * len(column) // BINS)
            steps = steps[np.unique(np.minimum(nearest, len(steps) - 1))]
        edges.append((column[steps] + column[steps + 1]) / 2)
    return edges


def _binned(X: Floats, edges: list[Floats]) -> Codes:
    codes = np.empty(X.shape[::-1], dtype=np.uint8)
    for column, cuts in enumerate(edges):
        codes[column] = cuts.searchsorted(X[:, column])
    return codes

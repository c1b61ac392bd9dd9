"""The support vector machine: C = 1, with an RBF kernel (γ = 1/features) or a linear one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from tfs_core.arrays import Floats, Ints
from tfs_core.errors import InputError
from tfs_core.learners.kernels.similarity import Points, Similarity, solve_in_blocks
from tfs_core.learners.kernels.smo import (
    Gram,
    add_rows,
    bounds,
    copy_block,
    fold_margins,
    in_whole_lanes,
    solve,
)
from tfs_core.learners.protocol import ConstantModel, Model, RefitSession, weighted_rows
from tfs_core.problem.folds import sort_into_cells
from tfs_core.problem.problem import Schema

MAX_ROWS = 50_000
# The kernel matrix of this many rows takes 256 MB, and a pair of classes may copy most of it.
_MATRIX_ROWS = 8_000


@dataclass(frozen=True)
class SupportVectorMachine:
    linear: bool = False
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Ints, schema: Schema, weights: Floats | None = None) -> Model:
        X, y, costs = weighted_rows(X, y, weights)
        if len(y) > MAX_ROWS:
            raise InputError(
                f"An SVM can learn from at most {MAX_ROWS:,} rows, and this needs {len(y):,}: "
                "choose the classifier nb, or use fewer rows."
            )
        similarity, points = self.similarity(len(schema.levels)), Points.of(X, schema.levels)
        gram = similarity.between(points, points) if len(y) <= _MATRIX_ROWS else None
        machines = []
        for pair in class_pairs(y):
            if gram is None:
                members = points.take_rows(pair.rows)
                beta, intercept = solve_in_blocks(similarity, members, pair.signs, costs[pair.rows])
            else:
                beta, limits = np.zeros(len(pair.rows)), bounds(pair.signs, costs[pair.rows])
                intercept = solve(pair.block_of(gram), *limits, beta, pair.signs.copy())
            machines.append(pair.machine(beta, intercept))
        if not machines:
            return ConstantModel.of(y, schema.n_classes)
        return SvmModel.of(similarity, points, machines, schema)

    def session(self, X: Floats, y: Ints, schema: Schema) -> SvmSession:
        return SvmSession(self, X, y, schema, Points.of(X, schema.levels))

    def reweighing(self, X: Floats, y: Ints, schema: Schema) -> SvmReweighing:
        return SvmReweighing(self, X, y, schema)

    def similarity(self, n_features: int) -> Similarity:
        return Similarity(None if self.linear else 1 / max(1, n_features))


class SvmReweighing:
    """Fits one table under many weights: one kernel matrix, and each fit starts from the last."""

    def __init__(self, learner: SupportVectorMachine, X: Floats, y: Ints, schema: Schema) -> None:
        self._y, self._schema = y, schema
        self._similarity = learner.similarity(len(schema.levels))
        self._points = Points.of(X, schema.levels)
        self._gram = self._similarity.between(self._points, self._points)
        self._states = [
            (pair, pair.block_of(self._gram), np.zeros(len(pair.rows)), pair.signs.copy())
            for pair in class_pairs(y)
        ]

    def __call__(self, weights: Floats) -> tuple[Model, Floats]:
        costs, n_classes = weights / weights.mean(), self._schema.n_classes
        present = np.bincount(self._y, costs, n_classes) > 0
        machines = []
        for pair, block, beta, residual in self._states:
            if present[pair.first] and present[pair.second]:
                intercept = solve(block, *bounds(pair.signs, costs[pair.rows]), beta, residual)
                machines.append(pair.machine(beta, intercept))
        if not machines:
            constant = ConstantModel.of(self._y[costs > 0], n_classes)
            return constant, np.tile(constant.scores, (len(costs), 1))
        model = SvmModel.of(self._similarity, self._points, machines, self._schema)
        return model, class_scores(machines, self._gram, n_classes)


@dataclass(frozen=True, eq=False)
class SvmSession(RefitSession):
    """All folds share one kernel matrix, and each starts from the solution for all the rows.

    Nothing is carried from one question to the next: a solver that stops within a tolerance would
    end somewhere else for every history.
    """

    learner: SupportVectorMachine
    points: Points

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        if len(rows) > _MATRIX_ROWS:
            return super().cross_validate(features, rows, folds)
        y, n_classes = self.y[rows], self.schema.n_classes
        points, spare = (self.points.take(features, some) for some in (rows, in_whole_lanes(rows)))
        gram = self.learner.similarity(len(features)).between(points, spare)
        order, starts = sort_into_cells(folds, np.zeros_like(y), int(folds.max(initial=0)) + 1, 1)
        scores = np.zeros((len(folds), len(rows), n_classes))
        for pair in class_pairs(y):
            _add_pair(pair, gram, order, starts, scores)

        totals = scores.sum(axis=2, keepdims=True)
        # A fold whose training rows hold fewer than two classes has no machine.
        for repeat, row in np.argwhere(totals[:, :, 0] == 0):
            trained_on = y[folds[repeat] != folds[repeat, row]]
            scores[repeat, row] = ConstantModel.of(trained_on, n_classes).scores
        return scores / np.maximum(totals.round(), 1)


def _add_pair(pair: Pair, gram: Gram, order: Ints, starts: Ints, scores: Floats) -> None:
    """Add the logistics of one pair's out-of-fold margins to `scores`."""
    place = np.full(len(gram), -1)
    place[pair.rows] = np.arange(len(pair.rows))
    block, limits = pair.block_of(gram), np.array(bounds(pair.signs, np.ones(len(pair.rows))))
    start = np.array([limits[0], limits[1], np.zeros(len(pair.rows)), pair.signs])
    solve(block, *start)
    margins = np.full(order.shape, np.nan)
    fold_margins(gram, block, pair.rows, place, pair.signs, start, order, starts, margins)
    with np.errstate(over="ignore"):
        scores[:, :, pair.first] += np.fmax(1 / (1 + np.exp(-margins)), 0)
        scores[:, :, pair.second] += np.fmax(1 / (1 + np.exp(margins)), 0)


@dataclass(frozen=True, eq=False)
class Machine:
    """Its decision value is positive for class `first`."""

    first: int
    second: int
    support: Ints
    beta: Floats
    intercept: float

    def margins(self, gram: Gram) -> Floats:
        """Decision values for the columns of `gram`, whose rows `support` counts."""
        margins = np.full(gram.shape[1], self.intercept)
        add_rows(gram, self.support, self.beta, margins)
        return margins


@dataclass(frozen=True, eq=False)
class Pair:
    """The rows of two classes."""

    first: int
    second: int
    rows: Ints
    signs: Floats

    def block_of(self, gram: Gram) -> Gram:
        if len(self.rows) == len(gram):
            return gram
        columns = in_whole_lanes(self.rows)
        block = np.empty((len(self.rows), len(columns)), dtype=np.float32)
        copy_block(gram, columns, block)
        return block

    def machine(self, beta: Floats, intercept: float) -> Machine:
        support = np.flatnonzero(beta)
        return Machine(self.first, self.second, self.rows[support], beta[support], intercept)


def class_pairs(y: Ints) -> Iterator[Pair]:
    for first, second in combinations(np.flatnonzero(np.bincount(y)).tolist(), 2):
        rows = np.flatnonzero((y == first) | (y == second))
        yield Pair(first, second, rows, np.where(y[rows] == first, 1.0, -1.0))


def class_scores(machines: Sequence[Machine], gram: Gram, n_classes: int) -> Floats:
    """For each column of `gram` and each class, the mean logistic of its pairwise margins."""
    scores = np.zeros((gram.shape[1], n_classes))
    for machine in machines:
        margins = machine.margins(gram)
        scores[:, machine.first] += expit(margins)
        scores[:, machine.second] += expit(-margins)
    return scores / len(machines)


@dataclass(frozen=True, eq=False)
class SvmModel:
    similarity: Similarity
    support: Points
    machines: tuple[Machine, ...]
    schema: Schema

    @classmethod
    def of(
        cls, similarity: Similarity, points: Points, machines: Sequence[Machine], schema: Schema
    ) -> SvmModel:
        """Keep only the support vectors of `points`."""
        used = np.zeros(len(points), dtype=bool)
        for machine in machines:
            used[machine.support] = True
        place = np.cumsum(used) - 1
        renumbered = tuple(replace(m, support=place[m.support]) for m in machines)
        return cls(similarity, points.take_rows(np.flatnonzero(used)), renumbered, schema)

    def predict_proba(self, X: Floats) -> Floats:
        queries = Points.of(X, self.schema.levels)
        scores = np.empty((len(queries), self.schema.n_classes))
        for rows, gram in self.similarity.in_blocks(self.support, queries):
            scores[rows] = class_scores(self.machines, gram, self.schema.n_classes)
        return scores

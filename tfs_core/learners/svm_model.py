"""A fitted SVM: one machine for each pair of classes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import expit

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.kernels.distances import Points
from tfs_core.learners.kernels.similarity import Similarity
from tfs_core.learners.kernels.smo import Gram, add_rows, copy_block, in_whole_lanes
from tfs_core.problem.problem import Schema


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
        return self.scores(Points.of(X, self.schema.levels))

    def scores(self, queries: Points) -> Floats:
        scores = np.empty((len(queries), self.schema.n_classes))
        for rows, gram in self.similarity.in_blocks(self.support, queries):
            scores[rows] = class_scores(self.machines, gram, self.schema.n_classes)
        return scores

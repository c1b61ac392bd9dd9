"""C4.5 behind the learner protocol."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.kernels.c45.growing import FULL
from tfs_core.learners.kernels.c45.induction import apply_tree, fit_folds, score_one_feature
from tfs_core.learners.kernels.c45.layout import (
    SPLIT,
    Records,
    make_memo,
    make_tallies,
    make_workspace,
    sort_columns,
)
from tfs_core.problem.problem import Schema

_MEMO_BYTES = 16 * 2**20


@dataclass(frozen=True, eq=False)
class Tree:
    """`layout.NODE` records, the root first, and the weight of each class at each."""

    nodes: Records
    counts: Floats

    def predict_proba(self, X: Floats) -> Floats:
        scores = np.zeros((len(X), self.counts.shape[1]))
        pending, shares = np.empty(len(self.nodes), dtype=np.int64), np.empty(len(self.nodes))
        X = np.ascontiguousarray(X, dtype=np.float64)
        apply_tree(self.nodes, self.counts, pending, shares, X, scores)
        return scores


class C45Session:
    """Sorts the table once, and remembers the splits of the sets of rows that it has met."""

    def __init__(self, X: Floats, y: Ints, schema: Schema, remember: bool = True) -> None:
        self._X = np.ascontiguousarray(X, dtype=np.float64)
        self._n_classes = schema.n_classes
        self._columns = sort_columns(self._X, y, schema.levels)
        self._tallies = make_tallies(self._columns, schema.n_classes)
        self._space = make_workspace(len(y), schema.n_classes, len(y) + 64, 24 * len(y) + 64)
        affordable = _MEMO_BYTES // (SPLIT.itemsize * max(1, X.shape[1]))
        self._memo = make_memo(1 + remember * min(affordable, 64 * len(y)), X.shape[1])

    def fit(self, weights: Floats) -> Tree:
        """The tree of the whole table. A row of weight 0 is absent."""
        features, rows = np.arange(self._X.shape[1]), np.flatnonzero(weights)
        scaled = weights[rows].astype(np.float64) / (weights.mean() if len(rows) else 1.0)
        n_nodes, _ = self._fit_folds(features, rows, scaled, np.full(len(rows), -1))
        return Tree(self._space.nodes[:n_nodes].copy(), self._space.counts[:n_nodes].copy())

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        rows = np.concatenate([train, test])
        folds = np.repeat([-1, 0], [len(train), len(test)])
        return self._fit_folds(features, rows, np.ones(len(rows)), folds)[1][len(train) :]

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        folds = np.unique(groups, return_inverse=True)[1]
        return self._fit_folds(features, rows, np.ones(len(rows)), folds)[1]

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        ones = np.ones(len(rows))
        return np.stack([self._fit_folds(features, rows, ones, repeat)[1] for repeat in folds])

    def _fit_folds(
        self, features: Ints, rows: Ints, weights: Floats, folds: Ints
    ) -> tuple[int, Floats]:
        """A tree's size is not known beforehand: when one outgrows its room, double that."""
        features, rows, folds = (np.ascontiguousarray(a, np.int64) for a in (features, rows, folds))
        n_folds = int(folds.max(initial=0)) + 1
        while True:
            scores, space = np.zeros((len(rows), self._n_classes)), self._space
            arrays = (self._columns, space, self._tallies, self._memo, self._X)
            n_nodes = fit_folds(*arrays, features, rows, weights, folds, n_folds, scores)
            if n_nodes != FULL:
                return n_nodes, scores
            self._space = make_workspace(
                len(self._X), self._n_classes, 2 * len(space.nodes), 2 * len(space.rows)
            )


@dataclass(frozen=True)
class C45:
    """Gain ratio, a branch per category, gaps by fractions, and pruning with subtree raising."""

    takes_gaps: bool = True

    def fit(self, X: Floats, y: Ints, schema: Schema, weights: Floats | None = None) -> Tree:
        session = C45Session(X, y, schema, remember=False)
        return session.fit(np.ones(len(y)) if weights is None else weights)

    def reweighing(
        self, X: Floats, y: Ints, schema: Schema
    ) -> Callable[[Floats], tuple[Tree, Floats]]:
        """From row weights to their tree and its scores of `X`, which is sorted only once."""
        session = C45Session(X, y, schema, remember=False)

        def refit(weights: Floats) -> tuple[Tree, Floats]:
            tree = session.fit(weights)
            return tree, tree.predict_proba(X)

        return refit

    def session(self, X: Floats, y: Ints, schema: Schema) -> C45Session:
        return C45Session(X, y, schema)


def best_split(
    x: Floats, levels: int, y: Ints, n_classes: int, weights: Floats
) -> tuple[Records, float]:
    """One feature's best `layout.SPLIT` of rows with weights up to 1, and a number's threshold."""
    columns = sort_columns(x[:, None], y, np.array([levels]))
    rows, split = np.arange(len(y), dtype=np.uint32), np.zeros(1, dtype=SPLIT)
    counts = np.bincount(y, weights, n_classes).astype(np.float64)
    score_one_feature(columns, make_tallies(columns, n_classes), 0, rows, weights, counts, split)
    is_cut = levels == 0 and split["gain"][0] >= 0
    return split, columns.values[0, split["lower"][0]] if is_cut else np.nan

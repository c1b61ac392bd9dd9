"""Imputing and scaling, learned from the target's training rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.problem import Prepared, Problem


@dataclass(frozen=True, eq=False)
class Preparation:
    """Turns encoded rows into what a learner takes.

    Numbers are imputed (median) and standardised by the target alone, so that a source in other
    units cannot distort them. Categories are renumbered to those that the training rows hold, so
    that held-out rows leave no trace; any other is a gap, filled with the target's commonest.
    """

    fill: Floats | None
    centre: Floats
    scale: Floats
    recode: dict[int, Floats]

    def apply(self, X: Floats) -> Floats:
        X = np.array(X, dtype=np.float64, order="C")
        for feature, new_codes in self.recode.items():
            X[:, feature] = new_codes[np.nan_to_num(X[:, feature], nan=-1).astype(np.int64)]
        if self.fill is not None:
            np.copyto(X, self.fill, where=np.isnan(X))
        X -= self.centre
        X /= self.scale
        return X


def prepare(problem: Problem, keep_gaps: bool = False) -> tuple[Prepared, Preparation]:
    """The problem ready for a learner, and the means to treat later rows alike."""
    target = problem.target.X if len(problem.target) else problem.unlabelled
    levels = problem.schema.levels.copy()
    columns = None if problem.schema.columns is None else problem.schema.columns.copy()
    numeric = levels == 0

    fill = _medians(target)
    recode = {}
    for feature in np.flatnonzero(~numeric):
        in_target = _count_codes(target[:, feature], levels[feature])
        seen = (in_target + _count_codes(problem.source.X[:, feature], levels[feature])) > 0
        recode[int(feature)] = np.append(np.where(seen, np.cumsum(seen) - 1, np.nan), np.nan)
        fill[feature] = np.argmax(in_target[seen]) if seen.any() else 0
        levels[feature] = max(1, seen.sum())
        if columns is not None:
            kept = tuple(compress(columns[feature].categories, seen))
            columns[feature] = replace(columns[feature], categories=kept)

    filled = np.where(np.isnan(target), fill, target)
    varies = numeric & (np.ptp(filled, axis=0) > 0)
    preparation = Preparation(
        fill=None if keep_gaps else fill,
        centre=np.where(varies, filled.mean(axis=0), np.where(numeric, fill, 0.0)),
        scale=np.where(varies, filled.std(axis=0), 1.0),
        recode=recode,
    )
    prepared = Prepared.of(
        problem,
        target=replace(problem.target, X=preparation.apply(problem.target.X)),
        source=replace(problem.source, X=preparation.apply(problem.source.X)),
        unlabelled=preparation.apply(problem.unlabelled),
        schema=replace(problem.schema, levels=levels, columns=columns),
    )
    return prepared, preparation


def one_hot(X: Floats, levels: Ints) -> Floats:
    """Spread each category over columns of 0 and 1, in place of its code.

    A mismatch then adds 2 to a squared distance, as a standardised number does on average.
    """
    if not levels.any():
        return X
    columns = [
        column[:, None] == np.arange(count) if count else column[:, None]
        for column, count in zip(X.T, levels, strict=True)
    ]
    return np.hstack(columns, dtype=np.float64)


def _medians(X: Floats) -> Floats:
    """Column medians that skip gaps; 0 for a column of gaps."""
    ordered = np.sort(X, axis=0)
    known = np.count_nonzero(~np.isnan(X), axis=0)
    columns = np.arange(X.shape[1])
    return np.nan_to_num((ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2)


def _count_codes(column: Floats, n_levels: int) -> Ints:
    return np.bincount(column[~np.isnan(column)].astype(np.int64), minlength=n_levels)

"""Ridge regression with a free intercept. Its penalty is the one that does best left one out.

With H the matrix that turns labels into fitted values, and r the residuals, the rows g have the
residuals (I - H_gg)⁻¹ r_g when they are left out. So one decomposition serves every penalty, and
every fold.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.learners.protocol import ConstantModel, Model, RefitSession, weighted_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema

PENALTIES = 10 ** np.arange(-2, 4.1, 0.5)
# A product of columns larger than this leaves too few digits for the others.
_LARGEST_TO_SQUARE = 1e3


@dataclass(frozen=True)
class RidgeRegression:
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Labels, schema: Schema, weights: Floats | None = None) -> Model:
        X, y, weights = weighted_rows(X, y, weights)
        if len(y) < 2:
            return ConstantModel.of(y, schema.n_classes)
        fit = _Solution.of(one_hot(X, schema.levels), y, weights)
        return LinearModel(fit.slopes, fit.intercept, schema.levels)

    def session(self, X: Floats, y: Labels, schema: Schema) -> RidgeSession:
        return RidgeSession(self, X, y, schema)


@dataclass(frozen=True, eq=False)
class LinearModel:
    slopes: Floats
    intercept: float
    levels: Ints

    def predict_proba(self, X: Floats) -> Floats:
        return (one_hot(X, self.levels) @ self.slopes + self.intercept)[:, None]


class RidgeSession(RefitSession):
    """All folds share one penalty: that of the model of all their rows."""

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        if len(rows) < 2 or not np.ptp(folds, axis=1).all():
            return super().cross_validate(features, rows, folds)
        X, y = one_hot(self.cells(features, rows), self.schema.levels[features]), self.y[rows]
        fit = _Solution.of(X, y, np.ones(len(y)))
        return np.stack([y - fit.left_out(repeat) for repeat in folds])[..., None]


@dataclass(frozen=True, eq=False)
class _Solution:
    slopes: Floats
    intercept: float
    residuals: Floats
    root: Floats
    """H is `root @ root.T`."""

    @classmethod
    def of(cls, X: Floats, y: Floats, weights: Floats) -> _Solution:
        centre, mean, say = weights @ X / weights.sum(), weights @ y / weights.sum(), weights**0.5
        X, y = (X - centre) * say[:, None], (y - mean) * say
        U, squares, V = _decompose(X)
        along, level = U.T @ y, say / np.linalg.norm(say)
        kept = squares[:, None] / (squares[:, None] + PENALTIES)
        residuals = y[:, None] - U @ (kept * along[:, None])
        free = np.maximum(1 - level[:, None] ** 2 - U**2 @ kept, 1e-12)
        errors = ((residuals / free) ** 2).sum(axis=0)
        best = int(np.argmax(errors <= errors.min() * (1 + 1e-9)))
        slopes = V @ (along * squares**0.5 / (squares + PENALTIES[best]))
        root = np.column_stack([level, U * np.sqrt(kept[:, best])])
        return cls(slopes, float(mean - centre @ slopes), residuals[:, best], root)

    def left_out(self, folds: Ints) -> Floats:
        """Each row's residual from the model without its fold."""
        found = self.residuals / np.maximum(1 - (self.root**2).sum(axis=1), 1e-12)
        names, sizes = np.unique(folds, return_counts=True)
        for fold in names[sizes > 1]:
            rows = np.flatnonzero(folds == fold)
            Z, r = self.root[rows], self.residuals[rows]
            if len(rows) <= Z.shape[1]:
                found[rows] = np.linalg.solve((1 + 1e-12) * np.eye(len(rows)) - Z @ Z.T, r)
            else:
                rest = (1 + 1e-12) * np.eye(Z.shape[1]) - Z.T @ Z
                found[rows] = r + Z @ np.linalg.solve(rest, Z.T @ r)
        return found


def _decompose(X: Floats) -> tuple[Floats, Floats, Floats]:
    """U, S² and V of X = U S Vᵀ, without the singular values of 0."""
    if np.abs(X).max() > _LARGEST_TO_SQUARE:
        U, values, Vt = np.linalg.svd(X, full_matrices=False)
        counts = values > 1e-14 * values[0]
        return U[:, counts], values[counts] ** 2, Vt[counts].T
    if X.shape[1] > len(X):
        return _decompose(X.T)[::-1]
    squares, V = np.linalg.eigh(X.T @ X)
    counts = squares > 1e-13 * max(squares[-1], 1)
    squares, V = squares[counts], V[:, counts]
    return X @ V / np.sqrt(squares), squares, V

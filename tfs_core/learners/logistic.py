"""Logistic regression as in scikit-learn: C = 1, a free intercept, softmax past two classes.

Folds differ in a few rows only. So all of them start from the fit to every row, borrow its
curvature, and descend side by side in one matrix product, each to its own optimum.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import expit, softmax

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.learners.protocol import ConstantModel, Model, RefitSession, weighted_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema

_SETTLED = 5e-5
"""A fit has ended once a step moves no margin by more than this."""
_SAFE_MOVE = 0.5
"""A Newton step that moves no margin further is sure to descend."""
_MOST_STEPS = 200
_MOST_EXACT_UNKNOWNS = 200
_WILD = 1e4
"""One standardised value this large can set a curvature that misleads the folds without it."""
_TAME = 50
"""With no value beyond this, and rows enough, single precision settles the folds as well."""
_BATCH_CELLS = 2**16
_TINY = 1e-30


@dataclass(frozen=True)
class Logistic:
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Ints, schema: Schema, weights: Floats | None = None) -> Model:
        X, y, weights = weighted_rows(X, y, weights)
        classes = np.flatnonzero(np.bincount(y))
        if len(classes) < 2:
            return ConstantModel.of(y, schema.n_classes)
        loss = _Loss.of(one_hot(X, schema.levels), y, classes)
        fitted = loss.fit(weights)
        slopes = fitted[:, 1:] if loss.basis is None else fitted[:, 1:] @ loss.basis.T
        return LogisticModel(slopes, fitted[:, 0], classes, schema)

    def session(self, X: Floats, y: Ints, schema: Schema) -> LogisticSession:
        return LogisticSession(self, X, y, schema)


@dataclass(frozen=True, eq=False)
class LogisticModel:
    slopes: Floats
    intercepts: Floats
    classes: Ints
    schema: Schema

    def predict_proba(self, X: Floats) -> Floats:
        scores = np.zeros((len(X), self.schema.n_classes))
        margins = one_hot(X, self.schema.levels) @ self.slopes.T + self.intercepts
        scores[:, self.classes] = _class_scores(margins)
        return scores


class LogisticSession(RefitSession):
    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        y, scores = self.y[rows], np.zeros((*folds.shape, self.schema.n_classes))
        classes = np.flatnonzero(np.bincount(y))
        X = one_hot(self.cells(features, rows), self.schema.levels[features])
        if len(classes) < 2 or (largest := np.abs(X).max()) > _WILD:
            return super().cross_validate(features, rows, folds)
        loss, everyone = _Loss.of(X, y, classes), np.ones(len(y))
        start = loss.fit(everyone)
        metric = loss.inverse_curvature(start, everyone)
        quick = loss.astype(np.float32) if largest < _TAME and loss.basis is None else loss
        places = np.array([(r, fold) for r, dealt in enumerate(folds) for fold in np.unique(dealt)])
        batches = min(len(places), 1 + len(places) * loss.truth.size // _BATCH_CELLS)
        for batch in np.array_split(places, batches):
            out = folds[batch[:, 0]] == batch[:, 1:]
            whole = (~out @ (y[:, None] == classes).astype(np.float64)).all(axis=1)
            fits, ended = quick.descend(start, ~out[whole], metric)
            found, row = np.nonzero(out[whole])
            margins = np.einsum("rcd,rd->rc", fits[found], loss.X[row])
            scores[batch[whole][found, :1], row[:, None], classes] = _class_scores(margins)
            # A fold that takes a whole class with it, or does not settle, is fitted afresh.
            whole[whole] = ended
            for repeat, held in zip(batch[~whole, 0], out[~whole], strict=True):
                scores[repeat, held] = self.predict(features, rows[~held], rows[held])
        return scores


@dataclass(frozen=True, eq=False)
class _Loss:
    """Σ weight · log loss + ½ |slopes|². A fit has a row per class, or one row for two classes."""

    X: Floats
    """A column of ones, then the rows: in `basis`, if there are more features than rows."""
    truth: Floats
    basis: Floats | None

    @classmethod
    def of(cls, X: Floats, y: Ints, classes: Ints) -> _Loss:
        basis = None
        if X.shape[1] > len(X):
            # The best slopes lie in the span of the rows, and a rotation keeps their length.
            basis, triangle = np.linalg.qr(X.T)
            X = triangle.T
        truth = y == (classes if len(classes) > 2 else classes[1:])[:, None]
        return cls(np.column_stack([np.ones(len(X)), X]), truth.astype(np.float64), basis)

    def astype(self, dtype: DTypeLike) -> _Loss:
        return _Loss(self.X.astype(dtype), self.truth.astype(dtype), self.basis)

    def fit(self, weights: Floats) -> Floats:
        """Newton's method. Where the curvature is rough, ten conjugate steps stand for one."""
        fit = np.zeros((len(self.truth), self.X.shape[1]))
        if len(fit) == 1 or fit.size <= _MOST_EXACT_UNKNOWNS:
            return self._newton(fit[None], weights)[0]
        for _ in range(_MOST_STEPS):
            metric = self.inverse_curvature(fit, weights)
            (fit,), (ended,) = self.descend(fit, weights[None], metric, 10)
            if ended:
                break
        return fit

    def _newton(self, fit: Floats, weights: Floats) -> Floats:
        margins, stacked = fit @ self.X.T, weights[None, None]
        least = self._value(fit, margins, stacked)
        for _ in range(_MOST_STEPS):
            chances = _chances(margins)
            gradient = (weights * (chances - self.truth)) @ self.X + self._penalised * fit
            step = np.linalg.solve(self._curvature(chances[0], weights), -gradient.ravel())
            step = step.reshape(fit.shape)
            moves = step @ self.X.T
            reach = np.abs(moves).max()
            while reach > _SAFE_MOVE:
                if (value := self._value(fit + step, margins + moves, stacked)) <= least:
                    least = value
                    break
                step, moves, reach = step / 2, moves / 2, reach / 2
            fit, margins = fit + step, margins + moves
            if reach**2 < _SETTLED:  # The next step would be about so long.
                break
        return fit

    def inverse_curvature(self, fit: Floats, weights: Floats) -> Floats:
        chances = _chances((fit @ self.X.T)[None])[0]
        return np.linalg.inv(self._curvature(chances, weights)).astype(np.float64)

    def _curvature(self, chances: Floats, weights: Floats) -> Floats:
        """Of the loss. With many classes and columns, one average block serves all."""
        (count, rows), width, penalised = chances.shape, self.X.shape[1], self._penalised
        if count > 1 and count * width <= _MOST_EXACT_UNKNOWNS:
            spread = (chances[:, None] * self.X.T).reshape(-1, rows)
            weighted = spread * weights
            curvature, own = -weighted @ spread.T, weighted @ self.X
            for at in range(0, count * width, width):
                curvature[at : at + width, at : at + width] += own[at : at + width]
            # Moving all intercepts alike changes nothing: let no rounding error lead a step there.
            curvature[::width, ::width] += 1
            penalised = np.tile(penalised, count)
        else:
            bend = weights * (chances * (1 - chances)).sum(axis=0) / max(1, count - 1)
            curvature = (self.X.T * bend) @ self.X
        # The trifle keeps it invertible where huge columns repeat each other.
        diagonal = np.abs(curvature.diagonal()) * 1e-12 + np.maximum(penalised, 1e-6)
        return curvature + np.diag(diagonal)

    def descend(
        self, start: Floats, weights: Floats | Bools, metric: Floats, steps: int = _MOST_STEPS
    ) -> tuple[Floats, Bools]:
        """Conjugate gradients from `start`, per row of `weights`: the fits, and which ended."""
        start, weights, metric = (each.astype(self.X.dtype) for each in (start, weights, metric))
        found = np.tile(start, (len(weights), 1, 1))
        going, fits, weights = np.arange(len(found)), found.copy(), weights[:, None]
        margins = np.tile(start @ self.X.T, (len(fits), 1, 1))
        # All begin at one place, so the first chances are worked out once.
        chances = _chances(margins[:1])
        direction, before = np.zeros_like(fits), np.zeros_like(fits)
        steepness = np.ones(len(fits), fits.dtype)
        for _ in range(steps if len(going) else 0):
            gradient = _times(weights * (chances - self.truth), self.X) + self._penalised * fits
            scaled = _times(gradient, metric)
            carried = np.maximum(0, _dot(scaled, gradient - before)) / steepness
            direction = carried[:, None, None] * direction - scaled
            before, steepness = gradient, _dot(scaled, gradient) + _TINY

            moves = _times(direction, self.X.T)
            leaning = chances * moves
            bend = _dot(weights * leaning, moves - _over_classes(leaning))
            bend = np.abs(bend) + _dot(self._penalised * direction, direction) + _TINY
            length = -_dot(gradient, direction) / bend
            reach = np.abs(moves).reshape(len(moves), -1).max(axis=1)
            doubted = np.flatnonzero(np.abs(length) * reach > _SAFE_MOVE)
            least = self._value(fits[doubted], margins[doubted], weights[doubted])
            while len(doubted):
                step = length[doubted, None, None]
                there = (fits[doubted] + step * direction[doubted], margins[doubted])
                value = self._value(there[0], there[1] + step * moves[doubted], weights[doubted])
                worse = (value > least) & (np.abs(length[doubted]) * reach[doubted] > _SAFE_MOVE)
                doubted, least = doubted[worse], least[worse]
                length[doubted] /= 2

            fits += length[:, None, None] * direction
            moves *= length[:, None, None]
            margins += moves
            found[going] = fits
            # A conjugate step can be short by chance, so the gradient must be small too.
            on = np.maximum(np.abs(length) * reach, np.sqrt(np.abs(steepness))) > _SETTLED
            if not on.all():
                going, fits, margins, weights = going[on], fits[on], margins[on], weights[on]
                direction, before, steepness = direction[on], before[on], steepness[on]
            if not len(going):
                break
            chances = _chances(margins)
        return found, np.bincount(going, minlength=len(found)) == 0

    @cached_property
    def _penalised(self) -> Bools:
        return np.arange(self.X.shape[1]) > 0

    def _value(self, fits: Floats, margins: Floats, weights: Floats) -> Floats:
        if not len(fits):
            return np.zeros(0)
        if fits.shape[1] == 1:
            total = np.maximum(margins[:, 0], 0) + np.log(1 + np.exp(-np.abs(margins[:, 0])))
        else:
            top = margins.max(axis=1)
            total = top + np.log(np.exp(margins - top[:, None]).sum(axis=1))
        losses = total - (margins * self.truth).sum(axis=1)
        return (weights[:, 0] * losses).sum(axis=1) + _dot(self._penalised * fits, fits) / 2


def _chances(margins: Floats) -> Floats:
    """For margins of shape (fits, classes, rows). SciPy's functions take several times as long."""
    if margins.shape[1] > 1:
        chances = np.exp(margins - margins.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        return chances
    odds = np.minimum(-margins, 60)
    np.exp(odds, out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


def _over_classes(values: Floats) -> Floats:
    return values if values.shape[1] == 1 else values.sum(axis=1, keepdims=True)


def _class_scores(margins: Floats) -> Floats:
    if margins.shape[1] == 1:
        return expit(np.hstack([-margins, margins]))
    return softmax(margins, axis=1) if len(margins) else margins


def _times(stack: Floats, matrix: Floats) -> Floats:
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:2], -1)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1))

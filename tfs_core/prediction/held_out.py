"""Refits that each leave out some labelled rows, and what they say of rows that they never saw."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.methods.base import TransferMethod
from tfs_core.prediction.calibration import Calibration
from tfs_core.prediction.coverage import Ranks
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop

FOLDS = 10
_PARTS = 5
CHECK_FITS = _PARTS * (_PARTS - 1) // 2


class Stopped(Exception):
    """The listener asked to stop."""


@dataclass(eq=False)
class Refitter:
    """`method` is fitted to all of `problem`, which counts as the first of `total` fits."""

    method: TransferMethod
    problem: Problem
    progress: ProgressCallback | None
    total: int
    done: int = 1

    def without(self, rows: Bools) -> TransferMethod:
        model = self.method.refitted(self.problem.hold_out(rows)[0], lambda _: self._stops())
        self.done += 1
        if not model.finished_ or self._stops():
            raise Stopped
        return model

    def calibrated(self, predictions: Floats, out_of_fold: Floats, y: Labels) -> Floats:
        if self.method.is_calibrated or not self.problem.classes:
            return predictions
        return Calibration.of(out_of_fold, y).apply(predictions)

    def _stops(self) -> bool:
        return should_stop(self.progress, "Fitting", self.done, self.total)


@dataclass(frozen=True, eq=False)
class CrossFit:
    raw: Floats
    """For each labelled row, the prediction of the model that left its fold out."""
    out_of_fold: Floats
    """The same, calibrated on the other folds."""
    by_fold: Floats
    """Each fold's calibrated predictions for the new rows: (rows, folds, width)."""
    ranks: Ranks


def cross_fit(refit: Refitter, folds: Ints, X: Floats) -> CrossFit:
    target, members = refit.problem.target, _members(folds)
    found = []
    for rows in members:
        model = refit.without(rows)
        found.append((model.predict_encoded(target.X[rows]), _predictions(model, X)))
    return _assemble(refit, np.arange(len(target)), folds, found)


def check_coverage_held(refit: Refitter, folds: Ints) -> pd.DataFrame:
    """For each labelled row, its label's `p` and the `units` that this was ranked among.

    Among the very rows that set a width, the share inside it is right by construction. So each
    fifth of the rows is judged by the whole procedure, redone with the other fifths as its folds.
    One model for each pair of fifths serves both.
    """
    target, parts = refit.problem.target, folds % _PARTS
    members, said = _members(parts), {}
    for pair in combinations(range(len(members)), 2):
        model = refit.without(np.isin(parts, pair))
        for own, other in (pair, pair[::-1]):
            said[own, other] = model.predict_encoded(target.X[members[own]])
    p, units = np.empty(len(target)), np.empty(len(target), dtype=np.int64)
    for tested, rows in enumerate(members):
        inner = [part for part in range(len(members)) if part != tested]
        found = [(said[part, tested], said[tested, part]) for part in inner]
        fit = _assemble(refit, np.flatnonzero(~rows), np.searchsorted(inner, parts[~rows]), found)
        p[rows] = fit.ranks.label_p_values(fit.by_fold, target.y[rows], refit.problem.outcome)
        units[rows] = fit.ranks.units
    return pd.DataFrame({"p": p, "units": units})


def _assemble(
    refit: Refitter, rows: Ints, folds: Ints, found: list[tuple[Floats, Floats]]
) -> CrossFit:
    """From each fold's predictions for its own rows and for the new ones."""
    outcome, y, members = refit.problem.outcome, refit.problem.target.y[rows], _members(folds)
    raw = np.empty((len(rows), outcome.width))
    for own, (predictions, _) in zip(members, found, strict=True):
        raw[own] = predictions
    out_of_fold, by_fold = np.empty_like(raw), []
    for own, both in zip(members, found, strict=True):
        calibrated = refit.calibrated(np.vstack(both), raw[~own], y[~own])
        out_of_fold[own], new = np.split(calibrated, [own.sum()])
        by_fold.append(new)
    # Not `outcome.nonconformity` for classes: a set needs one scale for all of them.
    scores = 1 - out_of_fold[np.arange(len(y)), y] if outcome.classes else abs(y - raw[:, 0])
    ranks = Ranks(scores, folds, refit.problem.target.groups[rows])
    return CrossFit(raw, out_of_fold, np.stack(by_fold, axis=1), ranks)


def _predictions(model: TransferMethod, X: Floats) -> Floats:
    return model.predict_encoded(X) if len(X) else np.empty((0, model.outcome_.width))


def _members(folds: Ints) -> list[Bools]:
    return [folds == fold for fold in np.unique(folds)]

"""Sets and intervals from models that each left out one fold of the labelled target rows.

Classes get cross-conformal sets (Vovk 2015), and a number the intervals of CV+ (Barber, Candès,
Ramdas and Tibshirani 2021). A new row is ranked, under each fold's model, among that fold's rows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.errors import InputError
from tfs_core.problem.outcome import Outcome

_HALVINGS = 48
# 1 - 0.9 is a little under 0.1, and sums of weights are rounded too.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Ranks:
    """The nonconformity of the labelled rows, each under the model that left its fold out.

    `by_fold` is always an array (rows, folds, width) of those models' predictions for other rows.
    A group counts as one row, as its rows are not exchangeable with those of a new group.
    """

    scores: Floats
    folds: Ints
    """Numbered from 0, with no gaps."""
    groups: Ints

    @property
    def units(self) -> int:
        return len(np.unique(self.groups))

    def class_p_values(self, by_fold: Floats) -> Floats:
        """For each row and class. The likeliest class has 1, so that no set is empty."""
        p = self._p(1 - by_fold)
        p[np.arange(len(p)), by_fold.mean(axis=1).argmax(axis=1)] = 1
        return p

    def label_p_values(self, by_fold: Floats, y: Floats | Ints, outcome: Outcome) -> Floats:
        """A row's set or interval holds its label `y` wherever this p `is_plausible`."""
        if outcome.classes:
            return self.class_p_values(by_fold)[np.arange(len(y)), y.astype(np.int64)]
        above = y[:, None] - by_fold[:, :, 0]
        return np.minimum(self._p(above), self._p(-above))

    def interval(self, by_fold: Floats, coverage: float) -> tuple[Floats, Floats]:
        if self.units < units_needed(coverage):
            return np.full(len(by_fold), -np.inf), np.full(len(by_fold), np.inf)
        centres = by_fold[:, :, 0]
        return -self._highest(-centres, coverage), self._highest(centres, coverage)

    def _highest(self, centres: Floats, coverage: float) -> Floats:
        """By bisection, which needs no array of all new rows by all labelled ones."""
        low, high = centres.min(axis=1), centres.max(axis=1) + self.scores.max()
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            inside = is_plausible(self._p(middle[:, None] - centres), coverage)
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
        return high

    def _p(self, scores: Floats) -> Floats:
        """The share that is at least as strange, the new row included. Axis 1 is the fold."""
        mass = np.ones_like(scores[:, 0])
        for fold, (ordered, from_here) in enumerate(self._tails):
            mass += from_here[np.searchsorted(ordered, scores[:, fold])]
        return mass / self._total

    @cached_property
    def _total(self) -> int:
        return self.units + 1

    @cached_property
    def _tails(self) -> list[tuple[Floats, Floats]]:
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        order = np.argsort(self.scores, kind="stable")
        members = [order[self.folds[order] == fold] for fold in np.unique(self.folds)]
        return [
            (self.scores[rows], np.append(np.cumsum(1 / sizes[group[rows[::-1]]])[::-1], 0))
            for rows in members
        ]


def is_plausible(p: Floats, coverage: float) -> Bools:
    return p > 1 - coverage + _ROUNDING


def units_needed(coverage: float) -> int:
    """With fewer labelled rows or groups, no label at all can be ruled out."""
    return max(1, math.ceil(1 / (1 - coverage + _ROUNDING)) - 1)


def check_coverage(coverage: object) -> None:
    if coverage is not None and not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise InputError(f"coverage must lie between 0 and 1, not {coverage!r}: write 90% as 0.9.")

"""Conformal sets and intervals: a new row may be as wrong as most held-out labelled rows were.

Sets are calibrated class by class (Mondrian), and an interval's errors are measured against the
noise that is expected of each row (normalised scores).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.doubt import alike_for_equals
from tfs_core.borrowing.ridges import standardised
from tfs_core.errors import InputError
from tfs_core.problem.problem import Rows

# 1 - 0.9 is a little under 0.1, and sums of weights are rounded too.
_ROUNDING = 1e-9
_LEAST_FOR_NOISE, _MOST_NOISE_COLUMNS = 60, 30
# Prior standard deviations in the model of the log noise: of the power of the source's noise
# around 1, of the slope on the prediction, and of the slopes on all features together.
_POWER_SPREAD, _PREDICTION_SPREAD, _FEATURES_SPREAD = 0.5, 0.15, 0.2
# The variance of an absolute error over its squared mean: 0.57 if normal, 1 if Laplace.
_DISPERSION = 0.8
_LARGEST_LOG_FACTOR = 3.0
_MOST_CHECKS = 100


@dataclass(frozen=True, eq=False)
class Nonconformity:
    """The nonconformity of held-out rows.

    A group counts as one row, as its rows are not exchangeable with those of a new group.
    """

    values: Floats
    groups: Ints

    @property
    def units(self) -> int:
        return len(np.unique(self.groups))

    def take(self, rows: Bools) -> Nonconformity:
        return Nonconformity(self.values[rows], self.groups[rows])

    def p_values(self, new: Floats) -> Floats:
        """The share that is at least as strange as each new score, itself included."""
        ordered, at_least = self._tail()
        return (1 + at_least[ordered.searchsorted(new)]) / (self.units + 1)

    def largest(self, coverage: float) -> float:
        """The largest score whose p-value `is_plausible`."""
        if self.units < units_needed(coverage):
            return np.inf
        ordered = np.sort(self.values)
        return float(ordered[is_plausible(self.p_values(ordered), coverage)][-1])

    def _tail(self) -> tuple[Floats, Floats]:
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        order = np.argsort(self.values, kind="stable")
        return self.values[order], np.append(np.cumsum(1 / sizes[group[order[::-1]]])[::-1], 0)


@dataclass(frozen=True, eq=False)
class OutOfSample:
    """Labelled rows, each with the prediction of a model that did not learn from it."""

    rows: Rows
    said: Floats
    parts: Ints
    """The fold of each target row, or the source of each source row."""
    in_order: bool = False
    """Whether the folds follow each other in time."""

    def splits(self) -> Iterator[tuple[Bools, Bools]]:
        """Each fold, and the rows that may calibrate it."""
        for fold in np.unique(self.parts):
            yield self.parts == fold, self.parts < fold if self.in_order else self.parts != fold

    def checks(self) -> Iterator[tuple[Bools, Bools]]:
        """As `splits`, but a group at a time: fewer scores would give wider sets than real."""
        if self.in_order:
            return self.splits()
        groups = np.unique(self.rows.groups, return_inverse=True)[1]
        return OutOfSample(self.rows, self.said, groups % _MOST_CHECKS).splits()

    @property
    def errors(self) -> Floats:
        return self.rows.y - self.said[:, 0]

    def scores_by_class(self) -> list[Nonconformity]:
        y, groups = self.rows.y, self.rows.groups
        return [
            Nonconformity(s, groups).take(y == code) for code, s in enumerate(_against(self.said).T)
        ]


def class_p_values(
    own: list[Nonconformity], borrowed: list[Nonconformity], probabilities: Floats
) -> Floats:
    """For each row and class, from the scores of that class in the target and in the source.

    A class's n labels give p-values in steps of 1 / (n + 1). Between two of their scores p is
    interpolated, or a dozen labels would give a far larger set than was asked for. Beyond the
    strangest, and only there, the source's scores say how rare a score is. So whatever the source
    is like, it never rules a class out where a labelled target row of that class was as unlikely.
    """
    columns = []
    for ours, theirs, scores in zip(own, borrowed, _against(probabilities).T, strict=True):
        p, steps = ours.p_values(scores), np.unique(ours.values)
        above = steps.searchsorted(scores)
        between, beyond = (above > 0) & (above < len(steps)), above == len(steps)
        low, high = steps[above[between] - 1], steps[above[between]]
        # A score equal to one that was seen keeps its whole step.
        way = np.where(scores[between] == high, 0, (scores[between] - low) / (high - low))
        p[between] -= way / (ours.units + 1)
        p[beyond] = np.minimum(p[beyond], theirs.p_values(scores[beyond]))
        columns.append(p)
    return np.column_stack(columns)


def _against(probabilities: Floats) -> Floats:
    """The log odds against each class."""
    return -logit(probabilities.clip(1e-15, 1 - 1e-15))


def noise_scales(
    target: OutOfSample, source: OutOfSample, X: Floats, said: Floats, levels: Ints
) -> tuple[Floats, Floats]:
    """How large an error to expect, up to one factor: of the target's rows, and of the new ones.

    Boosted trees learn the pattern from the source. The target's errors then say how far it holds,
    and add a slope on the prediction and on each number. They do so fold by fold.
    """
    n = len(target.rows)
    X, said = np.vstack([target.rows.X, X]), np.r_[target.said[:, 0], said]
    terms = np.c_[said, X[:, levels == 0]]
    labelled = pd.DataFrame(terms[:n])
    spread = labelled.std().to_numpy()
    terms = (terms - labelled.mean().to_numpy()) / np.where(spread > 0, spread, np.inf)
    terms = np.c_[_log_noise(source, X, said), np.nan_to_num(terms).clip(-3, 3)]
    log_scales = terms @ _noise_weights(terms[:n], target.errors)
    for own, others in target.splits():
        weights = _noise_weights(terms[:n][others], target.errors[others])
        log_scales[:n][own] = terms[:n][own] @ weights
    scales = np.exp(log_scales.clip(-_LARGEST_LOG_FACTOR, _LARGEST_LOG_FACTOR))
    return scales[:n], scales[n:]


def _log_noise(source: OutOfSample, X: Floats, said: Floats) -> Floats:
    """The size of error that the source shows for rows like these. 0 if it shows nothing."""
    rows, errors = source.rows, np.zeros(len(source.rows))
    if len(rows) < _LEAST_FOR_NOISE:
        return np.zeros(len(X))
    theirs = alike_for_equals(source.said, rows.X)
    for number in np.unique(source.parts):
        # The prediction is on the target's scale, and each source may have its own.
        own = source.parts == number
        line = np.c_[np.ones(own.sum()), theirs[own]]
        errors[own] = rows.y[own] - line @ np.linalg.lstsq(line, rows.y[own])[0]
    if not np.ptp(errors):
        return np.zeros(len(X))
    sizes = _sizes(errors)
    ranks = pd.DataFrame(rows.X).rank(pct=True).fillna(0.5).to_numpy() - 0.5
    strength = np.maximum(*(np.abs(sizes @ standardised(each)) for each in (ranks, np.abs(ranks))))
    columns = np.argsort(-strength, kind="stable")[:_MOST_NOISE_COLUMNS]
    columns = columns[np.ptp(ranks[:, columns], axis=0) > 0]
    trees = HistGradientBoostingRegressor(
        loss="gamma",
        max_iter=30,
        max_depth=2,
        min_samples_leaf=max(15, len(rows) // 50),
        max_bins=32,
        early_stopping=False,
    ).fit(np.c_[theirs, rows.X[:, columns]], sizes)
    return np.log(trees.predict(np.c_[said, X[:, columns]]))


def _noise_weights(terms: Floats, errors: Floats) -> Floats:
    """A gamma regression of the errors' sizes, drawn towards the first term as it stands."""
    weights = np.zeros(terms.shape[1])
    weights[0] = 1
    if np.count_nonzero(errors) < 2:
        return weights
    spreads = np.full(len(weights), _FEATURES_SPREAD / np.sqrt(max(len(weights) - 2, 1)))
    spreads[:2] = _POWER_SPREAD, _PREDICTION_SPREAD
    regression = GammaRegressor(alpha=_DISPERSION / len(errors))
    regression.fit(terms * spreads, _sizes(errors / np.exp(terms[:, 0])))
    return weights + regression.coef_ * spreads


def _sizes(errors: Floats) -> Floats:
    """Absolute errors around 1. None is 0, and a few wild ones do not rule."""
    sizes = np.abs(errors)
    sizes = np.minimum(sizes, np.quantile(sizes[sizes > 0], 0.98, method="lower"))
    return sizes / sizes.mean() + 0.05


def is_plausible(p: Floats, coverage: float) -> Bools:
    return p > 1 - coverage + _ROUNDING


def units_needed(coverage: float) -> int:
    """With fewer labelled rows or groups, no label at all can be ruled out."""
    return max(1, math.ceil(1 / (1 - coverage + _ROUNDING)) - 1)


def check_coverage(coverage: object) -> None:
    if coverage is not None and not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise InputError(f"coverage must lie between 0 and 1, not {coverage!r}: write 90% as 0.9.")

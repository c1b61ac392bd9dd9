"""Columns of which some source rows are in other units.

Their logarithms lie in two heaps, a usual factor apart, and the target lies in one of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from tfs_core.arrays import Bools, Floats
from tfs_core.borrowing.likelihoods import label_columns
from tfs_core.borrowing.mirroring import (
    FEWEST_VALUES,
    ROWS_OF_DRIFT,
    best_cut,
    normal_scores,
    with_indicators,
)
from tfs_core.problem.problem import BothDomains

_MOST_SUSPECTED, _MOST_OTHERS = 8, 30
# Miles, pounds, inches, feet, months, glucose, hours, cholesterol, minutes, creatinine and days.
_FACTORS = np.array(
    [10, 100, 1e3, 1e6, 1.609344, 2.20462, 2.54, 3.28084, 12, 18, 24, 38.67, 60, 88.4, 365.25]
)
_FACTOR_ERROR, _SPREAD_ERROR = 0.08, 0.2
# In log odds. Factors other than powers of ten lie so close that one often fits by chance.
_PRIOR, _RARE_FACTOR, _WITH_ANOTHER_COLUMN = -1.5, -5.0, -4.0
# In log odds, for such a factor: a target may simply lack one of two true heaps.
_MOST_BY_TARGET = 14.0
# Fewer distinct values, such as a list of prices, fall into such heaps by themselves.
_FEWEST_FOR_RARE = 25
# In standard deviations of a heap.
_FAR_APART = 5.0
# Moving a heap onto the target gains at least this share of what a true mend would.
_BY_NARROWING = 0.33
_EM_STEPS, _LEAST_ODD, _MOST_ODD = 30, 0.02, 0.9


class _Split(NamedTuple):
    factor: float
    rows: Bools
    raw: Floats
    mended: Floats
    log_odds: float
    """By the source alone."""


class MixedUnits:
    """Holds the source's side, which every fold shares."""

    def __init__(self, problem: BothDomains) -> None:
        self._problem = problem
        self._splits: dict[tuple[int, float], _Split | None] = {}

    def likeliest(self, target: Floats) -> Iterator[tuple[int, float, float]]:
        """Each feature, what to divide its odd rows by, and the log odds for that."""
        ours = _logarithms(target)
        (count, mean, variance), (our_count, our_mean, our_variance) = self._moments, _moments(ours)
        possible = (count >= 5 * FEWEST_VALUES) & (our_count >= FEWEST_VALUES) & (our_variance > 0)
        possible &= (variance > 0.8 * our_variance) & (np.abs(mean - our_mean) > 0.05)
        features = np.flatnonzero(possible & (self._problem.schema.levels == 0))
        widest = np.argsort(our_variance[features] / variance[features], kind="stable")
        for feature in features[widest[:_MOST_SUSPECTED]].tolist():
            sign = float(np.sign(mean[feature] - our_mean[feature]))
            wanted = sign * ours[~np.isnan(ours[:, feature]), feature]
            if len(np.unique(wanted)) > 2 and (split := self._split(feature, sign)):
                share = split.rows.sum() / len(split.raw)
                by_target = _prefers(wanted, split.mended, split.raw, share)
                if np.log10(split.factor) % 1:
                    by_target = min(by_target, _MOST_BY_TARGET)
                yield feature, split.factor**sign, split.log_odds + by_target

    def rows(self, feature: int, factor: float) -> Bools:
        """Those to divide by `factor`. A 0 is the same in any unit."""
        split = self._split(feature, float(np.sign(np.log(factor))))
        return split.rows if split else np.zeros(len(self._problem.source), dtype=bool)

    def _split(self, feature: int, sign: float) -> _Split | None:
        """With the odd rows above the others, or with a `sign` of -1 below them."""
        if (feature, sign) not in self._splits:
            logs = sign * _logarithms(self._problem.source.X[:, feature])
            known = ~np.isnan(logs)
            heaps = _Heaps.of(logs[known], self._context[known], feature)
            found = heaps.fitted()
            self._splits[feature, sign] = found and _judged(heaps, *found, known)
        return self._splits[feature, sign]

    @cached_property
    def _moments(self) -> tuple[Floats, Floats, Floats]:
        return _moments(_logarithms(self._problem.source.X))

    @cached_property
    def _context(self) -> Floats:
        X, problem = self._problem.source.X, self._problem
        labels = label_columns(problem.outcome, problem.source.y)
        return normal_scores(np.c_[with_indicators(X, problem.schema.levels, X), labels])


def _judged(heaps: _Heaps, shift: float, odd: Bools, known: Bools) -> _Split:
    misses = (shift - np.log(_FACTORS)) / _FACTOR_ERROR
    rare = _RARE_FACTOR if len(np.unique(heaps.x)) >= _FEWEST_FOR_RARE else -np.inf
    by_factor = np.where(np.log10(_FACTORS) % 1, rare, 0) - misses**2 / 2
    factor = float(_FACTORS[by_factor.argmax()])
    mended = heaps.x - np.log(factor) * odd
    apart = shift / (heaps.residuals(mended).std() + 1e-9)
    # Heaps that overlap are cut short at the overlap, so only those far apart must look alike.
    unlike = np.log((mended[odd].std() + 1e-3) / (mended[~odd].std() + 1e-3))
    log_odds = (
        _PRIOR + by_factor.max() - np.clip(apart - 3.5, 0, 1) * (unlike / _SPREAD_ERROR) ** 2 / 2
    )
    # Two true heaps follow the other columns as they stand. Two units do so only when mended,
    # unless the same rows have another column in other units too.
    if heaps.explained(mended) <= heaps.explained(heaps.x):
        log_odds += _WITH_ANOTHER_COLUMN if apart > _FAR_APART else -np.inf
    rows = known.copy()
    rows[known] = odd
    return _Split(factor, rows, heaps.x, mended, float(log_odds))


def _logarithms(X: Floats) -> Floats:
    return np.log(np.abs(np.where(X == 0, np.nan, X)))


def _moments(X: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's count, mean and variance, without its gaps."""
    count = np.count_nonzero(~np.isnan(X), axis=0)
    mean = np.nansum(X, axis=0) / np.maximum(count, 1)
    return count, mean, np.nansum((X - mean) ** 2, axis=0) / np.maximum(count, 1)


def _prefers(target: Floats, mended: Floats, raw: Floats, share: float) -> float:
    """The target's log likelihood ratio for the mended values, less what narrowing alone gains."""
    densities = []
    for values in (mended, raw):
        points = np.quantile(values, np.linspace(0.0025, 0.9975, 200))
        distances = (target[:, None] - points) / (0.3 * mended.std() + 1e-3)
        densities.append(np.log(np.exp(-(distances**2) / 2).mean(axis=1) + 1e-3))
    gain = np.mean(densities[0] - densities[1]) + _BY_NARROWING * np.log1p(-share)
    return float(gain * min(len(target), ROWS_OF_DRIFT, len(raw) / 5))


@dataclass(frozen=True, eq=False)
class _Heaps:
    """x = a rule of the other columns + shift · (the row is odd) + noise."""

    x: Floats
    others: Floats
    solver: Floats

    @classmethod
    def of(cls, x: Floats, context: Floats, feature: int) -> _Heaps:
        others = np.delete(context, feature, axis=1)
        others -= others.mean(axis=0)
        others = others[:, np.argsort(-np.abs(x @ others), kind="stable")[:_MOST_OTHERS]]
        gram = others.T @ others + 0.02 * len(x) * np.eye(others.shape[1])
        return cls(x, others, np.linalg.solve(gram, others.T).astype(np.float64))

    def residuals(self, values: Floats) -> Floats:
        return values - values.mean() - self.others @ (self.solver @ values)

    def explained(self, values: Floats) -> float:
        return float(1 - self.residuals(values).var() / (values.var() + 1e-12))

    def fitted(self) -> tuple[float, Bools] | None:
        """The shift and the odd rows, by EM from the best cut in two. None if one heap will do."""
        x, odd = self.x, best_cut(self.x)[0].astype(np.float64)
        rest, shift = x, 0.0
        for _ in range(_EM_STEPS):
            share = odd.mean()
            if not _LEAST_ODD < share < _MOST_ODD:
                return None
            rest = rest - rest @ (1 - odd) / (1 - odd).sum()
            before, shift = shift, float(rest @ odd / odd.sum())
            noise = np.mean(odd * (rest - shift) ** 2 + (1 - odd) * rest**2) + 1e-6
            odd = expit(logit(share) + shift * (rest - shift / 2) / noise)
            rest = self.residuals(x - shift * odd) + shift * odd
            if abs(shift - before) < 1e-4:
                break
        rows = odd > 0.5
        is_split = (
            shift > 2 * np.sqrt(noise) and FEWEST_VALUES <= rows.sum() <= len(rows) - FEWEST_VALUES
        )
        return (shift, rows) if is_split else None

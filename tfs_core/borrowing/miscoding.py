"""Columns that a source seems to have coded otherwise: mirrored, or partly in other units.

Only the features of the target are read here. Its labels have their say in `accounts`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from tfs_core.arrays import Bools, Floats, Ints

FEWEST_VALUES, _MOST_SUSPECTED, _MOST_OTHERS = 10, 8, 30
# Two sound domains' correlations differ about as those of so many rows do.
_ROWS_OF_DRIFT = 60
_SHRINKAGE, _TEMPER = 0.15, 0.75
_BEYOND_CHANCE = 3.8
_SKEW_DRIFT = 0.12
_FACTORS = np.array(
    [2.20462, 2.54, 3.28084, 10, 12, 18, 24, 38.67, 60, 88.4, 100, 365.25, 1e3, 1e6]
)
_FACTOR_ERROR, _SPREAD_ERROR = 0.08, 0.2
# In log odds, against a power of ten: the others lie so close that one often fits by chance.
_RARE_FACTOR = -5.0
# Moving a heap onto the target gains at least this share of what a true mend would.
_BY_NARROWING = 0.33
_EM_STEPS, _SHARES_ODD = 30, (0.02, 0.9)


def normal_scores(X: Floats) -> Floats:
    """Each column's ranks on a normal scale, with variance 1. A gap, like a constant, is 0."""
    known = np.count_nonzero(~np.isnan(X), axis=0)
    scores = ndtri(pd.DataFrame(X).rank().to_numpy() / (known + 1))
    scores = np.nan_to_num(scores - np.nansum(scores, axis=0) / np.maximum(known, 1))
    spread = np.sqrt(np.mean(scores**2, axis=0))
    return scores / np.where(spread > 1e-9, spread, np.inf)


def with_indicators(X: Floats, levels: Ints, like: Floats) -> Floats:
    """The numbers and yes-or-no columns in place, then each common category as one more."""
    many = np.flatnonzero(levels > 2)
    marks = [
        np.where(np.isnan(X[:, column]), np.nan, X[:, column] == code)
        for column in many
        for code in range(levels[column])
        if np.mean(like[:, column] == code) > 0.1
    ]
    return np.column_stack([np.where(levels > 2, 0, X), *marks])


def mirror_evidence(source: Floats, target: Floats, levels: Ints) -> Floats:
    """For each column, the log likelihood ratio of the target's rows for its being mirrored.

    Mirroring turns round its correlation with every other column, and its skew.
    """
    theirs, ours = (normal_scores(with_indicators(X, levels, source)) for X in (source, target))
    usable = theirs.any(axis=0) & ours.any(axis=0)
    theirs, ours = theirs * usable, ours * usable
    shrinkage = max(_SHRINKAGE, usable.sum() / (usable.sum() + len(source)))
    expected = (1 - shrinkage) * theirs.T @ theirs / len(theirs)
    np.fill_diagonal(expected, 1)
    pairs = np.linalg.inv(expected) * (ours.T @ ours) / len(ours)
    rows = 1 / (1 / len(target) + 1 / len(source) + 1 / _ROWS_OF_DRIFT)
    by_pairs = 2 * rows * (pairs.sum(axis=1) - pairs.diagonal())[: len(levels)]
    by_skew = -2 * _skew(source) * _skew(target) / (_SKEW_DRIFT**2 + 0.5 / len(target))
    return np.where(usable[: len(levels)], _TEMPER * (by_pairs + by_skew.clip(-3, 4)), -np.inf)


def has_direction(source: Floats, levels: Ints) -> Bools:
    """Whether mirroring a column would show at all: it is skewed, or follows another."""
    scores = normal_scores(with_indicators(source, levels, source))
    z = np.abs(scores[:, : len(levels)].T @ scores) / np.sqrt(len(source))
    np.fill_diagonal(z, 0)
    return np.maximum(z.max(axis=1), np.abs(_skew(source)) * np.sqrt(len(source))) > _BEYOND_CHANCE


def mirror_axis(source: Floats, target: Floats) -> float:
    """Twice the value to mirror about: 0 or the scale's middle if that fits, or else the mean."""
    source, target = source[~np.isnan(source)], target[~np.isnan(target)]
    ends = source.min() + source.max()
    if len(np.unique(source)) == 2:
        return float(ends)
    shares = np.linspace(0.05, 0.95, 10)
    mirrored, wanted = -np.quantile(source, shares[::-1]), np.quantile(target, shares)
    axes = np.array([0, ends, 2 * source.mean()])
    misfits = np.abs(axes[:, None] + mirrored - wanted).mean(axis=1)
    return float(axes[np.argmax(misfits <= misfits.min() + 0.05 * source.std())])


def _skew(X: Floats) -> Floats:
    """(mean - median) / standard deviation, within ±1. 0 for a constant."""
    frame = pd.DataFrame(X)
    skew = ((frame.mean() - frame.median()) / frame.std(ddof=0)).fillna(0).to_numpy()
    two_valued = frame.nunique().to_numpy() == 2
    share = ((frame.mean() - frame.min()) / (frame.max() - frame.min())).to_numpy()
    return np.where(two_valued, (0.5 - share) / 2, np.clip(skew, -1, 1))


def mixed_units(
    source: Floats, labels: Floats, target: Floats, levels: Ints
) -> Iterator[tuple[int, float, float]]:
    """Columns whose logarithms lie in two heaps, a usual factor apart, with the target in one.

    Gives each feature, what to divide its odd rows by, and the log odds for that.
    """
    logs, ours = _logarithms(source), _logarithms(target)
    theirs_frame, ours_frame = pd.DataFrame(logs), pd.DataFrame(ours)
    wider = (theirs_frame.var() / ours_frame.var()).to_numpy()
    apart = (theirs_frame.mean() - ours_frame.mean()).to_numpy()
    possible = (levels == 0) & (wider > 0.8) & (np.abs(apart) > 0.05)
    possible &= (theirs_frame.count() >= 5 * FEWEST_VALUES) & (ours_frame.count() >= FEWEST_VALUES)
    possible &= ours_frame.nunique() > 2
    ranked = np.flatnonzero(possible)[np.argsort(-wider[possible], kind="stable")]
    context = _context(source, labels, levels) if len(ranked) else source
    for feature in ranked[:_MOST_SUSPECTED]:
        sign, known = np.sign(apart[feature]), ~np.isnan(logs[:, feature])
        x, wanted = sign * logs[known, feature], sign * ours[~np.isnan(ours[:, feature]), feature]
        heaps = _Heaps.of(x, context[known], feature)
        if (found := heaps.fitted()) is None:
            continue
        shift, odd = found
        misses = (shift - np.log(_FACTORS)) / _FACTOR_ERROR
        by_factor = np.where(np.log10(_FACTORS) % 1, _RARE_FACTOR, 0) - misses**2 / 2
        factor = _FACTORS[by_factor.argmax()]
        mended = x - np.log(factor) * odd
        # Two true heaps follow the other columns as they stand. Two units do so only when mended.
        if heaps.explained(mended) > heaps.explained(x):
            by_target = _prefers(wanted, mended, x, odd.mean())
            # Heaps that overlap are cut short at the overlap, so only those far apart look alike.
            apartness = np.clip(shift / (heaps.residuals(mended).std() + 1e-9) - 3.5, 0, 1)
            unlike = np.log((mended[odd].std() + 1e-3) / (mended[~odd].std() + 1e-3))
            by_shape = -apartness * (unlike / _SPREAD_ERROR) ** 2 / 2
            yield int(feature), float(factor**sign), float(by_factor.max() + by_target + by_shape)


def rows_in_other_units(
    source: Floats, labels: Floats, levels: Ints, feature: int, factor: float
) -> Bools:
    """The rows to divide by `factor`. A 0 is the same in any unit."""
    logs = _logarithms(source[:, feature]) * np.sign(np.log(factor))
    rows = ~np.isnan(logs)
    found = _Heaps.of(logs[rows], _context(source, labels, levels)[rows], feature).fitted()
    rows[rows] = False if found is None else found[1]
    return rows


def _logarithms(X: Floats) -> Floats:
    return np.log(np.abs(np.where(X == 0, np.nan, X)))


def _context(source: Floats, labels: Floats, levels: Ints) -> Floats:
    return normal_scores(np.c_[with_indicators(source, levels, source), labels])


def _prefers(target: Floats, mended: Floats, raw: Floats, share: float) -> float:
    """The target's log likelihood ratio for the mended values, less what narrowing alone gains."""
    densities = []
    for values in (mended, raw):
        points = np.quantile(values, np.linspace(0.0025, 0.9975, 200))
        distances = (target[:, None] - points) / (0.3 * mended.std() + 1e-3)
        densities.append(np.log(np.exp(-(distances**2) / 2).mean(axis=1) + 1e-3))
    gain = np.mean(densities[0] - densities[1]) + _BY_NARROWING * np.log1p(-share)
    return float(gain * min(len(target), _ROWS_OF_DRIFT, len(raw) / 5))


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
        return cls(x, others, np.linalg.solve(gram, others.T))

    def residuals(self, values: Floats) -> Floats:
        return values - values.mean() - self.others @ (self.solver @ values)

    def explained(self, values: Floats) -> float:
        return float(1 - self.residuals(values).var() / (values.var() + 1e-12))

    def fitted(self) -> tuple[float, Bools] | None:
        """The shift and the odd rows, by EM from the best cut in two. None if one heap will do."""
        x, ordered, count = self.x, np.sort(self.x), np.arange(1, len(self.x))
        between = (ordered.cumsum()[:-1] - count * x.mean()) ** 2 / (count * (len(x) - count))
        odd = (x > ordered[between.argmax()]).astype(np.float64)
        rest, shift = x, 0.0
        for _ in range(_EM_STEPS):
            share = odd.mean()
            if not _SHARES_ODD[0] < share < _SHARES_ODD[1]:
                return None
            rest = rest - np.average(rest, weights=1 - odd)
            before, shift = shift, float(np.average(rest, weights=odd))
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

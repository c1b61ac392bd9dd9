"""Columns that a source may have coded the other way round.

Mirroring a column turns round its skew, and its correlation with every other column. The target's
features show that without any label. Its labels have their say in `accounts`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.likelihoods import label_columns
from tfs_core.borrowing.ridges import centred_within, standardised
from tfs_core.problem.problem import BothDomains

FEWEST_VALUES = 10
# Two sound domains' correlations differ about as those of so many rows do.
ROWS_OF_DRIFT = 60
_SHRINKAGE, _SKEW_DRIFT = 0.15, 0.12
# Neither ranks nor shifts between domains are as normal as the likelihood assumes.
_TEMPER = 0.75
_COMMON_CATEGORY = 0.1
_BEYOND_CHANCE = 3.8
# That some column is mirrored.
_PRIOR_ODDS = 0.15
_MOST_COLUMNS, _MOST_SOURCES, _FEWEST_IN_SOURCE = 150, 8, 50
# In log odds: the other sources show one of them to be mirrored.
_CONTRADICTED = 6.0
# A cut in two explains 0.64 of a normal variable's variance, and 0.75 of a uniform one's.
_TWO_HEAPS = 0.8


class Mirror(NamedTuple):
    feature: int
    source: int | None
    """None stands for all."""
    axis: float
    """What to subtract each value from."""
    log_odds: float


@dataclass(frozen=True, eq=False)
class _Pattern:
    """Of some rows' columns: all that mirroring one would turn round."""

    correlations: Floats
    skews: Floats
    rows: int

    @classmethod
    def of(cls, columns: Floats, populations: Ints | None = None) -> _Pattern:
        """Within `populations`, since pooling them can turn a correlation round by itself."""
        scores = normal_scores(columns)
        if populations is not None:
            scores = standardised(centred_within(scores, populations))
        return cls(scores.T @ scores / len(columns), _skews(columns), len(columns))

    def evidence_against(self, other: _Pattern) -> Floats:
        """For each of the other's columns, the log likelihood ratio for its being mirrored here."""
        width = len(other.skews)
        usable = (self.correlations.diagonal()[:width] > 0) & (other.correlations.diagonal() > 0)
        shrinkage = max(_SHRINKAGE, usable.sum() / (usable.sum() + self.rows))
        expected = (1 - shrinkage) * self.correlations[:width, :width] * np.outer(usable, usable)
        np.fill_diagonal(expected, 1)
        pairs = np.linalg.inv(expected) * other.correlations
        rows = 1 / (1 / other.rows + 1 / self.rows + 1 / ROWS_OF_DRIFT)
        by_pairs = 2 * rows * (pairs.sum(axis=1) - pairs.diagonal())
        by_skew = -2 * self.skews[:width] * other.skews / (_SKEW_DRIFT**2 + 0.5 / other.rows)
        return np.where(usable, _TEMPER * (by_pairs + by_skew.clip(-3, 4)), -np.inf)

    @property
    def has_direction(self) -> Bools:
        """Whether mirroring a column would show at all: it is skewed, or follows another."""
        following = np.abs(self.correlations - np.diag(self.correlations.diagonal())).max(axis=1)
        return np.maximum(following, np.abs(self.skews)) * np.sqrt(self.rows) > _BEYOND_CHANCE


class Mirrors:
    """Holds the source's side, which every fold shares."""

    def __init__(self, problem: BothDomains) -> None:
        source, numbers = problem.source, problem.source_numbers
        labels = label_columns(problem.outcome, source.y)
        following = np.abs(normal_scores(source.X).T @ labels).max(axis=1)
        self._problem = problem
        self._among = np.sort(np.argsort(-following, kind="stable")[:_MOST_COLUMNS])
        columns = np.c_[self._columns(source.X), labels]
        populations = 2 * numbers + _heaps(source.X[:, self._among])
        whole = _Pattern.of(columns, populations)
        prior = np.log(_PRIOR_ODDS / len(problem.features))
        self._patterns: dict[int | None, tuple[_Pattern, Floats]] = {
            None: (whole, np.where(whole.has_direction, prior, -np.inf))
        }
        sizes = np.bincount(numbers)
        large = np.flatnonzero(np.minimum(sizes, len(source) - sizes) >= _FEWEST_IN_SOURCE)
        for number in large[np.argsort(-sizes[large], kind="stable")[:_MOST_SOURCES]].tolist():
            is_own = numbers == number
            own, others = (_Pattern.of(columns[rows], numbers[rows]) for rows in (is_own, ~is_own))
            contradicted = own.evidence_against(others) > _CONTRADICTED
            if contradicted.any():
                log_odds = prior - np.log(len(large)) + _CONTRADICTED / 2
                self._patterns[number] = own, np.where(contradicted, log_odds, -np.inf)

    def likeliest(self, X: Floats, problem: BothDomains, least: float) -> list[Mirror]:
        """By the target rows `X`, the most promising first.

        The promise, which must exceed `least`, is the log odds with or without the target's labels.
        """
        target, count = problem.target, len(self._among)
        views = [_Pattern.of(self._columns(X))]
        if len(target) >= FEWEST_VALUES:
            labels = label_columns(problem.outcome, target.y)
            views.append(_Pattern.of(np.c_[self._columns(target.X), labels]))
        found, source = [], self._problem.source
        for number, (pattern, prior) in self._patterns.items():
            log_odds = [prior[:count] + pattern.evidence_against(view)[:count] for view in views]
            promise = np.max(log_odds, axis=0)
            rows = slice(None) if number is None else self._problem.source_numbers == number
            for place in np.flatnonzero(promise > least):
                feature = int(self._among[place])
                axis = _axis(source.X[rows, feature], X[:, feature])
                found.append((promise[place], Mirror(feature, number, axis, log_odds[0][place])))
        return [mirror for _, mirror in sorted(found, key=lambda each: -each[0])]

    def _columns(self, X: Floats) -> Floats:
        among, problem = self._among, self._problem
        return with_indicators(
            X[:, among], problem.schema.levels[among], problem.source.X[:, among]
        )


def normal_scores(X: Floats) -> Floats:
    """Each column's ranks on a normal scale, with variance 1. A gap, like a constant, is 0."""
    known = np.count_nonzero(~np.isnan(X), axis=0)
    scores = ndtri(pd.DataFrame(X).rank().to_numpy() / (known + 1))
    return standardised(np.nan_to_num(scores - np.nansum(scores, axis=0) / np.maximum(known, 1)))


def with_indicators(X: Floats, levels: Ints, like: Floats) -> Floats:
    """The numbers and yes-or-no columns in place, then each category that is common in `like`."""
    marks = []
    for column in np.flatnonzero(levels > 2):
        codes, counts = np.unique(like[:, column], return_counts=True)
        common, values = codes[counts > _COMMON_CATEGORY * len(like)], X[:, [column]]
        marks.append(np.where(np.isnan(values), np.nan, values == common))
    return np.hstack([np.where(levels > 2, 0, X), *marks])


def _heaps(X: Floats) -> Bools:
    """One of two heaps that the graded columns fall into, or no row if they form one."""
    graded = pd.DataFrame(X).loc[:, lambda frame: frame.nunique() >= FEWEST_VALUES]
    if graded.shape[1] < 2:
        return np.zeros(len(X), dtype=bool)
    scores = ((graded - graded.mean()) / graded.std()).fillna(0).to_numpy()
    along = scores @ np.linalg.eigh(scores.T @ scores)[1][:, -1]
    upper, explained = best_cut(along)
    return upper & (explained > _TWO_HEAPS)


def best_cut(x: Floats) -> tuple[Bools, float]:
    """The values above the best cut in two, and the share of the variance that it explains."""
    ordered, count = np.sort(x), np.arange(1, len(x))
    between = (ordered.cumsum()[:-1] - count * x.mean()) ** 2 / (count * (len(x) - count))
    return x > ordered[between.argmax()], float(between.max() / (x.var() + 1e-12))


def _axis(source: Floats, target: Floats) -> float:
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


def _skews(X: Floats) -> Floats:
    """(mean - median) / standard deviation. For two values, how much commoner the lower one is."""
    X = np.where(np.isnan(X).all(axis=0), 0, X)
    low, high, mean = np.nanmin(X, axis=0), np.nanmax(X, axis=0), np.nanmean(X, axis=0)
    counts, ordered = np.count_nonzero(~np.isnan(X), axis=0), np.sort(X, axis=0)
    median = np.take_along_axis(ordered, np.stack([(counts - 1) // 2, counts // 2]), 0).mean(axis=0)
    is_graded = np.any((low < X) & (high > X), axis=0)
    lean = np.where(is_graded, mean - median, ((low + high) / 2 - mean) / 2)
    spread = np.where(is_graded, np.nanstd(X, axis=0), high - low)
    return lean / np.where(spread > 0, spread, np.inf)

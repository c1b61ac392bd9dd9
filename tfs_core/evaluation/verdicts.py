"""From a gain and its error to an interval and a verdict."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.evaluation.scoring import Estimate, Judge, Score
from tfs_core.result import ERROR_RATE

NEGLIGIBLE_GAIN = 0.01

# Factors on DeLong's error, set by simulation; `benchmarks/verdicts.py` checks them on fresh seeds.
_WITH_CLEAR_SIGNAL = 0.95
_WITH_NO_SIGNAL = 1.25
_AGAINST_CHANCE = 0.9
_STRETCH = 1.35
# Near an AUC of 1, one more row could be the first to be misplaced, by this share of the others.
_ONE_ROW = 1 / 3

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gain:
    """A method's score minus the baseline's, with an interval.

    The errors count the noise of testing only. That of training matters when the baseline is near
    chance, and an unlucky baseline then falls far below it. So the error grows as its signal fades,
    and the lower end is never above what the method is shown to have over guessing.
    """

    difference: Estimate
    method: Estimate
    baseline: Estimate
    rarest: int
    """How many separate rows the smallest class has."""
    chance: float = 0.5
    widest: float = 1.0

    @classmethod
    def of(cls, judge: Judge, method: Score, baseline: Score) -> Gain:
        difference, ours, theirs = map(judge.estimate, (method - baseline, method, baseline))
        return cls(difference, ours, theirs, judge.rarest, judge.chance, judge.widest_gain)

    @property
    def value(self) -> float:
        return self.difference.value if abs(self.difference.value) > _ROUNDING else 0.0

    def interval(self, family: int = 1) -> tuple[float, float]:
        """The 95% interval, widened (Bonferroni) to hold for `family` gains at once."""
        tail = ERROR_RATE / 2 / family
        margin = float(stats.t.isf(tail, self.difference.freedom)) * self._error
        luck = float(stats.t.isf(tail, self.method.freedom)) * _AGAINST_CHANCE * self.method.error
        low = min(-self._upper_end(-self.value, margin), self.method.value - self.chance - luck)
        return max(low, -self.widest), min(self._upper_end(self.value, margin), self.widest)

    @property
    def p(self) -> float:
        """Two-sided: under 0.05 exactly when the interval leaves out 0."""
        p = _p_value(abs(self.value), self._error, self.difference.freedom)
        if self.value > 0:
            lead, error = self.method.value - self.chance, _AGAINST_CHANCE * self.method.error
            return max(p, _p_value(lead, error, self.method.freedom))
        return p

    def verdict(self, family: int = 1) -> str:
        low, high = self.interval(family)
        return "helps" if low > 0 else "hurts" if high < 0 else "unclear"

    def more_labels(self, labels: int) -> float:
        """The fewest more that could settle it: it takes the gain to be real, and to stay."""
        if self.verdict() != "unclear":
            return np.nan
        t = stats.t.isf(ERROR_RATE / 2, [self.difference.freedom, self.method.freedom])
        growth = (t[0] * self._error / max(abs(self.value), NEGLIGIBLE_GAIN)) ** 2
        if self.value > 0:
            lead = max(self.method.value - self.chance, NEGLIGIBLE_GAIN)
            growth = max(growth, (t[1] * _AGAINST_CHANCE * self.method.error / lead) ** 2)
        return max(0.0, float(np.ceil(labels * (growth - 1))))

    @property
    def _error(self) -> float:
        signal = max(self.baseline.value - self.chance, 0) / max(self.baseline.error, _ROUNDING)
        doubt = float(np.exp(-(signal**2) / 8))
        factor = _WITH_CLEAR_SIGNAL + (_WITH_NO_SIGNAL - _WITH_CLEAR_SIGNAL) * doubt
        return factor * self.difference.error

    def _upper_end(self, value: float, margin: float) -> float:
        """Past both the estimate and zero it reaches further: a larger gain would be noisier."""
        end, anchor = value + margin, max(value, 0.0)
        if end < 0:
            return end
        return anchor + float(np.hypot(_STRETCH * (end - anchor), _ONE_ROW / self.rarest))


def _p_value(lead: float, error: float, freedom: float) -> float:
    return min(1.0, float(2 * stats.t.sf(lead / max(error, _ROUNDING), freedom)))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. Gaps stay gaps, and do not count as tests."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted

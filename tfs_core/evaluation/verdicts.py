"""From a gain and its error to an interval, a verdict, and the same in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.evaluation.delong import Estimate

ERROR_RATE = 0.05
NEGLIGIBLE_GAIN = 0.01
CHANCE = 0.5

# Factors on DeLong's error, set by simulation; `benchmarks/verdicts.py` checks them on fresh seeds.
_WITH_CLEAR_SIGNAL = 0.95
_WITH_NO_SIGNAL = 1.25
_AGAINST_CHANCE = 0.9
_STRETCH = 1.35
# Near an AUC of 1, one more row could be the first to be misplaced, by this share of the others.
_ONE_ROW = 1 / 3

# Beyond this many times the present labels, a count of those needed would be empty precision.
_FAR_OFF = 20
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gain:
    """A method's AUC minus the baseline's, with an interval that allows for what DeLong leaves out.

    DeLong counts the noise of testing only. That of training matters when the baseline is near
    chance, and an unlucky baseline then falls far below ½. So the error grows as its signal fades,
    and the lower end is never above what the method is shown to have over guessing.
    """

    difference: Estimate
    method: Estimate
    baseline: Estimate
    rarest: int
    """How many separate rows the smallest class has."""

    @property
    def value(self) -> float:
        return self.difference.value if abs(self.difference.value) > _ROUNDING else 0.0

    def interval(self, family: int = 1) -> tuple[float, float]:
        """The 95% interval, widened (Bonferroni) to hold for `family` gains at once."""
        tail = ERROR_RATE / 2 / family
        margin = float(stats.t.isf(tail, self.difference.freedom)) * self._error
        luck = float(stats.t.isf(tail, self.method.freedom)) * _AGAINST_CHANCE * self.method.error
        low = min(-self._upper_end(-self.value, margin), self.method.value - CHANCE - luck)
        return max(low, -1.0), min(self._upper_end(self.value, margin), 1.0)

    @property
    def p(self) -> float:
        """Two-sided: under 0.05 exactly when the interval leaves out 0."""
        p = _p_value(abs(self.value), self._error, self.difference.freedom)
        if self.value > 0:
            lead, error = self.method.value - CHANCE, _AGAINST_CHANCE * self.method.error
            return max(p, _p_value(lead, error, self.method.freedom))
        return p

    def verdict(self, family: int = 1) -> str:
        low, high = self.interval(family)
        return "helps" if low > 0 else "hurts" if high < 0 else "unclear"

    def more_labels(self, labels: int) -> float:
        """About how many more would shrink the interval until it left out 0, or 0.01 if less."""
        if self.verdict() != "unclear":
            return np.nan
        t = stats.t.isf(ERROR_RATE / 2, [self.difference.freedom, self.method.freedom])
        growth = (t[0] * self._error / max(abs(self.value), NEGLIGIBLE_GAIN)) ** 2
        if self.value > 0:
            lead = max(self.method.value - CHANCE, NEGLIGIBLE_GAIN)
            growth = max(growth, (t[1] * _AGAINST_CHANCE * self.method.error / lead) ** 2)
        return max(0.0, float(np.ceil(labels * (growth - 1))))

    @property
    def _error(self) -> float:
        signal = max(self.baseline.value - CHANCE, 0) / max(self.baseline.error, _ROUNDING)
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


def in_words(name: str, row: pd.Series, labels: int, doubt: str = "") -> str:
    """What one row of a comparison's table says. `doubt` is why it is no test of transfer."""
    if row["verdict"] == "failed":
        return f"No verdict, as {name} failed: {row['note']}"
    if row["verdict"] == "unfinished":
        return f"No verdict on {name} yet: the test has not run to its end."
    change = f"from {row['auc'] - row['gain']:.3f} to {row['auc']:.3f}"
    interval = f"95% interval {row['low']:+.3f} to {row['high']:+.3f}"
    if row["verdict"] == "optimistic":
        return (
            f"No verdict: {name} takes the AUC {change}, but that figure is optimistic, as the "
            "features or sources were picked by looking at the rows that test them."
        )
    if doubt:
        return (
            f"No test of transfer: {name} takes the AUC on held-out target rows {change} "
            f"({row['gain']:+.3f}; {interval}). {doubt}"
        )
    if row["verdict"] != "unclear":
        verb = "raises" if row["verdict"] == "helps" else "lowers"
        return (
            f"Transfer {row['verdict']}: {name} {verb} the AUC on held-out target rows {change} "
            f"({row['gain']:+.3f}; {interval})."
        )
    return (
        f"Unclear: {name} takes the AUC on held-out target rows {change} ({row['gain']:+.3f}), and "
        f"{labels:,} labels still allow anything from {row['low']:+.3f} to {row['high']:+.3f}. "
        f"{_what_would_settle(row, labels)}"
    )


def _what_would_settle(row: pd.Series, labels: int) -> str:
    if max(-row["low"], row["high"]) <= 2 * NEGLIGIBLE_GAIN:
        return "Either way, the difference is too small to matter much."
    more = row["more_labels"]
    if more > _FAR_OFF * labels:
        return f"A difference this small would take over {_FAR_OFF} times as many to settle."
    return f"If that difference is real, roughly {_roughly(more):,} more would settle it."


def _roughly(count: float) -> int:
    """Rounded up to tens, or to one significant digit."""
    step = 10 ** max(1, int(np.log10(max(count, 1))))
    return max(step, int(np.ceil(count / step)) * step)

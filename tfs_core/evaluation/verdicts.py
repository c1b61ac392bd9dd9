"""From a gain and its error to an interval, a verdict, and the same in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats

ERROR_RATE = 0.05
TRAINING_NOISE = 1.15
"""DeLong's error counts the noise of testing only. This factor, set by the simulation in
`benchmarks/verdicts.py`, adds that of training."""
NEGLIGIBLE_GAIN = 0.01
_FAR_OFF = 20
"""Beyond this many times the present labels, a count of those needed would be empty precision."""


@dataclass(frozen=True)
class Gain:
    """A difference in AUC, with DeLong's standard error."""

    value: float
    error: float
    freedom: float

    def margin(self, family: int = 1) -> float:
        """Half the 95% interval, widened (Bonferroni) to hold for `family` gains at once."""
        quantile = stats.t.isf(ERROR_RATE / 2 / family, self.freedom)
        return float(quantile * TRAINING_NOISE * self.error)

    def interval(self, family: int = 1) -> tuple[float, float]:
        low, high = np.clip(self.value + self.margin(family) * np.array([-1, 1]), -1, 1)
        return float(low), float(high)

    @property
    def p(self) -> float:
        if self.error == 0:
            return float(self.value == 0)
        return float(2 * stats.t.sf(abs(self.value) / (TRAINING_NOISE * self.error), self.freedom))

    def verdict(self, family: int = 1) -> str:
        low, high = self.interval(family)
        return "helps" if low > 0 else "hurts" if high < 0 else "unclear"

    def more_labels(self, labels: int, family: int = 1) -> float:
        """About how many more would shrink the interval until it left out 0, or 0.01 if less."""
        if self.verdict(family) != "unclear":
            return np.nan
        growth = (self.margin(family) / max(abs(self.value), NEGLIGIBLE_GAIN)) ** 2
        return max(0.0, float(np.ceil(labels * (growth - 1))))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. Gaps stay gaps, and do not count as tests."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def in_words(name: str, row: pd.Series, labels: int) -> str:
    """What one row of a comparison's table says."""
    if row["verdict"] == "failed":
        return f"No verdict, as {name} failed: {row['note']}"
    if row["verdict"] == "unfinished":
        return f"No verdict on {name} yet: not every target row has been tested."
    change = f"from {row['auc'] - row['gain']:.3f} to {row['auc']:.3f}"
    interval = f"95% interval {row['low']:+.3f} to {row['high']:+.3f}"
    if row["verdict"] == "optimistic":
        return (
            f"No verdict: {name} takes the AUC {change}, but that figure is optimistic, as the "
            "features or sources were picked by looking at the rows that test them."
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

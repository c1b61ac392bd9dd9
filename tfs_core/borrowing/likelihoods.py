"""How labels follow from the model's latent functions: a logistic curve, or added noise."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit, softmax

from tfs_core.arrays import Floats, Labels
from tfs_core.borrowing.ridges import Regression
from tfs_core.problem.outcome import Outcome

# A label whose spread differs by more than this between the domains is in other units.
_OTHER_UNITS = 10.0
# However well the source's classes part, its log odds stay finite.
_LEAST_UNEXPLAINED = 0.1


def label_columns(outcome: Outcome, y: Labels) -> Floats:
    """What is regressed: the number, or 0 and 1 for each class. Two classes need one column."""
    if not outcome.classes:
        return y[:, None].astype(np.float64)
    return np.eye(outcome.width)[y][:, int(outcome.width == 2) :]


def class_of_column(outcome: Outcome, column: int) -> Any:
    """The class that one of `label_columns` marks."""
    return outcome.classes[1 if outcome.width == 2 else column]


def steepness(outcome: Outcome, rule: Regression) -> Floats:
    """The factor from a rule's standardised prediction to log odds, or to the number.

    Least squares on 0 and 1 is linear discriminant analysis, up to this factor.
    """
    if not outcome.classes:
        return rule.spread
    return 1 / (rule.spread * np.maximum(rule.unexplained, _LEAST_UNEXPLAINED))


def latent_of(outcome: Outcome, rule: Regression, predicted: Floats) -> Floats:
    """A rule's predictions as log odds, or as the number, less the level."""
    if outcome.width <= 2:
        return predicted * steepness(outcome, rule)
    # Among many classes, least squares hides those that lie between others. Discriminant analysis
    # of its predictions does not: each class is as likely as they lie near its own labels.
    seen = rule.level > 0
    shares = rule.level[seen]
    labels = (np.eye(outcome.width)[seen] - rule.level) / rule.spread
    total = labels.T * shares @ labels
    missed = np.linalg.pinv(rule.residuals + _LEAST_UNEXPLAINED / 4 * total, 1e-8, hermitian=True)
    offsets = labels @ (missed - np.linalg.pinv(total, 1e-8, hermitian=True)) @ labels.T
    p = softmax(np.log(shares) + predicted @ missed @ labels.T - offsets.diagonal() / 2, axis=1)
    latent = np.zeros_like(predicted)
    latent[:, seen] = logit(p.clip(1e-4, 1 - 1e-4)) - logit(shares.clip(1e-4, 1 - 1e-4))
    return latent


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    """One latent function for each of `label_columns`, around the labels' `level`."""

    level: Floats
    unit: float

    sizes: ClassVar[tuple[float, ...]]
    """The variances to try for the target's own part."""
    noises: ClassVar[tuple[float, ...]]
    is_linear: ClassVar[bool]

    @abstractmethod
    def observed(self, columns: Floats) -> Floats:
        """The label columns as `sites` and `log_density` take them."""

    @abstractmethod
    def carried(self, spread: Floats) -> Floats:
        """The factor from `latent_of` a source's prediction to the latent function."""

    @abstractmethod
    def relative(self, spread: Floats) -> Floats:
        """The factor from that prediction to the target's standardised label."""

    @abstractmethod
    def sites(self, f: Floats, y: Floats, noise: float) -> tuple[Floats, Floats]:
        """Observations, and their variances, whose normal likelihood matches this one at `f`."""

    @abstractmethod
    def log_density(self, f: Floats, y: Floats, noise: float) -> Floats: ...

    @abstractmethod
    def predictions(self, f: Floats) -> Floats:
        """From latent values (..., columns) to predictions (..., outcome.width)."""


class Bernoulli(Likelihood):
    sizes = (0.1, 0.5, 2.5, 12.0)
    noises = (0.0,)
    is_linear = False

    def observed(self, columns: Floats) -> Floats:
        return columns

    def carried(self, spread: Floats) -> Floats:
        return np.ones_like(spread)

    def relative(self, spread: Floats) -> Floats:
        return np.ones_like(spread)

    def sites(self, f: Floats, y: Floats, noise: float) -> tuple[Floats, Floats]:
        p = expit(f)
        variances = 1 / np.maximum(p * (1 - p), 1e-6)
        return f + (y - p) * variances, variances

    def log_density(self, f: Floats, y: Floats, noise: float) -> Floats:
        return y * f - np.logaddexp(0, f)

    def predictions(self, f: Floats) -> Floats:
        f = np.clip(f, -30, 30)
        p = expit(np.concatenate([-f, f], axis=-1) if f.shape[-1] == 1 else f)
        return p / p.sum(axis=-1, keepdims=True)


class Gaussian(Likelihood):
    sizes = (0.005, 0.03, 0.15, 0.6, 2.5)
    noises = (0.001, 0.008, 0.025, 0.06, 0.12, 0.25, 0.45, 0.7, 1.0)
    is_linear = True

    def observed(self, columns: Floats) -> Floats:
        return columns / self.unit

    def carried(self, spread: Floats) -> Floats:
        return self.relative(spread) / spread

    def relative(self, spread: Floats) -> Floats:
        ratio = spread / self.unit
        return np.where(np.abs(np.log(ratio)) < np.log(_OTHER_UNITS), ratio, 1.0)

    def sites(self, f: Floats, y: Floats, noise: float) -> tuple[Floats, Floats]:
        return y, np.full(len(y), noise)

    def log_density(self, f: Floats, y: Floats, noise: float) -> Floats:
        return -((y - f) ** 2 / noise + np.log(noise)) / 2

    def predictions(self, f: Floats) -> Floats:
        return f * self.unit


def likelihood_for(outcome: Outcome, y: Labels, source: Regression | None = None) -> Likelihood:
    columns = label_columns(outcome, y)
    if outcome.classes:
        # Few labels say little of many classes' shares, so those start from the source's.
        seen: Floats | float = 1.0
        if source is not None and outcome.width > 2:
            seen = outcome.width**2 / 4 * source.level + 0.5
        counts = columns.sum(axis=0) + seen
        return Bernoulli(logit(counts / max(counts.sum(), len(y) + outcome.width)), 1.0)
    source_unit = float(source.spread[0]) if source else 0.0
    unit = float(y.std()) if np.ptp(y) > 0 else 0.0
    if source_unit and (len(y) < 3 or not unit):  # Such labels say nothing of their spread.
        unit = max(unit, source_unit)
    unit = unit or 1.0
    return Gaussian(columns.mean(axis=0) / unit, unit)

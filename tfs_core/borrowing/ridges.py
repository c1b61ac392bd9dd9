"""Ridge regression whose strength is set by the evidence of its own rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array

from tfs_core.arrays import Bools, Floats, Ints

# The variance of the signal over that of the noise.
RATIOS = np.geomspace(1e-3, 1e3, 43)
# A log likelihood this far under the best is outside a one-sided 95% interval.
_REJECTED = 1.35
_MODEST_RATIO = 0.1
# Shuffled labels show more evidence of a signal than this about one time in eight.
_HINT = 0.5


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """Of centred labels, scaled alike, on a centred design."""

    design: Floats
    labels: Floats
    directions: Floats
    """The design's right singular vectors, the smallest first."""
    gains: Floats
    weights: Floats
    residuals: Floats
    """Their covariance, by generalised cross-validation."""
    evidence: float
    """The log Bayes factor for a signal."""
    may_be_modest: bool
    """Whether the rows leave room for a signal of modest strength."""

    @classmethod
    def of(cls, design: Floats, labels: Floats) -> RidgeFit:
        sizes, directions = _spectrum(design)
        along = directions.T @ (design.T @ labels)
        totals, freedom = np.sum(labels**2, axis=0), max(len(labels) - 1, 1)
        varies = totals > 0

        left = (totals - (1 / (sizes + 1 / RATIOS[:, None])) @ along**2)[:, varies] / totals[varies]
        # The log likelihood of each ratio, over that of no signal at all.
        evidence = -freedom * np.log(np.maximum(left, 1e-12)).sum(axis=1) / 2
        evidence -= varies.sum() * np.log1p(RATIOS[:, None] * sizes).sum(axis=1) / 2
        allowed = RATIOS[evidence > evidence.max() - _REJECTED]
        signal = float(evidence.max()), bool(allowed[-1] >= _MODEST_RATIO and varies.any())

        gains = 1 / (sizes + 1 / RATIOS[evidence.argmax()])
        weights = directions @ (gains[:, None] * along)
        missed = (labels - design @ weights) / max(1 - sizes @ gains / freedom, 1e-6)
        residuals = missed.T @ missed / len(labels)
        return cls(design, labels, directions, gains, weights, residuals, *signal)

    def held_out(self, groups: Ints, levels: Ints) -> Floats:
        """Each row's prediction without the labels of its group. The rows are centred by `levels`.

        For a row alone that is exactly the refit. A larger group's labels count as the mean of the
        level's other rows: centring has left the group's own labels in that mean, turned round.
        """
        scaled = self.design @ (self.directions * np.sqrt(self.gains))
        leverage = np.sum(scaled**2, axis=1, keepdims=True)
        own = leverage * self.labels
        shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
        cell = np.unique(groups * (levels.max() + 1) + levels, return_inverse=True)[1]
        others = np.maximum(np.bincount(levels)[levels] - np.bincount(cell)[cell], 1)
        for column, labels in enumerate(self.labels.T if len(shared) else ()):
            y = (labels + np.bincount(cell, labels)[cell] / others)[shared]
            sums = csr_array((y, (groups[shared], np.arange(len(shared))))) @ scaled[shared]
            own[shared, column] = np.sum(scaled[shared] * sums[groups[shared]], axis=1)
        return (self.design @ self.weights - own) / (1 - leverage)

    def influence(self, wanted: Floats) -> Floats:
        """How much each label adds to `sum(wanted * weights)`, which is linear in them."""
        along = self.gains[:, None] * (self.directions.T @ wanted)
        return self.design @ (self.directions @ along)


@dataclass(frozen=True, eq=False)
class Regression:
    """Predicts standardised label columns from the lines and bends of a `Basis`."""

    weights: Floats
    """(design, label columns)."""
    bent: Floats
    """The weights of the ridge with bends, less those of the straight one."""
    centre: Floats
    """The mean of each column of the design."""
    level: Floats
    """The mean of each label column."""
    spread: Floats
    """The standard deviation of each label column."""
    residuals: Floats
    """The covariance of what it misses."""
    evidence: float
    """The log Bayes factor for a signal; infinite if the rows cannot rule out a modest one."""

    @property
    def unexplained(self) -> Floats:
        """The share of each column's variance that it misses."""
        missed = self.residuals.diagonal()
        return np.where(missed > 0, np.minimum(missed, 1), 1.0)

    @property
    def is_empty(self) -> bool:
        """Shown to teach nothing."""
        return self.evidence < _HINT


def centred_within(values: Floats, parts: Ints) -> Floats:
    """Each column less its mean over the rows of the same part."""
    _, member, sizes = np.unique(parts, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        centred = values - values.mean(axis=0)
    else:
        averaging = csc_array((1 / sizes[member], member, np.arange(len(member) + 1)))
        centred = values - (averaging @ values)[member]
    # A constant must come out as 0, not as rounding error that scaling would then blow up.
    return np.where(np.abs(centred) > 1e-12 * np.abs(values), centred, 0)


def standardised(values: Floats, known: Bools | None = None) -> Floats:
    """Each column's standard scores over its known rows. Other rows, and a constant, are 0."""
    known = np.ones(values.shape, dtype=bool) if known is None else known
    rows = np.maximum(known.sum(axis=0), 1)
    centred = known * (values - np.sum(values * known, axis=0) / rows)
    spread = np.sqrt(np.sum(centred**2, axis=0) / rows)
    return centred / np.where(spread > 1e-9, spread, np.inf)


def correlation_within(a: Floats, b: Floats, parts: Ints) -> float:
    """Over all columns at once, with a level for each part. NaN if either is constant."""
    a, b = centred_within(a, parts), centred_within(b, parts)
    size = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.sum(a * b) / size) if size else np.nan


def _spectrum(design: Floats) -> tuple[Floats, Floats]:
    """The squared singular values and right singular vectors, from the smaller Gram matrix."""
    wide = design.shape[1] > len(design)
    sizes, vectors = np.linalg.eigh(design @ design.T if wide else design.T @ design)
    sizes, vectors = sizes[sizes > 1e-9], vectors[:, sizes > 1e-9]
    return sizes, design.T @ vectors / np.sqrt(sizes) if wide else vectors

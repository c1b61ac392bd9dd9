"""How the classes differ in each domain, and what follows: a moved source, and the best features.

All of it comes from class means in standard units, so time and memory are linear in the table.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.problem import Prepared, Rows, Schema

# A gap between the domains' class means is half believed at this many times what chance gives.
_HALF_BELIEVED = 2.0
# The target's least say in how relevant a column is.
_LEAST_SAY = 0.2
# A few well-separated rows can show almost no spread within their classes.
_LEAST_NOISE = 0.05


@dataclass(frozen=True, eq=False)
class Columns:
    """Features as numbers: one column for a number, and one of 0 and 1 for each category."""

    feature: Ints
    level: Ints
    """-1 for a number."""

    @classmethod
    def of(cls, levels: Ints) -> Columns:
        widths = np.maximum(levels, 1)
        feature = np.repeat(np.arange(len(levels)), widths)
        place = np.arange(len(feature)) - (np.cumsum(widths) - widths)[feature]
        return cls(feature, np.where(levels[feature] > 0, place, -1))

    def take(self, columns: Ints) -> Columns:
        return Columns(self.feature[columns], self.level[columns])

    def read(self, X: Floats) -> Floats:
        """A gap in a number reads as 0, the target's mean."""
        cells = X.take(self.feature, axis=1)
        coded = self.level >= 0
        cells[:, coded] = cells[:, coded] == self.level[coded]
        cells[np.isnan(cells)] = 0
        return cells


@dataclass(frozen=True, eq=False)
class Profile:
    """One domain, by column."""

    counts: Floats
    """The rows of each class."""
    mean: Floats
    spread: Floats
    """0 for a constant column."""
    effects: Floats
    """(classes, columns): how many spreads a class's mean lies above the mean of all."""

    @classmethod
    def of(cls, rows: Rows, schema: Schema, columns: Columns) -> Profile:
        members = (rows.y == np.arange(schema.n_classes)[:, None]).astype(np.float64)
        counts, numeric = members.sum(axis=1), columns.level < 0
        mean, variance = np.zeros((2, len(numeric)))
        sums = np.zeros((schema.n_classes, len(numeric)))

        X = rows.X[:, schema.levels == 0]
        gaps = np.isnan(X)
        known = np.maximum(len(X) - gaps.sum(axis=0), 1)
        X[gaps] = 0
        mean[numeric] = X.sum(axis=0) / known
        X -= mean[numeric]
        X[gaps] = 0
        variance[numeric], sums[:, numeric] = np.einsum("ij,ij->j", X, X) / known, members @ X

        if not numeric.all():
            # Counted, since a column for each of thousands of categories might not fit in memory.
            codes = rows.X[:, schema.levels > 0] + np.flatnonzero(columns.level == 0)
            cells = (codes + len(numeric) * rows.y[:, None]).ravel()
            tally = np.bincount(cells[~np.isnan(cells)].astype(np.int64), minlength=sums.size)
            shares = tally.reshape(sums.shape).sum(axis=0) / max(len(rows), 1)
            mean, variance = mean + shares, variance + shares * (1 - shares)
            sums += tally.reshape(sums.shape) - np.outer(counts, shares)

        spread = np.sqrt(variance)
        spread[spread <= 1e-9 * (1 + np.abs(mean))] = 0
        return cls(counts, mean, spread, _ratio(sums, np.outer(counts, spread)))


class Alignment:
    """What a prepared problem's two domains agree on."""

    def __init__(self, prepared: Prepared) -> None:
        self._problem = prepared
        self.columns = Columns.of(prepared.schema.levels)
        self._target = target = Profile.of(prepared.target, prepared.schema, self.columns)
        self._source = source = Profile.of(prepared.source, prepared.schema, self.columns)
        balance = target.counts / target.counts.sum()

        # The gap that all classes share is a shift. What is left is a conflict, or noise.
        precision = _ratio(target.counts * source.counts, target.counts + source.counts)
        gaps = target.effects - source.effects
        self._shift = _ratio(precision, precision.sum()) @ gaps
        conflict = (gaps - self._shift) * (precision > 0)[:, None]
        noise = np.maximum(1 - balance @ target.effects**2, _LEAST_NOISE)
        evidence = precision @ conflict**2 / noise / max(np.count_nonzero(precision) - 1, 1)
        self._correction = conflict * evidence / (evidence + _HALF_BELIEVED)

        agreed = target.effects - (1 - _LEAST_SAY) * (conflict - self._correction)
        self._relevance = balance @ (agreed - balance @ agreed) ** 2 * (target.spread > 0)

    def rescaled(self) -> Prepared:
        """The source's numbers with the target's centre and spread, whatever the class balance."""
        return self._moved(np.broadcast_to(self._shift, self._correction.shape))

    def aligned(self) -> Prepared:
        """Rescaled, and each class moved toward the target's as far as they clearly differ."""
        return self._moved(self._shift + self._correction)

    def best_columns(self, count: int) -> Columns:
        return self.columns.take(np.sort(np.argsort(-self._relevance, kind="stable")[:count]))

    def best_features(self, share: float) -> Ints:
        """The `share` of the features, rounded up, whose class means lie farthest apart."""
        relevance = np.maximum.reduceat(self._relevance, np.flatnonzero(self.columns.level <= 0))
        count = int(np.ceil(share * len(relevance)))
        return np.sort(np.argsort(-relevance, kind="stable")[:count])

    def _moved(self, offsets: Floats) -> Prepared:
        """`offsets` is (classes, columns), in the target's spreads."""
        source, target, rows = self._source, self._target, self._problem.source
        numeric, numbers = self.columns.level < 0, self._problem.schema.levels == 0
        factor = _ratio(target.spread, source.spread)[numeric]
        centre = target.mean[numeric] + offsets[:, numeric] * target.spread[numeric]
        X = rows.X.copy()
        X[:, numbers] = (X[:, numbers] - source.mean[numeric]) * factor + centre[rows.y]
        return replace(self._problem, source=replace(rows, X=X))


def _ratio(above: Floats, below: Floats) -> Floats:
    """0 where `below` is 0."""
    return above / np.where(below > 0, below, np.inf)

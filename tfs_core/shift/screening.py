"""The evidence for each feature alone, from which a search can start.

A search's score is too noisy to tell among hundreds of features: with few labels, the best of the
useless ones gains as much as a useful one. Each feature's own table of counts, quartile or category
against class or band, is far steadier.
"""

import numpy as np
from scipy.special import gammaln, softmax

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.problem import BothDomains

_BINS = 4
_MOST_ROWS = 2000
_PRIOR_ROWS = 20.0
"""Each class starts from the shares of all rows, as if it had seen so many."""


class Screening:
    """Log Bayes factors for each feature. Above 0 speaks for it, against its saying nothing."""

    def __init__(self, problem: BothDomains, seed: int = 0) -> None:
        problem = problem.sampled(_MOST_ROWS, _MOST_ROWS, seed)
        rows, levels = problem.target.joined(problem.source), problem.schema.levels
        strata, in_target = (
            problem.outcome.strata(rows.y),
            np.arange(len(rows)) < len(problem.target),
        )
        self._sizes = np.where(levels > 0, levels, _BINS) + 1
        self._starts = np.cumsum(self._sizes) - self._sizes
        cells, shape = _binned(rows.X, levels) + self._starts, (strata.max() + 1, self._sizes.sum())
        self._source, self._target = (
            np.bincount(
                (cells + strata[:, None] * shape[1])[side].ravel(), minlength=np.prod(shape)
            )
            .reshape(shape)
            .astype(np.float64)
            for side in (~in_target, in_target)
        )

    @property
    def in_source(self) -> Floats:
        """That it goes with the label in the source."""
        return self._association(self._source)

    @property
    def in_target(self) -> Floats:
        return self._association(self._target)

    @property
    def carries_over(self) -> Floats:
        """That the source's rule for it predicts the target's labels. Reversed, it does not."""
        given_class = self._shares(self._source + _PRIOR_ROWS * self._base(self._source))
        rows = self._target[:, : self._sizes[0]].sum(axis=1)
        if not rows.any():
            return np.zeros(len(self._sizes))
        ratios = given_class / (rows / rows.sum() @ given_class)
        return self._by_feature(self._target * np.log(ratios)).sum(axis=0)

    def chances(self) -> Floats:
        """The chance that each feature is useful in the source and carries over to the target.

        The other two accounts are that it is useless, and that it serves the source alone. How
        common each is, is learned from all features together. Without target labels, it is the
        chance of being useful in the source.
        """
        source = self.in_source
        if self._target.any():
            accounts = np.array([source + self.carries_over, np.zeros_like(source), source])
        else:
            accounts = np.array([source, np.zeros_like(source)])
        shares = np.ones((len(accounts), 1))
        for _ in range(20):
            chances = softmax(accounts + np.log(shares), axis=0)
            shares = chances.sum(axis=1, keepdims=True) + 1
        return chances[0]

    def _association(self, counts: Floats) -> Floats:
        base = _PRIOR_ROWS * self._base(counts)

        def likelihood(table: Floats) -> Floats:
            """Dirichlet-multinomial, summed over the table's rows."""
            cells = self._by_feature(gammaln(table + base) - gammaln(base))
            totals = gammaln(self._by_feature(table) + _PRIOR_ROWS) - gammaln(_PRIOR_ROWS)
            return (cells - totals).sum(axis=0)

        return likelihood(counts) - likelihood(counts.sum(axis=0, keepdims=True))

    def _base(self, counts: Floats) -> Floats:
        return self._shares(counts.sum(axis=0, keepdims=True) + 0.1)

    def _shares(self, counts: Floats) -> Floats:
        return counts / np.repeat(self._by_feature(counts), self._sizes, axis=1)

    def _by_feature(self, cells: Floats) -> Floats:
        return np.add.reduceat(cells, self._starts, axis=1)


def _binned(X: Floats, levels: Ints) -> Ints:
    """0 for a gap, and from 1 a category or a quartile. Equal values share their middle rank's."""
    bins = np.zeros(X.shape, dtype=np.int64)
    for feature, (column, ordered) in enumerate(zip(X.T, np.sort(X.T), strict=True)):
        known = ~np.isnan(column)
        values, ordered = column[known], ordered[: known.sum()]
        if not levels[feature]:
            ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
            values = _BINS * ranks // (2 * max(1, len(values)))
        bins[known, feature] = values + 1
    return bins

"""The AUC of out-of-fold scores, and DeLong's error of it or of a difference between two."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.evaluation.metrics import METRICS, side_metrics
from tfs_core.evaluation.scoring import Estimate, Score
from tfs_core.evaluation.splits import groups_per_class
from tfs_core.problem.class_scores import auc as plain_auc

# Beyond this, the pairs' own noise is about a hundredth of the error: not worth a table of pairs.
_MOST_ROWS_FOR_PAIRS = 400


@dataclass(frozen=True, eq=False)
class Contest:
    """One class against the rest, among rows from folds with the same class counts."""

    label: int
    rows: Ints
    tested: Bools
    """(repeats, rows): when each row was in such a fold."""
    own: Bools
    shares: Floats
    """Each row's part of its side, by how often it was tested."""
    weight: float

    def ranks(self, scores: Floats) -> Ints:
        """Of each row's mean score, rounded so that the order of a sum breaks no tie."""
        total = np.where(self.tested, scores[:, self.rows, self.label], 0).sum(axis=0)
        mantissa, exponent = np.frexp(total / self.tested.sum(axis=0))
        return np.unique(np.ldexp(mantissa.round(13), exponent), return_inverse=True)[1]

    def sides(self, ranks: Ints) -> tuple[Floats, Floats]:
        """The share of the class, and of the rest, at each rank."""
        own, rest = (np.bincount(ranks, self.shares * side) for side in (self.own, ~self.own))
        return own.astype(float), rest.astype(float)

    def placements(self, ranks: Ints) -> Floats:
        """For each row, the share of the other side that it is rightly ranked against."""
        own, rest = self.sides(ranks)
        rest_below, own_above = rest.cumsum() - rest / 2, 1 - own.cumsum() + own / 2
        return np.where(self.own, rest_below[ranks], own_above[ranks])


class OutOfFold:
    """Judges out-of-fold scores (repeats, rows, classes). A fold of -1 marks a row not tested.

    Holding out one more row of a class lowers that class's prior, so ranking all folds together
    punishes a model for each such row: one that knows only the prior gets far less than ½. A
    source steadies the prior, and would seem to help. Rows are therefore ranked only against rows
    from folds with the same class counts. With equal folds this is the plain pooled AUC.
    """

    chance = 0.5
    widest_gain = 1.0
    measures: tuple[str, ...] = METRICS

    def __init__(self, y: Ints, groups: Ints, folds: Ints, n_classes: int) -> None:
        self._y, self._folds, self._groups = y, folds, np.unique(groups, return_inverse=True)[1]
        seen = (folds >= 0).any(axis=0)
        self._sizes = groups_per_class(y[seen], groups[seen], n_classes)
        blocks = _blocks_of_equal_counts(y, folds, n_classes)
        labels = [1] if n_classes == 2 else np.flatnonzero(self._sizes >= 2).tolist()
        contests = ([*_contests(y, label, blocks)] for label in labels)
        self._by_class = [found for found in contests if found]

    @property
    def can_score(self) -> bool:
        return bool(self._by_class)

    @property
    def rarest(self) -> int:
        """How many separate rows the smallest class has, of those that count."""
        return int(min(self._sizes[self._sizes >= 2], default=1))

    def score(self, scores: Floats) -> Score:
        """The one-vs-rest mean over the classes; NaN while nothing can be ranked."""
        n_groups = self._groups.max() + 1 if len(self._y) <= _MOST_ROWS_FOR_PAIRS else 0
        aucs, components, pairs = [], np.zeros(len(self._y)), np.zeros((n_groups, n_groups))
        for contests in self._by_class:
            total = sum(contest.weight for contest in contests)
            ranked = [(c, c.weight / total, c.ranks(scores)) for c in contests]
            auc = sum(part * c.shares @ c.placements(ranks) / 2 for c, part, ranks in ranked)
            aucs.append(auc)
            for contest, part, ranks in ranked:
                shares, own = contest.shares, contest.own
                components[contest.rows] += part * shares * (contest.placements(ranks) - auc)
                if n_groups:
                    wins = (1 + np.sign(ranks[own, None] - ranks[~own])) / 2
                    groups = self._groups[contest.rows]
                    moves = part * np.outer(shares[own], shares[~own]) * (wins - auc)
                    np.add.at(pairs, (groups[own, None], groups[~own]), moves)
        count = len(aucs) or np.nan
        return Score(float(sum(aucs) / count), components / count, (pairs + pairs.T) / count)

    def estimate(self, score: Score) -> Estimate:
        """With DeLong's error, less the noise of single pairs, which it counts from both ends."""
        error, freedom = self.error_of(score.components)
        twice = np.square(np.triu(score.pairs, 1)).sum()
        one_pair = 1 / (self.rarest * max(1, self._sizes.sum() - self.rarest))
        variance = max(error**2 - twice, error**2 / 2, one_pair**2)
        return Estimate(score.value, float(np.sqrt(variance)), freedom)

    def error_of(self, components: Floats) -> tuple[float, float]:
        """DeLong's standard error, with components summed by group, and its degrees of freedom."""
        sizes = np.maximum(self._sizes, 2)
        unbiased = components * np.sqrt(sizes / (sizes - 1))[self._y]
        variance = float(np.square(np.bincount(self._groups, unbiased)).sum())
        by_class = np.bincount(self._y, unbiased**2, minlength=len(sizes))
        if by_class.sum() < 1e-24:
            return 0.0, 1.0
        satterthwaite = by_class.sum() ** 2 / (by_class**2 / (sizes - 1)).sum()
        return variance**0.5, float(min(satterthwaite, self._groups.max()))

    def other_measures(self, scores: Floats) -> dict[str, float]:
        return side_metrics(self._y, scores, self._folds)

    def of_fold(self, rows: Bools, scores: Floats) -> float:
        """NaN for a fold of one class."""
        return plain_auc(self._y[rows], scores)

    def roc(self, scores: Floats, false_rates: Floats) -> Floats:
        """True positive rates, averaged over contests and classes as the AUC is."""

        def curve(contest: Contest) -> Floats:
            own, rest = contest.sides(contest.ranks(scores))
            hits, alarms = (np.append(0, side[::-1].cumsum()) for side in (own, rest))
            return np.interp(false_rates, alarms, hits)

        curves = [
            np.average([curve(c) for c in contests], axis=0, weights=[c.weight for c in contests])
            for contests in self._by_class
        ]
        return np.mean(curves, axis=0) if curves else np.full(len(false_rates), np.nan)


def _blocks_of_equal_counts(y: Ints, folds: Ints, n_classes: int) -> list[Bools]:
    """For each set of class counts, a mask (repeats, rows) of the folds that have it."""
    blocks: dict[bytes, Bools] = {}
    for repeat, dealt in enumerate(folds):
        for fold in np.unique(dealt[dealt >= 0]):
            counts = np.bincount(y[dealt == fold], minlength=n_classes).tobytes()
            blocks.setdefault(counts, np.zeros(folds.shape, dtype=bool))[repeat] |= dealt == fold
    return list(blocks.values())


def _contests(y: Ints, label: int, blocks: list[Bools]) -> Iterator[Contest]:
    """Each block that holds the class and another, weighted by the precision of its AUC."""
    for block in blocks:
        rows = np.flatnonzero(block.any(axis=0))
        own, times = y[rows] == label, block[:, rows].sum(axis=0)
        m, n = times[own].sum(), times[~own].sum()
        if m and n:
            shares = times / np.where(own, m, n)
            yield Contest(label, rows, block[:, rows], own, shares, m * n / (m + n))

"""The AUC or R² of held-out predictions, with the error of it or of a difference between two."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.problem.class_scores import auc as plain_auc
from tfs_core.problem.outcome import Outcome
from tfs_core.problem.problem import Rows

METRICS = ("balanced_accuracy", "average_precision", "brier")
# Beyond this, the pairs' own noise is about a hundredth of the error: not worth a table of pairs.
_MOST_ROWS_FOR_PAIRS = 400


class Estimate(NamedTuple):
    value: float
    error: float
    freedom: float


def share_with_interval(outcomes: Bools) -> tuple[float, float, float]:
    """The share of True, and its 95% Wilson interval."""
    if not len(outcomes):
        return np.nan, 0.0, 1.0
    interval = binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
    return float(outcomes.mean()), interval.low, interval.high


@dataclass(frozen=True, eq=False)
class Score:
    """An AUC or an R², or a difference between two."""

    value: float
    components: Floats
    """How far each row moves it, centred and scaled. For the AUC these are DeLong's."""
    pairs: Floats
    """How far each pair of groups moves an AUC. Empty for a large target, and for an R²."""

    def __sub__(self, other: Score) -> Score:
        return Score(
            self.value - other.value, self.components - other.components, self.pairs - other.pairs
        )


def scorer_for(outcome: Outcome, target: Rows, folds: Ints) -> Scorer:
    if outcome.classes:
        return AucScorer(target.y, target.groups, folds, outcome.width)
    return R2Scorer(outcome, target.y, target.groups, folds)


def groups_per_class(y: Ints, groups: Ints, n_classes: int) -> Ints:
    """How many independent examples each class has."""
    return np.bincount(np.unique(np.column_stack([y, groups]), axis=0)[:, 0], minlength=n_classes)


@dataclass(frozen=True, eq=False)
class OneVsRest:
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


class AucScorer:
    """Of out-of-fold scores (repeats, rows, classes). A fold of -1 marks a row not tested.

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
        by_class = ([*_one_vs_rest(y, label, blocks)] for label in labels)
        self._by_class = [found for found in by_class if found]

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
        for blocks in self._by_class:
            total = sum(block.weight for block in blocks)
            ranked = [(c, c.weight / total, c.ranks(scores)) for c in blocks]
            auc = sum(part * c.shares @ c.placements(ranks) / 2 for c, part, ranks in ranked)
            aucs.append(auc)
            for block, part, ranks in ranked:
                shares, own = block.shares, block.own
                components[block.rows] += part * shares * (block.placements(ranks) - auc)
                if n_groups:
                    wins = (1 + np.sign(ranks[own, None] - ranks[~own])) / 2
                    groups = self._groups[block.rows]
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
        """True positive rates, averaged over blocks and classes as the AUC is."""

        def curve(block: OneVsRest) -> Floats:
            own, rest = block.sides(block.ranks(scores))
            hits, alarms = (np.append(0, side[::-1].cumsum()) for side in (own, rest))
            return np.interp(false_rates, alarms, hits)

        curves = [
            np.average([curve(c) for c in blocks], axis=0, weights=[c.weight for c in blocks])
            for blocks in self._by_class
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


def _one_vs_rest(y: Ints, label: int, blocks: list[Bools]) -> Iterator[OneVsRest]:
    """Each block that holds the class and another, weighted by the precision of its AUC."""
    for block in blocks:
        rows = np.flatnonzero(block.any(axis=0))
        own, times = y[rows] == label, block[:, rows].sum(axis=0)
        m, n = times[own].sum(), times[~own].sum()
        if m and n:
            shares = times / np.where(own, m, n)
            yield OneVsRest(label, rows, block[:, rows], own, shares, m * n / (m + n))


def side_metrics(y: Ints, scores: Floats, folds: Ints) -> dict[str, float]:
    """Each of `METRICS` on the rows tested in a repeat, averaged over the repeats."""
    tested = folds >= 0
    repeats = [
        (y[rows], found[rows]) for rows, found in zip(tested, scores, strict=True) if rows.any()
    ]
    if not repeats:
        return dict.fromkeys(METRICS, np.nan)
    values = [[_balanced_accuracy(*r), _average_precision(*r), _brier(*r)] for r in repeats]
    means = np.average(values, axis=0, weights=[len(labels) for labels, _ in repeats])
    return dict(zip(METRICS, means.tolist(), strict=True))


def _balanced_accuracy(y: Ints, scores: Floats) -> float:
    right = scores.argmax(axis=1) == y
    return float(np.mean([right[y == label].mean() for label in np.unique(y)]))


def _average_precision(y: Ints, scores: Floats) -> float:
    """Of the second of two classes; of several, the one-vs-rest mean."""
    labels = [1] if scores.shape[1] == 2 else np.unique(y).tolist()
    precisions = []
    for label in labels:
        ranks = np.unique(-scores[:, label], return_inverse=True)[1]
        hits = np.bincount(ranks, y == label)
        precision = hits.cumsum() / np.bincount(ranks).cumsum()
        precisions.append(hits @ precision / hits.sum() if hits.any() else np.nan)
    return float(np.mean(precisions))


def _brier(y: Ints, scores: Floats) -> float:
    """Summed over the classes, and halved for two so that it lies between 0 and 1."""
    errors = np.square(scores - np.eye(scores.shape[1])[y]).sum(axis=1).mean()
    return float(errors / 2 if scores.shape[1] == 2 else errors)


class R2Scorer:
    """The same for a number: each row's squared error, averaged over the repeats, in its units."""

    chance = 0.0
    widest_gain = np.inf
    measures: tuple[str, ...] = ("rmse", "mae")

    def __init__(self, outcome: Outcome, y: Labels, groups: Ints, folds: Ints) -> None:
        self._outcome, self._actual, self._tested = outcome, outcome.decode(y), folds >= 0
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._shares = self._tested.sum(axis=0) / max(self._tested.sum(), 1)
        self._spreads = (self._actual - self._shares @ self._actual) ** 2

    @property
    def can_score(self) -> bool:
        return len(np.unique(self._actual[self._shares > 0])) > 1

    @property
    def rarest(self) -> int:
        return max(1, len(np.unique(self._groups[self._shares > 0])))

    def score(self, predictions: Floats) -> Score:
        variance = self._shares @ self._spreads if self.can_score else np.nan
        errors = np.sum(self._misses(predictions) ** 2, axis=0) / max(self._tested.sum(), 1)
        missed = errors.sum() / variance
        components = (missed * self._shares * self._spreads - errors) / variance
        return Score(float(1 - missed), components, np.empty((0, 0)))

    def estimate(self, score: Score) -> Estimate:
        return Estimate(score.value, *self.error_of(score.components))

    def error_of(self, components: Floats) -> tuple[float, float]:
        """A few large errors carry the sum, so the freedom counts only the rows that matter."""
        squares, freedom = np.bincount(self._groups, components) ** 2, max(self.rarest - 1, 1)
        if not squares.sum() > 1e-24:
            return 0.0, 1.0
        # Satterthwaite's rule, scaled so that normal terms keep their full count.
        effective = 3 * squares.sum() ** 2 / np.sum(squares**2)
        return float(np.sqrt(squares.sum() * (1 + 1 / freedom))), float(min(effective, freedom))

    def other_measures(self, predictions: Floats) -> dict[str, float]:
        misses, count = self._misses(predictions), self._tested.sum() or np.nan
        return {"rmse": np.sqrt(np.sum(misses**2) / count), "mae": np.abs(misses).sum() / count}

    def of_fold(self, rows: Bools, predictions: Floats) -> float:
        """Against the variance of all rows: that of a few is too unsteady to divide by."""
        misses = self._actual[rows] - self._outcome.decode(predictions[:, 0])
        return float(1 - np.mean(misses**2) / self._actual.var())

    def _misses(self, predictions: Floats) -> Floats:
        return np.where(self._tested, self._actual - self._outcome.decode(predictions[..., 0]), 0)


Scorer = AucScorer | R2Scorer
"""Both have the same methods, but for `roc`."""

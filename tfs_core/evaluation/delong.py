"""The AUC of out-of-fold scores, and DeLong's paired test of a difference between two."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.evaluation.splits import groups_per_class


@dataclass(frozen=True, eq=False)
class Block:
    """Held-out rows whose scores may be ranked against each other."""

    rows: Ints
    tested: Bools
    """(repeats, rows): when each of them was in a fold of this block."""

    @property
    def weights(self) -> Ints:
        return self.tested.sum(axis=0)

    def mean_scores(self, scores: Floats) -> Floats:
        total = np.where(self.tested[..., None], scores[:, self.rows], 0).sum(axis=0)
        # Rounded, or the order of a sum would break ties.
        return _round_mantissa(total / self.weights[:, None])


@dataclass(frozen=True, eq=False)
class Area:
    auc: float
    components: Floats
    """How far each row moves the AUC: DeLong's structural components, centred and scaled."""


class OutOfFold:
    """Judges out-of-fold scores (repeats, rows, classes). A fold of -1 marks a row not tested.

    Holding out one more row of a class lowers that class's prior, so ranking all folds together
    punishes a model for each such row: one that knows only the prior gets far less than ½. A
    source steadies the prior, and would seem to help. Rows are therefore ranked only against rows
    from folds with the same class counts. With equal folds this is the plain pooled AUC.
    """

    def __init__(self, y: Ints, groups: Ints, folds: Ints, n_classes: int) -> None:
        self._y, self._groups = y, np.unique(groups, return_inverse=True)[1]
        seen = (folds >= 0).any(axis=0)
        self._sizes = groups_per_class(y[seen], groups[seen], n_classes)
        self._blocks = _blocks_of_equal_counts(y, folds, n_classes)
        judged = [c for c in np.flatnonzero(self._sizes >= 2) if any(self._contests(c))]
        self.classes: list[int] = [int(c) for c in judged if n_classes > 2 or c == 1]
        """Those whose one-vs-rest AUCs are averaged. Empty if nothing can be ranked yet."""

    def area(self, scores: Floats) -> Area:
        if not self.classes:
            return Area(np.nan, np.full(len(self._y), np.nan))
        aucs, components = [], np.zeros(len(self._y))
        for label in self.classes:
            rows, shares, placements = [], [], []
            for block, own, weight in self._contests(label):
                rows.append(block.rows)
                mass = np.where(own, block.weights[own].sum(), block.weights[~own].sum())
                shares.append(weight * block.weights / mass)
                placements.append(_placements(block.mean_scores(scores)[:, label], own, block))
            share, placement = np.concatenate(shares), np.concatenate(placements)
            share *= 2 / share.sum()  # Each side of the contest sums to 1.
            aucs.append(share @ placement / 2)
            np.add.at(components, np.concatenate(rows), share * (placement - aucs[-1]))
        return Area(float(np.mean(aucs)), components / len(self.classes))

    def error_of(self, components: Floats) -> tuple[float, float]:
        """The standard error of an AUC or of a difference, and its degrees of freedom."""
        sizes = np.maximum(self._sizes, 2)
        unbiased = components * np.sqrt(sizes / (sizes - 1))[self._y]
        variance = float(np.square(np.bincount(self._groups, unbiased)).sum())
        by_class = np.bincount(self._y, unbiased**2, minlength=len(sizes))
        if not by_class.any():
            return 0.0, 1.0
        satterthwaite = by_class.sum() ** 2 / (by_class**2 / (sizes - 1)).sum()
        return variance**0.5, float(min(satterthwaite, self._groups.max()))

    def roc(self, scores: Floats, false_rates: Floats) -> Floats:
        """True positive rates, averaged over blocks and classes as the AUC is."""
        curves = []
        for label in self.classes:
            rates, weights = [], []
            for block, own, weight in self._contests(label):
                ranks = np.unique(-block.mean_scores(scores)[:, label], return_inverse=True)[1]
                hits, alarms = (
                    np.append(0, np.bincount(ranks, block.weights * side).cumsum())
                    for side in (own, ~own)
                )
                rates.append(np.interp(false_rates, alarms / alarms[-1], hits / hits[-1]))
                weights.append(weight)
            curves.append(np.average(rates, axis=0, weights=weights))
        return np.mean(curves, axis=0) if curves else np.full(len(false_rates), np.nan)

    def _contests(self, label: int) -> Iterator[tuple[Block, Bools, float]]:
        """Each block that holds the class and another, weighted by the precision of its AUC."""
        for block in self._blocks:
            own = self._y[block.rows] == label
            positives, negatives = block.weights[own].sum(), block.weights[~own].sum()
            if positives and negatives:
                yield block, own, positives * negatives / (positives + negatives)


def _blocks_of_equal_counts(y: Ints, folds: Ints, n_classes: int) -> list[Block]:
    members: dict[bytes, Bools] = {}
    for repeat, dealt in enumerate(folds):
        for fold in np.unique(dealt[dealt >= 0]):
            counts = np.bincount(y[dealt == fold], minlength=n_classes).tobytes()
            members.setdefault(counts, np.zeros(folds.shape, dtype=bool))[repeat] |= dealt == fold
    return [
        Block(np.flatnonzero(tested.any(axis=0)), tested[:, tested.any(axis=0)])
        for tested in members.values()
    ]


def _placements(scores: Floats, own: Bools, block: Block) -> Floats:
    """For each row, the share of the other side that it is rightly ranked against; ties are ½."""
    ranks = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (np.bincount(ranks, block.weights * side) for side in (own, ~own))
    negatives_below = (negatives.cumsum() - negatives / 2) / negatives.sum()
    positives_above = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    return np.where(own, negatives_below[ranks], positives_above[ranks])


def _round_mantissa(values: Floats) -> Floats:
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa * 2**44) / 2**44, exponent)

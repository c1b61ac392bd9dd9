"""Folds that keep groups together. Here `y` is `Outcome.strata` of the labels."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel

_ALONE = -1
# In order of time, a row is tested only once this share of the labels can be learned from.
_LEAST_PAST = 0.25


@dataclass(frozen=True, eq=False)
class Folds:
    """What `Problem.folds` deals."""

    numbers: Ints
    """The fold of each labelled target row, as (repeats, rows). -1 only ever trains.

    Stretches of time can be cut in one way only, so they come as a single repeat."""
    in_order: bool
    """Whether no fold is to learn from its future."""
    notes: list[str]


class FoldDealer:
    """Deals any subset of fixed rows into folds, always from the same shuffles.

    A search asks about thousands of subsets: shuffling once keeps that cheap, and makes a subset's
    folds independent of what was asked before.
    """

    def __init__(
        self, y: Ints, groups: Ints, n_folds: int, repeats: int, rng: np.random.Generator
    ) -> None:
        _, dense, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.n_folds = n_folds
        self._y = np.array(y, dtype=np.int64)
        self._groups = np.where(sizes[dense] > 1, dense, _ALONE)
        self._n_classes = int(y.max(initial=0)) + 1
        # Large groups go first, while there is room to balance them; single rows last, by class.
        large = np.where(sizes * n_folds * 4 > len(y), sizes, 0)[dense]
        turn = np.where(self._groups == _ALONE, 1 + self._y, -large) * len(sizes)
        # A group of several classes is dealt by its rarest.
        rarity = np.argsort(np.argsort(np.bincount(self._y), kind="stable"))[self._y]
        self._orders = np.empty((repeats, len(y)), dtype=np.int64)
        for order in self._orders:
            keys = (turn + rng.permutation(len(sizes))[dense]) * self._n_classes + rarity
            # Keys are equal only within one group and class, where order makes no difference.
            order[:] = np.argsort(keys)

    def deal(self, rows: Ints | None = None) -> Ints:
        """The fold of each of `rows` (all by default), as an array (repeats, rows)."""
        rows = np.arange(len(self._y)) if rows is None else rows
        slots = np.full(len(self._y), -1)
        slots[rows] = np.arange(len(rows))
        folds = np.empty((len(self._orders), len(rows)), dtype=np.int64)
        counts = np.zeros((len(self._orders), self._n_classes + 1, self.n_folds), dtype=np.int64)
        _deal(self._orders, slots, self._y, self._groups, counts, folds)
        return folds


def stratified_folds(
    y: Ints, groups: Ints, n_folds: int, repeats: int, rng: np.random.Generator
) -> Ints:
    """The fold of each row, as an array (repeats, rows). With few groups a fold may be empty."""
    return FoldDealer(y, groups, n_folds, repeats, rng).deal()


def forward_folds(times: Floats, groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Cut the rows into stretches of time, with -1 for the earliest and for those with no time.

    A group counts from its earliest row. Ties are broken at random.
    """
    _, dense, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    starts = np.full(len(sizes), np.nan)
    np.fmin.at(starts, dense, times)
    past = np.searchsorted(np.sort(times), starts, side="right") + np.isnan(times).sum()
    testable = ~np.isnan(starts) & (past > _LEAST_PAST * len(times) + 1)
    order = np.lexsort([rng.random(len(sizes)), starts])
    order = order[testable[order]]
    numbers = np.full(len(sizes), -1)
    rows_before = np.cumsum(sizes[order]) - sizes[order]
    numbers[order] = rows_before * n_folds // max(1, sizes[order].sum())
    return numbers[dense]


def stratified_share(y: Ints, groups: Ints, share: float, rng: np.random.Generator) -> Bools:
    """Mark about `share` of each class, in whole groups."""
    _, first, dense, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    chosen = np.zeros(len(first), dtype=bool)
    for label in np.unique(y):
        members = rng.permutation(np.flatnonzero(y[first] == label))
        midpoints = np.cumsum(sizes[members]) - sizes[members] / 2
        chosen[members[midpoints <= share * sizes[members].sum()]] = True
    return chosen[dense]


def sample_rows(strata: Ints, size: int, rng: np.random.Generator) -> Ints:
    """At most `size` ascending rows in the strata's proportions, and one of each, given room."""
    if len(strata) <= size:
        return np.arange(len(strata))
    place = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        place[members] = rng.permutation(len(members)) / len(members)
    return np.sort(np.argsort(place, kind="stable")[:size])


def sort_into_cells(folds: Ints, y: Ints, n_folds: int, n_classes: int) -> tuple[Ints, Ints]:
    """For each repeat, the rows in order of fold and then class, and where each such cell starts.

    A cell's number is `fold * n_classes + label`; it ends where the next one starts.
    """
    order = np.empty(folds.shape, dtype=np.int64)
    starts = np.zeros((len(folds), n_folds * n_classes + 1), dtype=np.int64)
    _counting_sort(np.ascontiguousarray(folds), np.ascontiguousarray(y), n_classes, order, starts)
    return order, starts


@kernel
def _counting_sort(folds: Ints, y: Ints, n_classes: int, order: Ints, starts: Ints) -> None:
    for repeat in range(folds.shape[0]):
        fold, edges, placed = folds[repeat], starts[repeat], order[repeat]
        for row in range(len(y)):
            edges[np.uint64(fold[row] * n_classes + y[row])] += 1
        for cell in range(1, len(edges)):
            edges[cell] += edges[cell - 1]
        for row in range(len(y) - 1, -1, -1):
            at = np.uint64(fold[row] * n_classes + y[row])
            edges[at] -= 1
            placed[np.uint64(edges[at])] = row


@kernel
def _deal(orders: Ints, slots: Ints, y: Ints, groups: Ints, counts: Ints, folds: Ints) -> None:
    """Give each group to the fold with the fewest rows of its class, then the fewest in all.

    Once a class is level, that rule sends its single rows round the folds in a fixed cycle.
    """
    total, n_folds = counts.shape[1] - 1, counts.shape[2]
    asked, dealt = np.empty(len(y) + 1, dtype=np.int64), np.empty(len(y), dtype=np.int64)
    for repeat in range(orders.shape[0]):
        n = 0
        for row in orders[repeat]:
            asked[np.uint64(n)] = row
            n += slots[np.uint64(row)] >= 0
        group, label, fold, since_level = _ALONE, -1, 0, 0
        for step in range(n):
            row = np.uint64(asked[step])
            if y[row] != label:
                label, since_level = y[row], 0
            if since_level >= n_folds:
                fold = dealt[np.uint64(step - n_folds)]
            elif groups[row] == _ALONE or groups[row] != group:
                group, fold, level = groups[row], 0, True
                fewest = (counts[repeat, label, 0] << 32) + counts[repeat, total, 0]
                for other in range(1, n_folds):
                    load = (counts[repeat, label, other] << 32) + counts[repeat, total, other]
                    level &= counts[repeat, label, other] == counts[repeat, label, 0]
                    if load < fewest:
                        fewest, fold = load, other
                since_level += (group == _ALONE) & (level | (since_level > 0))
            counts[repeat, np.uint64(label), np.uint64(fold)] += 1
            counts[repeat, np.uint64(total), np.uint64(fold)] += 1
            dealt[step] = folds[repeat, np.uint64(slots[row])] = fold

"""The error rate of 1-NN, for a whole swarm at once."""

from dataclasses import replace

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel
from tfs_core.swarm.lanes import LANES, aligned_zeros, as_tiles
from tfs_core.swarm.shortlist import Shortlist
from tfs_core.swarm.space import Domain, Space
from tfs_core.swarm.sums import (
    FAR,
    Grid,
    Plan,
    Singles,
    Terms,
    add_block,
    as_lanes,
    distance_buffers,
    measure_block,
    plan_sums,
)

# Single precision holds 24 bits; a term passes through four roundings.
_RELATIVE_ERROR = 2.0**-22
_MOST_BOUNDS_BETWEEN_REVIEWS = 32
_FEW_ROWS = 6 * LANES


class NeighbourError:
    """The share of a domain's rows whose nearest source row, outside their group, is of another
    class. On the source that is leave-one-out. Among equally near rows the first counts.

    Rounded distances settle nearly every row. The close calls are redone in double precision.
    """

    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        self._space, self._source, self._tested = space, space.source, space.rows(domain)
        self._n_classes, self._caps = space.schema.n_classes, space.caps
        self._grid = Grid.over(np.vstack([self._source.X, self._tested.X]), space.caps)
        # Class by class, one row of minima stays in the processor's cache.
        by_class = self._source.take(np.argsort(self._source.y, kind="stable"))
        self._by_class = self._grid.place(by_class.X), by_class.y, by_class.groups
        self._tiles = as_tiles(self._grid.place(self._tested.X))
        self._columns = np.ascontiguousarray(self._source.X.T)
        self._reach = max(self._tiles.max(), self._by_class[0].max())
        self._lane_groups = as_lanes(self._tested.groups)
        self._lane_labels = as_lanes(self._tested.y)
        self._shortlist = Shortlist.if_promising(self._source, self._tested, self._grid)
        self._misses, self._scored = np.zeros(len(self._tested)), 0.0
        self._hardest: NeighbourError | None = None
        self._bounds, self._next_review = 0, 1

    def __call__(self, subsets: Bools) -> Floats:
        wrong = self._wrong(subsets)
        self._misses += wrong.sum(axis=0)
        self._scored += len(subsets)
        return np.count_nonzero(wrong, axis=1) / len(self._tested)

    def lower_bound(self, subsets: Bools) -> Floats:
        """Counts only the rows that were missed most often so far, where most errors fall."""
        self._bounds += 1
        if self._scored and self._bounds >= self._next_review:
            self._next_review += min(self._bounds, _MOST_BOUNDS_BETWEEN_REVIEWS)
            self._review_hardest()
        if self._hardest is None:
            return np.zeros(len(subsets))
        return np.count_nonzero(self._hardest._wrong(subsets), axis=1) / len(self._tested)

    def _review_hardest(self) -> None:
        size = LANES * int(1.5 + 1.5 * self._misses.sum() / self._scored / LANES)
        self._hardest = None
        if size < 0.7 * len(self._tested):
            rows = self._tested.take(np.argsort(-self._misses)[:size])
            self._hardest = NeighbourError(replace(self._space, target=rows), "target", 0)
            # For few rows, setting the bounds up costs more than it saves.
            if size <= _FEW_ROWS:
                self._hardest._shortlist = None
        self._misses /= 2
        self._scored /= 2

    def _wrong(self, subsets: Bools) -> Bools:
        source, tested = self._source, self._tested
        own, other = self._distances(subsets)
        wrong = own >= other
        size = subsets.sum(axis=1, dtype=np.float32)[:, None]
        nearer = np.minimum(own, other).astype(np.float32)
        error = size + _RELATIVE_ERROR * (self._reach * np.sqrt(size * nearer) + nearer)
        close = (np.abs(own - other) <= 2 * error) & (own < FAR)
        particles, rows = np.divmod(np.flatnonzero(close), len(tested))
        nearest = np.empty(len(rows), dtype=np.int64)
        _nearest_exactly(
            (self._columns, source.groups),
            (tested.X[rows], tested.groups[rows]),
            self._caps,
            subsets[particles],
            np.empty(len(source)),
            nearest,
        )
        wrong[particles, rows] = source.y[nearest] != tested.y[rows]
        return wrong

    def _distances(self, subsets: Bools) -> tuple[Terms, Terms]:
        shortlist = self._shortlist
        if shortlist is not None and (found := shortlist.distances(subsets)) is not None:
            return found
        self._shortlist = None
        own, other = np.full((2, len(subsets), self._lane_labels.size), FAR, dtype=np.int32)
        _nearest_own_and_other(
            self._by_class,
            (self._tiles, self._lane_labels, self._lane_groups),
            self._grid.caps,
            plan_sums(subsets),
            distance_buffers(len(subsets)),
            aligned_zeros((self._n_classes, len(subsets) * LANES), np.int32),
            own,
            other,
        )
        return own[:, : len(self._tested)], other[:, : len(self._tested)]


@kernel
def _nearest_own_and_other(
    source: tuple[Singles, Ints, Ints],
    tested: tuple[Singles, Ints, Ints],
    caps: Singles,
    plan: Plan,
    buffers: tuple[Terms, Terms],
    by_class: Terms,
    own: Terms,
    other: Terms,
) -> None:
    """Per subset and tested row, the distances to the nearest of its class and of any other."""
    rows, labels, groups = source
    tiles, lane_labels, lane_groups = tested
    terms, sums = buffers
    flat_sums = sums.reshape(-1)
    for tile in range(tiles.shape[0]):
        by_class.fill(FAR)
        for row in range(rows.shape[0]):
            for block in range(plan.bounds.shape[0]):
                measure_block(tiles, tile, rows, row, caps, plan, block, terms)
                add_block(terms, 0, plan, block, sums)
            group, related = groups[row], False
            for lane in range(lane_groups.shape[1]):
                related |= lane_groups[tile, lane] == group
            for lane in range(LANES if related else 0):
                if lane_groups[tile, lane] == group:
                    for particle in range(sums.shape[0]):
                        sums[particle, lane] = FAR
            nearest = by_class[labels[row]]
            for at in range(len(nearest)):
                nearest[at] = min(nearest[at], flat_sums[at])
        for label in range(by_class.shape[0]):
            for lane in range(LANES):
                side = own if label == lane_labels[tile, lane] else other
                at = tile * LANES + lane
                for particle in range(sums.shape[0]):
                    found = by_class[label, particle * LANES + lane]
                    side[particle, at] = min(side[particle, at], found)


@kernel
def _nearest_exactly(
    source: tuple[Floats, Ints],
    tested: tuple[Floats, Ints],
    caps: Floats,
    subsets: Bools,
    distances: Floats,
    nearest: Ints,
) -> None:
    """The nearest source row to each tested row, on that row's own subset."""
    columns, groups = source
    X, tested_groups = tested
    for case in range(len(nearest)):
        for row in range(len(distances)):
            distances[row] = np.inf if groups[row] == tested_groups[case] else 0.0
        for feature in range(len(caps)):
            if subsets[case, feature]:
                value, cap = X[case, feature], caps[feature]
                for row in range(len(distances)):
                    gap = columns[feature, row] - value
                    distances[row] += min(gap * gap, cap)
        best = 0
        for row in range(len(distances)):
            if distances[row] < distances[best]:
                best = row
        nearest[case] = best

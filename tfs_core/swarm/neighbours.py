"""The error rate of 1-NN, for a whole swarm at once."""

from dataclasses import replace

import numpy as np

from tfs_core.arrays import Bools, Floats
from tfs_core.swarm.kernels.lanes import LANES, aligned_zeros, as_tiles
from tfs_core.swarm.kernels.neighbours import nearest_exactly, nearest_own_and_other
from tfs_core.swarm.kernels.shortlist import Shortlist
from tfs_core.swarm.kernels.sums import (
    FAR,
    Grid,
    Terms,
    as_lanes,
    distance_buffers,
    plan_sums,
)
from tfs_core.swarm.space import Domain, Space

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
        nearest_exactly(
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
        nearest_own_and_other(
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

"""Nearest rows without measuring most of them, where a few directions hold most of the spread.

Split two rows into their parts along some orthonormal directions, p, and the rest, r. Then
‖a - b‖² ≥ ‖a‖² + ‖b‖² - 2 p_a·p_b - 2 ‖r_a‖ ‖r_b‖, a sum of a few terms however wide the subset.
A source row is measured only while that bound says that it could change the prediction.
"""

from __future__ import annotations

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel, kernel_part
from tfs_core.problem.problem import Rows
from tfs_core.swarm.kernels.lanes import (
    LANES,
    aligned_zeros,
    as_keys,
    load,
    plus_times,
    smallest,
    store,
)
from tfs_core.swarm.kernels.sums import FAR, FixedPoint, Singles, Terms, as_lanes

_DIRECTIONS = 6
_LEAST_SPREAD_HELD = 0.9
# On smaller tables, measuring every pair is as quick.
_LEAST_ROWS, _LEAST_FEATURES = 128, 32
# Source rows that may be measured: so many for each tested row, and a reserve.
_MOST_MEAN_LOOKS, _SPARE_LOOKS = 10, 1000
# The bits of infinity, which as a key comes after every bound.
_NEVER = 0x7F800000

Groups = tuple[Ints, Ints, Bools]
"""Of the source's rows; of each tile's lanes; and per tile and source row, whether they meet."""


class Shortlist:
    """Finds, per subset and tested row, whether its own class or another is nearer.

    The source's rows must come class by class.
    """

    def __init__(self, source: Rows, tested: Rows, grid: FixedPoint, directions: Floats) -> None:
        self._directions, self._own_rows = directions, tested is source
        centred = grid._replace(low=source.X.mean(axis=0))
        self._rows = centred.place(source.X), centred.place(tested.X)
        self._squares = tuple(rows**2 for rows in self._rows)
        self._edges = source.y.searchsorted(np.arange(source.y.max() + 2))
        self._labels, lane_groups = tested.y, as_lanes(tested.groups)
        related = np.array([np.isin(source.groups, groups) for groups in lane_groups])
        self._groups = source.groups, lane_groups, related
        self._row_bits = 2 ** len(source).bit_length() - 1
        # More than single precision can lose in a sum over the features.
        self._slack = np.float32((source.X.shape[1] + 8) * 2.0**-21)

    @classmethod
    def if_promising(cls, source: Rows, tested: Rows, grid: FixedPoint) -> Shortlist | None:
        n_rows, n_features = source.X.shape
        if n_rows < _LEAST_ROWS or n_features < _LEAST_FEATURES or np.isfinite(grid.caps).any():
            return None
        X = source.X - source.X.mean(axis=0)
        directions = X[np.linspace(0, n_rows - 1, _DIRECTIONS).astype(int)].T
        for _ in range(5):
            directions = np.linalg.qr(X.T @ (X @ directions))[0]
        held = np.square(X @ directions).sum() > _LEAST_SPREAD_HELD * np.square(X).sum()
        return cls(source, tested, grid, directions) if held else None

    def distances(self, subsets: Bools) -> Singles | None:
        """For the own class and the others: the nearer is a row's distance, and the farther is a
        lower bound. None if the bounds rule out little."""
        masks = subsets.astype(np.float32)
        bases = np.linalg.qr(subsets[:, :, None] * self._directions)[0]
        bases = (bases.transpose(2, 0, 1) * masks).reshape(-1, masks.shape[1]).astype(np.float32)
        source = self._coordinates(0, masks, bases)
        tested = source if self._own_rows else self._coordinates(1, masks, bases)
        nearest = np.empty((2, len(subsets), tested.shape[2]), dtype=np.int32)
        worthwhile = _settle_rows(
            (self._rows[0], source, self._edges),
            (self._rows[1], tested, self._labels),
            self._groups,
            masks,
            self._row_bits,
            (
                aligned_zeros((_DIRECTIONS + 2, LANES), np.float32),
                aligned_zeros((source.shape[2], LANES), np.int32),
                aligned_zeros((len(self._edges) - 1, LANES), np.int32),
            ),
            nearest,
        )
        return nearest.view(np.float32) if worthwhile else None

    def _coordinates(self, side: int, masks: Singles, bases: Singles) -> Singles:
        """(p then ‖r‖ then ‖a‖², subsets, rows), rounded so that the bound can only fall."""
        rows = self._rows[side]
        coordinates = np.empty((_DIRECTIONS + 2, len(masks), len(rows)), dtype=np.float32)
        along, (rest, length) = np.split(coordinates, [_DIRECTIONS])
        np.matmul(bases, rows.T, out=along.reshape(len(bases), -1))
        np.matmul(masks, self._squares[side].T, out=length)
        np.sqrt(
            np.maximum(0, length * (1 + self._slack) - np.einsum("dsr,dsr->sr", along, along)),
            out=rest,
        )
        length *= 1 - self._slack
        return coordinates


@kernel
def _settle_rows(
    source: tuple[Singles, Singles, Ints],
    tested: tuple[Singles, Singles, Ints],
    groups: Groups,
    masks: Singles,
    row_bits: int,
    buffers: tuple[Singles, Terms, Terms],
    nearest: Terms,
) -> bool:
    """Side 0 is a tested row's own class, and side 1 all others. Distances and bounds are the bits
    of their single-precision values, which compare alike."""
    rows, of_source, edges = source
    tested_rows, of_tested, labels = tested
    _, keys, least = buffers
    looks_left = _SPARE_LOOKS
    for subset in range(len(masks)):
        for row in range(len(tested_rows)):
            tile, lane = divmod(row, LANES)
            if lane == 0:
                _bound_tile(of_source, of_tested, subset, tile, edges, groups, row_bits, buffers)
            own = other = _NEVER
            for label in range(len(least)):
                key = least[label, lane]
                own = key if label == labels[row] else own
                other = other if label == labels[row] else min(other, key)
            # The row with the least bound is mostly nearer than every bound of the other side.
            side, key, ahead = int(other < own), min(own, other), _NEVER
            if key < _NEVER:
                ahead = _measure(tested_rows, row, rows, key & row_bits, masks, subset)
            behind = max(own, other) & ~row_bits
            # If not, the other side is searched. If that takes the lead, so is the first.
            for _ in range(0 if behind > ahead else 2):
                behind = _NEVER
                for label in range(len(least)):
                    if (label != labels[row]) == side:
                        continue
                    found = least[label, lane] & ~row_bits
                    if found >= min(ahead, behind):
                        behind = min(behind, found)
                        continue
                    for at in range(np.uint64(edges[label]), np.uint64(edges[label + 1])):
                        found = keys[at, lane] & ~row_bits
                        if found < min(ahead, behind):
                            found = _measure(tested_rows, row, rows, at, masks, subset)
                            looks_left -= 1
                        behind = min(behind, found)
                if behind >= ahead:
                    break
                ahead, behind, side = behind, ahead, 1 - side
            nearest[side, subset, row], nearest[1 - side, subset, row] = ahead, behind
            looks_left += _MOST_MEAN_LOOKS
            if looks_left < 0:
                return False
    return True


@kernel_part
def _bound_tile(
    of_source: Singles,
    of_tested: Singles,
    subset: int,
    tile: int,
    edges: Ints,
    groups: Groups,
    row_bits: int,
    buffers: tuple[Singles, Terms, Terms],
) -> None:
    """Find the key of each source row in each lane, and the least of each class.

    A key is a bound's bits with the row's number in the lowest: one minimum finds both.
    """
    source_groups, lane_groups, related = groups
    of_tile, keys, least = buffers
    last, start = _DIRECTIONS + 1, tile * LANES
    for axis in range(last + 1):
        factor = np.float32(-2 if axis < last else 1)
        for lane in range(np.uint64(min(LANES, of_tested.shape[2] - start))):
            of_tile[axis, lane] = factor * of_tested[axis, subset, np.uint64(start) + lane]
    least.fill(_NEVER)
    for label in range(len(least)):
        for row in range(np.uint64(edges[label]), np.uint64(edges[label + 1])):
            bounds = load(of_tile, last)
            for axis in range(last):
                bounds = plus_times(bounds, load(of_tile, axis), of_source[axis, subset, row])
            store(keys, row, as_keys(bounds, of_source[last, subset, row], ~row_bits, row))
            for lane in range(LANES if related[tile, row] else 0):
                floor = _NEVER if lane_groups[tile, lane] == source_groups[row] else -FAR
                keys[row, lane] = max(keys[row, lane], np.int32(floor))
            store(least, label, smallest(load(least, label), load(keys, row)))


@kernel_part
def _measure(a: Singles, i: int, b: Singles, j: int, masks: Singles, subset: int) -> int:
    total = np.int32(0)
    for feature in range(masks.shape[1]):
        gap = a[i, feature] - b[j, feature]
        total = np.int32(total + np.int32(gap * gap * masks[subset, feature] + np.float32(0.5)))
    return int(np.float32(total).view(np.int32))

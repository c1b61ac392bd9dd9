"""Nearest rows without measuring most of them, where a few directions hold most of the spread.

Split two rows into their parts along some orthonormal directions, p, and the rest, r. Then
‖a - b‖² ≥ ‖a‖² + ‖b‖² - 2 p_a·p_b - 2 ‖r_a‖ ‖r_b‖, a sum of a few terms however wide the subset.
A source row is measured only while that bound says that it could change the prediction.
"""

from __future__ import annotations

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel
from tfs_core.problem.problem import Rows
from tfs_core.swarm.kernels.lanes import (
    LANES,
    aligned_zeros,
    as_keys,
    greatest,
    load,
    lowest,
    plus_times,
    smallest,
    store,
)
from tfs_core.swarm.kernels.sums import FAR, FixedPoint, Singles, Terms, as_lanes

_DIRECTIONS = 6
_LEAST_SPREAD_HELD = 0.9
# On smaller tables, measuring every pair is as quick.
_LEAST_ROWS, _LEAST_FEATURES = 128, 32
_MOST_LOOKS, _MOST_MEAN_LOOKS = 48, 10
# The bits of infinity, which as a key comes after every bound.
_NEVER = 0x7F800000


class Shortlist:
    """Finds, per subset and tested row, whether its own class or another is nearer."""

    def __init__(self, source: Rows, tested: Rows, grid: FixedPoint, directions: Floats) -> None:
        self._directions, self._own_rows = directions, tested is source
        centred = grid._replace(low=source.X.mean(axis=0))
        self._rows = centred.place(source.X), centred.place(tested.X)
        self._squares = tuple(rows**2 for rows in self._rows)
        labels, places = np.unique(tested.y, return_inverse=True)
        sides = [[source.y == label, source.y != label] for label in labels]
        # Per tested class and side, what lifts the keys of all other rows out of the running.
        self._floors = np.array(
            [[as_lanes(np.where(side, -FAR, 0)) for side in pair] for pair in sides], np.int32
        )
        self._floors[self._floors == 0] = _NEVER
        by_group = np.argsort(source.groups)
        starts = source.groups[by_group].searchsorted(tested.groups, "left")
        stops = source.groups[by_group].searchsorted(tested.groups, "right")
        self._about_tested = places, by_group, starts, stops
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

    def distances(self, subsets: Bools) -> tuple[Terms, Terms] | None:
        """For the own class and the others: the nearer is a row's distance, and the farther is a
        lower bound. They are equal for a row left undecided. None if the bounds rule out little.
        """
        masks = subsets.astype(np.float32)
        bases = np.linalg.qr(subsets[:, :, None] * self._directions)[0]
        bases = (bases.transpose(2, 0, 1) * masks).reshape(-1, masks.shape[1]).astype(np.float32)
        n_tiles = self._floors.shape[2]
        source = self._coordinates(0, masks, bases, n_tiles * LANES)
        n_tested = len(self._rows[1])
        tested = source if self._own_rows else self._coordinates(1, masks, bases, n_tested)
        nearest = np.empty((2, len(subsets), n_tested), dtype=np.int32)
        worthwhile = _settle_rows(
            (self._rows[0], source, self._floors, np.arange(n_tiles * LANES, dtype=np.int32)),
            (self._rows[1], tested, *self._about_tested),
            masks,
            np.int32(-(2 ** (n_tiles * LANES).bit_length())),
            aligned_zeros((2 * n_tiles * LANES,), np.int32),
            nearest,
        )
        return (nearest[0], nearest[1]) if worthwhile else None

    def _coordinates(self, side: int, masks: Singles, bases: Singles, size: int) -> Singles:
        """(p then ‖r‖ then ‖a‖², subsets, rows), rounded so that the bound can only fall."""
        rows = self._rows[side]
        coordinates = aligned_zeros((_DIRECTIONS + 2, len(masks), size), np.float32)
        flat = coordinates.reshape(-1, size)[: len(bases), : len(rows)]
        np.matmul(bases, rows.T, out=flat)
        along, (rest, length) = np.split(coordinates[:, :, : len(rows)], [_DIRECTIONS])
        np.matmul(masks, self._squares[side].T, out=length)
        np.sqrt(
            np.maximum(0, length * (1 + self._slack) - np.einsum("dsr,dsr->sr", along, along)),
            out=rest,
        )
        length *= 1 - self._slack
        return coordinates


@kernel
def _settle_rows(
    source: tuple[Singles, Singles, Terms, Terms],
    tested: tuple[Singles, Singles, Ints, Ints, Ints, Ints],
    masks: Singles,
    bound_bits: np.int32,
    keys: Terms,
    nearest: Terms,
) -> bool:
    """A key is a bound's bits with the row's number in the lowest: one minimum finds both."""
    rows, of_source, floors, numbers = source
    tested_rows, of_tested, labels, by_group, group_starts, group_stops = tested
    n_tiles, last = floors.shape[2], _DIRECTIONS + 1
    apart = len(masks) * n_tiles
    looks_left = 20 * _MOST_LOOKS
    for subset in range(len(masks)):
        for row in range(len(tested_rows)):
            # Loading the source is the dear part of the bounds, so two rows share it.
            mine, following = row % 2 * n_tiles, min(row + 1, len(tested_rows) - 1)
            for tile in range(0 if mine else n_tiles):
                at = subset * n_tiles + tile
                one = two = load(of_source, last * apart + at)
                for axis in range(last):
                    along, factor = load(of_source, axis * apart + at), np.float32(-2)
                    one = plus_times(one, along, factor * of_tested[axis, subset, row])
                    two = plus_times(two, along, factor * of_tested[axis, subset, following])
                lanes = load(numbers, tile)
                store(keys, tile, as_keys(one, of_tested[last, subset, row], bound_bits, lanes))
                length = of_tested[last, subset, following]
                store(keys, n_tiles + tile, as_keys(two, length, bound_bits, lanes))
            for at in range(group_starts[row], group_stops[row]):
                keys[mine * LANES + by_group[np.uint64(at)]] = _NEVER

            # Side 0 is the row's own class. Only the side that is behind needs another look.
            ahead, behind, side = FAR, FAR, 0
            for look in range(_MOST_LOOKS):
                first = (2 * labels[row] + side) * n_tiles
                least = greatest(load(keys, mine), load(floors, first))
                for tile in range(1, n_tiles):
                    running = greatest(load(keys, mine + tile), load(floors, first + tile))
                    least = smallest(least, running)
                key = lowest(least)
                bound = np.int32(key & bound_bits).view(np.float32)
                if key >= _NEVER or bound > ahead:
                    if look:
                        behind = behind if bound > behind else int(bound)
                        break
                    side = 1
                    continue
                other, total = key & ~bound_bits, np.int32(0)
                keys[mine * LANES + other] = _NEVER
                looks_left -= 1
                for feature in range(masks.shape[1]):
                    gap = tested_rows[row, feature] - rows[other, feature]
                    term = gap * gap * masks[subset, feature] + np.float32(0.5)
                    total = np.int32(total + np.int32(term))
                if total < ahead:
                    ahead, behind, side = int(total), ahead, 1 - side
                else:
                    behind = min(behind, int(total))
            else:
                ahead = behind = 0
            nearest[side, subset, row], nearest[1 - side, subset, row] = behind, ahead
            looks_left += _MOST_MEAN_LOOKS
            if looks_left < 0:
                return False
    return True

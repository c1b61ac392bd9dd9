"""Sums of per-feature terms, for all the subsets of a swarm at once.

Squared distances and log likelihoods are such sums. A swarm's particles mostly agree, so the
majority's subset is summed once, and each particle adds and removes only where it differs.
Terms are integers: their sums are exact, so no value depends on what the other particles are.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel
from tfs_core.swarm.kernels.lanes import (
    LANES,
    VANISHED,
    aligned_zeros,
    capped_square,
    halved,
    load,
    minus,
    plus,
    store,
    zeros_for,
)

Singles = NDArray[np.float32]
Terms = NDArray[np.signedinteger[Any]]

# The terms of this many features fit the processor's first cache.
BLOCK = 128
FAR = 2**31 - 1
"""Beyond every squared distance."""


class Plan(NamedTuple):
    """Lists of features, counted from their block's start, one after another.

    Each block has the majority's list, then for each particle those to add and those to remove.
    List i of a block is `features[bounds[block, i] : bounds[block, i + 1]]`.
    """

    features: NDArray[np.uint8]
    bounds: NDArray[np.uint32]
    used: Bools
    """Per feature, whether any subset has it."""


def plan_sums(subsets: Bools) -> Plan:
    n_particles, n_features = subsets.shape
    holders = subsets.sum(axis=0, dtype=np.int32)
    majority = 2 * holders > n_particles
    n_blocks = -(-n_features // BLOCK)
    lists = np.zeros((2 * n_particles + 1, n_blocks * BLOCK), dtype=bool)
    lists[0, :n_features] = majority
    lists[1::2, :n_features] = subsets & ~majority
    lists[2::2, :n_features] = majority & ~subsets
    places = np.flatnonzero(lists.reshape(len(lists), n_blocks, BLOCK).swapaxes(0, 1))
    starts = np.arange(n_blocks)[:, None] * len(lists) + np.arange(len(lists) + 1)
    bounds = np.searchsorted(places, starts * BLOCK)
    return Plan((places % BLOCK).astype(np.uint8), bounds.astype(np.uint32), holders > 0)


@kernel
def add_block(terms: Terms, first: int, plan: Plan, block: int, sums: Terms) -> None:
    """Add one block's terms, rows `first` onward, to `sums` (particles, LANES). Block 0 resets."""
    features, bounds, _ = plan
    shared = zeros_for(terms)
    for at in range(bounds[block, 0], bounds[block, 1]):
        shared = plus(shared, load(terms, first + features[at]))
    for particle in range(sums.shape[0]):
        total = plus(shared, load(sums, particle)) if block else shared
        for at in range(bounds[block, 2 * particle + 1], bounds[block, 2 * particle + 2]):
            total = plus(total, load(terms, first + features[at]))
        for at in range(bounds[block, 2 * particle + 2], bounds[block, 2 * particle + 3]):
            total = minus(total, load(terms, first + features[at]))
        store(sums, particle, total)


class FixedPoint(NamedTuple):
    """Units in which the largest squared distance among some rows just fits 32 bits."""

    low: Floats
    units: float
    """How many make a squared distance of 1."""
    caps: Singles

    @classmethod
    def over(cls, X: Floats, caps: Floats) -> "FixedPoint":
        largest = np.minimum(np.ptp(X, axis=0) ** 2, caps).sum()
        units = 0.99 * FAR / max(float(largest), 1.0)
        return cls(X.min(axis=0), units, (caps * units).astype(np.float32))

    def place(self, X: Floats) -> Singles:
        return np.ascontiguousarray((X - self.low) * np.sqrt(self.units), dtype=np.float32)


def distance_buffers(n_particles: int) -> tuple[Terms, Terms]:
    """Room for a block's terms, and for each subset's sums."""
    return aligned_zeros((BLOCK, LANES), np.int32), aligned_zeros((n_particles, LANES), np.int32)


@kernel
def measure_block(
    tiles: Singles,
    tile: int,
    rows: Singles,
    row: int,
    caps: Singles,
    plan: Plan,
    block: int,
    terms: Terms,
) -> None:
    """Fill `terms` with what one block's features add to the distances from a row to a tile's."""
    n_features, start = rows.shape[1], block * BLOCK
    for feature in range(start, min(start + BLOCK, n_features)):
        if plan.used[feature]:
            values = load(tiles, tile * n_features + feature)
            store(terms, feature - start, capped_square(values, rows[row, feature], caps[feature]))


def as_lanes(values: Ints | Floats) -> NDArray[Any]:
    """Pad one value per row with zeros, to (tiles, LANES)."""
    return np.pad(values, (0, -len(values) % LANES)).reshape(-1, LANES)


@kernel
def weighted_kernel_sums(
    pooled: tuple[Singles, Singles, Floats],
    caps: Singles,
    plan: Plan,
    buffers: tuple[Terms, Terms],
    rates: Singles,
    totals: Terms,
    squares: Floats,
) -> None:
    """Visit each pair once: a tile meets its own rows, and at double weight the later ones.

    Kernel values are integers, and `totals` adds those of up to a tile of rows without rounding.
    """
    rows, tiles, weights = pooled
    terms, sums = buffers
    row_weights = weights.reshape(-1)
    n_rows, n_blocks = rows.shape[0], plan.bounds.shape[0]
    for tile in range(tiles.shape[0]):
        for row in range(tile * LANES, n_rows):
            within = row // LANES == tile
            for block in range(n_blocks):
                measure_block(tiles, tile, rows, row, caps, plan, block, terms)
                add_block(terms, 0, plan, block, sums)
                # Distances only grow, so on a wide table most of the blocks may not matter.
                if block + 1 < n_blocks and _out_of_reach(sums, rates, within):
                    break
            for subset in range(len(rates)):
                values = halved(load(sums, subset), rates[subset])
                store(totals, subset, plus(load(totals, subset), values))
            after = row + 1
            if after % LANES == 0 or after == n_rows or row_weights[after] != row_weights[row]:
                weight = row_weights[row] * (1 if within else 2)
                for lane in range(totals.shape[1]):
                    for subset in range(len(rates)):
                        squares[subset] += weight * weights[tile, lane] * totals[subset, lane]
                        totals[subset, lane] = 0


@kernel
def _out_of_reach(distances: Terms, rates: Singles, within: bool) -> bool:
    """Whether every kernel value is 0, but for that of a row `within` the tile with itself."""
    for subset in range(len(rates)):
        near = 0
        for lane in range(distances.shape[1]):
            near += np.float32(distances[subset, lane]) * rates[subset] < np.float32(VANISHED)
        if near > within:
            return False
    return True

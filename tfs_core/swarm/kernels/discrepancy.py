"""The MMD's sums over pairs of rows, for each subset."""

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel
from tfs_core.swarm.kernels.lanes import (
    FRACTION_BITS,
    LANES,
    VANISHED,
    halved,
    load,
    plus,
    store,
)
from tfs_core.swarm.kernels.sums import (
    Plan,
    Singles,
    Terms,
    add_block,
    measure_block,
)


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
def meet_landmarks(
    pooled: tuple[Singles, Singles, Floats],
    caps: Singles,
    plan: Plan,
    buffers: tuple[Terms, Terms],
    rates: Singles,
    landmarks: Ints,
    gaps: Floats,
    among: Floats,
) -> None:
    """Per subset and landmark: its weighted kernel sum, and its kernel with each landmark."""
    rows, tiles, weights = pooled
    terms, sums = buffers
    for tile in range(tiles.shape[0]):
        for at, row in enumerate(landmarks):
            for block in range(plan.bounds.shape[0]):
                measure_block(tiles, tile, rows, row, caps, plan, block, terms)
                add_block(terms, 0, plan, block, sums)
            for subset in range(len(rates)):
                store(sums, subset, halved(load(sums, subset), rates[subset]))
            for lane in range(sums.shape[1]):
                weight = weights[tile, lane] * 2.0**-FRACTION_BITS
                for subset in range(len(rates)):
                    gaps[subset, at] += weight * sums[subset, lane]
            for other, place in enumerate(landmarks):
                for subset in range(len(rates) if place // LANES == tile else 0):
                    among[subset, at, other] = sums[subset, place % LANES] * 2.0**-FRACTION_BITS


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

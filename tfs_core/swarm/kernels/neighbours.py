"""Each row's nearest source rows, for each subset."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel
from tfs_core.swarm.kernels.lanes import LANES
from tfs_core.swarm.kernels.sums import (
    FAR,
    Plan,
    Singles,
    Terms,
    add_block,
    measure_block,
)


@kernel
def nearest_own_and_other(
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
def nearest_exactly(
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

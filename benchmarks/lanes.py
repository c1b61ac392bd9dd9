"""What `swarm/kernels/lanes.py` buys: the distances behind 1-NN and the MMD, with it and without.

The plain side is the same algorithm in Numba's own loops, and must give the same integers.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.timing import cpu_seconds
from tfs_core.jit import kernel
from tfs_core.swarm.kernels.lanes import as_tiles
from tfs_core.swarm.kernels.sums import (
    BLOCK,
    FixedPoint,
    Plan,
    Singles,
    Terms,
    add_block,
    distance_buffers,
    measure_block,
    plan_sums,
)

ROWS, PARTICLES = 512, 50
DISAGREEMENT = {"a new swarm": 0.5, "an old swarm": 0.08}
"""The share of its bits in which a particle leaves the majority."""


def run(quick: bool = False) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for width in [BLOCK] if quick else [20, BLOCK]:
        X = rng.random((ROWS, width))
        grid = FixedPoint.over(X, np.full(width, np.inf))
        table = as_tiles(grid.place(X)), grid.place(X), grid.caps
        for swarm, share in DISAGREEMENT.items():
            plan = plan_sums((rng.random(width) < 0.5) ^ (rng.random((PARTICLES, width)) < share))
            times, sums = [], []
            for side in (_in_loops, _in_lanes):
                buffers = distance_buffers(PARTICLES)
                times.append(1000 * cpu_seconds(partial(side, *table, plan, *buffers), 6))
                sums.append(buffers[1])
            np.testing.assert_array_equal(sums[0], sums[1])
            measured = {"loops (ms)": times[0], "lanes (ms)": times[1]}
            rows.append(
                {"features": width, "swarm": swarm, **measured, "ratio": times[0] / times[1]}
            )
    return pd.DataFrame(rows)


@kernel
def _in_lanes(
    tiles: Singles, rows: Singles, caps: Singles, plan: Plan, terms: Terms, sums: Terms
) -> None:
    for tile in range(len(tiles)):
        for row in range(len(rows)):
            measure_block(tiles, tile, rows, row, caps, plan, 0, terms)
            add_block(terms, 0, plan, 0, sums)


@kernel
def _in_loops(
    tiles: Singles, rows: Singles, caps: Singles, plan: Plan, terms: Terms, sums: Terms
) -> None:
    features, bounds, used = plan
    width = terms.shape[1]
    shared = np.empty(width, dtype=np.int32)
    for tile in range(len(tiles)):
        for row in range(len(rows)):
            for feature in range(rows.shape[1]):
                centre, cap = rows[row, feature], caps[feature]
                for lane in range(width if used[feature] else 0):
                    gap = tiles[tile, feature, lane] - centre
                    terms[feature, lane] = np.int32(min(gap * gap, cap) + np.float32(0.5))
            for lane in range(width):
                shared[lane] = 0
            for feature in features[bounds[0, 0] : bounds[0, 1]]:
                for lane in range(width):
                    shared[lane] += terms[feature, lane]
            for particle in range(len(sums)):
                for lane in range(width):
                    sums[particle, lane] = shared[lane]
                for at in range(bounds[0, 2 * particle + 1], bounds[0, 2 * particle + 2]):
                    feature = features[at]
                    for lane in range(width):
                        sums[particle, lane] += terms[feature, lane]
                for at in range(bounds[0, 2 * particle + 2], bounds[0, 2 * particle + 3]):
                    feature = features[at]
                    for lane in range(width):
                        sums[particle, lane] -= terms[feature, lane]

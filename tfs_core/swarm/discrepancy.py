"""The joint MMD between the domains on each subset of a swarm."""

import numpy as np

from tfs_core.arrays import Bools, Floats
from tfs_core.jit import kernel
from tfs_core.swarm.lanes import LANES, aligned_zeros, as_tiles
from tfs_core.swarm.space import Space
from tfs_core.swarm.sums import (
    Grid,
    Plan,
    Singles,
    Terms,
    as_lanes,
    distance_buffers,
    measure_tile,
    plan_sums,
    sum_selected,
)

LARGEST_MMD = float(np.sqrt(2))
# Highest power first: 2^-x on [-½, ½], to within single precision.
_HALVING = tuple(
    np.polynomial.Chebyshev.interpolate(lambda x: 2.0**-x, 6, domain=(-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
    .astype(np.float32)
)


class JointMMD:
    """The root of the biased estimate Σ_ab w_a w_b exp(-γ‖a - b‖²) over the rows of both domains,
    with w = 1/n for a source row and -1/m for a target row.

    Without `gamma`, a subset's γ is the smaller of 1 and 1 / its mean squared distance.
    """

    def __init__(self, space: Space, source: Floats, target: Floats, gamma: float | None) -> None:
        X = np.vstack([source, target])
        self._grid = Grid.over(X, space.caps)
        self._rows = self._grid.place(X)
        self._tiles = as_tiles(self._rows)
        sizes = [len(source), len(target)]
        self._weights = as_lanes(np.repeat([1 / sizes[0], -1 / sizes[1]], sizes))
        self._gamma, self._mean_squares = gamma, 2 * space.variance

    def __call__(self, subsets: Bools) -> Floats:
        if self._gamma is None:
            gammas = 1 / np.maximum(1, sum_selected(subsets, self._mean_squares))
        else:
            gammas = np.full(len(subsets), self._gamma)
        halvings = aligned_zeros((len(subsets) * LANES,), np.float32)
        halvings[:] = np.repeat(gammas / (self._grid.units * np.log(2)), LANES)
        squares = np.zeros(len(subsets))
        _weighted_kernel_sums(
            (self._rows, self._tiles, self._weights),
            self._grid.caps,
            plan_sums(subsets),
            distance_buffers(len(subsets)),
            halvings,
            aligned_zeros(halvings.shape, np.float32),
            aligned_zeros(halvings.shape, np.float64),
            squares,
        )
        return np.sqrt(np.maximum(squares, 0))


@kernel
def _weighted_kernel_sums(
    pooled: tuple[Singles, Singles, Floats],
    caps: Singles,
    plan: Plan,
    buffers: tuple[Terms, Terms],
    halvings: Singles,
    values: Singles,
    lane_sums: Floats,
    squares: Floats,
) -> None:
    """Visit each pair once: a tile meets its own rows, and at double weight the later ones."""
    rows, tiles, weights = pooled
    terms, sums = buffers
    distances = sums.reshape(-1)
    for tile in range(tiles.shape[0]):
        lane_sums.fill(0.0)
        for row in range(tile * LANES, rows.shape[0]):
            measure_tile(tiles, tile, rows, row, caps, plan, terms, sums)
            weight = weights[row // LANES, row % LANES] * (1 if row // LANES == tile else 2)
            # A loop of its own in single precision gets vectors twice as wide.
            for at in range(len(distances)):
                values[at] = _halved(np.float32(distances[at]) * halvings[at])
            for at in range(len(distances)):
                lane_sums[at] += weight * values[at]
        for at in range(len(distances)):
            squares[at // LANES] += weights[tile, at % LANES] * lane_sums[at]


@kernel
def _halved(times: np.float32) -> np.float32:
    """2^-times. Unlike a call of the C library's `exp`, this vectorises."""
    times = min(times, np.float32(100))
    whole = np.rint(times)
    rest, value = times - whole, _HALVING[0]
    for coefficient in _HALVING[1:]:
        value = value * rest + coefficient
    return value * np.int32((127 - np.int32(whole)) << 23).view(np.float32)

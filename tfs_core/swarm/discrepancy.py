"""The joint MMD between the domains on each subset of a swarm."""

import numpy as np

from tfs_core.arrays import Bools, Floats
from tfs_core.swarm.kernels.lanes import (
    FRACTION_BITS,
    LANES,
    VANISHED,
    aligned_zeros,
    as_tiles,
)
from tfs_core.swarm.kernels.sums import (
    FixedPoint,
    Singles,
    as_lanes,
    distance_buffers,
    plan_sums,
    weighted_kernel_sums,
)
from tfs_core.swarm.space import Space

LARGEST_MMD = float(np.sqrt(2))


class JointMMD:
    """The root of the biased estimate Σ_ab w_a w_b exp(-γ‖a - b‖²) over the rows of both domains,
    with w = 1/n for a source row and -1/m for a target row.

    Without `gamma`, a subset's γ is the smaller of 1 and 1 / its mean squared distance.
    """

    def __init__(self, space: Space, source: Floats, target: Floats, gamma: float | None) -> None:
        X = np.vstack([source, target])
        self._grid = FixedPoint.over(X, space.caps)
        self._rows = self._grid.place(X)
        self._tiles = as_tiles(self._rows)
        sizes = [len(source), len(target)]
        self._weights = as_lanes(np.repeat([1 / sizes[0], -1 / sizes[1]], sizes))
        self._gamma, self._mean_squares = gamma, 2 * space.variance

    def __call__(self, subsets: Bools) -> Floats:
        squares = np.zeros(len(subsets))
        weighted_kernel_sums(
            (self._rows, self._tiles, self._weights),
            self._grid.caps,
            plan_sums(subsets),
            distance_buffers(len(subsets)),
            self._rates(subsets),
            aligned_zeros((len(subsets), LANES), np.int32),
            squares,
        )
        return np.sqrt(np.maximum(squares, 0) / 2**FRACTION_BITS)

    def _rates(self, subsets: Bools) -> Singles:
        """How often each subset's kernel halves in one unit of the grid."""
        if self._gamma is None:
            # A matrix product would add in an order that depends on the other subsets.
            gammas = 1 / np.maximum(1, (subsets * self._mean_squares).sum(axis=1))
        else:
            gammas = np.full(len(subsets), self._gamma)
        return np.minimum(gammas / (self._grid.units * np.log(2)), VANISHED).astype(np.float32)

"""The joint MMD between the domains on each subset of a swarm."""

from functools import cached_property

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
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
    meet_landmarks,
    plan_sums,
    sum_selected,
    weighted_kernel_sums,
)
from tfs_core.swarm.space import Space

LARGEST_MMD = float(np.sqrt(2))
_LANDMARKS, _LANDMARK_POOL = 10, 300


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
        rates = self._rates(subsets)
        squares = np.zeros(len(subsets))
        weighted_kernel_sums(
            (self._rows, self._tiles, self._weights),
            self._grid.caps,
            plan_sums(subsets),
            distance_buffers(len(subsets)),
            rates,
            aligned_zeros((len(subsets), LANES), np.int32),
            squares,
        )
        return np.sqrt(np.maximum(squares, 0) / 2**FRACTION_BITS)

    def lower_bound(self, subsets: Bools) -> Floats:
        """The MMD is the largest gap in the mean of any function of norm 1, so each gives a bound.

        This takes the best among the sums of kernels around a few rows.
        """
        rates, landmarks = self._rates(subsets), self._landmarks
        gaps = np.zeros((len(subsets), len(landmarks)))
        among = np.empty((*gaps.shape, len(landmarks)))
        pooled = self._rows, self._tiles, self._weights
        plan, buffers = plan_sums(subsets), distance_buffers(len(subsets))
        meet_landmarks(pooled, self._grid.caps, plan, buffers, rates, landmarks, gaps, among)
        ridged = among + 1e-3 * np.eye(len(landmarks))
        alpha = np.linalg.solve(ridged, gaps[:, :, None])[:, :, 0]
        # More than rounding can change a kernel value.
        error = 2.0**-20 + rates * subsets.sum(axis=1)
        size = np.abs(alpha).sum(axis=1)
        gap = np.maximum(0, (alpha * gaps).sum(axis=1) - 2 * error * size)
        norm = np.einsum("si,sij,sj->s", alpha, ridged, alpha) + error * size**2
        return np.sqrt(np.maximum(0, gap**2 / np.maximum(norm, 1e-30) - 4 * error))

    def _rates(self, subsets: Bools) -> Singles:
        """How often each subset's kernel halves in one unit of the grid."""
        if self._gamma is None:
            gammas = 1 / np.maximum(1, sum_selected(subsets, self._mean_squares))
        else:
            gammas = np.full(len(subsets), self._gamma)
        return np.minimum(gammas / (self._grid.units * np.log(2)), VANISHED).astype(np.float32)

    @cached_property
    def _landmarks(self) -> Ints:
        """Rows picked one by one, each to bring the others as near to a landmark as it can."""
        pool = np.arange(0, len(self._rows), -(-len(self._rows) // _LANDMARK_POOL))
        products = self._rows[pool].astype(float) @ self._rows[pool].T
        distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
        picked = []
        for _ in range(_LANDMARKS):
            picked.append(distances.sum(axis=1).argmin())
            distances = np.minimum(distances, distances[picked[-1]])
        return pool[np.unique(picked)]

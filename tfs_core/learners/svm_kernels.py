"""The SVM's kernel values, and its solver for tables whose kernel matrix is too large to hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel
from tfs_core.learners.distances import Points, fill_distances
from tfs_core.learners.smo import TOLERANCE, Gram, add_rows, bounds, intercept, solve

_BLOCK_CELLS = 2**20
_WORKING_ROWS = 1024
# exp of anything lower is subnormal in single precision: as good as 0, and slow.
_LOWEST_EXPONENT = -80.0
_LARGEST_PRODUCT = 1e30


@dataclass(frozen=True)
class Similarity:
    """exp(-γ‖a - b‖²), or for `gamma=None` the dot product, up to a constant."""

    gamma: float | None

    def between(self, first: Points, second: Points) -> Gram:
        gram = np.empty((len(first), len(second)), dtype=np.float32)
        if self.gamma is None:
            _fill_products(
                first.columns, second.columns, first.caps, _norms(first), _norms(second), gram
            )
            return gram
        _fill_exponents(first.columns, second.columns, first.caps, self.gamma, gram)
        return np.exp(gram, out=gram)

    def in_blocks(self, first: Points, second: Points) -> Iterator[tuple[slice, Gram]]:
        """The same matrix, a few columns at a time."""
        width = max(64, _BLOCK_CELLS // max(1, len(first)))
        for start in range(0, len(second), width):
            stop = min(start + width, len(second))
            yield slice(start, stop), self.between(first, second.take_rows(np.arange(start, stop)))


def solve_in_blocks(
    similarity: Similarity, points: Points, signs: Floats, costs: Floats
) -> tuple[Floats, float]:
    """Coefficients and intercept, from solving again and again for the rows that fit worst."""
    lower, upper = bounds(signs, costs)
    beta, residual = np.zeros(len(signs)), signs.copy()
    working = np.arange(0)
    for _ in range(100 + len(signs) // 10):
        rising, falling = np.flatnonzero(beta < upper), np.flatnonzero(beta > lower)
        if residual[rising].max() - residual[falling].min() < TOLERANCE:
            break
        # Rows still on the margin stay, or successive blocks would undo each other's work.
        free = np.intersect1d(working, np.intersect1d(rising, falling))[: 2 * _WORKING_ROWS]
        worst = [_least(rising, -residual), _least(falling, residual)]
        working = np.unique(np.concatenate([free, *worst]))
        block, solved = points.take_rows(working), beta[working]
        gram = similarity.between(block, block)
        solve(gram, lower[working], upper[working], solved, residual[working])
        moved = np.flatnonzero(solved != beta[working])
        for columns, gram in similarity.in_blocks(block.take_rows(moved), points):
            add_rows(
                gram, np.arange(len(moved)), (beta[working] - solved)[moved], residual[columns]
            )
        beta[working] = solved
    return beta, intercept(lower, upper, beta, residual)


def _least(rows: Ints, values: Floats) -> Ints:
    return rows[np.argsort(values[rows], kind="stable")[: _WORKING_ROWS // 2]]


def _norms(points: Points) -> Floats:
    """Squared lengths over the numbers. Categories would add the same to every row."""
    return np.square(points.columns[np.isinf(points.caps)]).sum(axis=0)


@kernel
def _fill_exponents(first: Floats, second: Floats, caps: Floats, gamma: float, gram: Gram) -> None:
    distances = np.empty(gram.shape[1])
    for row in range(gram.shape[0]):
        fill_distances(first, row, second, caps, distances)
        for t in range(len(distances)):
            exponent = -gamma * distances[t]
            gram[row, t] = exponent if exponent > _LOWEST_EXPONENT else _LOWEST_EXPONENT


@kernel
def _fill_products(
    first: Floats, second: Floats, caps: Floats, norms: Floats, other_norms: Floats, gram: Gram
) -> None:
    distances = np.empty(gram.shape[1])
    for row in range(gram.shape[0]):
        fill_distances(first, row, second, caps, distances)
        norm = norms[row]
        for t in range(len(distances)):
            product = (norm + other_norms[t] - distances[t]) / 2
            product = product if product < _LARGEST_PRODUCT else _LARGEST_PRODUCT
            gram[row, t] = product if product > -_LARGEST_PRODUCT else -_LARGEST_PRODUCT

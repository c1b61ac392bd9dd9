"""The SVM's kernel values, and its solver for tables whose kernel matrix is too large to hold.

A mismatch of categories adds 2 to a squared distance, as a standardised number does on average.
Every distance is summed afresh in the order of the features, so it is the same for any question.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel, kernel_part
from tfs_core.learners.kernels.smo import TOLERANCE, Gram, add_rows, bounds, intercept, solve

MISMATCH = 2.0
# Features are taken this many at a time, which saves most loads and stores of the running sum.
_BUNDLE = 4
_BLOCK_CELLS = 2**20
_WORKING_ROWS = 1024
# A lower power of 2 is as good as 0, and its products would be subnormal, which is slow.
_LOWEST_POWER = -60.0
# The Taylor series of 2^x, highest term first: exact to single precision for |x| up to ½.
_SERIES = tuple(np.float32(math.log(2) ** k / math.factorial(k)) for k in range(6, -1, -1))
_LARGEST_PRODUCT = 1e30


@dataclass(frozen=True, eq=False)
class Points:
    """Rows laid out for `fill_distances`."""

    columns: Floats
    """(features, rows), padded with features of zeros to whole bundles."""
    caps: Floats
    """The most that each feature can add."""

    @classmethod
    def of(cls, X: Floats, levels: Ints) -> Points:
        """With one spare feature of zeros at least, for `take` to pad with."""
        width = _padded(len(levels) + 1)
        columns, caps = np.zeros((width, len(X))), np.full(width, np.inf)
        columns[: len(levels)] = X.T
        if len(categorical := np.flatnonzero(levels)):
            columns[categorical] *= MISMATCH
            caps[categorical] = MISMATCH
        return cls(columns, caps)

    def __len__(self) -> int:
        return self.columns.shape[1]

    def take(self, features: Ints, rows: Ints) -> Points:
        padded = np.full(_padded(len(features)), -1)
        padded[: len(features)] = features
        return Points(self.columns.take(padded, axis=0).take(rows, axis=1), self.caps[padded])

    def take_rows(self, rows: Ints) -> Points:
        return Points(self.columns.take(rows, axis=1), self.caps)


def _padded(n_features: int) -> int:
    return -(-n_features // _BUNDLE) * _BUNDLE


@kernel_part
def fill_distances(queries: Floats, query: int, columns: Floats, caps: Floats, out: Floats) -> None:
    """Write the squared distances from one of `queries` to the first `len(out)` of `columns`."""
    for t in range(len(out)):
        out[t] = 0.0
    for j in range(0, len(caps), _BUNDLE):
        x0, x1 = queries[j, query], queries[j + 1, query]
        x2, x3 = queries[j + 2, query], queries[j + 3, query]
        cap0, cap1, cap2, cap3 = caps[j], caps[j + 1], caps[j + 2], caps[j + 3]
        column0, column1, column2, column3 = (
            columns[j],
            columns[j + 1],
            columns[j + 2],
            columns[j + 3],
        )
        for t in range(len(out)):
            d0, d1, d2, d3 = column0[t] - x0, column1[t] - x1, column2[t] - x2, column3[t] - x3
            d0, d1, d2, d3 = d0 * d0, d1 * d1, d2 * d2, d3 * d3
            d0, d1 = d0 if d0 < cap0 else cap0, d1 if d1 < cap1 else cap1
            d2, d3 = d2 if d2 < cap2 else cap2, d3 if d3 < cap3 else cap3
            out[t] = out[t] + d0 + d1 + d2 + d3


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
        _fill_gaussians(first.columns, second.columns, first.caps, self.gamma, gram)
        return gram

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
def _fill_gaussians(first: Floats, second: Floats, caps: Floats, gamma: float, gram: Gram) -> None:
    distances, scale = np.empty(gram.shape[1]), -gamma / math.log(2)
    for row in range(gram.shape[0]):
        fill_distances(first, row, second, caps, distances)
        for t in range(len(distances)):
            gram[row, t] = _power_of_two(np.float32(scale * distances[t]))


@kernel_part
def _power_of_two(power: np.float32) -> np.float32:
    """In plain arithmetic, which vectorises, and gives the same bits on every processor."""
    power = power if power > np.float32(_LOWEST_POWER) else np.float32(_LOWEST_POWER)
    # Adding this rounds to a whole number, and leaves it in the last bits as a biased exponent.
    shifter = np.float32(3 * 2**22 + 127)
    shifted = np.float32(power + shifter)
    rest, series = power - (shifted - shifter), _SERIES[0]
    for term in _SERIES[1:]:
        series = series * rest + term
    return series * np.int32(np.float32(shifted).view(np.int32) << 23).view(np.float32)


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

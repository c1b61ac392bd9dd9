"""Sequential minimal optimisation of the two-class SVM, with second-order pair selection.

The unknowns are the signed coefficients β = y·α, each between its `lower` and `upper` bound: 0 and
its cost for a positive row, minus its cost and 0 for a negative one, 0 and 0 for one left out. With
them goes `residual` = y - Kβ, so a row's decision value is y - residual + intercept, whether it was
left out or not. A cold start is β = 0 and residual = y. Any earlier solution is a warm start.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel

Gram = NDArray[np.float32]
"""Kernel values. Single precision halves the memory that each step has to read."""

TOLERANCE = 1e-3
_FLAT = 1e-12
# A compiler may vectorise a maximum of integers, but not of floats. So a row's number rides in the
# low bits of an integer that sorts as its value does, and one maximum finds both.
_ROW_BITS = 2**20 - 1
_NONE = -(2**62) - 2**62


def bounds(signs: Floats, costs: Floats) -> tuple[Floats, Floats]:
    return np.minimum(signs * costs, 0.0), np.maximum(signs * costs, 0.0)


@kernel
def solve(gram: Gram, lower: Floats, upper: Floats, beta: Floats, residual: Floats) -> float:
    """Optimise `beta` and `residual` in place, keeping the sum of `beta`; return the intercept."""
    n = len(beta)
    _move_inside(gram, lower, upper, beta, residual)
    diagonal = np.empty(n, dtype=np.float32)
    # 0 where a coefficient is free to move that way, and infinity where it is not.
    no_rise, no_fall = np.empty(n, dtype=np.float32), np.empty(n, dtype=np.float32)
    best = _NONE
    for t in range(n):
        diagonal[t] = gram[t, t]
        no_rise[t] = 0.0 if beta[t] < upper[t] else math.inf
        no_fall[t] = 0.0 if beta[t] > lower[t] else math.inf
        best = max(best, _ranked(residual[t] - no_rise[t], t))

    for _ in range(100_000 + 200 * n):
        i = best & _ROW_BITS
        row_i, top, own = gram[i], residual[i] - no_rise[i], diagonal[i]
        best, violations = _NONE, 0
        for t in range(n):
            gap = np.float32(top - residual[t]) - no_fall[t]
            curvature = own + diagonal[t] - (row_i[t] + row_i[t])
            curvature = curvature if curvature > np.float32(_FLAT) else np.float32(_FLAT)
            gain = gap * gap / curvature if gap > 0 else np.float32(0)
            best = max(best, (np.int64(np.float32(gain).view(np.int32)) << 20) | t)
            violations |= gap >= np.float32(TOLERANCE)
        if not violations:
            break
        j = best & _ROW_BITS
        row_j = gram[j]
        bend = max(np.float64(own) + diagonal[j] - 2.0 * row_i[j], _FLAT)
        step = min((top - residual[j]) / bend, upper[i] - beta[i], beta[j] - lower[j])
        beta[i] = _snapped(beta[i] + step, lower[i], upper[i])
        beta[j] = _snapped(beta[j] - step, lower[j], upper[j])
        for t in (i, j):
            no_rise[t] = 0.0 if beta[t] < upper[t] else math.inf
            no_fall[t] = 0.0 if beta[t] > lower[t] else math.inf
        best = _NONE
        for t in range(n):
            value = residual[t] - step * (np.float64(row_i[t]) - np.float64(row_j[t]))
            residual[t] = value
            best = max(best, _ranked(value - no_rise[t], t))
    return intercept(lower, upper, beta, residual)


@kernel
def intercept(lower: Floats, upper: Floats, beta: Floats, residual: Floats) -> float:
    """The mean residual of the rows on the margin; without any, the middle of what fits."""
    total, free, least, most = 0.0, 0, -math.inf, math.inf
    for t in range(len(beta)):
        rises, falls = beta[t] < upper[t], beta[t] > lower[t]
        total += residual[t] * (rises & falls)
        free += rises & falls
    if free:
        return total / free
    for t in range(len(beta)):
        if beta[t] < upper[t]:
            least = max(least, residual[t])
        elif beta[t] > lower[t]:
            most = min(most, residual[t])
    return (least + most) / 2


@kernel
def add_rows(gram: Gram, rows: Ints, factors: Floats, total: Floats) -> None:
    """Add `factors @ gram[rows]` to `total`, in an order that no library or thread count alters."""
    for at in range(len(rows)):
        row, factor = gram[rows[at]], factors[at]
        for t in range(len(total)):
            total[t] += factor * row[t]


@kernel
def _move_inside(gram: Gram, lower: Floats, upper: Floats, beta: Floats, residual: Floats) -> None:
    """Clip to the bounds, then hand what was cut off to the rows that most want to move that way."""
    owed = 0.0
    for t in range(len(beta)):
        if beta[t] > upper[t] or beta[t] < lower[t]:
            owed -= _assign(gram, t, min(max(beta[t], lower[t]), upper[t]), beta, residual)
    while abs(owed) > _FLAT:
        way, limit = (1.0, upper) if owed > 0 else (-1.0, lower)
        best = _NONE
        for t in range(len(beta)):
            best = max(best, _ranked(way * residual[t] if beta[t] != limit[t] else -math.inf, t))
        t = best & _ROW_BITS
        value = _snapped(min(max(beta[t] + owed, lower[t]), upper[t]), lower[t], upper[t])
        if value == beta[t]:
            break
        owed -= _assign(gram, t, value, beta, residual)
        if value != limit[t]:
            break


@kernel
def _assign(gram: Gram, i: int, value: float, beta: Floats, residual: Floats) -> float:
    row, change = gram[i], value - beta[i]
    beta[i] = value
    for t in range(len(residual)):
        residual[t] -= change * row[t]
    return change


@kernel
def _ranked(value: float, row: int) -> int:
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & ~_NONE)) & ~_ROW_BITS) | row


@kernel
def _snapped(value: float, lower: float, upper: float) -> float:
    """Rounding must not leave a coefficient a hair off its bound, where it would count as free."""
    hair = (upper - lower) * _FLAT
    return upper if value >= upper - hair else lower if value <= lower + hair else value

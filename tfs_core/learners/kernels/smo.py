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
from tfs_core.jit import kernel, kernel_part

Gram = NDArray[np.float32]
"""Kernel values. Single precision halves the memory that each step has to read."""

TOLERANCE = 1e-3
_LANES = 32
_FLAT = 1e-12
# Going a quarter past each pair's optimum damps the zigzag, and saves about a tenth of the steps.
_OVERSHOOT = 1.25
# A compiler may vectorise a maximum of integers, but not of floats. So a row's number rides in the
# low bits of an integer that sorts as its value does, and one maximum finds both.
_ROW_BITS = 2**20 - 1
_NONE = -(2**62) - 2**62


def bounds(signs: Floats, costs: Floats) -> tuple[Floats, Floats]:
    return np.minimum(signs * costs, 0.0), np.maximum(signs * costs, 0.0)


def in_whole_lanes(rows: Ints) -> Ints:
    """With spare ones: a kernel matrix with these as columns is solved faster, to the same bits."""
    return np.concatenate([rows, np.zeros(-len(rows) % _LANES, dtype=np.int64)])


@kernel
def solve(gram: Gram, lower: Floats, upper: Floats, beta: Floats, residual: Floats) -> float:
    """Optimise `beta` and `residual` in place, keeping the sum of `beta`; return the intercept.

    The steps follow the residuals in single precision, which is twice as fast. After each round
    of them the true residuals catch up, and they alone say when the problem is solved.
    """
    n = len(beta)
    _move_inside(gram, lower, upper, beta, residual)
    work, before = np.empty((4, gram.shape[1]), dtype=np.float32), np.empty(n)
    for _ in range(100):
        highest = lowest = _NONE
        for t in range(n):
            before[t] = beta[t]
            highest = max(highest, _ranked(residual[t] if beta[t] < upper[t] else -math.inf, t))
            lowest = max(lowest, _ranked(-residual[t] if beta[t] > lower[t] else -math.inf, t))
        i, j = highest & _ROW_BITS, lowest & _ROW_BITS
        if not (beta[i] < upper[i] and beta[j] > lower[j]) or residual[i] - residual[j] < TOLERANCE:
            break
        _take_steps(gram, lower, upper, beta, residual, (residual[i] + residual[j]) / 2, work)
        for row in range(n):
            change = beta[row] - before[row]
            if change != 0:
                for t in range(n):
                    residual[t] -= change * gram[row, t]
    return intercept(lower, upper, beta, residual)


@kernel_part
def _take_steps(
    gram: Gram,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    residual: Floats,
    centre: float,
    work: Gram,
) -> None:
    """One round of steps. It changes `beta` only."""
    n, width = len(beta), gram.shape[1]
    # The last two are 0 where a coefficient is free to move that way, and infinity where it is not.
    rough, diagonal, no_rise, no_fall = work[0], work[1], work[2], work[3]
    row_bits = _LANES - 1
    while row_bits < n - 1:
        row_bits = 2 * row_bits + 1
    value_bits, best = np.int32(~row_bits), np.int32(-(2**31))
    for t in range(n, width):
        rough[t], diagonal[t], no_rise[t], no_fall[t] = 0.0, 0.0, math.inf, math.inf
    for t in range(n):
        rough[t], diagonal[t] = residual[t] - centre, gram[t, t]
        no_rise[t] = 0.0 if beta[t] < upper[t] else math.inf
        no_fall[t] = 0.0 if beta[t] > lower[t] else math.inf
        best = max(best, _roughly_ranked(rough[t] - no_rise[t], value_bits, t))

    for _ in range(1000 + 2 * n):
        i = np.uint64(best & row_bits)
        top, own = rough[i] - no_rise[i], diagonal[i]
        best = widest = np.int32(0)
        for t in range(width):
            gap = top - rough[t] - no_fall[t]
            curvature = own + diagonal[t] - (gram[i, t] + gram[i, t])
            curvature = curvature if curvature > np.float32(_FLAT) else np.float32(_FLAT)
            gain = np.float32(gap * abs(gap) / curvature).view(np.int32)
            best = max(best, np.int32(gain & value_bits | t))
            widest = max(widest, np.float32(gap).view(np.int32))
        j = np.uint64(best & row_bits)
        if widest < np.float32(0.95 * TOLERANCE).view(np.int32) or j >= n:
            break
        bend = max(np.float64(own) + diagonal[j] - 2.0 * gram[i, j], _FLAT)
        step = min(_OVERSHOOT * (top - rough[j]) / bend, upper[i] - beta[i], beta[j] - lower[j])
        beta[i] = _snapped(beta[i] + step, lower[i], upper[i])
        beta[j] = _snapped(beta[j] - step, lower[j], upper[j])
        for moved in (i, j):
            no_rise[moved] = 0.0 if beta[moved] < upper[moved] else math.inf
            no_fall[moved] = 0.0 if beta[moved] > lower[moved] else math.inf
        best, short_step = np.int32(-(2**31)), np.float32(step)
        for t in range(width):
            rough[t] = value = rough[t] - short_step * (gram[i, t] - gram[j, t])
            best = max(best, _roughly_ranked(value - no_rise[t], value_bits, t))
        if best & row_bits >= n:
            break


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


@kernel_part
def _move_inside(gram: Gram, lower: Floats, upper: Floats, beta: Floats, residual: Floats) -> None:
    """Clip to the bounds, then hand what was cut off to the rows that most want it."""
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


@kernel_part
def _assign(gram: Gram, i: int, value: float, beta: Floats, residual: Floats) -> float:
    row, change = gram[i], value - beta[i]
    beta[i] = value
    for t in range(len(residual)):
        residual[t] -= change * row[t]
    return change


@kernel_part
def _ranked(value: float, row: int) -> int:
    bits = int(np.float64(value).view(np.int64))
    return ((bits ^ ((bits >> 63) & ~_NONE)) & ~_ROW_BITS) | row


@kernel_part
def _roughly_ranked(value: np.float32, value_bits: np.int32, row: int) -> np.int32:
    bits = np.float32(value).view(np.int32)
    # Numba widens each result to 64 bits, which would halve what a vector holds.
    flip = np.int32(np.int32(bits >> 31) & 0x7FFFFFFF)
    return np.int32(np.int32(np.int32(bits ^ flip) & value_bits) | np.int32(row))


@kernel_part
def _snapped(value: float, lower: float, upper: float) -> float:
    """Rounding must not leave a coefficient a hair off its bound, where it would count as free."""
    hair = (upper - lower) * _FLAT
    return upper if value >= upper - hair else lower if value <= lower + hair else value


@kernel
def copy_block(gram: Gram, rows: Ints, block: Gram) -> None:
    for i in range(len(block)):
        row = gram[rows[i]]
        for t in range(len(rows)):
            block[i, t] = row[np.uint64(rows[t])]


@kernel
def fold_margins(
    gram: Gram,
    block: Gram,
    members: Ints,
    place: Ints,
    signs: Floats,
    start: Floats,
    order: Ints,
    starts: Ints,
    margins: Floats,
) -> None:
    """Each row's margin without its fold; untouched where that leaves out a whole class.

    `start` holds the bounds, coefficients and residuals of all the pair's rows. A fold without a
    support vector is solved as it stands.
    """
    n, positives = len(signs), 0
    for t in range(n):
        positives += signs[t] > 0
    state = np.empty((4, n))
    lower, upper, beta, residual = state[0], state[1], state[2], state[3]
    support, factors = np.empty(n, dtype=np.int64), np.empty(n)
    for repeat in range(order.shape[0]):
        for fold in range(starts.shape[1] - 1):
            held_out = order[repeat, starts[repeat, fold] : starts[repeat, fold + 1]]
            for part in range(4):
                for t in range(n):
                    state[part, t] = start[part, t]
            inside, inside_positives = 0, 0
            for row in held_out:
                if place[row] >= 0:
                    lower[place[row]] = upper[place[row]] = 0.0
                    inside += 1
                    inside_positives += signs[place[row]] > 0
            if inside_positives == positives or inside - inside_positives == n - positives:
                continue
            intercept = solve(block, lower, upper, beta, residual)
            found = 0
            for t in range(n if inside < len(held_out) else 0):
                support[found], factors[found] = members[t], beta[t]
                found += beta[t] != 0
            for row in held_out:
                if place[row] >= 0:
                    margin = signs[place[row]] - residual[place[row]]
                else:
                    margin, similar = 0.0, gram[row]
                    for t in range(found):
                        margin += factors[t] * similar[np.uint64(support[t])]
                margins[repeat, row] = margin + intercept

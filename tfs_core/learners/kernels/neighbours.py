"""Exact nearest neighbours and their votes, with a matrix product to say where to look.

The product gives a floor under every squared distance, in single precision. Only the dozen or so
rows whose floors lie within some radius are measured exactly. Those that truly lie within it are
all the rows that do, so the product's rounding never reaches an answer.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel, kernel_part
from tfs_core.learners.kernels.similarity import MISMATCH

Singles = NDArray[np.float32]
Keys = NDArray[np.int32]
"""Floors as integers, which sort as they do, with the row's number in place of the last bits."""

_BLOCK_CELLS = 2**17
_MOST_QUERIES = 320
_STRIPES = 64
# Folding categories onto fewer columns, and clipping numbers, only ever shortens a distance.
_MOST_COLUMNS = 16
_LARGEST = 1e15
_NO_KEY = 2**31 - 1
# Multiplying by this and subtracting twice drops a number's last 17 bits (Veltkamp's split), so
# that distances which differ only by rounding tie.
_SPLITTER = 2.0**17 + 1


def shortlists(
    queries: Floats, X: Floats, levels: Ints, wanted: int
) -> Iterator[tuple[int, Singles, Keys, Keys, Floats]]:
    """For each block of queries, its first, and what `list_nearest` needs, until the next block.

    Rows are dealt into stripes. The `wanted`-th smallest of the stripes' minima is a radius that
    holds as many rows, and only a stripe with a runner-up inside it needs a second look.
    """
    width = int(np.clip(levels, 1, _MOST_COLUMNS).sum())
    error = (width + 8) * 2.0**-22
    # ‖a - b‖² = (a, ‖a‖², 1) · (b, 1, ‖b‖²), with b doubled and negated.
    left = np.zeros((len(queries), width + 2), dtype=np.float32)
    _embed(queries, levels, 1 - error, left)
    right = np.zeros((len(X) + 1, width + 2), dtype=np.float32)
    if queries is X:
        right[:-1] = left
    else:
        _embed(X, levels, 1 - error, right)
    norms = right[:, -2].copy()
    right *= -2
    right[:, -2], right[:, -1] = 1, norms
    right[-1, -1] = np.finfo(np.float32).max / 2
    slack = 8 * error * left[:, -2].astype(np.float64) + 1e-30

    # Blocks share one small buffer: fresh pages from the system would cost more than the product.
    block = min(_MOST_QUERIES, 64 * max(1, _BLOCK_CELLS // 64 // len(right)))
    room = np.empty((len(right) + 3 * _STRIPES) * block, dtype=np.int32)
    for start in range(0, len(queries), block):
        some = left[start : start + block]
        layers = room[: len(room) // block * len(some)].reshape(-1, len(some))
        minima, seconds = layers[:_STRIPES], layers[_STRIPES : 2 * _STRIPES]
        ranked, bits = (
            layers[2 * _STRIPES : 3 * _STRIPES].reshape(-1, _STRIPES),
            layers[3 * _STRIPES :],
        )
        floors = np.matmul(right, some.T, out=bits.view(np.float32))
        layers[: 2 * _STRIPES] = _NO_KEY
        _stripe_minima(bits, minima, seconds)
        ranked[:] = minima.T
        ranked.sort()
        radii = np.full(len(ranked), np.inf)
        if wanted <= min(_STRIPES, len(X)):
            radii = (ranked[:, wanted - 1] | _row_bits(len(floors))).view(np.float32) * 1.001
        yield start, floors, ranked, seconds, radii + slack[start : start + block]


@kernel_part
def list_nearest(
    floors: Singles, ranked: Keys, seconds: Keys, q: int, radius: float, near: Ints
) -> int:
    """List in `near`, roughly in order, every row whose floor for query `q` is within `radius`."""
    n, mask = len(floors) - 1, _row_bits(len(floors))
    outer = np.float32(radius * 1.0001)
    last_key, listed = np.float32(outer).view(np.int32) | mask, 0
    for rank in range(_STRIPES):
        row = ranked[q, rank] & mask
        if ranked[q, rank] > last_key or row >= n:
            break
        near[listed] = row
        listed += 1
    for rank in range(listed):
        first = near[rank]
        if seconds[np.uint64(first) % np.uint64(_STRIPES), q] <= last_key:
            for row in range(first % _STRIPES, n, _STRIPES):
                near[np.uint64(listed)] = row
                listed += (floors[np.uint64(row), q] <= outer) & (row != first)
    return listed


@kernel_part
def keep_nearest(
    queries: Floats,
    query: int,
    X: Floats,
    levels: Ints,
    listed: int,
    wanted: int,
    radius: float,
    near: Ints,
    gaps: Floats,
) -> int:
    """Measure the rows in `near`; keep in order the `wanted` nearest within `radius`, and ties."""
    for t in range(listed):
        distance = 0.0
        for feature in range(len(levels)):
            difference = queries[np.uint64(query), feature] - X[np.uint64(near[t]), feature]
            distance += MISMATCH * (difference != 0) if levels[feature] else difference * difference
        distance = distance if distance < 1e300 else 1e300
        split = distance * _SPLITTER
        gaps[t] = split - (split - distance)
    kept = 0
    for t in range(listed):
        row, gap = near[t], gaps[t]
        if gap <= radius:
            at = kept
            while at and gaps[at - 1] > gap:
                near[at], gaps[at] = near[at - 1], gaps[at - 1]
                at -= 1
            near[at], gaps[at] = row, gap
            kept += 1
            if kept >= wanted:
                radius = gaps[wanted - 1]
                while gaps[kept - 1] > radius:
                    kept -= 1
    return kept


@kernel
def _embed(X: Floats, levels: Ints, shrink: float, out: Singles) -> None:
    for row in range(len(X)):
        column, norm = 0, 0.0
        for feature in range(len(levels)):
            if levels[feature]:
                out[row, np.uint64(column + int(X[row, feature]) % _MOST_COLUMNS)] = 1.0
                column += min(levels[feature], _MOST_COLUMNS)
                norm += 1.0
            else:
                value = min(max(X[row, feature], -_LARGEST), _LARGEST)
                out[row, np.uint64(column)] = value
                column += 1
                norm += value * value
        out[row, -2], out[row, -1] = shrink * norm, 1.0


@kernel
def _stripe_minima(bits: Keys, minima: Keys, seconds: Keys) -> None:
    """Each stripe's two least keys for each query. The last row, far from all, fills up a turn."""
    last = len(bits) - 1
    keep = np.int32(~_row_bits(len(bits)))
    for start in range(0, last, 3 * _STRIPES):
        for s in range(min(_STRIPES, last - start)):
            a, b, c = (
                start + s,
                min(start + s + _STRIPES, last),
                min(start + s + 2 * _STRIPES, last),
            )
            for q in range(bits.shape[1]):
                least, second = minima[s, q], seconds[s, q]
                least, second = _two_least(least, second, bits[np.uint64(a), q], keep, a)
                least, second = _two_least(least, second, bits[np.uint64(b), q], keep, b)
                least, second = _two_least(least, second, bits[np.uint64(c), q], keep, c)
                minima[s, q], seconds[s, q] = least, second


@kernel_part
def _two_least(least: Any, second: Any, bits: Any, keep: np.int32, row: int) -> tuple[Any, Any]:
    """All but `row` are 32-bit integers, whose `min` and `max` mypy cannot follow."""
    key = np.int32(max(bits, np.int32(0)) & keep | row)
    return min(least, key), min(second, max(least, key))


@kernel_part
def _row_bits(n_rows: int) -> int:
    mask = 1
    while mask < n_rows:
        mask = 2 * mask + 1
    return mask


@kernel
def vote(
    start: int,
    floors: Singles,
    ranked: Keys,
    seconds: Keys,
    radii: Floats,
    queries: Floats,
    query_folds: Ints,
    X: Floats,
    levels: Ints,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    folds: Ints,
    k: int,
    wanted: int,
    scores: Floats,
) -> None:
    """Score a block of queries. One whose short list runs out of voters measures every row."""
    n = len(y)
    near, voters = np.empty(n + 1, dtype=np.int64), np.empty(n + 1, dtype=np.int64)
    gaps, reach = np.empty(n + 1), np.empty(n + 1)
    for q in range(len(radii)):
        query, at = start + q, np.uint64(start + q)
        listed = list_nearest(floors, ranked, seconds, q, radii[q], near)
        listed = keep_nearest(queries, query, X, levels, listed, wanted, radii[q], near, gaps)
        for repeat in range(len(folds)):
            own, found = query_folds[repeat, query], 0
            for t in range(listed):
                voters[np.uint64(found)], reach[np.uint64(found)] = near[t], gaps[t]
                found += folds[repeat, np.uint64(near[t])] != own
            if found < k and listed < n:
                found = 0
                for row in range(n):
                    voters[found] = row
                    found += folds[repeat, row] != own
                found = keep_nearest(queries, query, X, levels, found, k, math.inf, voters, reach)
            _share_votes(voters, reach, found, k, y, amounts, weights, scores, repeat, at)


@kernel_part
def _share_votes(
    voters: Ints,
    reach: Floats,
    found: int,
    k: int,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    scores: Floats,
    repeat: int,
    query: np.uint64,
) -> None:
    """The weighted mean of the `k` nearest voters' votes; equal shares if there is no voter."""
    places = min(k, found)
    inside, stop = places, places
    while stop < found and reach[stop] == reach[places - 1]:
        stop += 1
    while stop > places and inside and reach[inside - 1] == reach[places - 1]:
        inside -= 1
    # Counting in whole parts of a place keeps equal shares equal to the last bit.
    total, whole = 0.0, max(1, stop - inside)
    for t in range(stop):
        voter = np.uint64(voters[t])
        parts = weights[voter] * (whole if t < inside else places - inside)
        scores[repeat, query, np.uint64(y[voter])] += parts * amounts[voter]
        total += parts
    for label in range(scores.shape[2]):
        share = scores[repeat, query, label] / total
        scores[repeat, query, label] = share if found else 1 / scores.shape[2]

"""One tree of the random forest, on columns that are cut into bins.

A node is a row of integers: its column, the last bin of its first branch, its first child (0 for a
leaf; the second stands next to it), and while it grows, the start and end of its rows.
"""

import numpy as np
from numpy.typing import NDArray

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel

BINS = 64
Codes = NDArray[np.uint8]
"""(columns, rows): each value's bin."""


@kernel
def grow(
    codes: Codes,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    rows: Ints,
    tried: int,
    chance: int,
    nodes: Ints,
    shares: Floats,
) -> int:
    """Split until every leaf is pure, and count the nodes. `shares` gets their classes' shares.

    The best cut has the largest Σ_side Σ_class weight² / the side's weight, among `tried` columns
    that vary at the node. `chance` seeds the draw of those. `y` and `amounts` are `as_votes`: for
    a number, the same sum is largest where the squared error is least.
    """
    n_classes, columns = shares.shape[1], np.arange(len(codes))
    tally, below = np.zeros((BINS, n_classes)), np.zeros(n_classes)
    sizes, used = np.zeros(BINS), np.zeros(BINS + 1, dtype=np.uint64)
    votes = np.empty(len(y))
    for row in rows:
        votes[row] = weights[row] * amounts[row]
    nodes[0, 3], nodes[0, 4], at, size = 0, len(rows), 0, 1
    while at < size:
        own, counts = rows[nodes[at, 3] : nodes[at, 4]], shares[at]
        total, mixed, one = 0.0, False, np.uint64(own[0])
        for label in range(n_classes):
            counts[label] = 0.0
        for row in own:
            counts[np.uint64(y[np.uint64(row)])] += votes[np.uint64(row)]
            total += weights[np.uint64(row)]
            mixed |= (y[np.uint64(row)] != y[one]) | (amounts[np.uint64(row)] != amounts[one])
        best, varying, nodes[at, 2] = -1.0, 0, 0
        for turn in range(len(columns) if mixed else 0):
            chance = chance * 48271 % 2147483647 or 1
            pick = turn + (chance * (len(columns) - turn) >> 31)
            columns[turn], columns[pick] = columns[pick], columns[turn]
            values, low, high = codes[columns[turn]], BINS, 0
            # Deep in a tree, most columns of a category are constant.
            for row in own:
                if values[np.uint64(row)] != values[one]:
                    break
            else:
                continue
            for row in own:
                place = values[np.uint64(row)]
                tally[place, np.uint64(y[np.uint64(row)])] += votes[np.uint64(row)]
                sizes[place] += weights[np.uint64(row)]
                low, high = min(low, int(place)), max(high, int(place))
            n_used = 0
            for place in range(low, high + 1):
                used[np.uint64(n_used)] = place
                n_used += sizes[np.uint64(place)] > 0
            left = 0.0
            for label in range(n_classes):
                below[label] = 0.0
            for t in range(n_used):
                left += sizes[used[t]]
                first = second = sizes[used[t]] = 0.0
                for label in range(n_classes):
                    below[label] += tally[used[t], label]
                    tally[used[t], label] = 0.0
                    first += below[label] ** 2
                    second += (counts[label] - below[label]) ** 2
                purity = first / left + second / max(total - left, 1e-12 * total)
                if t + 1 < n_used and purity > best:
                    best, nodes[at, 0] = purity, columns[turn]
                    nodes[at, 1] = np.int64(used[t] + used[t + 1] - np.uint64(1)) >> 1
            varying += 1
            if varying == tried:
                break
        for label in range(n_classes):
            counts[label] /= total
        if varying:
            values, middle = codes[nodes[at, 0]], 0
            for t in range(len(own)):
                row = own[t]
                own[t], own[np.uint64(middle)] = own[np.uint64(middle)], row
                middle += values[np.uint64(row)] <= nodes[at, 1]
            nodes[size, 3], nodes[size + 1, 4] = nodes[at, 3], nodes[at, 4]
            nodes[size, 4] = nodes[size + 1, 3] = nodes[at, 3] + middle
            nodes[at, 2], size = size, size + 2
        at += 1
    return size


@kernel
def add_votes(nodes: Ints, shares: Floats, codes: Codes, rows: Ints, votes: Floats) -> None:
    for row in rows:
        at = np.uint64(0)
        while nodes[at, 2]:
            at = np.uint64(nodes[at, 2] + (codes[np.uint64(nodes[at, 0]), row] > nodes[at, 1]))
        for label in range(shares.shape[1]):
            votes[row, label] += shares[at, label]

"""`splits.score_feature` for the usual node, whose rows all weigh 1: the same splits, in integers.

The counts of all classes share one machine word, so a row is tallied, and a cut moved, by one sum.
Most nodes are small, and there the time goes to mispredicted jumps: so the loops avoid them.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.kernels.c45.layout import GAP, Columns, Indices, Records, Tallies
from tfs_core.learners.kernels.c45.splits import LEAF_ROWS, TINY, least_side
from tfs_core.learners.kernels.c45.steps import tree_line, tree_step

_ONE, _SIX, _BIT = np.uint64(1), np.uint64(6), np.uint64(63)


@tree_step
def score_whole_rows(
    columns: Columns,
    tallies: Tallies,
    features: Ints,
    rows: Indices,
    weights: Floats,
    splits: Records,
) -> None:
    """Fill in the splits whose gain is NaN, unless a weight is not 1 or a count might not fit."""
    n_classes, n_rows = len(tallies.weight), np.uint64(len(rows))
    width = np.uint64(min(32, 64 // n_classes))
    table, present, counts = columns.n_log_n, tallies.present, tallies.packed[0]
    wanted = False
    for feature in features:
        wanted |= math.isnan(splits[feature]["gain"])
    if not wanted or n_rows >> width:
        return
    whole, everyone = True, np.uint64(0)
    for i in range(len(rows)):
        whole &= weights[i] == 1.0
        tallies.units[i] = _ONE << width * columns.y[rows[i]]
        everyone += tallies.units[i]
    if not whole:
        return

    for feature in features:
        split = splits[feature]
        if not math.isnan(split["gain"]):
            continue
        n_present = _tally(columns.slots[feature], columns.n_slots[feature], rows, tallies)
        known = everyone - counts[GAP]
        n_known, terms = _unpack(known, n_classes, width, table)
        before, branching, n_choices = table[n_known] - terms, 0.0, np.int64(0)
        if columns.levels[feature]:
            after = 0.0
            for i in range(1, n_present):
                size, terms = _unpack(counts[np.uint64(i)], n_classes, width, table)
                n_choices += size >= LEAF_ROWS
                branching += table[size]
                after += table[size] - terms
            gains = n_choices >= 2
        else:
            least = np.uint64(math.ceil(least_side(float(n_known), n_classes)))
            after, below, cut, n_below = math.inf, np.uint64(0), 0, np.uint64(0)
            for i in range(1, n_present - 1):
                below += counts[np.uint64(i)]
                size, terms = _unpack(below, n_classes, width, table)
                rest, more_terms = _unpack(known - below, n_classes, width, table)
                allowed = min(size, rest) >= least
                left = table[size] + table[rest] - terms - more_terms
                n_choices += allowed
                if allowed & (left < after - TINY):
                    after, cut, n_below = left, i, size
            split["lower"], split["upper"] = present[cut], present[cut + 1]
            branching = table[n_below] + table[n_known - n_below]
            after += table[n_choices] / max(1, n_choices)
            gains = before - after >= TINY * len(rows)
        gained = max(0.0, before - after)
        split["gain"] = gained / len(rows) if gains else -1.0
        spread = table[n_rows] - branching - table[n_rows - n_known]
        split["ratio"] = gained / spread if gains else 0.0


@tree_line
def _tally(slots: Indices, n_slots: int, rows: Indices, tallies: Tallies) -> np.int64:
    """List the slots met, in order and `GAP` always first, with their packed counts."""
    counts, spare, present = tallies.packed[0], tallies.packed[1], tallies.present
    seen, units, n_present = tallies.seen, tallies.units, np.uint64(0)
    if n_slots <= 3 * len(rows):
        for i in range(len(rows)):
            spare[slots[rows[i]]] += units[i]
        for slot in range(n_slots):
            count, spare[slot] = spare[slot], 0
            counts[n_present], present[n_present] = count, slot
            n_present += np.uint64((count != 0) | (slot == GAP))
        return np.int64(n_present)

    # A bit per slot met: a slot's place in the list is the number of bits before its own.
    n_words, seen[0] = (n_slots + 63) >> 6, 1 << GAP
    for row in rows:
        seen[slots[row] >> _SIX] |= _ONE << (slots[row] & _BIT)
    for word in range(n_words):
        tallies.bits_before[word] = n_present
        n_present += _count_bits(seen[word])
    for i in range(len(rows) + 1):
        counts[i] = 0
    for i in range(len(rows)):
        met = slots[rows[i]]
        lower_bits = seen[met >> _SIX] & ((_ONE << (met & _BIT)) - _ONE)
        place = tallies.bits_before[met >> _SIX] + _count_bits(lower_bits)
        counts[place] += units[i]
        present[place] = met
    for word in range(n_words):
        seen[word] = 0
    return np.int64(n_present)


@tree_line
def _unpack(
    counts: np.uint64, n_classes: int, width: np.uint64, table: Floats
) -> tuple[np.uint64, float]:
    """The sum of the packed counts n, and of n ln n."""
    mask = (_ONE << width) - _ONE
    first, second, rest = counts & mask, counts >> width & mask, counts >> width >> width
    size, terms = first + second, table[first] + table[second]
    if n_classes > 2:
        size += rest & mask
        terms += table[rest & mask]
        rest >>= width
        while rest:
            size += rest & mask
            terms += table[rest & mask]
            rest >>= width
    return size, terms


@intrinsic
def _count_bits(_context: Any, bits: Any = None) -> Any:
    """How many bits are set, as one machine instruction."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint64(bits), emit

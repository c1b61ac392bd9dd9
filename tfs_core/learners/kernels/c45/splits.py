"""Choosing a node's test by gain ratio. Information is in nats, summed over rows.

The usual node, whose rows all weigh 1, gets the same splits in integers. The counts of all classes
share one machine word, so a row is tallied, and a cut moved, by one sum. Most nodes are small, and
there the time goes to mispredicted jumps: so those loops avoid them.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel_stage
from tfs_core.learners.kernels.c45.layout import (
    GAP,
    Indices,
    Memo,
    Records,
    SortedColumns,
    Tallies,
    tree_line,
    tree_step,
)

LEAF_ROWS = 2.0
"""At least two branches of a split must hold this much weight."""
TINY = 1e-6
"""Weights, gains and ratios closer than this are equal."""
_GAIN_SLACK = 1e-3 * math.log(2)
_ONE, _SIX, _BIT = np.uint64(1), np.uint64(6), np.uint64(63)


@tree_step
def pick_feature(splits: Records, features: Ints, levels: Ints, n_training: int) -> int:
    """The best gain ratio among the splits of at least average gain, or -1.

    A category with nearly a value per row gains by luck, so it is left out of the average.
    """
    many = 0.3 * n_training
    all_many = True
    for feature in features:
        all_many &= levels[feature] >= many
    total, voters = 0.0, 0
    for feature in features:
        if splits[feature]["gain"] >= 0 and (all_many or levels[feature] < many):
            total += splits[feature]["gain"]
            voters += 1
    best, best_ratio = -1, 0.0
    if voters:
        for feature in features:
            split = splits[feature]
            if split["gain"] >= total / voters - _GAIN_SLACK and split["ratio"] > best_ratio + TINY:
                best, best_ratio = feature, split["ratio"]
    return best


@tree_step
def recall(memo: Memo, rows: Indices, weights: Floats) -> int:
    """The memo's line for these weighted rows. A gain not yet known for them is NaN.

    Leaving out one row changes only the nodes on its path, and dropping a feature only those
    below its tests, so in a search most nodes have been met before.
    """
    key = np.uint64(0)
    for i in range(len(rows)):
        bits = np.float64(weights[i]).view(np.uint64) + rows[i] * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        key += bits ^ (bits >> np.uint64(31))
    line = np.int64(key % np.uint64(len(memo.keys)))
    if memo.keys[line] != key:
        memo.keys[line] = key
        for feature in range(memo.splits.shape[1]):
            memo.splits[line, feature]["gain"] = np.nan
    return int(line)


@tree_step
def score_feature(
    columns: SortedColumns,
    tallies: Tallies,
    feature: int,
    rows: Indices,
    weights: Floats,
    counts: Floats,
    split: Any,
) -> None:
    """Write the feature's best split of the rows, whose class weights are `counts`."""
    table, sizes, information = columns.n_log_n, tallies.sizes, tallies.information
    numeric = columns.levels[feature] == 0
    n_present = _tally(columns, tallies, feature, rows, weights)

    # For a number, entry i is about the cut after the i-th value; for a category, about branch i.
    total = known = before = 0.0
    for label in range(len(counts)):
        if counts[label] == 0:
            continue
        tally = tallies.weight[label]
        in_class = counts[label] - tally[GAP]
        tally[GAP] = 0.0
        total += counts[label]
        known += in_class
        below, term = 0.0, _n_log_n(table, in_class)
        before -= term
        for i in range(n_present):
            weight = tally[tallies.present[i]]
            tally[tallies.present[i]] = 0.0
            if numeric:
                below += weight
                term = _n_log_n(table, below) + _n_log_n(table, in_class - below)
            else:
                below, term = weight, _n_log_n(table, weight)
            sizes[i] += below
            information[i] -= term
    before += _n_log_n(table, known)

    split["gain"], split["ratio"] = -1.0, 0.0
    after = branching = 0.0
    if numeric:
        least = least_side(known, len(counts))
        after, n_cuts = np.inf, 0
        for i in range(n_present - 1):
            if sizes[i] >= least and known - sizes[i] >= least:
                n_cuts += 1
                sides = _n_log_n(table, sizes[i]) + _n_log_n(table, known - sizes[i])
                if sides + information[i] < after - TINY:
                    after, branching = sides + information[i], sides
                    split["lower"], split["upper"] = tallies.present[i], tallies.present[i + 1]
        if n_cuts == 0:
            return
        # The cost of naming one cut among many.
        after += math.log(n_cuts)
        if before - after < TINY * total:
            return
    else:
        large = 0
        for i in range(n_present):
            large += sizes[i] >= LEAF_ROWS - TINY
            branching += _n_log_n(table, sizes[i])
            after += information[i]
        if large < 2:
            return
        after += branching

    # Rows with a gap gain nothing, and count as one more branch.
    gained = max(0.0, before - after)
    split["gain"] = gained / total
    split["ratio"] = gained / (_n_log_n(table, total) - branching - _n_log_n(table, total - known))


@kernel_stage
def least_side(known: float, n_classes: int) -> float:
    """The weight that a number's cut must leave on either side."""
    return min(25.0, max(LEAF_ROWS, 0.1 * known / n_classes)) - TINY


@kernel_stage
def _tally(
    columns: SortedColumns, tallies: Tallies, feature: int, rows: Indices, weights: Floats
) -> int:
    """Add up the rows by class and slot, and list the slots met. A set of bits sorts them."""
    slots, seen = columns.slots[feature], tallies.seen
    for i in range(len(rows)):
        slot = np.uint64(slots[rows[i]])
        tallies.weight[columns.y[rows[i]], slot] += weights[i]
        seen[slot >> np.uint64(6)] |= np.uint64(1) << (slot & np.uint64(63))
    seen[0] &= ~np.uint64(1 << GAP)
    n_present = 0
    for word in range((columns.n_slots[feature] + 63) >> 6):
        bits = seen[word]
        seen[word] = 0
        while bits:
            tallies.present[n_present] = 64 * word + _lowest_bit(bits)
            tallies.sizes[n_present] = tallies.information[n_present] = 0.0
            n_present += 1
            bits &= bits - np.uint64(1)
    return n_present


@tree_step
def _n_log_n(table: Floats, weight: float) -> float:
    whole = np.uint32(np.int64(weight))
    if whole == weight:
        return table[whole]
    return weight * math.log(weight) if weight > 0 else 0.0


@intrinsic
def _lowest_bit(_context: Any, bits: Any = None) -> Any:
    """The position of the lowest set bit, as one machine instruction."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(bits), emit


@tree_step
def score_whole_rows(
    columns: SortedColumns,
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
        n_present = _tally_whole(columns.slots[feature], columns.n_slots[feature], rows, tallies)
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
def _tally_whole(slots: Indices, n_slots: int, rows: Indices, tallies: Tallies) -> np.int64:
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

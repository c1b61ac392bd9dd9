"""Choosing a node's test by gain ratio. Information is in nats, summed over rows."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel_stage
from tfs_core.learners.kernels.c45.layout import GAP, Columns, Indices, Memo, Records, Tallies
from tfs_core.learners.kernels.c45.steps import tree_step

LEAF_ROWS = 2.0
"""At least two branches of a split must hold this much weight."""
TINY = 1e-6
"""Weights, gains and ratios closer than this are equal."""
_GAIN_SLACK = 1e-3 * math.log(2)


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
    columns: Columns,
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
def _tally(columns: Columns, tallies: Tallies, feature: int, rows: Indices, weights: Floats) -> int:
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

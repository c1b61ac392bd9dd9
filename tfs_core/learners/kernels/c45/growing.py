"""Growing a tree.

Children always stand after their parent in `Workspace.nodes`, so going forward grows a tree and
going backward prunes it, without recursion. A step that runs out of room returns `FULL`.
"""

import math
from typing import Any

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel_stage
from tfs_core.learners.kernels.c45.layout import (
    GAP,
    Memo,
    SortedColumns,
    Tallies,
    Workspace,
    tree_step,
)
from tfs_core.learners.kernels.c45.splits import (
    LEAF_ROWS,
    TINY,
    pick_feature,
    recall,
    score_feature,
    score_whole_rows,
)

FULL = -1


@tree_step
def plant(
    columns: SortedColumns, space: Workspace, rows: Ints, weights: Floats, folds: Ints, fold: int
) -> None:
    """Make a root of the rows outside the fold."""
    for label in range(space.counts.shape[1]):
        space.counts[0, label] = 0.0
    end, total = 0, 0.0
    for i in range(len(rows)):
        if folds[i] != fold:
            space.rows[end], space.weights[end] = rows[i], weights[i]
            space.counts[0, columns.y[rows[i]]] += weights[i]
            space.in_training[rows[i]] = True
            total += weights[i]
            end += 1
    root = space.nodes[0]
    root["start"], root["end"], root["weight"], root["branches"] = 0, end, total, 0


@kernel_stage
def grow(
    columns: SortedColumns, space: Workspace, tallies: Tallies, memo: Memo, features: Ints
) -> int:
    """Split every node that is mixed, heavy enough and has a test that gains."""
    n_training = top = space.nodes[0]["end"]
    at, n_nodes = 0, 1
    while at < n_nodes:
        node = space.nodes[at]
        if node["weight"] >= 2 * LEAF_ROWS - TINY and wrong_weight(space, at) > TINY:
            rows = space.rows[node["start"] : node["end"]]
            weights = space.weights[node["start"] : node["end"]]
            splits = memo.splits[recall(memo, rows, weights)]
            score_whole_rows(columns, tallies, features, rows, weights, splits)
            for feature in features:
                if math.isnan(splits[feature]["gain"]):
                    score_feature(
                        columns, tallies, feature, rows, weights, space.counts[at], splits[feature]
                    )
            best = pick_feature(splits, features, columns.levels, n_training)
            if best >= 0:
                _set_test(columns, space, node, best, splits[best])
                top = branch_out(columns, space, at, n_nodes, top)
                if top == FULL:
                    return FULL
                n_nodes += node["branches"]
        at += 1
    return n_nodes


@tree_step
def _set_test(
    columns: SortedColumns, space: Workspace, node: Any, feature: int, split: Any
) -> None:
    """A number's threshold is the largest training value up to the middle of the cut."""
    node["feature"] = feature
    if columns.levels[feature]:
        node["branches"], node["cut"], node["threshold"] = columns.levels[feature], 0, np.nan
        return
    slots, values, order = columns.slots[feature], columns.values[feature], columns.order[feature]
    lower, upper = values[split["lower"]], values[split["upper"]]
    # A little past the middle, so that rounding in scaled values cannot hide one that lies on it.
    middle = lower + (upper - lower) * (0.5 + 1e-9)
    low, high = 0, len(order)
    while high - low > 1:
        probe = (low + high) >> 1
        slot = slots[order[probe]]
        if slot != GAP and slot < split["upper"] and values[slot] <= middle:
            low = probe
        else:
            high = probe
    while not space.in_training[order[low]]:
        low -= 1
    cut = slots[order[low]]
    node["branches"], node["cut"], node["threshold"] = 2, cut, values[cut]


@tree_step
def branch_out(columns: SortedColumns, space: Workspace, at: int, first: int, top: int) -> int:
    """Make a node's children from `first`, with their rows from `top`. Returns the new top.

    A row with a gap goes down every branch, in proportion to the rows without one.
    """
    nodes, counts, node = space.nodes, space.counts, space.nodes[at]
    last, cut = first + node["branches"], node["cut"]
    if last >= len(nodes):
        return FULL
    node["first"] = first
    slots = columns.slots[node["feature"]]
    rows = space.rows[node["start"] : node["end"]]
    weights = space.weights[node["start"] : node["end"]]
    for child in range(first, last):
        nodes[child]["branches"] = nodes[child]["end"] = 0
        for label in range(counts.shape[1]):
            counts[child, label] = 0.0

    # A fork in two is the usual one: there the counts and places of rows stay in registers.
    gaps, n_second, fork = 0, 0, node["branches"] == 2
    for i in range(len(rows)):
        slot = slots[rows[i]]
        if slot == GAP:
            gaps += 1
        else:
            branch = branch_of(slot, cut)
            counts[np.uint32(first + branch), columns.y[rows[i]]] += weights[i]
            n_second += branch
            if not fork:
                nodes[np.uint32(first + branch)]["end"] += 1
    if fork:
        nodes[first]["end"], nodes[first + 1]["end"] = len(rows) - gaps - n_second, n_second
    known = 0.0
    for child in range(first, last):
        weight = 0.0
        for label in range(counts.shape[1]):
            weight += counts[child, label]
        nodes[child]["weight"] = weight
        known += weight
    for child in range(first, last):
        share = nodes[child]["weight"] / known if known > 0 else 1 / node["branches"]
        size = nodes[child]["end"] + (gaps if share > 0 else 0)
        space.shares[child] = share
        nodes[child]["start"] = nodes[child]["end"] = top
        top += size
    if top > len(space.rows):
        return FULL

    if fork and not gaps:
        left, right, boundary = nodes[first]["start"], nodes[first + 1]["start"], max(1, cut)
        for i in range(len(rows)):
            second = np.int64(slots[rows[i]] > boundary)
            end = np.uint64(left + second * (right - left))
            space.rows[end], space.weights[end] = rows[i], weights[i]
            left, right = left + 1 - second, right + second
        nodes[first]["end"], nodes[first + 1]["end"] = left, right
        return top
    for i in range(len(rows)):
        slot = slots[rows[i]]
        if slot != GAP:
            way = np.uint32(first + branch_of(slot, cut))
            end = np.uint64(nodes[way]["end"])
            space.rows[end], space.weights[end] = rows[i], weights[i]
            nodes[way]["end"] += 1
            continue
        for child in range(first, last):
            if space.shares[child] > 0:
                part, place = weights[i] * space.shares[child], nodes[child]["end"]
                space.rows[place], space.weights[place] = rows[i], part
                counts[child, columns.y[rows[i]]] += part
                nodes[child]["weight"] += part
                nodes[child]["end"] += 1
    return top


@tree_step
def branch_of(slot: int, cut: int) -> int:
    """The branch that a known value takes."""
    return int(slot > cut) if cut else slot - 1


@tree_step
def wrong_weight(space: Workspace, at: int) -> float:
    """The weight outside a node's commonest class."""
    commonest = 0.0
    for label in range(space.counts.shape[1]):
        commonest = max(commonest, space.counts[at, label])
    return max(0.0, space.nodes[at]["weight"] - commonest)

"""Growing, pruning and applying a tree.

Children always stand after their parent in `Workspace.nodes`, so going forward grows a tree and
going backward prunes it, without recursion. A step that runs out of room returns `FULL`.
"""

import math
from typing import Any

import numpy as np
from scipy.special import ndtri

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel
from tfs_core.learners.c45.layout import (
    GAP,
    Columns,
    Memo,
    Records,
    Tallies,
    Workspace,
    kernel_part,
)
from tfs_core.learners.c45.splits import LEAF_ROWS, TINY, pick_feature, recall, score_feature

FULL = -1
CONFIDENCE = 0.25
SIMPLER_WINS = 0.1
"""Pruning prefers the smaller tree unless it is expected to make this many more errors."""
_Z = float(ndtri(1 - CONFIDENCE))


@kernel
def fit_folds(
    columns: Columns,
    space: Workspace,
    tallies: Tallies,
    memo: Memo,
    X: Floats,
    features: Ints,
    rows: Ints,
    weights: Floats,
    folds: Ints,
    n_folds: int,
    scores: Floats,
) -> int:
    """Add to `scores` each fold's, from the tree of the other rows; fold -1 only ever trains.

    The last tree stays in `space`. Returns how many nodes it takes there, or `FULL`.
    """
    n_nodes = 0
    for fold in range(n_folds):
        _plant(columns, space, rows, weights, folds, fold)
        n_nodes = _grow(columns, space, tallies, memo, features)
        if n_nodes != FULL:
            n_nodes = _prune(columns, space, n_nodes)
        for i in range(len(rows)):
            space.in_training[rows[i]] = False
            if folds[i] == fold and n_nodes != FULL:
                _descend(
                    space.nodes, space.counts, space.pending, space.shares, X[rows[i]], scores[i]
                )
        if n_nodes == FULL:
            break
    return n_nodes


@kernel
def apply_tree(
    nodes: Records, counts: Floats, pending: Ints, shares: Floats, X: Floats, scores: Floats
) -> None:
    for row in range(len(X)):
        _descend(nodes, counts, pending, shares, X[row], scores[row])


@kernel_part
def expected_errors(weight: float, wrong: float) -> float:
    """A leaf's errors at the upper confidence limit of its error rate.

    Exact for no error, the normal approximation from one error on, and a straight line between.
    """
    if weight < TINY:
        return 0.0
    at_least_one = max(wrong, 1.0)
    if at_least_one + 0.5 >= weight:
        limit = max(weight, at_least_one)
    else:
        seen = at_least_one + 0.5
        spread = _Z * math.sqrt(seen * (1 - seen / weight) + _Z * _Z / 4)
        limit = weight * (seen + _Z * _Z / 2 + spread) / (weight + _Z * _Z)
    if wrong >= 1:
        return limit
    flawless = weight * (1 - math.exp(math.log(CONFIDENCE) / weight))
    return wrong + flawless + wrong * (limit - 1 - flawless)


@kernel_part
def _plant(
    columns: Columns, space: Workspace, rows: Ints, weights: Floats, folds: Ints, fold: int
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


@kernel_part
def _grow(columns: Columns, space: Workspace, tallies: Tallies, memo: Memo, features: Ints) -> int:
    """Split every node that is mixed, heavy enough and has a test that gains."""
    n_training = top = space.nodes[0]["end"]
    at, n_nodes = 0, 1
    while at < n_nodes:
        node = space.nodes[at]
        if node["weight"] >= 2 * LEAF_ROWS - TINY and _wrong(space, at) > TINY:
            rows = space.rows[node["start"] : node["end"]]
            weights = space.weights[node["start"] : node["end"]]
            splits = memo.splits[recall(memo, rows, weights)]
            for feature in features:
                if math.isnan(splits[feature]["gain"]):
                    score_feature(
                        columns, tallies, feature, rows, weights, space.counts[at], splits[feature]
                    )
            best = pick_feature(splits, features, columns.levels, n_training)
            if best >= 0:
                _set_test(columns, space, node, best, splits[best])
                top = _branch(columns, space, at, n_nodes, top)
                if top == FULL:
                    return FULL
                n_nodes += node["branches"]
        at += 1
    return n_nodes


@kernel_part
def _set_test(columns: Columns, space: Workspace, node: Any, feature: int, split: Any) -> None:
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


@kernel_part
def _branch(columns: Columns, space: Workspace, at: int, first: int, top: int) -> int:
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

    gaps = 0
    for i in range(len(rows)):
        slot = np.int64(slots[rows[i]])
        if slot == GAP:
            gaps += 1
        else:
            child = np.uint32(first + (np.int64(slot > cut) if cut else slot - 1))
            counts[child, columns.y[rows[i]]] += weights[i]
            nodes[child]["end"] += 1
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

    for i in range(len(rows)):
        slot = np.int64(slots[rows[i]])
        if slot != GAP:
            child = np.uint32(first + (np.int64(slot > cut) if cut else slot - 1))
            end = np.uint64(nodes[child]["end"])
            space.rows[end], space.weights[end] = rows[i], weights[i]
            nodes[child]["end"] += 1
            continue
        for child in range(first, last):
            if space.shares[child] > 0:
                part, place = weights[i] * space.shares[child], nodes[child]["end"]
                space.rows[place], space.weights[place] = rows[i], part
                counts[child, columns.y[rows[i]]] += part
                nodes[child]["weight"] += part
                nodes[child]["end"] += 1
    return top


@kernel_part
def _prune(columns: Columns, space: Workspace, n_nodes: int) -> int:
    """From the leaves up, replace a subtree by a leaf or its largest branch if that errs no more."""
    nodes = space.nodes
    # First drop the subtrees that correct no training error.
    for at in range(n_nodes - 1, -1, -1):
        node = nodes[at]
        node["errors"] = _wrong(space, at)
        below = _errors_below(nodes, node)
        if node["branches"] and below < node["errors"] - 1e-3:
            node["errors"] = below
        else:
            node["branches"] = 0
        space.pending[at] = at

    top, n_pending = nodes[n_nodes - 1]["end"], n_nodes
    while n_pending:
        n_pending -= 1
        at = space.pending[n_pending]
        node = nodes[at]
        node["errors"] = as_leaf = expected_errors(node["weight"], _wrong(space, at))
        if node["branches"] == 0:
            continue
        as_tree = _errors_below(nodes, node)
        end = _copy_largest_branch(columns, space, at, n_nodes, top)
        if end == FULL:
            return FULL
        as_branch = 0.0
        for copy in range(n_nodes, end):
            if nodes[copy]["branches"] == 0:
                as_branch += expected_errors(nodes[copy]["weight"], _wrong(space, copy))

        if as_leaf <= min(as_tree, as_branch) + SIMPLER_WINS + TINY:
            node["branches"] = 0
        elif as_branch <= as_tree + SIMPLER_WINS + TINY:
            # The raised branch has new rows, so it is pruned again.
            nodes[at] = nodes[n_nodes]
            for copy in range(n_nodes, end):
                space.pending[n_pending] = at if copy == n_nodes else copy
                n_pending += 1
            top, n_nodes = nodes[end - 1]["end"], end
        else:
            node["errors"] = as_tree
    return n_nodes


@kernel_part
def _copy_largest_branch(columns: Columns, space: Workspace, at: int, root: int, top: int) -> int:
    """Send all of a node's rows down a copy of its largest branch. Returns where the copy ends."""
    nodes, node = space.nodes, space.nodes[at]
    largest = node["first"]
    for child in range(largest + 1, largest + node["branches"]):
        if nodes[child]["weight"] >= nodes[largest]["weight"] - TINY:
            largest = child
    nodes[root] = node
    nodes[root]["original"] = largest
    for label in range(space.counts.shape[1]):
        space.counts[root, label] = space.counts[at, label]

    here, end = root, root + 1
    while here < end:
        copy, original = nodes[here], nodes[nodes[here]["original"]]
        copy["branches"], copy["feature"] = original["branches"], original["feature"]
        copy["cut"], copy["threshold"] = original["cut"], original["threshold"]
        if copy["branches"]:
            top = _branch(columns, space, here, end, top)
            if top == FULL:
                return FULL
            for branch in range(copy["branches"]):
                nodes[end + branch]["original"] = original["first"] + branch
            end += copy["branches"]
        here += 1
    return end if end < len(nodes) else FULL


@kernel_part
def _wrong(space: Workspace, at: int) -> float:
    """The weight outside a node's commonest class."""
    commonest = 0.0
    for label in range(space.counts.shape[1]):
        commonest = max(commonest, space.counts[at, label])
    return max(0.0, space.nodes[at]["weight"] - commonest)


@kernel_part
def _errors_below(nodes: Records, node: Any) -> float:
    errors = 0.0
    for branch in range(node["branches"]):
        errors += nodes[node["first"] + branch]["errors"]
    return errors


@kernel_part
def _descend(
    nodes: Records, counts: Floats, pending: Ints, shares: Floats, x: Floats, scores: Floats
) -> None:
    """Add one row's class shares. At a gap it takes every branch; at an empty one it stops."""
    pending[0], shares[0], n_pending = 0, 1.0, 1
    while n_pending:
        n_pending -= 1
        at, share = pending[n_pending], shares[n_pending]
        node = nodes[at]
        if node["branches"]:
            value, first = x[node["feature"]], node["first"]
            if not math.isnan(node["threshold"]) and not math.isnan(value):
                value = 1.0 if value > node["threshold"] else 0.0
            if not 0 <= value < node["branches"]:
                below = 0.0
                for child in range(first, first + node["branches"]):
                    below += nodes[child]["weight"]
                for child in range(first, first + node["branches"]):
                    if nodes[child]["weight"] > 0:
                        pending[n_pending] = child
                        shares[n_pending] = share * nodes[child]["weight"] / below
                        n_pending += 1
                continue
            if nodes[first + int(value)]["weight"] > 0:
                pending[n_pending] = first + int(value)
                n_pending += 1
                continue
        for label in range(len(scores)):
            part = counts[at, label] / node["weight"] if node["weight"] > 0 else 1 / len(scores)
            scores[label] += share * part

"""From rows to trees, their error-based pruning with subtree raising, and from trees to scores."""

import math
from typing import Any

from scipy.special import ndtri

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel_stage
from tfs_core.learners.kernels.c45.growing import (
    FULL,
    branch_of,
    branch_out,
    grow,
    plant,
    wrong_weight,
)
from tfs_core.learners.kernels.c45.layout import (
    Indices,
    Memo,
    Records,
    SortedColumns,
    Tallies,
    Workspace,
    tree_kernel,
    tree_step,
)
from tfs_core.learners.kernels.c45.splits import TINY, score_feature

CONFIDENCE = 0.25
SIMPLER_WINS = 0.1
"""Pruning prefers the smaller tree unless it is expected to make this many more errors."""
_Z = float(ndtri(1 - CONFIDENCE))


@tree_kernel
def fit_folds(
    columns: SortedColumns,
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
        plant(columns, space, rows, weights, folds, fold)
        n_nodes = grow(columns, space, tallies, memo, features)
        if n_nodes != FULL:
            n_nodes = prune(columns, space, n_nodes)
        for i in range(len(rows)):
            space.in_training[rows[i]] = False
            if folds[i] == fold and n_nodes != FULL:
                _descend(
                    space.nodes, space.counts, space.pending, space.shares, X[rows[i]], scores[i]
                )
        if n_nodes == FULL:
            break
    return n_nodes


@tree_kernel
def apply_tree(
    nodes: Records, counts: Floats, pending: Ints, shares: Floats, X: Floats, scores: Floats
) -> None:
    for row in range(len(X)):
        _descend(nodes, counts, pending, shares, X[row], scores[row])


@tree_step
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


@tree_kernel
def score_one_feature(
    columns: SortedColumns,
    tallies: Tallies,
    feature: int,
    rows: Indices,
    weights: Floats,
    counts: Floats,
    splits: Records,
) -> None:
    score_feature(columns, tallies, feature, rows, weights, counts, splits[feature])


@kernel_stage
def prune(columns: SortedColumns, space: Workspace, n_nodes: int) -> int:
    """From the leaves up, a subtree gives way to a leaf or its largest branch, if no worse."""
    nodes = space.nodes
    # First drop the subtrees that correct no training error.
    for at in range(n_nodes - 1, -1, -1):
        node = nodes[at]
        node["errors"] = wrong_weight(space, at)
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
        node["link"] = -1
        node["errors"] = as_leaf = expected_errors(node["weight"], wrong_weight(space, at))
        if node["branches"] == 0:
            continue
        as_tree = _errors_below(nodes, node)
        largest = node["first"]
        for child in range(largest + 1, largest + node["branches"]):
            if nodes[child]["weight"] >= nodes[largest]["weight"] - TINY:
                largest = child

        # With gaps, new rows change every fraction in the branch, so only a full copy can tell.
        as_branch = 0.0 if columns.has_gaps else _errors_if_raised(columns, space, at, largest)
        end = n_nodes
        if as_branch <= as_tree + SIMPLER_WINS + TINY:
            end = _copy_branch(columns, space, at, largest, n_nodes, top)
            if end == FULL:
                return FULL
            as_branch = 0.0
            for copy in range(n_nodes, end):
                if nodes[copy]["branches"] == 0:
                    as_branch += expected_errors(nodes[copy]["weight"], wrong_weight(space, copy))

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


@tree_step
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


@tree_step
def _errors_if_raised(columns: SortedColumns, space: Workspace, at: int, largest: int) -> float:
    """The expected errors of a node's largest branch, once it has the other branches' rows too."""
    nodes, first = space.nodes, space.nodes[at]["first"]
    reached = 0
    for child in range(first, first + nodes[at]["branches"]):
        if child == largest:
            continue
        for i in range(nodes[child]["start"], nodes[child]["end"]):
            row, leaf = space.rows[i], largest
            while nodes[leaf]["branches"]:
                slot = columns.slots[nodes[leaf]["feature"], row]
                leaf = nodes[leaf]["first"] + branch_of(slot, nodes[leaf]["cut"])
            space.arrivals[leaf, columns.y[row]] += space.weights[i]
            if nodes[leaf]["link"] < 0:
                nodes[leaf]["link"], reached = reached, leaf

    errors = nodes[largest]["errors"]
    while reached:
        weight = commonest = 0.0
        for label in range(space.counts.shape[1]):
            count = space.counts[reached, label] + space.arrivals[reached, label]
            weight, commonest = weight + count, max(commonest, count)
            space.arrivals[reached, label] = 0.0
        done = nodes[reached]
        errors += expected_errors(weight, weight - commonest) - done["errors"]
        reached, done["link"] = done["link"], -1
    return errors


@kernel_stage
def _copy_branch(
    columns: SortedColumns, space: Workspace, at: int, largest: int, root: int, top: int
) -> int:
    """Send all of a node's rows down a copy of its largest branch. Returns where the copy ends."""
    nodes = space.nodes
    nodes[root] = nodes[at]
    nodes[root]["link"] = largest
    for label in range(space.counts.shape[1]):
        space.counts[root, label] = space.counts[at, label]

    here, end = root, root + 1
    while here < end:
        copy, original = nodes[here], nodes[nodes[here]["link"]]
        copy["branches"], copy["feature"] = original["branches"], original["feature"]
        copy["cut"], copy["threshold"] = original["cut"], original["threshold"]
        if copy["branches"]:
            top = branch_out(columns, space, here, end, top)
            if top == FULL:
                return FULL
            for branch in range(copy["branches"]):
                nodes[end + branch]["link"] = original["first"] + branch
            end += copy["branches"]
        here += 1
    return end if end < len(nodes) else FULL


@tree_step
def _errors_below(nodes: Records, node: Any) -> float:
    errors = 0.0
    for branch in range(node["branches"]):
        errors += nodes[node["first"] + branch]["errors"]
    return errors

"""The kernels that Python calls: from rows to trees, and from trees to scores."""

import math

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.kernels.c45.growing import FULL, grow, plant
from tfs_core.learners.kernels.c45.layout import Columns, Indices, Memo, Records, Tallies, Workspace
from tfs_core.learners.kernels.c45.pruning import prune
from tfs_core.learners.kernels.c45.splits import score_feature
from tfs_core.learners.kernels.c45.steps import tree_kernel, tree_step


@tree_kernel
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
    columns: Columns,
    tallies: Tallies,
    feature: int,
    rows: Indices,
    weights: Floats,
    counts: Floats,
    splits: Records,
) -> None:
    score_feature(columns, tallies, feature, rows, weights, counts, splits[feature])

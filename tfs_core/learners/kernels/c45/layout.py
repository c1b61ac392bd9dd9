"""The arrays that a tree is grown from and in, and how its steps are compiled.

All arrays are made here, so no step allocates, and none counts references: with some thirty arrays
handed on at every node, that makes a search up to 1.8 times slower. Numba does not promise to keep
the switch for it, so its version is capped.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray
from scipy.special import xlogy

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import Function, kernel

# Unsigned, which spares the kernels a test for negative indices.
Indices = NDArray[np.uint32]
Records = NDArray[np.void]

GAP = 0
"""The slot of a missing value."""

NODE = np.dtype(
    [
        ("branches", "i8"),  # 0 for a leaf
        ("first", "i8"),  # its children stand side by side from here
        ("feature", "i8"),
        ("threshold", "f8"),  # the first branch takes values up to this; NaN for a category
        ("cut", "i8"),  # the threshold's slot; 0 for a category
        ("weight", "f8"),
        ("errors", "f8"),
        ("start", "i8"),  # its rows are `Workspace.rows[start:end]`
        ("end", "i8"),
        ("link", "i8"),  # while raising: the node that it copies, or the next leaf with arrivals
    ]
)
SPLIT = np.dtype(
    [
        ("gain", "f8"),  # negative when the feature offers no split
        ("ratio", "f8"),
        ("lower", "i4"),  # the slots on either side of a number's cut
        ("upper", "i4"),
    ]
)


class SortedColumns(NamedTuple):
    """A table, sorted once. The 2-D arrays have a row per feature."""

    slots: Indices
    """Per table row: `GAP`, 1 + a category's code, or a number's rank among the distinct ones."""
    values: Floats
    """The number in each slot."""
    order: Ints
    """The table's rows by ascending value, gaps last."""
    n_slots: Ints
    levels: Ints
    y: Indices
    n_log_n: Floats
    """n ln n for every whole number of rows."""
    has_gaps: bool


class Workspace(NamedTuple):
    """Room for one tree at a time."""

    nodes: Records
    counts: Floats
    """The weight of each class at each node."""
    arrivals: Floats
    """The same of the rows that raising would add to a leaf. Zero between uses."""
    rows: Indices
    weights: Floats
    pending: Ints
    shares: Floats
    """With `pending`, a stack of nodes."""
    in_training: Bools


class Tallies(NamedTuple):
    """Room for scoring one feature at one node. What is kept per slot is zero between uses."""

    weight: Floats
    """Per class and slot."""
    seen: NDArray[np.uint64]
    """A bit per slot."""
    present: Indices
    sizes: Floats
    information: Floats
    packed: NDArray[np.uint64]
    """For whole rows, the classes' counts side by side in a word: per slot met, and per slot."""
    units: NDArray[np.uint64]
    """What each of a node's rows adds to such a word."""
    bits_before: NDArray[np.uint64]


class Memo(NamedTuple):
    """Each feature's best split for sets of rows met before, by a 64-bit hash of the set."""

    keys: NDArray[np.uint64]
    splits: Records


def sort_columns(X: Floats, y: Ints, levels: Ints) -> SortedColumns:
    by_feature = np.ascontiguousarray(X.T, dtype=np.float64)
    whole = np.arange(len(y) + 1.0)
    columns = SortedColumns(
        slots=np.zeros(by_feature.shape, dtype=np.uint32),
        values=np.empty((len(levels), len(y) + 1)),
        order=np.argsort(by_feature, axis=1),
        n_slots=np.empty(len(levels), dtype=np.int64),
        levels=np.array(levels, dtype=np.int64),
        y=y.astype(np.uint32),
        n_log_n=xlogy(whole, whole),
        has_gaps=False,
    )
    _fill_slots(
        by_feature, columns.order, columns.levels, columns.slots, columns.values, columns.n_slots
    )
    return columns._replace(has_gaps=not columns.slots.all())


def make_workspace(n_rows: int, n_classes: int, n_nodes: int, n_entries: int) -> Workspace:
    return Workspace(
        nodes=np.zeros(n_nodes, dtype=NODE),
        counts=np.empty((n_nodes, n_classes)),
        arrivals=np.zeros((n_nodes, n_classes)),
        rows=np.empty(n_entries, dtype=np.uint32),
        weights=np.empty(n_entries),
        pending=np.empty(n_nodes, dtype=np.int64),
        shares=np.empty(n_nodes),
        in_training=np.zeros(n_rows, dtype=np.bool_),
    )


def make_tallies(columns: SortedColumns, n_classes: int) -> Tallies:
    width = int(columns.n_slots.max(initial=1))
    return Tallies(
        weight=np.zeros((n_classes, width)),
        seen=np.zeros(width // 64 + 1, dtype=np.uint64),
        present=np.zeros(width + 1, dtype=np.uint32),
        sizes=np.empty(width),
        information=np.empty(width),
        packed=np.zeros((2, width), dtype=np.uint64),
        units=np.empty(len(columns.y), dtype=np.uint64),
        bits_before=np.empty(width // 64 + 1, dtype=np.uint64),
    )


def make_memo(n_sets: int, n_features: int) -> Memo:
    return Memo(np.zeros(n_sets, dtype=np.uint64), np.empty((n_sets, n_features), dtype=SPLIT))


@kernel
def _fill_slots(
    by_feature: Floats, order: Ints, levels: Ints, slots: Indices, values: Floats, n_slots: Ints
) -> None:
    for feature in range(len(levels)):
        slot, previous = GAP, np.nan
        for position in range(order.shape[1]):
            row = order[feature, position]
            value = by_feature[feature, row]
            if levels[feature]:
                if 0 <= value < levels[feature]:
                    slots[feature, row] = 1 + int(value)
            elif value == value:
                slot += value != previous
                slots[feature, row] = slot
                values[feature, slot] = previous = value
        n_slots[feature] = 1 + slot + levels[feature]


def tree_kernel(function: Function) -> Function:
    return kernel(function, _nrt=False)


def tree_step(function: Function) -> Function:
    return register_jitable(error_model="numpy", _nrt=False)(function)


def tree_line(function: Function) -> Function:
    """A step so short that calling it would cost more than doing it."""
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)

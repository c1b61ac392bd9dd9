"""Hashes of rows, and the sets that rows form through shared keys."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tfs_core.arrays import Floats, Ints

Hashes = NDArray[np.uint64]

_GOLDEN, _ONE, _LAST_SHIFT = (np.array(n, np.uint64) for n in (0x9E3779B97F4A7C15, 1, 31))
_ROUNDS = [
    (np.array(shift, np.uint64), np.array(factor, np.uint64))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
]
_CELLS_AT_ONCE = 100_000


def hash_values(values: pd.Series | pd.Index) -> Hashes:
    """A hash of each value's text, the same in every process."""
    if values.dtype == object:
        # pandas would try to decode bytes.
        values = values.map(str, na_action="ignore")
    return pd.util.hash_array(np.asarray(values.astype(str), dtype=object))


def mix(hashes: Hashes, more: Hashes) -> Hashes:
    """Fold one more column into running hashes, with the SplitMix64 finaliser."""
    mixed = hashes * _GOLDEN + more + _ONE
    for shift, factor in _ROUNDS:
        mixed ^= mixed >> shift
        mixed *= factor
    mixed ^= mixed >> _LAST_SHIFT
    return mixed


def hash_rows(X: Floats, categories: tuple[tuple[str, ...] | None, ...] = ()) -> Hashes:
    """A hash of each row's content. Categories enter by name, as codes depend on other rows."""
    hashes = np.zeros(len(X), dtype=np.uint64)
    for column, names in zip_longest(_columns_without_gaps(X), categories):
        if names is None:
            bits = column.view(np.uint64)
        else:
            by_code = np.append(hash_values(pd.Index(names)), np.uint64(0))
            bits = by_code[np.where(column == np.inf, -1, column).astype(np.int64)]
        hashes = mix(hashes, bits)
    return hashes


def _columns_without_gaps(X: Floats) -> Iterator[Floats]:
    """Infinity stands for a gap, and 0.0 for -0.0."""
    width = 1 + _CELLS_AT_ONCE // max(1, len(X))
    for start in range(0, X.shape[1], width):
        block = np.add(X[:, start : start + width].T, 0.0, order="C")
        yield from np.where(np.isnan(block), np.inf, block)


def link_rows(n_rows: int, keys: list[Ints]) -> Ints:
    """Number the sets of rows that share any key, directly or through others. -1 is no key."""
    heads, tails = [np.arange(0)], [np.arange(0)]
    for key in keys:
        rows = np.flatnonzero(key >= 0)
        _, first, inverse = np.unique(key[rows], return_index=True, return_inverse=True)
        heads.append(rows)
        tails.append(rows[first][inverse])
    ends = (np.concatenate(heads), np.concatenate(tails))
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1].astype(np.int64)

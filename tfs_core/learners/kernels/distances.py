"""Squared distances between prepared rows, as kNN and the SVM measure them.

A mismatch of categories adds 2, as a standardised number does on average. Every distance is summed
afresh in the order of the features, so it is the same whichever question it is needed for.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel_part

MISMATCH = 2.0
# Features are taken this many at a time, which saves most loads and stores of the running sum.
_BUNDLE = 4


@dataclass(frozen=True, eq=False)
class Points:
    """Rows laid out for `fill_distances`."""

    columns: Floats
    """(features, rows), padded with features of zeros to whole bundles."""
    caps: Floats
    """The most that each feature can add."""

    @classmethod
    def of(cls, X: Floats, levels: Ints) -> Points:
        """With one spare feature of zeros at least, for `take` to pad with."""
        width = _padded(len(levels) + 1)
        columns, caps = np.zeros((width, len(X))), np.full(width, np.inf)
        columns[: len(levels)] = X.T
        if len(categorical := np.flatnonzero(levels)):
            columns[categorical] *= MISMATCH
            caps[categorical] = MISMATCH
        return cls(columns, caps)

    def __len__(self) -> int:
        return self.columns.shape[1]

    def take(self, features: Ints, rows: Ints) -> Points:
        padded = np.full(_padded(len(features)), -1)
        padded[: len(features)] = features
        return Points(self.columns.take(padded, axis=0).take(rows, axis=1), self.caps[padded])

    def take_rows(self, rows: Ints) -> Points:
        return Points(self.columns.take(rows, axis=1), self.caps)


def _padded(n_features: int) -> int:
    return -(-n_features // _BUNDLE) * _BUNDLE


@kernel_part
def fill_distances(queries: Floats, query: int, columns: Floats, caps: Floats, out: Floats) -> None:
    """Write the squared distances from one of `queries` to the first `len(out)` of `columns`."""
    for t in range(len(out)):
        out[t] = 0.0
    for j in range(0, len(caps), _BUNDLE):
        x0, x1 = queries[j, query], queries[j + 1, query]
        x2, x3 = queries[j + 2, query], queries[j + 3, query]
        cap0, cap1, cap2, cap3 = caps[j], caps[j + 1], caps[j + 2], caps[j + 3]
        column0, column1, column2, column3 = (
            columns[j],
            columns[j + 1],
            columns[j + 2],
            columns[j + 3],
        )
        for t in range(len(out)):
            d0, d1, d2, d3 = column0[t] - x0, column1[t] - x1, column2[t] - x2, column3[t] - x3
            d0, d1, d2, d3 = d0 * d0, d1 * d1, d2 * d2, d3 * d3
            d0, d1 = d0 if d0 < cap0 else cap0, d1 if d1 < cap1 else cap1
            d2, d3 = d2 if d2 < cap2 else cap2, d3 if d3 < cap3 else cap3
            out[t] = out[t] + d0 + d1 + d2 + d3

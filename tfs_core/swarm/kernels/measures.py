"""The least or the sum of a table's entries that each subset selects."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel

UNITS = 2.0**62


@kernel
def first_selected(subsets: Bools, order: Ints, ascending: Floats, out: Floats) -> Floats:
    for particle in range(subsets.shape[0]):
        total = 0.0
        for row in range(order.shape[0]):
            least = 1.0
            for rank in range(order.shape[1]):
                if subsets[particle, order[row, rank]]:
                    least = ascending[row, rank]
                    break
            total += least
        out[particle] = total / order.shape[0]
    return out


@kernel
def sum_selected(subsets: Bools, terms: Ints, out: Floats) -> Floats:
    for particle in range(subsets.shape[0]):
        total = 0
        for feature in range(subsets.shape[1]):
            total += terms[feature] & -np.int64(subsets[particle, feature])
        out[particle] = total / UNITS if total else 1.0
    return out

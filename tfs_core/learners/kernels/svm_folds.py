"""The SVM's folds, each solved from the solution for all the rows."""

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel
from tfs_core.learners.kernels.smo import Gram, solve


@kernel
def fold_margins(
    gram: Gram,
    block: Gram,
    members: Ints,
    place: Ints,
    signs: Floats,
    start: Floats,
    order: Ints,
    starts: Ints,
    margins: Floats,
) -> None:
    """Each row's margin without its fold; untouched where that leaves out a whole class.

    `start` holds the bounds, coefficients and residuals of all the pair's rows. A fold without a
    support vector is solved as it stands.
    """
    n, positives = len(signs), 0
    for t in range(n):
        positives += signs[t] > 0
    state = np.empty((4, n))
    lower, upper, beta, residual = state[0], state[1], state[2], state[3]
    support, factors = np.empty(n, dtype=np.int64), np.empty(n)
    for repeat in range(order.shape[0]):
        for fold in range(starts.shape[1] - 1):
            held_out = order[repeat, starts[repeat, fold] : starts[repeat, fold + 1]]
            for part in range(4):
                for t in range(n):
                    state[part, t] = start[part, t]
            inside, inside_positives = 0, 0
            for row in held_out:
                if place[row] >= 0:
                    lower[place[row]] = upper[place[row]] = 0.0
                    inside += 1
                    inside_positives += signs[place[row]] > 0
            if inside_positives == positives or inside - inside_positives == n - positives:
                continue
            intercept = solve(block, lower, upper, beta, residual)
            found = 0
            for t in range(n if inside < len(held_out) else 0):
                support[found], factors[found] = members[t], beta[t]
                found += beta[t] != 0
            for row in held_out:
                if place[row] >= 0:
                    margin = signs[place[row]] - residual[place[row]]
                else:
                    margin, similar = 0.0, gram[row]
                    for t in range(found):
                        margin += factors[t] * similar[np.uint64(support[t])]
                margins[repeat, row] = margin + intercept

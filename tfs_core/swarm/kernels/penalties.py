"""The loops behind each penalty: the complexity measures, 1-NN, naive Bayes and the linear SVM."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel, kernel_part
from tfs_core.learners.kernels.smo import Gram, solve
from tfs_core.swarm.kernels.lanes import LANES
from tfs_core.swarm.kernels.sums import BLOCK, FAR, Plan, Singles, Terms, add_block, measure_block

UNITS = 2.0**62
IMPOSSIBLE = -(2**63)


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


@kernel
def nearest_own_and_other(
    source: tuple[Singles, Ints, Ints],
    tested: tuple[Singles, Ints, Ints],
    caps: Singles,
    plan: Plan,
    buffers: tuple[Terms, Terms],
    by_class: Terms,
    own: Terms,
    other: Terms,
) -> None:
    """Per subset and tested row, the distances to the nearest of its class and of any other."""
    rows, labels, groups = source
    tiles, lane_labels, lane_groups = tested
    terms, sums = buffers
    flat_sums = sums.reshape(-1)
    for tile in range(tiles.shape[0]):
        by_class.fill(FAR)
        for row in range(rows.shape[0]):
            for block in range(plan.bounds.shape[0]):
                measure_block(tiles, tile, rows, row, caps, plan, block, terms)
                add_block(terms, 0, plan, block, sums)
            group, related = groups[row], False
            for lane in range(lane_groups.shape[1]):
                related |= lane_groups[tile, lane] == group
            for lane in range(LANES if related else 0):
                if lane_groups[tile, lane] == group:
                    for particle in range(sums.shape[0]):
                        sums[particle, lane] = FAR
            nearest = by_class[labels[row]]
            for at in range(len(nearest)):
                nearest[at] = min(nearest[at], flat_sums[at])
        for label in range(by_class.shape[0]):
            for lane in range(LANES):
                side = own if label == lane_labels[tile, lane] else other
                at = tile * LANES + lane
                for particle in range(sums.shape[0]):
                    found = by_class[label, particle * LANES + lane]
                    side[particle, at] = min(side[particle, at], found)


@kernel
def nearest_exactly(
    source: tuple[Floats, Ints],
    tested: tuple[Floats, Ints],
    caps: Floats,
    subsets: Bools,
    distances: Floats,
    nearest: Ints,
) -> None:
    """The nearest source row to each tested row, on that row's own subset."""
    columns, groups = source
    X, tested_groups = tested
    for case in range(len(nearest)):
        for row in range(len(distances)):
            distances[row] = np.inf if groups[row] == tested_groups[case] else 0.0
        for feature in range(len(caps)):
            if subsets[case, feature]:
                value, cap = X[case, feature], caps[feature]
                for row in range(len(distances)):
                    gap = columns[feature, row] - value
                    distances[row] += min(gap * gap, cap)
        best = 0
        for row in range(len(distances)):
            if distances[row] < distances[best]:
                best = row
        nearest[case] = best


@kernel
def count_right(
    terms: Terms,
    priors: Ints,
    labels: Ints,
    plan: Plan,
    sums: Terms,
    best: Terms,
    chosen: Terms,
    right: Ints,
) -> None:
    n_tiles, n_classes, n_features, _ = terms.shape
    for tile in range(n_tiles):
        best.fill(IMPOSSIBLE)
        for label in range(n_classes):
            first = (tile * n_classes + label) * n_features
            for block in range(plan.bounds.shape[0]):
                add_block(terms, first + block * BLOCK, plan, block, sums)
            lane_priors = priors[label, tile * LANES :]
            for particle in range(len(right)):
                for lane in range(sums.shape[1]):
                    prior = lane_priors[lane]
                    joint = prior if prior == IMPOSSIBLE else prior + sums[particle, lane]
                    if joint > best[particle, lane]:
                        best[particle, lane], chosen[particle, lane] = joint, label
        for particle in range(len(right)):
            count = 0
            for lane in range(sums.shape[1]):
                count += chosen[particle, lane] == labels[tile, lane]
            right[particle] = right[particle] + count


@kernel
def fit_pairs(gram: Gram, edges: Ints, costs: Floats) -> tuple[Singles, Singles]:
    """The coefficients and intercept of a plane for each split and pair of classes. A class that is
    left alone always wins, and with neither the intercept is NaN, which gives no vote."""
    n_classes, pair = len(edges) - 1, 0
    intercepts = np.empty((len(costs), n_classes * (n_classes - 1) // 2), dtype=np.float32)
    coefficients = np.zeros((*intercepts.shape, len(gram)), dtype=np.float32)
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            rows, signs, pair_gram = _pair(gram, edges, first, second)
            lower, upper = np.empty(len(rows)), np.empty(len(rows))
            whole_beta, whole_residual = np.zeros(len(rows)), signs.copy()
            _set_bounds(signs, signs, lower, upper)
            solve(pair_gram, lower, upper, whole_beta, whole_residual)
            for split in range(len(costs)):
                beta, residual = whole_beta.copy(), whole_residual.copy()
                for at in range(len(rows)):
                    upper[at] = costs[split, rows[at]]
                has_first, has_second = _set_bounds(signs, upper, lower, upper)
                if has_first and has_second:
                    intercepts[split, pair] = solve(pair_gram, lower, upper, beta, residual)
                    for at in range(len(rows)):
                        coefficients[split, pair, rows[at]] = beta[at]
                else:
                    intercepts[split, pair] = 1 if has_first else -1 if has_second else np.nan
            pair += 1
    return coefficients.reshape(-1, len(gram)), intercepts


@kernel_part
def _pair(gram: Gram, edges: Ints, first: int, second: int) -> tuple[Ints, Floats, Gram]:
    """The rows of two classes, their signs, and their part of the Gram matrix."""
    n_first, n_second = edges[first + 1] - edges[first], edges[second + 1] - edges[second]
    n = n_first + n_second
    rows, signs = np.empty(n, dtype=np.int64), np.empty(n)
    # With spare columns, the solver's loops end on a whole vector.
    part = np.empty((n, n + -n % 32), dtype=np.float32)
    for at in range(n):
        rows[at] = row = edges[first] + at if at < n_first else edges[second] + at - n_first
        signs[at] = 1.0 if at < n_first else -1.0
        for start, size, to in ((edges[first], n_first, 0), (edges[second], n_second, n_first)):
            for column in range(np.uint64(size)):
                part[at, np.uint64(to) + column] = gram[row, np.uint64(start) + column]
        for spare in range(np.uint64(n), np.uint64(part.shape[1])):
            part[at, spare] = 0
    return rows, signs, part


@kernel_part
def _set_bounds(signs: Floats, costs: Floats, lower: Floats, upper: Floats) -> tuple[bool, bool]:
    """Bound each coefficient by the size of its cost, and say which classes have rows left."""
    has_first, has_second = False, False
    for at in range(len(signs)):
        limit = signs[at] * abs(costs[at])
        lower[at], upper[at] = min(limit, 0.0), max(limit, 0.0)
        has_first, has_second = has_first or limit > 0, has_second or limit < 0
    return has_first, has_second


@kernel
def count_votes(products: Singles, intercepts: Singles, n_classes: int) -> Ints:
    """For each column, the first of the classes that most pairs' planes vote for."""
    n_rows, pair = products.shape[1], 0
    votes, winners = np.zeros((n_classes, n_rows), dtype=np.int32), np.zeros(n_rows, dtype=np.int64)
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            threshold = -intercepts[pair]
            for row in range(n_rows):
                votes[first, row] += products[pair, row] > threshold
                votes[second, row] += products[pair, row] <= threshold
            pair += 1
        for row in range(n_rows):
            if votes[first, row] > votes[winners[row], row]:
                winners[row] = first
    return winners

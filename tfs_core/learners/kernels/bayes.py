"""Naive Bayes: the terms of every fold from sufficient statistics, and a single fit."""

import math

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel, kernel_part

ADDED_VARIANCE = 0.01


@kernel
def subtract_largest(log_joint: Floats, largest: Floats) -> None:
    for repeat in range(log_joint.shape[0]):
        for t in range(len(largest)):
            largest[t] = -math.inf
        for label in range(log_joint.shape[1]):
            for t in range(len(largest)):
                value = log_joint[repeat, label, t]
                largest[t] = value if value > largest[t] else largest[t]
        for label in range(log_joint.shape[1]):
            for t in range(len(largest)):
                log_joint[repeat, label, t] -= largest[t]


@kernel
def place_shares(joint: Floats, order: Ints, totals: Floats, scores: Floats) -> None:
    for repeat in range(joint.shape[0]):
        for t in range(len(totals)):
            totals[t] = 0.0
        for label in range(joint.shape[1]):
            for t in range(len(totals)):
                totals[t] += joint[repeat, label, t]
        for label in range(joint.shape[1]):
            for t in range(len(totals)):
                joint[repeat, label, t] /= totals[t]
            for t in range(len(totals)):
                scores[repeat, np.uint64(order[repeat, t]), label] = joint[repeat, label, t]


@kernel
def add_rows(terms: Floats, features: Ints, total: Floats) -> None:
    for feature in features:
        term = terms[feature]
        for t in range(len(total)):
            total[t] += term[t]


@kernel
def count_others(starts: Ints, logs: Floats, sizes: Ints, log_priors: Floats) -> None:
    """How many rows of each class lie outside each fold. With none at all, classes are equal."""
    repeats, n_folds, n_classes = sizes.shape
    for repeat in range(repeats):
        edges = starts[repeat]
        for label in range(n_classes):
            total = 0
            for cell in range(label, n_folds * n_classes, n_classes):
                total += edges[cell + 1] - edges[cell]
            for fold in range(n_folds):
                cell = fold * n_classes
                size = total - (edges[cell + label + 1] - edges[cell + label])
                sizes[repeat, fold, label] = size
                alone = edges[cell + n_classes] - edges[cell] == edges[-1]
                log_prior = logs[size - 1] if size else (0.0 if alone else -math.inf)
                priors = log_priors[repeat, label, edges[cell] : edges[cell + n_classes]]
                for t in range(len(priors)):
                    priors[t] = log_prior


@kernel
def add_terms(
    columns: Floats,
    levels: Ints,
    centres: Floats,
    logs: Floats,
    features: Ints,
    rows: Ints,
    starts: Ints,
    sizes: Ints,
    out: Floats,
) -> None:
    """Add each feature's terms to its own layer of `out`, or all to the only one."""
    values = np.empty(rows.shape[1])
    moments = np.empty((starts.shape[1], 4))
    most = 0
    for feature in features:
        most = max(most, levels[feature])
    counts, table = np.empty((2, most), dtype=np.int64), np.empty(most)
    for at in range(len(features)):
        feature = features[at]
        column, layer = columns[feature], out[at if out.shape[0] > 1 else 0]
        if levels[feature]:
            _add_category(column, levels[feature], rows, starts, sizes, logs, counts, table, layer)
        else:
            _add_number(column, centres[feature], rows, starts, sizes, values, moments, layer)


@kernel_part
def _add_number(
    column: Floats,
    centres: Floats,
    rows: Ints,
    starts: Ints,
    sizes: Ints,
    values: Floats,
    moments: Floats,
    out: Floats,
) -> None:
    """Add -(log variance + (x - mean)² / variance) / 2.

    The other folds' sums are those before plus those after. Subtracting a fold from the total
    would lose every digit to one wild value in it.
    """
    repeats, n_folds, n_classes = sizes.shape
    for repeat in range(repeats):
        for label in range(n_classes):
            centre, first, second = centres[label], 0.0, 0.0
            for fold in range(n_folds):
                cell = fold * n_classes + label
                own_first, own_second = 0.0, 0.0
                for t in range(
                    np.uint64(starts[repeat, cell]), np.uint64(starts[repeat, cell + 1])
                ):
                    values[t] = value = column[np.uint64(rows[repeat, t])]
                    own_first += value - centre
                    own_second += (value - centre) * (value - centre)
                moments[cell, 0], moments[cell, 1] = first, second
                moments[cell, 2], moments[cell, 3] = own_first, own_second
                first += own_first
                second += own_second
        for label in range(n_classes):
            first, second = 0.0, 0.0
            for fold in range(n_folds - 1, -1, -1):
                cell, size = fold * n_classes + label, sizes[repeat, fold, label]
                if size:
                    shift = (moments[cell, 0] + first) / size
                    spread = (moments[cell, 1] + second) / size - shift * shift
                    variance = (spread if spread > 0 else 0.0) + ADDED_VARIANCE
                    mean = centres[label] + shift
                    height, slope = -0.5 * math.log(variance), 0.5 / variance
                    stop = min(starts[repeat, (fold + 1) * n_classes], out.shape[2])
                    for t in range(np.uint64(starts[repeat, fold * n_classes]), np.uint64(stop)):
                        deviation = values[t] - mean
                        out[repeat, label, t] += height - slope * deviation * deviation
                first += moments[cell, 2]
                second += moments[cell, 3]


@kernel_part
def _add_category(
    column: Floats,
    n_codes: int,
    rows: Ints,
    starts: Ints,
    sizes: Ints,
    logs: Floats,
    counts: Ints,
    table: Floats,
    out: Floats,
) -> None:
    """Add log((count + 1) / (class size + categories)), where `logs[n]` is log(n + 1)."""
    repeats, n_folds, n_classes = sizes.shape
    totals, others = counts[0], counts[1]
    for label in range(n_classes):
        for code in range(n_codes):
            totals[code] = 0
        for cell in range(label, n_folds * n_classes, n_classes):
            for t in range(np.uint64(starts[0, cell]), np.uint64(starts[0, cell + 1])):
                totals[np.uint32(column[np.uint64(rows[0, t])])] += 1
        for repeat in range(repeats):
            for fold in range(n_folds):
                for code in range(n_codes):
                    others[code] = totals[code]
                cell = fold * n_classes + label
                for t in range(
                    np.uint64(starts[repeat, cell]), np.uint64(starts[repeat, cell + 1])
                ):
                    others[np.uint32(column[np.uint64(rows[repeat, t])])] -= 1
                log_size = logs[sizes[repeat, fold, label] + n_codes - 1]
                for code in range(n_codes):
                    table[code] = logs[np.uint64(others[code])] - log_size
                stop = min(starts[repeat, (fold + 1) * n_classes], out.shape[2])
                for t in range(np.uint64(starts[repeat, fold * n_classes]), np.uint64(stop)):
                    out[repeat, label, t] += table[np.uint32(column[np.uint64(rows[repeat, t])])]


@kernel
def tally(
    X: Floats,
    y: Ints,
    weights: Floats,
    totals: Floats,
    levels: Ints,
    offsets: Ints,
    means: Floats,
    variances: Floats,
    counts: Floats,
) -> None:
    """Weighted means, variances and category counts of each class."""
    for row in range(len(y)):
        label = np.uint64(y[row])
        share = weights[row] / totals[label]
        for feature in range(len(levels)):
            means[label, feature] += share * X[row, feature]
    for row in range(len(y)):
        label = np.uint64(y[row])
        share = weights[row] / totals[label]
        for feature in range(len(levels)):
            if levels[feature]:
                counts[label, offsets[feature] + int(X[row, feature])] += weights[row]
            else:
                deviation = X[row, feature] - means[label, feature]
                variances[label, feature] += share * deviation * deviation


@kernel
def add_log_likelihoods(
    X: Floats,
    levels: Ints,
    offsets: Ints,
    means: Floats,
    half_precisions: Floats,
    log_shares: Floats,
    log_joint: Floats,
) -> None:
    for row in range(X.shape[0]):
        for label in range(means.shape[0]):
            total = 0.0
            for feature in range(len(levels)):
                if levels[feature]:
                    total += log_shares[label, offsets[feature] + int(X[row, feature])]
                else:
                    deviation = X[row, feature] - means[label, feature]
                    total -= half_precisions[label, feature] * deviation * deviation
            log_joint[label, row] += total

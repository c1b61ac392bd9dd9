"""Naive Bayes for every fold at once, from each fold's sufficient statistics.

The log joint of a row and a class is the log prior plus one term per feature. Terms are always
added in the order of the features, so a remembered term gives the same bits as a fresh one.
"""

from __future__ import annotations

import math

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel, kernel_part, lean_kernel
from tfs_core.problem.folds import sort_into_cells
from tfs_core.problem.problem import Schema

ADDED_VARIANCE = 0.01
_TERM_BYTES = 48 * 2**20


class BayesSession:
    def __init__(self, X: Floats, y: Ints, schema: Schema) -> None:
        self.columns = np.array(X.T, dtype=np.float64, order="C")
        self.y = y
        self.levels = schema.levels
        self.n_classes = schema.n_classes
        # Sums of squares are taken about a member of the class, or a far-off class would cancel.
        self.centres = np.zeros((X.shape[1], schema.n_classes))
        labels, first = np.unique(y, return_index=True)
        self.centres[:, labels] = self.columns[:, first]
        self.logs = np.log(np.arange(1.0, 2 * len(y) + self.levels.max(initial=0) + 2))
        self._latest: dict[str, tuple[tuple[bytes, bytes], _Split]] = {}

    def predict(self, features: Ints, train: Ints, test: Ints) -> Floats:
        key = (train.tobytes(), test.tobytes())
        if not (split := self._recall("predict", key)):
            folds = np.repeat([0, 1], [len(test), len(train)])[None]
            split = _Split(self, np.concatenate([test, train]), folds, n_scored=len(test))
            self._latest["predict"] = key, split
        return split.scores(self, features)[0]

    def leave_one_out(self, features: Ints, rows: Ints, groups: Ints) -> Floats:
        key = (rows.tobytes(), groups.tobytes())
        if not (split := self._recall("leave_one_out", key)):
            split = _Split(self, rows, np.unique(groups, return_inverse=True)[1][None], len(rows))
            self._latest["leave_one_out"] = key, split
        return split.scores(self, features)[0]

    def cross_validate(self, features: Ints, rows: Ints, folds: Ints) -> Floats:
        key = (rows.tobytes(), folds.tobytes())
        if not (split := self._recall("cross_validate", key)):
            split = _Split(self, rows, folds, len(rows))
            self._latest["cross_validate"] = key, split
        return split.scores(self, features)

    def _recall(self, question: str, key: tuple[bytes, bytes]) -> _Split | None:
        known, split = self._latest.get(question, (None, None))
        return split if known == key else None


class _Split:
    """Rows in folds, of which the first `n_scored` are each scored by the other folds' model.

    A split that is asked about again keeps its terms, and a subset then costs only their sum.
    """

    def __init__(self, session: BayesSession, rows: Ints, folds: Ints, n_scored: int) -> None:
        n_folds = int(folds.max(initial=0)) + 1
        self._order, self._starts = sort_into_cells(
            folds, session.y[rows], n_folds, session.n_classes
        )
        self._rows = rows.take(self._order)
        self._log_priors = np.empty((len(folds), session.n_classes, n_scored))
        self._sizes = np.empty((len(folds), n_folds, session.n_classes), dtype=np.int64)
        _count_others(self._starts, session.logs, self._sizes, self._log_priors)
        self._asked = 0
        self._terms: Floats | None = None

    def scores(self, session: BayesSession, features: Ints) -> Floats:
        self._asked += 1
        n_features = len(session.levels)
        if self._asked == 3 and n_features * self._log_priors.nbytes <= _TERM_BYTES:
            self._terms = np.zeros((n_features, *self._log_priors.shape))
            self._add_terms(session, np.arange(n_features), self._terms)
        log_joint = self._log_priors.copy()
        if self._terms is None:
            self._add_terms(session, features, log_joint[None])
        else:
            _add_rows(self._terms.reshape(n_features, -1), features, log_joint.reshape(-1))
        return posteriors(log_joint, self._order)

    def _add_terms(self, session: BayesSession, features: Ints, out: Floats) -> None:
        _add_terms(
            session.columns,
            session.levels,
            session.centres,
            session.logs,
            features,
            self._rows,
            self._starts,
            self._sizes,
            out,
        )


def posteriors(log_joint: Floats, order: Ints) -> Floats:
    """Scores (repeats, rows, classes) from log joints (repeats, classes, rows in `order`).

    Overwrites `log_joint`.
    """
    repeats, n_classes, n_rows = log_joint.shape
    work = np.empty(n_rows)
    _subtract_largest(log_joint, work)
    np.exp(log_joint, out=log_joint)
    scores = np.empty((repeats, n_rows, n_classes))
    _place_shares(log_joint, order, work, scores)
    return scores


@lean_kernel
def _subtract_largest(log_joint: Floats, largest: Floats) -> None:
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


@lean_kernel
def _place_shares(joint: Floats, order: Ints, totals: Floats, scores: Floats) -> None:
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


@lean_kernel
def _add_rows(terms: Floats, features: Ints, total: Floats) -> None:
    for feature in features:
        term = terms[feature]
        for t in range(len(total)):
            total[t] += term[t]


@lean_kernel
def _count_others(starts: Ints, logs: Floats, sizes: Ints, log_priors: Floats) -> None:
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
def _add_terms(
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

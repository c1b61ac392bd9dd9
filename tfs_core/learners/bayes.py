"""Naive Bayes: a Gaussian per number, Laplace counts per category.

A session serves every fold at once, from each fold's sufficient statistics. The log joint of a row
and a class is the log prior plus one term per feature. Terms are always added in the order of the
features, so a remembered term gives the same bits as a fresh one.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.kernels.bayes import (
    ADDED_VARIANCE,
    add_log_likelihoods,
    add_rows,
    add_terms,
    count_others,
    place_shares,
    subtract_largest,
    tally,
)
from tfs_core.learners.protocol import ConstantModel, Model, weighted_rows
from tfs_core.problem.folds import sort_into_cells
from tfs_core.problem.problem import Schema

_TERM_BYTES = 48 * 2**20


@dataclass(frozen=True)
class NaiveBayes:
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Ints, schema: Schema, weights: Floats | None = None) -> Model:
        X, y, weights = weighted_rows(X, y, weights)
        if not len(y):
            return ConstantModel.of(y, schema.n_classes)
        levels = schema.levels
        offsets = np.cumsum(levels) - levels
        totals = np.bincount(y, weights, schema.n_classes).astype(np.float64)
        means = np.zeros((schema.n_classes, len(levels)))
        variances = np.zeros_like(means)
        counts = np.zeros((schema.n_classes, levels.sum()))
        X = np.ascontiguousarray(X, dtype=np.float64)
        tally(
            X, np.ascontiguousarray(y), weights, totals, levels, offsets, means, variances, counts
        )

        variances += ADDED_VARIANCE
        with np.errstate(divide="ignore"):
            constants = np.log(totals) - 0.5 * np.log(variances[:, levels == 0]).sum(axis=1)
        log_shares = np.log((counts + 1) / (totals[:, None] + np.repeat(levels, levels)))
        return BayesModel(levels, offsets, constants, means, 0.5 / variances, log_shares)

    def session(self, X: Floats, y: Ints, schema: Schema) -> BayesSession:
        return BayesSession(X, y, schema)


@dataclass(frozen=True, eq=False)
class BayesModel:
    levels: Ints
    offsets: Ints
    """Per feature, the column of `log_shares` where its categories start."""
    constants: Floats
    """Per class, the log prior and the Gaussians' normalising terms."""
    means: Floats
    half_precisions: Floats
    log_shares: Floats

    def predict_proba(self, X: Floats) -> Floats:
        log_joint = np.empty((1, len(self.constants), len(X)))
        log_joint[0] = self.constants[:, None]
        add_log_likelihoods(
            np.ascontiguousarray(X, dtype=np.float64),
            self.levels,
            self.offsets,
            self.means,
            self.half_precisions,
            self.log_shares,
            log_joint[0],
        )
        return posteriors(log_joint, np.arange(len(X))[None])[0]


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
        count_others(self._starts, session.logs, self._sizes, self._log_priors)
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
            add_rows(self._terms.reshape(n_features, -1), features, log_joint.reshape(-1))
        return posteriors(log_joint, self._order)

    def _add_terms(self, session: BayesSession, features: Ints, out: Floats) -> None:
        add_terms(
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
    subtract_largest(log_joint, work)
    np.exp(log_joint, out=log_joint)
    scores = np.empty((repeats, n_rows, n_classes))
    place_shares(log_joint, order, work, scores)
    return scores

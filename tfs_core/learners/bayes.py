"""Naive Bayes: a Gaussian per number, Laplace counts per category."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.bayes_session import BayesSession, posteriors
from tfs_core.learners.kernels.bayes import ADDED_VARIANCE, add_log_likelihoods, tally
from tfs_core.learners.protocol import Model
from tfs_core.learners.refit import ConstantModel
from tfs_core.learners.weights import weighted_rows
from tfs_core.problem.problem import Schema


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

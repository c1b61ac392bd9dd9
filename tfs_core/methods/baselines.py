"""The methods that select nothing: one domain or both as they are, or the source made alike."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.errors import InputError
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, TransferMethod, fit_pooled
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback
from tfs_core.shift.overlap import CLIP, effective_size, importance_weights

_THIN = 0.2
_LEAST_RIDGE = 0.01


class TargetOnly(TransferMethod):
    """The classifier on the target's rows. It never reads the source."""

    uses_source = False


class SourceOnly(TransferMethod):
    """The classifier on the source's rows. The target sets only the scales and the classes."""

    needs_target_labels = False

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        source = prepared.source
        return Fit(learner.fit(source.X, source.y, prepared.schema), {"source_rows": len(source)})


class Pooled(TransferMethod):
    """The classifier on all rows of both domains."""

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        return Fit(fit_pooled(prepared, learner), {"source_rows": len(prepared.source)})


@dataclass(eq=False, repr=False, kw_only=True)
class Reweight(SourceOnly):
    """The classifier on the source's rows, weighted by a domain classifier's odds.

    It reads the features of all target rows and no target label. A weight is cut off at `clip`
    times the mean. `details_` holds `effective_rows` and the classifier's `domain_auc`.
    """

    clip: float = CLIP

    def check_options(self) -> None:
        super().check_options()
        if not (isinstance(self.clip, Real) and float(self.clip) >= 1):
            raise InputError(f"clip must be a number of at least 1, not {self.clip!r}.")

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        source = prepared.source
        weights, auc = importance_weights(prepared, self.seed, self.clip)
        effective = effective_size(weights)
        note = (
            f"The weights rest on few rows: the source's {len(source):,} count as {effective:,.0f}."
        )
        return Fit(
            learner.fit(source.X, source.y, prepared.schema, weights),
            {"source_rows": len(source), "effective_rows": effective, "domain_auc": auc},
            [note] if effective < _THIN * len(source) else [],
        )


class Coral(SourceOnly):
    """The classifier on the source's rows, once they are aligned with the target's.

    It reads the features of all target rows and no target label. Categories stay as they are.
    """

    takes_gaps = False

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        source, numeric = prepared.source, prepared.schema.levels == 0
        X, target = source.X.copy(), prepared.whole_target
        notes = ["No feature is a number, so CORAL aligns nothing and uses the source as it is."]
        if numeric.any():
            X[:, numeric], notes = aligned(X[:, numeric], target[:, numeric]), []
        details = {"source_rows": len(source), "aligned_features": int(numeric.sum())}
        return Fit(learner.fit(X, source.y, prepared.schema), details, notes)


def aligned(source: Floats, target: Floats) -> Floats:
    """The source, whitened by its own correlations and coloured by the target's.

    Both get a ridge of features / rows, so that a few rows are not trusted with a large matrix.
    A feature that does not vary in the target keeps the source's spread.
    """
    ridge = max(source.shape[1] / min(len(source), len(target)), _LEAST_RIDGE)
    their_spread = _spread(source, np.ones(source.shape[1]))
    our_spread = _spread(target, their_spread)
    theirs = (source - source.mean(axis=0)) / their_spread
    ours = (target - target.mean(axis=0)) / our_spread
    white = _times_power(theirs, theirs, ridge, -0.5)
    return _times_power(white, ours, ridge, 0.5) * our_spread + target.mean(axis=0)


def _spread(X: Floats, otherwise: Floats) -> Floats:
    return np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), otherwise)


def _times_power(X: Floats, rows: Floats, ridge: float, power: float) -> Floats:
    """`X @ (cov(rows) + ridge · I) ** power`, with no matrix of features × features when wide."""
    _, sizes, directions = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
    gains = (sizes**2 + ridge) ** power - ridge**power
    return ridge**power * X + (X @ directions.T * gains) @ directions

"""Importance weighting: source rows count as far as their kind is common in the target."""

from numbers import Real
from typing import Any

from tfs_core.errors import InputError
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit
from tfs_core.methods.baselines import SourceOnly
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback
from tfs_core.shift.overlap import CLIP, effective_size, importance_weights

_THIN = 0.2


class Reweight(SourceOnly):
    """The classifier on the source's rows, weighted by a domain classifier's odds.

    It reads the features of all target rows and no target label. A weight is cut off at `clip`
    times the mean. `details_` holds `effective_rows` and the classifier's `domain_auc`.
    """

    def __init__(
        self, classifier: Any = "nb", seed: int = 0, clip: float = CLIP, *, outcome: str = "class"
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.clip = clip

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
            [note] * (effective < _THIN * len(source)),
        )

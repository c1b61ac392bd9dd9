"""f-MMD (Uguroglu and Carbonell 2011) with a linear kernel, for which it has a closed form."""

from typing import Any

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.errors import check_share
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, TransferMethod, fit_selection
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback


class FMMD(TransferMethod):
    """Pools both domains without the features whose weight in the MMD is above `threshold`."""

    def __init__(
        self,
        classifier: Any = "nb",
        seed: int = 0,
        threshold: float = 0.1,
        *,
        outcome: str = "class",
    ) -> None:
        super().__init__(classifier, seed, outcome=outcome)
        self.threshold = threshold

    def check_options(self) -> None:
        super().check_options()
        check_share("threshold", self.threshold)

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        weights = variant_weights(prepared)
        features = np.flatnonzero(weights <= max(self.threshold, weights.min()))
        details = {
            "source_rows": len(prepared.source),
            "features": prepared.feature_names(features),
        }
        return Fit(fit_selection(prepared, learner, features), details)


def variant_weights(prepared: Prepared) -> Floats:
    """w = g / ‖g‖, with g the squared gap between the domains' means, or shares of categories."""
    g = np.zeros(len(prepared.features))
    for feature, levels in enumerate(prepared.schema.levels):
        columns = [rows.X[:, feature] for rows in (prepared.target, prepared.source)]
        known = [column[~np.isnan(column)] for column in columns]
        if all(len(column) for column in known):
            in_target, in_source = (_mean(column, levels) for column in known)
            g[feature] = np.sum((in_target - in_source) ** 2)
    # Below this, a gap is rounding error, which the norm would blow up.
    g[g < 1e-20] = 0
    return g / (np.linalg.norm(g) or 1)


def _mean(column: Floats, levels: int) -> Floats:
    if levels:
        return np.bincount(column.astype(np.int64), minlength=levels) / len(column)
    return column.mean(keepdims=True)

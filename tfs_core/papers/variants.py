"""The methods as other readings of the conformal paper would have them."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.learners.protocol import Learner
from tfs_core.methods.bagging import DoubleBootstrap, TrBagg
from tfs_core.methods.base import Fit, TransferMethod, fit_selection
from tfs_core.methods.boosting import DynamicTrAdaBoost, TrAdaBoost
from tfs_core.methods.cdtit import CDTIT
from tfs_core.methods.embedding import Map
from tfs_core.methods.fmmd import FMMD, variant_weights
from tfs_core.methods.mmde import MMDE
from tfs_core.methods.voting import Ensemble, Vote
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback


class _MeanVote(Vote):
    def predict_proba(self, X: Floats) -> Floats:
        return np.average([model.predict_proba(X) for model in self.models], 0, self.weights)


class _Averaging(Ensemble):
    """The models that the ensemble chose, with their probabilities averaged."""

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        fit = super()._transfer(prepared, learner, progress)
        vote = cast(Vote, fit.model)
        return replace(fit, model=_MeanVote(vote.models, vote.weights))


class _AveragingTrAdaBoost(_Averaging, TrAdaBoost): ...


class _AveragingDynamicTrAdaBoost(_Averaging, DynamicTrAdaBoost): ...


class _AveragingTrBagg(_Averaging, TrBagg): ...


class _AveragingDoubleBootstrap(_Averaging, DoubleBootstrap): ...


class _RangeFMMD(FMMD):
    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        X = prepared.target.joined(prepared.source).X
        spans = np.fmax.reduce(X) - np.fmin.reduce(X)
        weights = variant_weights(prepared)
        weights /= np.where((prepared.schema.levels == 0) & (spans > 0), spans, 1) ** 2
        weights /= np.linalg.norm(weights) or 1
        features = np.flatnonzero(weights <= max(self.threshold, weights.min()))
        return Fit(fit_selection(prepared, learner, features))


@dataclass(frozen=True, eq=False)
class _ScaledMap:
    inner: Map
    spans: Floats

    @property
    def coordinates(self) -> Floats:
        return self.inner.coordinates

    def place(self, X: Floats) -> Floats:
        return self.inner.place(X / self.spans)


class _RangeMMDE(MMDE):
    def _learn_map(
        self, X: Floats, contrast: Floats, progress: ProgressCallback | None
    ) -> tuple[Map, bool]:
        spans = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
        inner, finished = super()._learn_map(X / spans, contrast, progress)
        return _ScaledMap(inner, spans), finished


class _TargetLeaves(CDTIT):
    source_in_leaves = False


VARIANTS: dict[str, type[TransferMethod]] = {
    "tradaboost": _AveragingTrAdaBoost,
    "dynamic_tradaboost": _AveragingDynamicTrAdaBoost,
    "trbagg": _AveragingTrBagg,
    "double_bootstrap": _AveragingDoubleBootstrap,
    "fmmd": _RangeFMMD,
    "mmde": _RangeMMDE,
    "cdtit": _TargetLeaves,
}

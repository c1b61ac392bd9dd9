"""The blend: several ways to use the source, weighted by how they do on the target."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from tfs_core.arrays import Floats
from tfs_core.conformal.selection import select_rows
from tfs_core.data.folds import stratified_folds
from tfs_core.data.problem import Problem
from tfs_core.learners.auc import auc
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.base import Fit, TransferMethod, fit_pooled
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream


class Blend(TransferMethod):
    many_fits: ClassVar[bool] = True

    def _transfer(
        self, prepared: Problem, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target = prepared.target
        models = _candidates(prepared, learner, self.seed)
        scores = np.zeros((len(models), len(target), prepared.schema.n_classes))
        for folds in stratified_folds(target.y, target.groups, 5, 3, stream(self.seed, "blend")):
            for fold in np.unique(folds) if np.ptp(folds) else ():
                training, test = prepared.hold_out(folds == fold)
                inner = _candidates(training, learner, self.seed).values()
                scores[:, folds == fold] += [model.predict_proba(test.X) for model in inner]
                if should_stop(progress, "Blending", int(fold)):
                    return Fit(models["target only"], {"source_rows": 0}, finished=False)
        weights = softmax(np.nan_to_num([auc(target.y, each) for each in scores]) / 0.03)
        details = {
            "source_rows": len(prepared.source),
            "weights": dict(zip(models, weights.tolist(), strict=True)),
        }
        return Fit(Mixture(list(models.values()), weights), details)


@dataclass(frozen=True, eq=False)
class Mixture:
    models: list[Model]
    weights: Floats

    def predict_proba(self, X: Floats) -> Floats:
        return np.tensordot(self.weights, [model.predict_proba(X) for model in self.models], 1)


def _candidates(prepared: Problem, learner: Learner, seed: int) -> dict[str, Model]:
    models = {"target only": fit_pooled(prepared.without_source(), learner)}
    for suffix, problem in (("", prepared), (", rescaled", _rescaled(prepared))):
        kept = select_rows(problem, learner, seed=seed)
        models[f"pooled{suffix}"] = fit_pooled(problem, learner)
        models[f"PASS{suffix}"] = fit_pooled(problem.with_source(kept), learner)
    return models


def _rescaled(prepared: Problem) -> Problem:
    source, target = (np.ma.masked_invalid(rows.X) for rows in (prepared.source, prepared.target))
    moved = (source - source.mean(axis=0)) / source.std(axis=0) * target.std(axis=0)
    moved = (moved + target.mean(axis=0)).filled(prepared.source.X)
    X = np.where(prepared.schema.levels == 0, moved, prepared.source.X)
    return replace(prepared, source=replace(prepared.source, X=X))

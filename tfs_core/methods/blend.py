"""The blend: several ways to use the source, weighted by how they do on the target."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from tfs_core.arrays import Floats, Ints
from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.selection import select_rows
from tfs_core.learners.protocol import Learner, Model
from tfs_core.methods.alignment import Alignment
from tfs_core.methods.base import Fit, TransferMethod, fit_pooled, fit_selection
from tfs_core.methods.discriminant import fit_projected
from tfs_core.problem.class_scores import auc
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream

_FOLDS = 5
# A candidate's weight falls by a factor of e for this many standard errors of AUC.
_TEMPERATURE = 0.7
_PROJECTED_COLUMNS = 200
_TARGET_ONLY = "target only"


class Blend(TransferMethod):
    """The weighted mean of the probabilities of eight `candidates`.

    Cross-validation on the target's rows sets the weights, which `details_["weights"]` holds by
    name. All that a candidate learns is learned again in each fold.
    """

    needs_classes = "it aligns the domains class by class"
    many_fits: ClassVar[bool] = True

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        target = prepared.target
        [folds] = stratified_folds(target.y, target.groups, _FOLDS, 1, stream(self.seed, "blend"))
        if not (np.ptp(folds) and np.ptp(target.y)):
            note = (
                "The target's rows are all of one group or one class, so the source could not be "
                "tested and was left out."
            )
            return Fit(fit_pooled(prepared.without_source(), learner), {"source_rows": 0}, [note])

        models = candidates(prepared, learner, self.seed)
        scores = np.empty((len(models), len(target), prepared.schema.n_classes))
        for done, fold in enumerate(np.unique(folds), 1):
            if should_stop(progress, "Blending", done, _FOLDS + 1):
                return Fit(models[_TARGET_ONLY], {"source_rows": 0}, finished=False)
            training, test = prepared.hold_out(folds == fold)
            inner = candidates(training, learner, self.seed).values()
            scores[:, folds == fold] = [model.predict_proba(test.X) for model in inner]

        weights = weigh(np.array([auc(target.y, each) for each in scores]), target.y)
        details = {
            "source_rows": len(prepared.source),
            "weights": dict(zip(models, weights.tolist(), strict=True)),
        }
        return Fit(Mixture(list(models.values()), weights), details)


def candidates(prepared: Prepared, learner: Learner, seed: int) -> dict[str, Model]:
    """By name: what is done to the source, then which rows or features are used."""
    alignment = Alignment(prepared)
    alone, rescaled, aligned = prepared.without_source(), alignment.rescaled(), alignment.aligned()
    half, quarter = alignment.best_features(1 / 2), alignment.best_features(1 / 4)
    columns = alignment.best_columns(_PROJECTED_COLUMNS)
    kept = select_rows(rescaled, learner, CutRule(per_class=True), seed)
    return {
        _TARGET_ONLY: fit_pooled(alone, learner),
        "target, best features": fit_selection(alone, learner, quarter),
        "pooled": fit_pooled(prepared, learner),
        "pooled, discriminant": fit_projected(prepared, learner, columns, ridge=0.1),
        "rescaled, PASS": fit_pooled(rescaled.with_source(kept), learner),
        "rescaled, best features": fit_selection(rescaled, learner, quarter),
        "aligned, best features": fit_selection(aligned, learner, half),
        "aligned, discriminant": fit_projected(aligned, learner, columns, ridge=0.3),
    }


def weigh(aucs: Floats, y: Ints) -> Floats:
    """Weights that spread out while the labels `y` are too few to tell the candidates apart."""
    counts = np.unique(y, return_counts=True)[1]
    # Two rows' worth of doubt, or a perfect AUC on a few rows would have no error.
    best = (aucs.max() * len(y) + 1) / (len(y) + 2)
    # At an AUC of ½ this is the Mann-Whitney variance; each further class adds one more estimate.
    variance = best * (1 - best) / 3 * np.mean(1 / counts + 1 / (len(y) - counts))
    return softmax(aucs / (_TEMPERATURE * np.sqrt(variance / (len(counts) - 1))))


@dataclass(frozen=True, eq=False)
class Mixture:
    models: list[Model]
    weights: Floats

    def predict_proba(self, X: Floats) -> Floats:
        # Summed term by term, so that rows which tie in every model tie in the mixture.
        total = np.sum(
            [w * m.predict_proba(X) for w, m in zip(self.weights, self.models, strict=True)], axis=0
        )
        return total / total.sum(axis=1, keepdims=True)

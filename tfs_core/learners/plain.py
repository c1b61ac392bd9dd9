"""The plain path: any scikit-learn classifier, refitted for every question."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.protocol import Model
from tfs_core.learners.refit import ConstantModel, RefitSession
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema
from tfs_core.randomness import stream


@dataclass(frozen=True)
class PlainLearner:
    """The estimator sees standardised numbers and one-hot categories, without gaps."""

    estimator: Any
    seed: int = 0
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Ints, schema: Schema, weights: Floats | None = None) -> Model:
        estimator = self._seeded_clone()
        arguments = {}
        if weights is not None:
            if name := _weight_argument(estimator):
                arguments[name] = weights / weights.mean()
            else:
                drawn = stream(self.seed, "resample").choice(
                    len(y), len(y), p=weights / weights.sum()
                )
                X, y = X[drawn], y[drawn]
        if len(np.unique(y)) < 2:
            return ConstantModel.of(y, schema.n_classes)
        return PlainModel(estimator.fit(one_hot(X, schema.levels), y, **arguments), schema)

    def session(self, X: Floats, y: Ints, schema: Schema) -> RefitSession:
        return RefitSession(self, X, y, schema)

    def _seeded_clone(self) -> Any:
        """An unset `random_state` would draw on NumPy's global generator."""
        estimator = clone(self.estimator)
        unset = [
            name
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unset, self.seed % 2**32))


@dataclass(frozen=True)
class PlainModel:
    estimator: Any
    schema: Schema

    def predict_proba(self, X: Floats) -> Floats:
        scores = np.zeros((len(X), self.schema.n_classes))
        if len(X):
            scores[:, self.estimator.classes_] = self._scores(one_hot(X, self.schema.levels))
        return scores

    def _scores(self, X: Floats) -> Any:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X)
        if not hasattr(self.estimator, "decision_function"):
            return self.estimator.predict(X)[:, None] == self.estimator.classes_
        margins = self.estimator.decision_function(X)
        if margins.ndim == 1:
            return expit(np.column_stack([-margins, margins]))
        return softmax(margins, axis=1)


def _weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes row weights, if it does."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None

"""The plain path: any scikit-learn classifier or regressor, refitted for every question."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.errors import InputError
from tfs_core.learners.protocol import ConstantModel, Model, RefitSession
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema
from tfs_core.randomness import stream
from tfs_core.wording import listing

_REFUSALS = (ValueError, TypeError, LookupError, AttributeError)
"""How estimators answer a kind of input that they do not take."""


@dataclass(frozen=True)
class PlainLearner:
    """The estimator sees standardised numbers without gaps, in the first `View` that it takes."""

    estimator: Any
    seed: int = 0
    takes_gaps: bool = False

    def fit(self, X: Floats, y: Labels, schema: Schema, weights: Floats | None = None) -> Model:
        arguments = {}
        if weights is not None:
            if name := _weight_argument(self.estimator):
                arguments[name] = weights / weights.mean()
            else:
                drawn = stream(self.seed, "resample").choice(
                    len(y), len(y), p=weights / weights.sum()
                )
                X, y = X[drawn], y[drawn]
        if len(np.unique(y)) < 2:
            return ConstantModel.of(y, schema.n_classes)
        return PlainModel(*self._fitted(X, y, schema, arguments))

    def session(self, X: Floats, y: Labels, schema: Schema) -> RefitSession:
        return RefitSession(self, X, y, schema)

    def _fitted(
        self, X: Floats, y: Labels, schema: Schema, arguments: dict[str, Floats]
    ) -> tuple[Any, "View"]:
        refusals: dict[bool, Exception] = {}
        for view in self._views(schema):
            try:
                # The weights are ours, so the user has made no request to route them by.
                with config_context(enable_metadata_routing=False if arguments else None):
                    return self._fresh().fit(view.table(X), view.labels(y), **arguments), view
            except _REFUSALS as error:
                refusals.setdefault(view.named, error)
        raise _refusal(self.estimator, schema, refusals) from refusals[False]

    def _views(self, schema: Schema) -> Iterator["View"]:
        plain = View(schema)
        views = [plain] if schema.columns is None else [plain, replace(plain, named=True)]
        yield from views
        # Some estimators take only 0, 1, 2..., but weights by class must not fall on a code.
        weighted = any(isinstance(w, dict) for w in _find(self.estimator, "class_weight").values())
        if schema.classes and not weighted:
            yield from (replace(view, schema=replace(schema, classes=())) for view in views)

    def _fresh(self) -> Any:
        estimator = clone(self.estimator)
        # An unset `random_state` would draw on NumPy's global generator.
        unset = [name for name, value in _find(estimator, "random_state").items() if value is None]
        # This changes no fit, only the margins: one for each class, not for each pair.
        shapes = dict.fromkeys(_find(estimator, "decision_function_shape"), "ovr")
        return estimator.set_params(**dict.fromkeys(unset, self.seed % 2**32), **shapes)


@dataclass(frozen=True)
class View:
    """Prepared rows as a user's estimator gets them, with the schema's classes if it has any."""

    schema: Schema
    named: bool = False
    """A DataFrame with categories by name, in place of an array with them one-hot."""

    def table(self, X: Floats) -> Any:
        if not self.named or self.schema.columns is None:
            return one_hot(X, self.schema.levels)
        table = {}
        for column, values in zip(self.schema.columns, X.T, strict=True):
            if column.categories is not None:
                values = np.array(column.categories or [""])[values.astype(np.int64)]
            table[column.name] = values
        return pd.DataFrame(table)

    def labels(self, y: Labels) -> Any:
        return np.array(self.schema.classes)[y] if self.schema.classes else y

    def codes(self, labels: Any) -> Ints:
        known = self.labels(np.arange(self.schema.n_classes)).tolist()
        return np.array([known.index(label) for label in labels])


@dataclass(frozen=True)
class PlainModel:
    estimator: Any
    view: View

    def predict_proba(self, X: Floats) -> Floats:
        scores = np.zeros((len(X), self.view.schema.width))
        if len(X) and not self.view.schema.n_classes:
            scores[:, 0] = np.ravel(self.estimator.predict(self.view.table(X)))
        elif len(X):
            scores[:, self.view.codes(self.estimator.classes_)] = self._scores(self.view.table(X))
        return scores

    def _scores(self, X: Any) -> Any:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X)
        if not hasattr(self.estimator, "decision_function"):
            return self.estimator.predict(X)[:, None] == self.estimator.classes_
        margins = self.estimator.decision_function(X)
        if margins.ndim == 1:
            return expit(np.column_stack([-margins, margins]))
        return softmax(margins, axis=1)


def _find(estimator: Any, parameter: str) -> dict[str, Any]:
    """The parameters of that name, at any depth."""
    found = estimator.get_params().items()
    return {name: value for name, value in found if name.split("__")[-1] == parameter}


def _weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes row weights, if it does."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _refusal(estimator: Any, schema: Schema, refusals: dict[bool, Exception]) -> InputError:
    error = refusals.get(True, refusals[False])
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    given = "components that the method made, which have no names"
    if schema.columns is not None:
        given = f"the features {listing([column.name for column in schema.columns])}"
    cure = "check its parameters"
    if _find(estimator, "transformers"):
        cure = (
            "a step that names columns needs them all, so use a method that neither selects nor "
            "replaces features, such as pooled, or steps that take any columns"
        )
    return InputError(f"Your {type(estimator).__name__} failed ({cause}) on {given}: {cure}.")

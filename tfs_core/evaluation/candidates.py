"""From a user's `methods` argument to procedures that can be refitted in every fold."""

import json
import pickle
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from tfs_core.arrays import Floats, Labels
from tfs_core.errors import InputError
from tfs_core.evaluation.titles import ALONE, BASELINE
from tfs_core.learners.registry import describe_classifier, suited
from tfs_core.methods.base import TransferMethod
from tfs_core.methods.registry import METHODS, make_method
from tfs_core.problem.encoding import Encoding
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.running.units import Record

DEFAULT_METHODS = ("auto", "pooled", "source_only", "pass")

Methods = str | Iterable[str] | Mapping[str, Any]
"""Names, or {label: method}, each a name, an estimator or {"method": name, **its options}."""


@dataclass(frozen=True, eq=False)
class Candidate:
    estimator: Any
    setting: Any
    """What a result keeps of it: enough to make one of ours again, or else a description."""
    identity: str
    """Equal only for estimators that learn alike."""

    @property
    def uses_source(self) -> bool:
        return bool(getattr(self.estimator, "uses_source", True))

    @property
    def is_auto(self) -> bool:
        return type(self.estimator) is METHODS["auto"]

    def learner_alone(self) -> "tuple[str, Candidate] | None":
        """The label and method of its learner on the target alone, if it has a chosen learner."""
        method = self.estimator
        if self.is_auto or not (isinstance(method, TransferMethod) and self.uses_source):
            return None
        name, chosen = method.learner_name, suited(method.classifier, method.outcome)
        # A method may bring its own learner, as CDTIT does its tree.
        learner = chosen if name == describe_classifier(chosen) else name
        return name + ALONE, make_candidate(BASELINE, learner, method.seed, method.outcome)

    def predict(
        self, training: Problem, X: Floats, encoding: Encoding, progress: ProgressCallback | None
    ) -> Record:
        """Fit a fresh copy, and score the encoded rows `X`."""
        model = clone(self.estimator)
        if isinstance(model, TransferMethod):
            scores = model.fit_problem(training, progress).predict_encoded(X)
            learned = {"details": model.details_, "notes": model.notes_}
        else:
            scores, learned = _outside_scores(model, training, X, encoding), {}
        if not np.isfinite(scores).all():
            raise InputError("It gave scores that are not numbers: check it on these data.")
        return {"scores": scores, "details": {}, "notes": []} | learned


def make_candidates(
    methods: Methods, classifier: Any, seed: int, outcome: str = "class"
) -> dict[str, Candidate]:
    """In the order given. The plain name of the baseline is left out, as every table has it."""
    if not isinstance(methods, Mapping):
        several = isinstance(methods, Iterable) and not isinstance(methods, str | BaseEstimator)
        names = list(methods) if several else [methods]
        if not all(isinstance(name, str) for name in names):
            raise InputError("methods must be a list of names, or a dict {label: estimator}.")
        methods = {str(name): str(name) for name in names}
    if not all(isinstance(label, str) and label for label in methods):
        raise InputError("Each key of methods must be a text to show as the method's label.")
    candidates = {
        label: make_candidate(method, classifier, seed, outcome)
        for label, method in methods.items()
        if (label, method) != (BASELINE, BASELINE)
    }
    if BASELINE in candidates and candidates[BASELINE].uses_source:
        raise InputError(f"The label {BASELINE} names the baseline: give this method another.")
    return candidates


def make_candidate(method: Any, classifier: Any, seed: int, outcome: str = "class") -> Candidate:
    if isinstance(method, str | Mapping):
        options: dict[str, Any] = {"classifier": classifier, "seed": seed, "outcome": outcome}
        options |= {"method": method} if isinstance(method, str) else method
        estimator = make_method(options.pop("method", None), **options)
        return Candidate(estimator, _plain(method), _identity(estimator))
    if isinstance(method, TransferMethod):
        method.check_options()
        names = [name for name, kind in METHODS.items() if type(method) is kind]
        setting = {"method": names[0], **method.get_params(deep=False)} if names else method
        return Candidate(clone(method), _plain(setting), _identity(method))
    if isinstance(method, BaseEstimator) and has_fit_parameter(method, "source"):
        estimator = _seeded(method, seed)
        return Candidate(estimator, _plain(method), _identity(estimator))
    estimator = make_method(BASELINE, method, seed, outcome=outcome)
    return Candidate(estimator, _plain(method), _identity(estimator))


def _seeded(estimator: Any, seed: int) -> Any:
    unset = [
        k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed % 2**32))


def _plain(setting: Any) -> Any:
    """A JSON value, with a description in place of anything that is none."""

    def describe(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else describe_classifier(value)

    return json.loads(json.dumps(setting, default=describe))


def _identity(estimator: Any) -> str:
    """A digest of every parameter: a `repr` leaves out the middle of long ones."""
    try:
        return joblib.hash(clone(estimator), hash_name="sha1")
    except (pickle.PicklingError, AttributeError, TypeError):
        # It holds a lambda or the like. Unable to tell whether that changed, never resume it.
        return uuid.uuid4().hex


def _outside_scores(model: Any, training: Problem, X: Floats, encoding: Encoding) -> Floats:
    """Scores from an outside transfer method, which gets rows and classes as they were given."""
    outcome = training.outcome

    def labelled(X: Floats, y: Labels) -> tuple[pd.DataFrame, Any]:
        return _decode(X, training.features, encoding), outcome.decode(y)

    model.fit(
        *labelled(training.target.X, training.target.y),
        source=labelled(training.source.X, training.source.y),
    )
    rows = _decode(X, training.features, encoding)
    if not outcome.classes:
        return outcome.encode(np.ravel(model.predict(rows)))[:, None].astype(np.float64)
    scores = np.zeros((len(X), outcome.width))
    known = outcome.encode(getattr(model, "classes_", outcome.classes))
    scores[:, known] = model.predict_proba(rows)
    return scores


def _decode(X: Floats, features: tuple[str, ...], encoding: Encoding) -> pd.DataFrame:
    frame = pd.DataFrame(X, columns=list(features))
    for feature, names in zip(encoding.features, encoding.categories, strict=True):
        if names is not None and feature in frame:
            codes = frame[feature].fillna(-1).astype(int)
            frame[feature] = pd.Categorical.from_codes(codes, names).remove_unused_categories()
    return frame

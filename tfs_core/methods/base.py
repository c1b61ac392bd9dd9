"""What all transfer methods share: the scikit-learn interface around one `_transfer` step."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from tfs_core.arrays import Floats, Ints
from tfs_core.errors import InputError, check_choice, check_count
from tfs_core.learners.protocol import Learner, Model
from tfs_core.learners.registry import (
    DEFAULT_LEARNER,
    describe_classifier,
    get_learner,
    learner_kind,
    learner_notes,
    suited,
)
from tfs_core.methods.bounds import label_bounds
from tfs_core.methods.inputs import as_problem, chosen_source, encode_like, input_warnings
from tfs_core.problem.outcome import KINDS
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Prepared, Problem
from tfs_core.progress import ProgressCallback


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method learned. The model takes prepared rows; `details` is small and JSON-able."""

    model: Model
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    finished: bool = True


@dataclass(frozen=True, eq=False)
class SubsetModel:
    """A model that sees only some features."""

    model: Model
    features: Ints

    def predict_proba(self, X: Floats) -> Floats:
        return self.model.predict_proba(X.take(self.features, axis=1))


@dataclass(eq=False, repr=False)
class TransferMethod(ClassifierMixin, BaseEstimator):
    """A classifier or, with `outcome="number"`, a regressor that may also learn from a source.

    A fitted one has `details_` (what it learned), `notes_` (such as any sampling) and `finished_`
    (False if it was stopped, and so holds its best model so far). A subclass with options is a
    dataclass too, which writes the constructor that scikit-learn expects.
    """

    classifier: Any = DEFAULT_LEARNER
    seed: int = 0
    outcome: str = field(default="class", kw_only=True)

    uses_source: ClassVar[bool] = True
    many_fits: ClassVar[bool] = False
    """True for a method that fits its learner dozens of times, and so samples a large source."""
    takes_gaps: ClassVar[bool] = True
    """False for a method that needs gaps filled even when its learner does not."""
    is_calibrated: ClassVar[bool] = False
    """True if its probabilities can be trusted as they stand."""
    needs_target_labels: ClassVar[bool] = True
    """False for a method that can learn from the source's labels alone."""
    needs_classes: ClassVar[str] = ""
    """For a method that cannot predict a number, why: "its trees split by class"."""
    number_defaults: ClassVar[dict[str, Any]] = {}
    """The options that `make_method` starts from for a number, where they are others."""
    __metadata_request__fit: ClassVar = {"X_source": True, "y_source": True, "source": True}

    def fit(
        self,
        X: Any,
        y: Any,
        source: Any = None,
        groups: Any = None,
        *,
        X_source: Any = None,
        y_source: Any = None,
    ) -> Self:
        """Learn from the target's rows, and from any source.

        Parameters
        ----------
        X, y : array-like
            The target's rows and labels.
        source : pair or dict of pairs, optional
            `(X_source, y_source)`, or several by name. Without any, every method is target-only.
        groups : array-like, optional
            Target rows with the same value stay together in the method's inner splits.
        X_source, y_source : array-like, optional
            One source in two parts, as an outer `Pipeline` with `transform_input` can pass it.

        Returns
        -------
        self
        """
        self.check_options()
        source = chosen_source(source, X_source, y_source) if self.uses_source else None
        given = as_problem(X, y, source, groups, self.outcome)
        self.require_labels(given.problem)
        for message in input_warnings(given):
            warnings.warn(message, stacklevel=2)
        self.fit_problem(given.problem)
        self.conventions_ = given.conventions
        self.encoding_, self.bounds_ = given.encoding, label_bounds(given.problem)
        for stale in ("classes_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        if len(given.classes):
            self.classes_ = given.classes
        if given.named:
            self.feature_names_in_ = np.array(given.encoding.features, dtype=object)
        return self

    def fit_problem(self, problem: Problem, progress: ProgressCallback | None = None) -> Self:
        """Learn from rows that are encoded but not prepared. Predict with `predict_encoded`.

        The problem says what kind of outcome it has.
        """
        self.check_options()
        self.check_outcome(problem.outcome.kind)
        if not len(problem.target):
            self.require_labels(problem)
        self.outcome_ = problem.outcome
        learner = self._learner()
        notes: list[str] = []
        if self.uses_source and len(problem.source):
            problem, notes = limit_source(problem, self._source_limit(), self.seed)
            prepared, preparation = prepare(problem, learner.takes_gaps and self.takes_gaps)
            fit = self._transfer(prepared, learner, progress)
        else:
            prepared, preparation = prepare(problem.without_source(), learner.takes_gaps)
            fit = Fit(fit_pooled(prepared, learner), {"source_rows": 0})
        notes += learner_notes(self.classifier, problem.outcome.kind)
        self.preparation_, self.model_ = preparation, fit.model
        self.details_, self.notes_, self.finished_ = fit.details, notes + fit.notes, fit.finished
        self.n_features_in_ = len(problem.features)
        return self

    def refitted(self, part: Problem, progress: ProgressCallback | None = None) -> Self:
        """A copy that has learned from only a part of the rows that this one was fitted to."""
        return clone(self).fit_problem(part, progress)

    def predict_encoded(self, X: Floats) -> Floats:
        """Predictions (rows, `outcome.width`), for rows encoded as the problem's are."""
        check_is_fitted(self, "model_")
        return self.model_.predict_proba(self.preparation_.apply(X))

    @available_if(lambda method: method.outcome == "class")
    def predict_proba(self, X: Any) -> Floats:
        return self._predictions(X)

    def predict(self, X: Any) -> Any:
        predictions = self._predictions(X)
        y = self.outcome_.decide(predictions)
        return self.classes_[y] if self.outcome_.classes else y.clip(*self.bounds_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """As everywhere in scikit-learn: a classifier's accuracy, a regressor's R²."""
        measure = r2_score if self.outcome == "number" else accuracy_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def _predictions(self, X: Any) -> Floats:
        check_is_fitted(self, "encoding_")
        by_name = hasattr(self, "feature_names_in_")
        encoded = encode_like(self.encoding_, self.conventions_, X, by_name, type(self).__name__)
        return self.predict_encoded(encoded)

    def require_labels(self, problem: Problem) -> None:
        labels = np.concatenate([problem.target.y, problem.source.y])
        has_target = len(problem.target) or len(problem.unlabelled)
        if self.needs_target_labels or not (has_target and problem.outcome.has_enough(labels)):
            problem.require_labels(f"A {problem.outcome.learner_noun}")

    def check_options(self) -> None:
        """Raise `InputError` for a bad constructor argument, before any work is done."""
        check_count("seed", self.seed, least=0)
        self.check_outcome(self.outcome)
        get_learner(self.classifier, self.seed, self.outcome)

    @classmethod
    def check_outcome(cls, outcome: str) -> None:
        check_choice("outcome", outcome, KINDS)
        if cls.needs_classes and outcome != "class":
            raise InputError(
                f"{cls.__name__} is only for classes, as {cls.needs_classes}: for a number choose "
                "another method, such as auto or pooled, or cut the label into classes."
            )

    @property
    def learner_name(self) -> str:
        return describe_classifier(suited(self.classifier, self.outcome))

    def _learner(self) -> Learner:
        return get_learner(self.classifier, self.seed, self.outcome_.kind)

    def _source_limit(self) -> int | None:
        return source_limit(self.classifier, self.many_fits, self.outcome_.kind)

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        """The method itself. The source has at least one row."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        if self.outcome == "number":
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags


def fit_pooled(prepared: Prepared, learner: Learner) -> Model:
    """The learner on target and source together."""
    rows = prepared.target.joined(prepared.source)
    return learner.fit(rows.X, rows.y, prepared.schema)


def fit_selection(prepared: Prepared, learner: Learner, features: Ints) -> Model:
    """The learner on target and source together, with only `features`."""
    return SubsetModel(fit_pooled(prepared.with_features(features), learner), features)


def source_limit(classifier: Any, many_fits: bool, outcome: str = "class") -> int | None:
    kind = learner_kind(classifier, outcome)
    return kind.source_for_many_fits if many_fits else kind.source_for_one_fit


def limit_source(problem: Problem, limit: int | None, seed: int) -> tuple[Problem, list[str]]:
    """The problem with at most `limit` source rows, and a note if that took a sample."""
    if limit is None or len(problem.source) <= limit:
        return problem, []
    note = (
        f"A seeded sample of {limit:,} of the {len(problem.source):,} source rows was used; "
        "pooling and PASS take them all with naive Bayes or a linear model."
    )
    return problem.sampled(len(problem.target), limit, seed), [note]

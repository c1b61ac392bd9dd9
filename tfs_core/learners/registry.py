"""The named learners with all that is known of each, and the way from `classifier=` to one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tfs_core.errors import InputError, check_choice
from tfs_core.locations import later

if TYPE_CHECKING:
    from tfs_core.learners.protocol import Learner


@dataclass(frozen=True)
class LearnerKind:
    """The defaults suit a learner of which nothing is known, such as a user's own."""

    title: str
    help: str
    make: Callable[..., Learner]
    seeded: bool = False
    """Whether `make` takes the analysis's seed."""
    compares_rows: bool = True
    """Whether scoring a row means visiting the training rows."""
    source_for_one_fit: int | None = None
    source_for_many_fits: int = 3_000
    """With the one before: the most source rows that a method takes, before it samples them."""
    counterpart: str = "linear"
    """The nearest learner for the other kind of outcome."""


LEARNERS: dict[str, LearnerKind] = {
    "nb": LearnerKind(
        "Naive Bayes",
        "Weighs each feature on its own. The quickest.",
        later("learners.bayes:NaiveBayes"),
        compares_rows=False,
        source_for_many_fits=20_000,
    ),
    "logistic": LearnerKind(
        "Logistic",
        "Logistic regression: a weighted sum of the features. A good first choice.",
        later("learners.logistic:Logistic"),
        compares_rows=False,
        source_for_many_fits=20_000,
    ),
    "knn": LearnerKind(
        "5-NN",
        "The five nearest rows vote.",
        later("learners.neighbours:NearestNeighbours"),
        counterpart="knn",
    ),
    "svm": LearnerKind(
        "SVM",
        "A support vector machine with a curved boundary. Slow on many rows.",
        later("learners.svm:SupportVectorMachine"),
        counterpart="knn",
        source_for_one_fit=10_000,
    ),
    "svm_linear": LearnerKind(
        "Linear SVM",
        "A support vector machine with a flat boundary. Slow on many rows.",
        later("learners.svm:SupportVectorMachine", linear=True),
        source_for_one_fit=10_000,
    ),
    "c45": LearnerKind(
        "C4.5",
        "One pruned decision tree. It takes gaps as they are.",
        later("learners.c45:C45"),
        counterpart="forest",
        compares_rows=False,
    ),
    "forest": LearnerKind(
        "Forest",
        "A random forest of 100 trees. It finds interactions, and is slow in a search.",
        later("learners.forest:Forest"),
        counterpart="forest",
        seeded=True,
        compares_rows=False,
    ),
}
REGRESSORS: dict[str, LearnerKind] = {
    "linear": LearnerKind(
        "Linear",
        "Ridge regression: a weighted sum of the features. The quickest.",
        later("learners.ridge:RidgeRegression"),
        compares_rows=False,
        source_for_many_fits=20_000,
        counterpart="logistic",
    ),
    "knn": replace(LEARNERS["knn"], help="The mean of the five nearest rows."),
    "forest": LEARNERS["forest"],
}
DEFAULT_LEARNER = "logistic"
"""The best in `benchmarks/learners.py`, as its counterpart is for a number."""
QUICKEST = "nb"
_USERS_OWN = LearnerKind(
    "Your classifier", "Any scikit-learn classifier.", later("learners.plain:PlainLearner")
)


def learners_for(outcome: str) -> dict[str, LearnerKind]:
    return REGRESSORS if outcome == "number" else LEARNERS


def is_named(classifier: Any) -> bool:
    """Whether this is the name of one of our classifiers or regressors."""
    return isinstance(classifier, str) and classifier in LEARNERS | REGRESSORS


def suited(classifier: Any, outcome: str) -> Any:
    """The learner that `classifier` stands for, where the outcome is "class" or "number"."""
    own = learners_for(outcome)
    if not isinstance(classifier, str) or classifier in own:
        return classifier
    if not is_named(classifier):
        check_choice("regressor" if outcome == "number" else "classifier", classifier, own)
    return (LEARNERS | REGRESSORS)[classifier].counterpart


def learner_notes(classifier: Any, outcome: str) -> list[str]:
    """A note, if another learner stands in for one that was asked for."""
    if (used := suited(classifier, outcome)) is classifier or classifier == DEFAULT_LEARNER:
        return []
    wanted = "a number" if outcome == "number" else "classes"
    return [f"{classifier} cannot predict {wanted}, so the nearest that can was used: {used}."]


def learner_kind(classifier: Any, outcome: str = "class") -> LearnerKind:
    if not isinstance(classifier, str):
        return _USERS_OWN
    return learners_for(outcome)[suited(classifier, outcome)]


def learner_titles(outcome: str = "class") -> dict[str, str]:
    return {name: kind.title for name, kind in learners_for(outcome).items()}


def get_learner(classifier: Any, seed: int = 0, outcome: str = "class") -> Learner:
    if isinstance(classifier, str):
        kind = learner_kind(classifier, outcome)
        return kind.make(seed) if kind.seeded else kind.make()
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    noun, fits = (
        ("regressor", is_regressor) if outcome == "number" else ("classifier", is_classifier)
    )
    if not (isinstance(classifier, BaseEstimator) and fits(classifier)):
        raise InputError(
            f"{classifier!r} is not a {noun}, which the outcome {outcome!r} needs: give one of "
            f"{', '.join(learners_for(outcome))}, or an instance of a scikit-learn {noun}."
        )
    return _USERS_OWN.make(classifier, seed)


def describe_classifier(classifier: Any) -> str:
    """Its name, or for a user's own a description, which is all that results keep of it."""
    return classifier if isinstance(classifier, str) else " ".join(repr(classifier).split())

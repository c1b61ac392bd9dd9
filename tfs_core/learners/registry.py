"""The named learners with all that is known of each, and the way from `classifier=` to one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.base import BaseEstimator, is_classifier

from tfs_core.errors import InputError, check_choice
from tfs_core.learners.bayes import NaiveBayes
from tfs_core.learners.c45.learner import C45
from tfs_core.learners.forest import Forest
from tfs_core.learners.logistic import Logistic
from tfs_core.learners.neighbours import NearestNeighbours
from tfs_core.learners.plain import PlainLearner
from tfs_core.learners.protocol import Learner
from tfs_core.learners.svm import SupportVectorMachine


@dataclass(frozen=True)
class LearnerKind:
    """The defaults suit a learner of which nothing is known, such as a user's own."""

    title: str
    help: str
    make: Callable[..., Learner]
    seeded: bool = False
    """Whether `make` takes the analysis's seed."""
    growth: float = 2.0
    """The power of the rows that its time grows with, as `benchmarks/growth.py` finds it."""
    compares_rows: bool = True
    """Whether scoring a row means visiting the training rows."""
    source_for_one_fit: int | None = None
    source_for_many_fits: int = 3_000
    """With the one before: the most source rows that a method takes, before it samples them."""


LEARNERS: dict[str, LearnerKind] = {
    "nb": LearnerKind(
        "Naive Bayes",
        "Weighs each feature on its own. The quickest.",
        NaiveBayes,
        growth=0.9,
        compares_rows=False,
        source_for_many_fits=20_000,
    ),
    "logistic": LearnerKind(
        "Logistic",
        "Logistic regression: a weighted sum of the features. A good first choice.",
        Logistic,
        growth=1.1,
        compares_rows=False,
        source_for_many_fits=20_000,
    ),
    "knn": LearnerKind("5-NN", "The five nearest rows vote.", NearestNeighbours, growth=1.5),
    "svm": LearnerKind(
        "SVM",
        "A support vector machine with a curved boundary. Slow on many rows.",
        SupportVectorMachine,
        growth=1.9,
        source_for_one_fit=10_000,
    ),
    "svm_linear": LearnerKind(
        "Linear SVM",
        "A support vector machine with a flat boundary. Slow on many rows.",
        partial(SupportVectorMachine, linear=True),
        growth=1.9,
        source_for_one_fit=10_000,
    ),
    "c45": LearnerKind(
        "C4.5",
        "One pruned decision tree. It takes gaps as they are.",
        C45,
        growth=1.5,
        compares_rows=False,
        source_for_many_fits=5_000,
    ),
    "forest": LearnerKind(
        "Forest",
        "A random forest of 100 trees. It finds interactions, and is slow in a search.",
        Forest,
        seeded=True,
        growth=1.1,
        compares_rows=False,
    ),
}
QUICKEST = "nb"
_USERS_OWN = LearnerKind("Your classifier", "Any scikit-learn classifier.", PlainLearner)


def learner_kind(classifier: Any) -> LearnerKind:
    if not isinstance(classifier, str):
        return _USERS_OWN
    check_choice("classifier", classifier, LEARNERS)
    return LEARNERS[classifier]


def learner_titles() -> dict[str, str]:
    return {name: kind.title for name, kind in LEARNERS.items()}


def get_learner(classifier: Any, seed: int = 0) -> Learner:
    if isinstance(classifier, str):
        kind = learner_kind(classifier)
        return kind.make(seed) if kind.seeded else kind.make()
    if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise InputError(
            f"{classifier!r} is not a classifier: give one of {', '.join(LEARNERS)}, or an "
            "instance of a scikit-learn classifier."
        )
    return PlainLearner(classifier, seed)


def describe_classifier(classifier: Any) -> str:
    """Its name, or for a user's own a description, which is all that results keep of it."""
    return classifier if isinstance(classifier, str) else " ".join(repr(classifier).split())

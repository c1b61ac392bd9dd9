"""From a user's `classifier` argument to a learner."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator, is_classifier

from tfs_core.errors import InputError, check_choice
from tfs_core.learners.bayes import NaiveBayes
from tfs_core.learners.c45.learner import C45
from tfs_core.learners.neighbours import NearestNeighbours
from tfs_core.learners.plain import PlainLearner
from tfs_core.learners.protocol import Learner
from tfs_core.learners.svm import SupportVectorMachine

LEARNERS: dict[str, Callable[[], Learner]] = {
    "nb": NaiveBayes,
    "knn": NearestNeighbours,
    "svm": SupportVectorMachine,
    "svm_linear": lambda: SupportVectorMachine(linear=True),
    "c45": C45,
}


def get_learner(classifier: Any, seed: int = 0) -> Learner:
    if isinstance(classifier, str):
        check_choice("classifier", classifier, LEARNERS)
        return LEARNERS[classifier]()
    if not (isinstance(classifier, BaseEstimator) and is_classifier(classifier)):
        raise InputError(
            f"{classifier!r} is not a classifier: give one of {', '.join(LEARNERS)}, or an "
            "instance of a scikit-learn classifier."
        )
    return PlainLearner(classifier, seed)


def describe_classifier(classifier: Any) -> str:
    """Its name, or for a user's own a description, which is all that results keep of it."""
    return classifier if isinstance(classifier, str) else " ".join(repr(classifier).split())

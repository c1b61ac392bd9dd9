"""The paper's six fitnesses, and their counterparts for a number."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfs_core.locations import later

if TYPE_CHECKING:
    from tfs_core.swarm.pso import Fitness
    from tfs_core.swarm.space import Domain, Space


@dataclass(frozen=True)
class FitnessKind:
    title: str
    penalty: Callable[[Space, Domain, int], Fitness]
    """Makes one domain's penalty, from 0 to 1, given a seed."""
    is_classifier: bool = False
    """A model is dear: it works on a sample of large domains, and its values are kept."""
    favours_few: bool = False
    """Whether it falls as features go, useful or not."""
    counterpart: str = "knn"
    """The nearest fitness for the other kind of outcome."""
    both_penalties: Callable[[Space, int], Fitness] | None = None
    """Makes the source's and the target's as two columns, where they share most of their work."""


FITNESSES = {
    "f1": FitnessKind("F1", later("swarm.measures:f1_penalty"), counterpart="c1"),
    "f2": FitnessKind("F2", later("swarm.measures:f2_penalty"), favours_few=True, counterpart="c2"),
    "f3": FitnessKind("F3", later("swarm.measures:f3_penalty"), counterpart="c1"),
    "knn": FitnessKind("1-NN", later("swarm.errors:NeighbourError"), is_classifier=True),
    "svm": FitnessKind(
        "Linear SVM",
        later("swarm.errors:margin_error"),
        is_classifier=True,
        counterpart="linear",
        both_penalties=later("swarm.errors:MarginErrors"),
    ),
    "nb": FitnessKind(
        "Naive Bayes", later("swarm.errors:BayesError"), is_classifier=True, counterpart="linear"
    ),
}
NUMBER_FITNESSES = {
    "c1": FitnessKind("C1", later("swarm.measures:c1_penalty"), counterpart="f1"),
    "c2": FitnessKind("C2", later("swarm.measures:c2_penalty"), favours_few=True, counterpart="f2"),
    "knn": FitnessKind("5-NN", later("swarm.errors:NearestError"), is_classifier=True),
    "linear": FitnessKind(
        "Ridge", later("swarm.errors:LinearError"), is_classifier=True, counterpart="svm"
    ),
}


def fitnesses_for(outcome: str) -> dict[str, FitnessKind]:
    return NUMBER_FITNESSES if outcome == "number" else FITNESSES


def suited_fitness(name: str, outcome: str) -> str:
    """The fitness that `name` stands for, where the outcome is "class" or "number"."""
    own = fitnesses_for(outcome)
    return name if name in own else (FITNESSES | NUMBER_FITNESSES)[name].counterpart


def fitness_kind(name: str, outcome: str) -> FitnessKind:
    return fitnesses_for(outcome)[suited_fitness(name, outcome)]


def model_fitnesses(outcome: str) -> tuple[str, ...]:
    """The fitnesses that are models, and so can judge a subset on held-out rows."""
    return tuple(name for name, kind in fitnesses_for(outcome).items() if kind.is_classifier)


CLASSIFIERS = model_fitnesses("class")

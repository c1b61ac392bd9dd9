"""The six fitnesses, and the paper's presets for them."""

from collections.abc import Callable
from dataclasses import dataclass

from tfs_core.swarm.bayes import BayesError
from tfs_core.swarm.margins import MarginError
from tfs_core.swarm.measures import f1_penalty, f2_penalty, f3_penalty
from tfs_core.swarm.neighbours import NeighbourError
from tfs_core.swarm.pso import Fitness
from tfs_core.swarm.space import Domain, Space


@dataclass(frozen=True)
class FitnessKind:
    title: str
    penalty: Callable[[Space, Domain, int], Fitness]
    """Makes one domain's penalty, from 0 to 1, given a seed."""
    is_classifier: bool = False
    """A classifier is dear: it works on a sample of large domains, and its values are kept."""


FITNESSES = {
    "f1": FitnessKind("F1", f1_penalty),
    "f2": FitnessKind("F2", f2_penalty),
    "f3": FitnessKind("F3", f3_penalty),
    "knn": FitnessKind("1-NN", NeighbourError, is_classifier=True),
    "svm": FitnessKind("Linear SVM", MarginError, is_classifier=True),
    "nb": FitnessKind("Naive Bayes", BayesError, is_classifier=True),
}
CLASSIFIERS = tuple(name for name, kind in FITNESSES.items() if kind.is_classifier)


@dataclass(frozen=True)
class Preset:
    weights: tuple[float, float, float]
    min_features: float


# The paper's Table 2.
PRESETS = {
    "gas": {
        "f1": Preset((0.2, 0.2, 0.6), 0.25),
        "f2": Preset((0.1, 0.1, 0.8), 0.2),
        "f3": Preset((0.05, 0.15, 0.6), 0.25),
        "knn": Preset((0.1, 0.9, 0.0), 0.25),
    },
    "tox171": {
        "f1": Preset((0.6, 0.2, 0.2), 0.1),
        "f2": Preset((0.025, 0.025, 0.95), 0.2),
        "f3": Preset((0.3, 0.3, 0.4), 0.1),
        "knn": Preset((0.5, 0.5, 0.0), 0.1),
    },
}


def get_preset(name: str, fitness: str) -> Preset:
    """A fitness for which the paper has none takes kNN's."""
    return PRESETS[name].get(fitness, PRESETS[name]["knn"])

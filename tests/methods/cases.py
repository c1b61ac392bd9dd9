"""Small data and quick settings for the tests of the methods."""

import numpy as np

from tfs_core import make_method, make_planted
from tfs_core.problem.class_scores import auc
from tfs_core.problem.preparation import prepare

ENSEMBLES = ["tradaboost", "dynamic_tradaboost", "trbagg", "double_bootstrap"]
QUICK = {
    "cfswit": {"patience": 1, "max_evaluations": 4},
    "swarm": {"max_iterations": 3, "particles": 6},
    **{name: {"rounds": 8} for name in ENSEMBLES},
}


def quick(name, classifier="nb", seed=0):
    return make_method(name, classifier, seed, **QUICK.get(name, {}))


def blobs(n, seed, classes=2, features=3):
    y = np.arange(n) % classes
    return np.random.default_rng(seed).normal(size=(n, features)) + 2.0 * y[:, None], y


def planted(n_source=200, labels=40, **dials):
    """A problem to learn from, and 300 target rows to test on."""
    problem = make_planted(n_source, labels + 300, **dials).domains.problem
    return problem.hold_out(np.arange(labels + 300) >= labels)


def prepared(*args, **dials):
    return prepare(planted(*args, **dials)[0])[0]


def held_out_auc(method, problem, test):
    return auc(test.y, method.fit_problem(problem).predict_encoded(test.X))

"""`auto` beside SKADA's methods.

All learn with the recipes' logistic regression. They take no target labels, so those rows join
its source, and also show it the target.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import natural_tasks
from benchmarks.auto import AUTO, measure, summarise
from benchmarks.recipes import Recipe, as_numbers, linear
from benchmarks.transfer_tasks import REAL
from tfs_core.arrays import Floats
from tfs_core.problem.problem import Problem

DRAWS = 2


def _skada(
    make: Callable[[Any], Any], weighs: bool, problem: Problem, X: Floats, seed: int
) -> Floats:
    import sklearn

    source, target, X = as_numbers(problem, X)
    y = np.r_[problem.source.y, problem.target.y, np.full(len(target), -1)]
    with sklearn.config_context(enable_metadata_routing=True):
        learner = linear(problem, seed).set_fit_request(sample_weight=weighs)
        model = make(learner).fit(
            np.vstack([source, target, target]), y, sample_domain=np.where(y < 0, -1, 1)
        )
        found = np.zeros((len(X), problem.outcome.width))
        found[:, np.unique(y[y >= 0])] = model.predict_proba(X)
    return found


def _rivals() -> dict[str, Recipe]:
    import skada

    return {
        "SKADA CORAL": partial(_skada, skada.CORAL, False),
        "SKADA linear OT": partial(_skada, skada.LinearOTMapping, False),
        "SKADA subspace alignment": partial(
            _skada, partial(skada.SubspaceAlignment, n_components=8), False
        ),
        "SKADA discriminator weights": partial(_skada, skada.DiscriminatorReweight, True),
    }


def run(quick: bool) -> pd.DataFrame:
    natural = natural_tasks.tasks("class")
    with warnings.catch_warnings(action="ignore"):
        measured = measure(natural | REAL, AUTO | _rivals(), 1 if quick else DRAWS)
    return summarise(measured, natural=natural, earlier=REAL)

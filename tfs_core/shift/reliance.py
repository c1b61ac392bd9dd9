"""How much a model of the source leans on a feature. The target's labels play no part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.protocol import Learner
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream

_MOST_ROWS, _PAIRS = 1500, 400
_MOST_CELLS = 300_000


def reliance(problem: Problem, learner: Learner, sets: Sequence[Ints], seed: int) -> Floats:
    """For each set of features, the share of the predictions' variance in which it has a part.

    This is Sobol's total index: how far predictions move when a row takes these features from
    another row, over how far they move when it takes all. NaN if the source teaches no model.
    """
    width = len(problem.features)
    rows = problem.sampled(len(problem.target), _MOST_ROWS, seed).source
    if not problem.outcome.has_enough(rows.y):
        return np.full(len(sets), np.nan)
    # In the target's place, so that the source alone sets the scale.
    alone = replace(problem.without_source(), target=rows, unlabelled=rows.X[:0])
    prepared, _ = prepare(alone, keep_gaps=learner.takes_gaps)
    model = learner.fit(prepared.target.X, rows.y, prepared.schema)

    count = int(np.clip(_MOST_CELLS // width, 50, _PAIRS))
    own, other = prepared.target.X[stream(seed, "reliance").integers(len(rows), size=(2, count))]
    before = model.predict_proba(own)

    def moved(features: Ints) -> float:
        mixed = own.copy()
        mixed[:, features] = other[:, features]
        return float(np.sum((model.predict_proba(mixed) - before) ** 2))

    whole = moved(np.arange(width))
    if whole < 1e-18 * np.sum(before**2):
        return np.zeros(len(sets))
    return np.minimum([moved(features) / whole for features in sets], 1.0)

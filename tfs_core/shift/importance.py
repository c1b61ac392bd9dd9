"""How much a feature says alone about the label, and how much a model of the source leans on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from tfs_core.arrays import Floats, Ints
from tfs_core.learners.protocol import Learner
from tfs_core.problem.association import explained_share
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream

_MOST_ROWS, _PAIRS = 1500, 400
_MOST_CELLS = 300_000


def usefulness(X: Floats, y: Ints, levels: Ints) -> Floats:
    """From 0 to 1, less what chance gives: the share of a number's rank variance that the class
    explains (ε²), or a category's squared Cramér's V. NaN without labels of two classes.
    """
    if len(np.unique(y)) < 2:
        return np.full(X.shape[1], np.nan)
    known = ~np.isnan(X)
    members = (y == np.unique(y)[:, None]).astype(np.float64)
    sizes = members @ known
    n_rows, n_classes = sizes.sum(axis=0), np.count_nonzero(sizes, axis=0)
    ranks = scipy.stats.rankdata(np.where(known, X, np.inf), axis=0)
    centred = np.where(known, ranks - (n_rows + 1) / 2, 0.0)
    between = ((members @ centred) ** 2 / np.maximum(sizes, 1)).sum(axis=0)
    explained = between / np.maximum((centred**2).sum(axis=0), 1e-12)
    found = 1 - (1 - explained) * np.maximum(n_rows - 1, 1) / np.maximum(n_rows - n_classes, 1)
    for feature in np.flatnonzero(levels):
        rows = known[:, feature]
        found[feature] = _cramers_v2(X[rows, feature], members[:, rows])
    return found.clip(0, 1)


def usefulness_for_number(X: Floats, y: Floats, levels: Ints) -> Floats:
    """The share of the label's rank variance that each feature explains, less what chance gives."""
    if len(np.unique(y)) < 2:
        return np.full(X.shape[1], np.nan)
    explained, freedom = explained_share(X, y, levels, classes=False)
    free = (~np.isnan(X)).sum(axis=0) - 1
    found = 1 - (1 - explained) * free / np.maximum(free - freedom, 1)
    return np.where(free > freedom, found.clip(0, 1), 0.0)


def _cramers_v2(codes: Floats, members: Floats) -> float:
    """With Bergsma's correction for bias."""
    dense = np.unique(codes, return_inverse=True)[1]
    counts = np.array([np.bincount(dense, member) for member in members if member.any()])
    if counts.ndim < 2 or min(counts.shape) < 2:
        return 0.0
    phi2 = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    freedom = np.array(counts.shape) - 1
    ceiling = (freedom - freedom**2 / (len(codes) - 1)).min()
    return float((phi2 - freedom.prod() / (len(codes) - 1)) / ceiling) if ceiling > 0 else 0.0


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

"""Rough running times, to be told before a search starts."""

import time
from dataclasses import replace

import numpy as np

from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.subset_score import SubsetScorer
from tfs_core.data.domains import Domains
from tfs_core.data.preparation import prepare
from tfs_core.learners.registry import get_learner

_TRIAL_ROWS = 400
# How the time grows with the rows. For the others it is about their square.
_GROWTH = {"nb": 1.0, "c45": 1.2}


def seconds_per_subset(d: Domains, classifier: str, n_features: int) -> float:
    """The time to score one subset of so many features, carried forward from a small trial."""
    d.problem.require_labels("Scoring source rows")
    problem, learner = d.problem.with_features(np.arange(n_features)), get_learner(classifier)
    target, source = (
        rows.take(np.arange(0, len(rows), len(rows) // _TRIAL_ROWS + 1))
        for rows in (problem.target, problem.source)
    )
    trial, _ = prepare(replace(problem, target=target, source=source), learner.takes_gaps)
    scorer = SubsetScorer(trial, learner, CutRule(), "pooled", 0)
    # The first subset pays for compiling, and for what a search reuses.
    scorer.score(np.arange(n_features))
    start = time.thread_time()
    scorer.score(np.arange(max(1, n_features - 1)))
    scale = (len(problem.target) + len(problem.source)) / (len(target) + len(source))
    return (time.thread_time() - start) * scale ** _GROWTH.get(classifier, 2.0)


def usual_evaluations(n_features: int, patience: int, max_evaluations: int) -> int:
    """How many subsets a search scores: it tends to change about a third of the features."""
    return min(max_evaluations, n_features * (n_features // 3 + patience), 2**n_features)

"""Rough running times, to be told before a search starts."""

import time
from dataclasses import replace

import numpy as np

from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.subset_score import SubsetScorer
from tfs_core.domains.domains import Domains
from tfs_core.learners.registry import get_learner, learner_kind
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Rows

_TARGET_ROWS = 500
_SOURCE_ROWS = (400, 1500)
_SOURCE_CELLS = 20_000
_TRIAL_SECONDS = 0.1


def seconds_per_subset(d: Domains, classifier: str, n_features: int) -> float:
    """The time to score one subset of so many features, carried forward from a small trial."""
    d.problem.require_labels("Scoring source rows")
    problem = d.problem.with_features(np.arange(n_features))
    learner = get_learner(classifier, outcome=d.outcome.kind)
    target = _thinned(problem.target, _TARGET_ROWS)
    source = _thinned(problem.source, int(np.clip(_SOURCE_CELLS // n_features, *_SOURCE_ROWS)))
    trial, _ = prepare(replace(problem, target=target, source=source), learner.takes_gaps)
    scale = (len(problem.target) + len(problem.source)) / (len(target) + len(source))
    seconds = _usual_seconds(SubsetScorer(trial, learner, CutRule(), "pooled", 0), n_features)
    return seconds * scale ** learner_kind(classifier, d.outcome.kind).growth


def _thinned(rows: Rows, most: int) -> Rows:
    return rows.take(np.linspace(0, len(rows), min(most, len(rows)), endpoint=False, dtype=int))


def _usual_seconds(scorer: SubsetScorer, n_features: int) -> float:
    """Over a few of the subsets that lack one feature."""
    features, times = np.arange(n_features), []
    # The first subset pays for compiling, and for what a search reuses.
    scorer.score(features)
    for dropped in np.linspace(0, n_features - 1, 5, dtype=int):
        start = time.thread_time()
        scorer.score(np.delete(features, dropped) if n_features > 1 else features)
        times.append(time.thread_time() - start)
        if sum(times) > _TRIAL_SECONDS and (len(times) > 2 or min(times) > _TRIAL_SECONDS):
            break
    # Not the mean: one of them may load or compile a kernel that the first did not need.
    return float(np.median(times))


def usual_evaluations(n_features: int, patience: int, max_evaluations: int) -> int:
    """How many subsets a search scores: it tends to change about a third of the features."""
    return min(max_evaluations, n_features * (n_features // 3 + patience), 2**n_features)

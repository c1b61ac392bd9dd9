"""Picking the best k sources as a procedure, which sees only a fold's training rows."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from tfs_core.arrays import Bools
from tfs_core.errors import InputError
from tfs_core.evaluation.candidates import Candidate, make_candidate
from tfs_core.evaluation.judges import judge_for
from tfs_core.evaluation.splits import Splits
from tfs_core.evaluation.trials import Material, Place, rows_digest
from tfs_core.problem.folds import stratified_folds
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.running.records import Record
from tfs_core.running.runner import Attempts
from tfs_core.running.units import Unit

_FOLDS, _REPEATS = 5, 2
FITS_PER_SOURCE = _FOLDS * _REPEATS


def ordering_units(digest: str, splits: Splits, classifier: Any, seed: int) -> list[Unit]:
    """For each outer fold, a unit whose record has the sources' numbers in "order", best first."""
    pooled = make_candidate("pooled", classifier, seed)
    return [
        Unit(
            ["source order", digest, pooled.identity, rows_digest(splits.held_out(*place))],
            partial(_order_sources, pooled, splits.held_out(*place), seed),
        )
        for place in splits.places
    ]


def best_by_place(
    splits: Splits, orders: Attempts, count: int, among: list[int] | None
) -> dict[Place, list[int]]:
    """The best sources of each fold whose ordering unit is done."""
    picks = {}
    for place, attempt in zip(splits.places, orders, strict=True):
        if attempt and attempt.error:
            raise InputError(f"The sources could not be ranked: {attempt.error}")
        if attempt:
            order = [n for n in attempt.record["order"].tolist() if among is None or n in among]
            picks[place] = sorted(order[:count])
    return picks


def shares_picked(picks: dict[Place, list[int]], names: list[str]) -> dict[str, float]:
    counts = Counter(number for numbers in picks.values() for number in numbers)
    return {names[number]: count / len(picks) for number, count in counts.most_common()}


def _order_sources(
    pooled: Candidate,
    held_out: Bools,
    seed: int,
    material: Material,
    progress: ProgressCallback | None,
) -> Record:
    """By the score of an inner cross-validation of the target pooled with each source alone."""
    problem, _ = material.problem.hold_out(held_out)
    target, outcome = problem.target, problem.outcome
    folds = stratified_folds(
        outcome.strata(target.y), target.groups, _FOLDS, _REPEATS, stream(seed, "source order")
    )
    judge = judge_for(outcome, target, folds)
    numbers = np.unique(problem.origin)
    found = np.zeros(len(numbers))
    for index, number in enumerate(numbers if judge.can_score else []):
        alone = problem.with_sources([number])
        scores = np.empty((*folds.shape, outcome.width))
        for repeat, dealt in enumerate(folds):
            for fold in np.unique(dealt):
                training, test = alone.hold_out(dealt == fold)
                model = clone(pooled.estimator).fit_problem(training)
                scores[repeat, dealt == fold] = model.predict_encoded(test.X)
                if should_stop(progress, "Picking sources", index, len(numbers)):
                    return {}
        found[index] = judge.score(scores).value
    return {"order": numbers[np.argsort(-found, kind="stable")]}

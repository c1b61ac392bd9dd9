"""The outer folds, which every method shares."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Ints
from tfs_core.errors import InputError, check_count
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream

# A rare class among several does not push the folds below this: the others would lose too many
# training rows.
_FEWEST_FOLDS_FOR_A_RARE_CLASS = 5
_RARE, _FEWEST_NUMBERS = 10, 6


@dataclass(frozen=True, eq=False)
class Splits:
    folds: Ints
    """The fold of each labelled target row, as (repeats, rows). -1 only ever trains."""
    notes: list[str]

    @property
    def places(self) -> list[tuple[int, int]]:
        """Every (repeat, fold) that holds a row."""
        return [
            (r, int(f)) for r, dealt in enumerate(self.folds) for f in np.unique(dealt) if f >= 0
        ]

    def held_out(self, repeat: int, fold: int) -> Bools:
        return self.folds[repeat] == fold


def groups_per_class(y: Ints, groups: Ints, n_classes: int) -> Ints:
    """How many independent examples each class has."""
    return np.bincount(np.unique(np.column_stack([y, groups]), axis=0)[:, 0], minlength=n_classes)


def plan_splits(problem: Problem, folds: int, repeats: int, seed: int) -> Splits:
    """Stratified folds of whole groups. More repeats leave the earlier ones as they were."""
    check_count("folds", folds, least=2)
    check_count("repeats", repeats)
    problem.require_labels("A comparison")
    target = problem.target
    strata = problem.outcome.strata(target.y)
    n_folds, notes = (_class_folds if problem.classes else _number_folds)(problem, folds)
    dealt = [
        stratified_folds(strata, target.groups, n_folds, 1, stream(seed, "outer folds", repeat))[0]
        for repeat in range(repeats)
    ]
    return Splits(np.stack(dealt), notes)


def rare_class(problem: Problem) -> str:
    """A sentence, if one class has so few rows that they, not the labels in all, limit a test."""
    if not problem.classes:
        return ""
    target = problem.target
    sizes = groups_per_class(target.y, target.groups, len(problem.classes))
    counted = [(int(size), label) for label, size in enumerate(sizes) if size >= 2]
    if not counted or min(counted)[0] >= min(_RARE, len(target) / len(counted) / 2):
        return ""
    size, label = min(counted)
    return (
        f"The cause is the class {problem.classes[label]}, which has only {size} separate labelled "
        "rows: label more of those."
    )


def _number_folds(problem: Problem, folds: int) -> tuple[int, list[str]]:
    separate = len(np.unique(problem.target.groups))
    if separate < _FEWEST_NUMBERS:
        raise InputError(
            f"A comparison needs at least {_FEWEST_NUMBERS} separate target rows (copies, and rows "
            "of one group, count as one): label more."
        )
    note = f"{separate} folds in place of {folds}, as there are only so many separate target rows."
    return min(folds, separate), [note] * (separate < folds)


def _class_folds(problem: Problem, folds: int) -> tuple[int, list[str]]:
    sizes = groups_per_class(problem.target.y, problem.target.groups, len(problem.classes))
    second_largest = int(np.sort(sizes)[-2])
    if second_largest < 2:
        raise InputError(
            "A comparison needs two classes with at least two separate target rows each (copies, "
            "and rows of one group, count as one): label more rows of the rare class."
        )
    smallest = int(sizes[sizes >= 2].min())
    n_folds = min(folds, max(smallest, min(_FEWEST_FOLDS_FOR_A_RARE_CLASS, second_largest)))

    notes = [
        f"Class {problem.classes[label]} has one separate target row, so the AUC leaves it out."
        for label in np.flatnonzero(sizes == 1)
    ]
    if n_folds < folds:
        notes.append(
            f"{n_folds} folds in place of {folds}, as a class has only {smallest} separate "
            "target rows."
        )
    return n_folds, notes

"""The outer folds, which every method shares."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Ints
from tfs_core.errors import InputError, check_count
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Problem, Rows
from tfs_core.randomness import stream

# A rare class among several does not push the folds below this: the others would lose too many
# training rows.
_FEWEST_FOLDS_FOR_A_RARE_CLASS = 5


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
    sizes = groups_per_class(target.y, target.groups, len(problem.classes))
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
    dealt = [_deal(target, n_folds, seed, repeat) for repeat in range(repeats)]
    return Splits(np.stack(dealt), notes)


def _deal(target: Rows, n_folds: int, seed: int, repeat: int) -> Ints:
    rng = stream(seed, "outer folds", repeat)
    return stratified_folds(target.y, target.groups, n_folds, 1, rng)[0]

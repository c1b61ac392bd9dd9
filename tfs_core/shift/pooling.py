"""Both domains in one table, as the shift tests take them."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.problem import Problem
from tfs_core.shift.rounding import unify_roundings


@dataclass(frozen=True, eq=False)
class Pool:
    """Labelled target rows, then unlabelled ones (class -1), then the source."""

    X: Floats
    y: Ints
    groups: Ints
    in_target: Bools
    rounded: dict[int, tuple[float, float]]
    """For a feature, a common value in the source and its spelling in the target, which `X` has."""

    @classmethod
    def of(cls, problem: Problem) -> "Pool":
        target, source, unlabelled = problem.target, problem.source, problem.unlabelled
        own_groups = -1 - np.arange(len(unlabelled))
        X = np.vstack([target.X, unlabelled, source.X])
        in_target = np.arange(len(X)) < len(target) + len(unlabelled)
        return cls(
            X,
            np.concatenate([target.y, np.full(len(unlabelled), -1), source.y]),
            np.concatenate([target.groups, own_groups, source.groups]),
            in_target,
            unify_roundings(X, in_target, problem.schema.levels),
        )

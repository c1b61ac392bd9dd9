"""Both domains in one table, as the shift tests take them."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class Pool:
    """Labelled target rows, then unlabelled ones (class -1), then the source."""

    X: Floats
    y: Ints
    groups: Ints
    in_target: Bools

    @classmethod
    def of(cls, problem: Problem) -> "Pool":
        target, source, unlabelled = problem.target, problem.source, problem.unlabelled
        own_groups = -1 - np.arange(len(unlabelled))
        X = np.vstack([target.X, unlabelled, source.X])
        return cls(
            X,
            np.concatenate([target.y, np.full(len(unlabelled), -1), source.y]),
            np.concatenate([target.groups, own_groups, source.groups]),
            np.arange(len(X)) < len(target) + len(unlabelled),
        )

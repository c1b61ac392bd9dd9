"""Both domains in one table, as the shift tests take them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.problem import Problem
from tfs_core.shift.rounding import unify_roundings


@dataclass(frozen=True, eq=False)
class Pool:
    """Labelled target rows, then unlabelled ones (class -1), then the source."""

    X: Floats
    y: Ints
    """The class or, of a number, the band among both domains' labels."""
    strata: list[Any]
    """Their names."""
    groups: Ints
    in_target: Bools
    rounded: dict[int, tuple[float, float]]
    """For a feature, a common value in the source and its spelling in the target, which `X` has."""

    @classmethod
    def of(cls, problem: Problem, picked: Bools | None = None) -> "Pool":
        """Labelled rows that were `picked` by their features count as unlabelled.

        They differ from any sample, and so from the source's rows of their class.
        """
        target, source, unlabelled = problem.target, problem.source, problem.unlabelled
        own_groups = -1 - np.arange(len(unlabelled))
        X = np.vstack([target.X, unlabelled, source.X])
        in_target = np.arange(len(X)) < len(target) + len(unlabelled)
        y = np.concatenate([target.y, source.y])
        strata = problem.outcome.strata(y)
        if picked is not None:
            strata[np.flatnonzero(picked)] = -1
        return cls(
            X,
            np.insert(strata, len(target), np.full(len(unlabelled), -1)),
            problem.outcome.stratum_names(y),
            np.concatenate([target.groups, own_groups, source.groups]),
            in_target,
            unify_roundings(X, in_target, problem.schema.levels),
        )

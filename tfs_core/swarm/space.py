"""Both domains as the swarm sees them: without gaps, and numbers scaled to [0, 1] over both."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.preparation import Preparation, prepare
from tfs_core.problem.problem import Prepared, Problem, Rows
from tfs_core.randomness import stream

Domain = Literal["source", "target"]
SOURCE_FOLDS = 5
# The mean squared difference of two uniform numbers.
_MISMATCH_WITHOUT_NUMBERS = 1 / 6


@dataclass(frozen=True, eq=False)
class Space(Prepared):
    DOMAINS: ClassVar[tuple[Domain, Domain]] = ("source", "target")

    variance: Floats
    """Per feature, half the mean squared difference between two rows of either domain."""
    mismatch: float
    """What two different categories add to a squared distance: as much as a typical number."""

    @property
    def varies(self) -> Bools:
        return self.variance > 0

    @property
    def caps(self) -> Floats:
        """A feature adds min((a - b)², cap) to a squared distance, category or number alike."""
        return np.where(self.schema.levels > 0, self.mismatch, np.inf)

    def rows(self, domain: Domain) -> Rows:
        return self.source if domain == "source" else self.target

    def with_features(self, features: Ints) -> Space:
        return replace(super().with_features(features), variance=self.variance[features])

    def splits(self, domain: Domain, seed: int) -> list[tuple[Ints, Ints]]:
        """Pairs (source rows to train on, rows of `domain` to test) that test each row once.

        A row is tested by a model of the whole source, unless the source holds its group: then by
        the model without that group's fold. For the source itself this is cross-validation.
        """
        source = self.source
        rng = stream(seed, "swarm folds")
        folds = stratified_folds(
            self.outcome.strata(source.y), source.groups, SOURCE_FOLDS, 1, rng
        )[0]
        fold_of = dict(zip(source.groups.tolist(), folds.tolist(), strict=True))
        tested_in = np.array([fold_of.get(g, -1) for g in self.rows(domain).groups.tolist()])
        return [
            (np.flatnonzero(folds != fold), np.flatnonzero(tested_in == fold))
            for fold in np.unique(tested_in)
        ]


def scale_to_unit(problem: Problem) -> tuple[Space, Preparation]:
    """The swarm's view of a raw problem, and the means to treat held-out rows alike."""
    prepared, preparation = prepare(problem)
    levels = prepared.schema.levels
    pooled = np.vstack([prepared.source.X, prepared.target.X, prepared.unlabelled])
    varies = np.ptp(pooled, axis=0) > 0
    low = np.where(levels == 0, pooled.min(axis=0), 0.0)
    span = np.where((levels == 0) & varies, np.ptp(pooled, axis=0), 1.0)
    pooled -= low
    pooled /= span

    variance = pooled.var(axis=0)
    numbers = variance[(levels == 0) & varies]
    mismatch = float(2 * numbers.mean()) if len(numbers) else _MISMATCH_WITHOUT_NUMBERS
    for feature in np.flatnonzero(levels):
        shares = np.bincount(pooled[:, feature].astype(np.int64)) / len(pooled)
        variance[feature] = mismatch * (1 - shares @ shares) / 2

    source, target, unlabelled = np.split(
        pooled, np.cumsum([len(problem.source), len(problem.target)])
    )
    space = Space.of(
        prepared,
        source=replace(prepared.source, X=source),
        target=replace(prepared.target, X=target),
        unlabelled=unlabelled,
        variance=variance,
        mismatch=mismatch,
    )
    centre = preparation.centre + low * preparation.scale
    return space, replace(preparation, centre=centre, scale=preparation.scale * span)

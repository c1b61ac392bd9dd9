"""Two domains as arrays: the form that every algorithm works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.errors import InputError


@dataclass(frozen=True, eq=False)
class Schema:
    """What a learner must know beside the numbers."""

    levels: Ints
    """Per feature: 0 for a number, otherwise how many categories its codes stand for."""
    n_classes: int

    def take(self, features: Ints) -> Schema:
        return Schema(self.levels[features], self.n_classes)


@dataclass(frozen=True, eq=False)
class Rows:
    """The labelled rows of one domain."""

    X: Floats
    """One column per feature. A category is its code, a gap is NaN."""
    y: Ints
    groups: Ints
    """Rows with one number stay together in every split, across both domains."""
    positions: Ints
    """Where each row stands (`iloc`) in the table that the user gave."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> Rows:
        return Rows(self.X[rows], self.y[rows], self.groups[rows], self.positions[rows])

    def joined(self, other: Rows) -> Rows:
        return Rows(
            np.vstack([self.X, other.X]),
            np.concatenate([self.y, other.y]),
            np.concatenate([self.groups, other.groups]),
            np.concatenate([self.positions, other.positions]),
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """The usable rows of a target and a source.

    The source stands in an order that depends on its content alone, so shuffling the source file
    changes no seeded draw, fold or tie. `source.positions` leads back to the user's rows.
    """

    target: Rows
    source: Rows
    unlabelled: Floats
    """Target rows without a label."""
    features: tuple[str, ...]
    classes: tuple[Any, ...]
    schema: Schema
    origin: Ints
    """For each source row as the user gave it, the number of its source."""
    source_names: tuple[str, ...]

    @property
    def source_numbers(self) -> Ints:
        """Which source each row of `source` is from."""
        return self.origin[self.source.positions]

    def require_labels(self, work: str) -> None:
        """Refuse `work` ("The PASS cut") unless the target has labels of two classes."""
        found = len(np.unique(self.target.y))
        if found < 2:
            state = "no labelled rows" if found == 0 else "labels of only one class"
            raise InputError(
                f"{work} needs labelled target rows of at least two classes, and the target has "
                f"{state}: label a few rows of each class."
            )

    def feature_indices(self, names: Sequence[str] | None) -> Ints:
        """Ascending column numbers of the named features; None means all."""
        if names is None:
            return np.arange(len(self.features))
        names = [names] if isinstance(names, str) else [str(name) for name in names]
        known = {name: index for index, name in enumerate(self.features)}
        for name in names:
            if name not in known:
                raise InputError(f"{name!r} is not a feature: choose among the domains' features.")
        if not names:
            raise InputError("No feature was chosen: choose at least one.")
        return np.unique([known[name] for name in names])

    def feature_names(self, features: Ints) -> list[str]:
        return [self.features[index] for index in features]

    def with_features(self, features: Ints) -> Problem:
        return replace(
            self,
            target=replace(self.target, X=self.target.X.take(features, axis=1)),
            source=replace(self.source, X=self.source.X.take(features, axis=1)),
            unlabelled=self.unlabelled.take(features, axis=1),
            features=tuple(self.feature_names(features)),
            schema=self.schema.take(features),
        )

    def with_source(self, rows: Ints | Bools) -> Problem:
        return replace(self, source=self.source.take(rows))

    def with_sources(self, numbers: Sequence[int]) -> Problem:
        return self.with_source(np.isin(self.source_numbers, numbers))

    def without_source(self) -> Problem:
        return self.with_source(np.arange(0))

    def hold_out(self, test: Bools) -> tuple[Problem, Rows]:
        """What may be learned from, and the target rows to test on.

        Source rows that share a group with a held-out row leave with it.
        """
        held_out = self.target.take(test)
        apart = ~np.isin(self.source.groups, held_out.groups)
        training = replace(self, target=self.target.take(~test), source=self.source.take(apart))
        return training, held_out

"""Methods × folds as units of work, and their attempts put together again."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import joblib
import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains
from tfs_core.evaluation.candidates import Candidate
from tfs_core.evaluation.splits import Splits
from tfs_core.problem.encoding import Encoding
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.running.records import Record
from tfs_core.running.runner import Attempts
from tfs_core.running.units import Attempt, Unit

Place = tuple[int, int]
"""A repeat and a fold."""


@dataclass(frozen=True, eq=False)
class Material:
    """What every unit of a run needs, sent to each worker."""

    problem: Problem
    encoding: Encoding
    digest: str
    """Of all the above: what a unit can read is what its key must name."""

    @classmethod
    def of(cls, domains: Domains) -> Material:
        parts = domains.problem, domains.encoding
        return cls(*parts, joblib.hash(parts, hash_name="sha1"))


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method, and what of the data it may learn from. None means all."""

    candidate: Candidate
    features: list[int] | None = None
    sources: list[int] | None = None
    sources_by_place: dict[Place, list[int]] | None = None
    """Takes the place of `sources` where they are picked anew in every fold."""


@dataclass(frozen=True, eq=False)
class Trials:
    """What is known so far. Only folds that every sound method has finished count."""

    attempts: dict[str, dict[Place, Attempt]]
    errors: dict[str, str]
    folds: Ints
    """As `Splits.folds`, with -1 where a fold does not count."""
    n_classes: int
    finished: bool

    def scores(self, label: str) -> Floats:
        """(repeats, rows, classes), NaN where not tested."""
        scores = np.full((*self.folds.shape, self.n_classes), np.nan)
        for (repeat, fold), attempt in self.attempts[label].items():
            scores[repeat, self.folds[repeat] == fold] = attempt.record["scores"]
        return scores


def trial_units(digest: str, entrants: Mapping[str, Entrant], splits: Splits) -> list[Unit]:
    """Fold by fold, so that a snapshot has every method on the same rows.

    A key names the held-out rows and not the number of repeats, so a longer run reuses a shorter.
    """
    units = []
    for place in splits.places:
        held_out = splits.held_out(*place)
        rows = rows_digest(held_out)
        for entrant in entrants.values():
            sources = (
                entrant.sources_by_place[place] if entrant.sources_by_place else entrant.sources
            )
            key = ["fold", digest, entrant.candidate.identity, entrant.features, sources, rows]
            work = partial(_try_fold, entrant.candidate, entrant.features, sources, held_out)
            units.append(Unit(key, work))
    return units


def rows_digest(rows: Bools) -> str:
    return hashlib.sha256(rows.tobytes()).hexdigest()


def collect_trials(labels: list[str], splits: Splits, n_classes: int, attempts: Attempts) -> Trials:
    """`attempts` are those of `trial_units`."""
    places = splits.places
    done = {
        label: {p: o for p, o in zip(places, attempts[start :: len(labels)], strict=True) if o}
        for start, label in enumerate(labels)
    }
    errors = {}
    for label in labels:
        if failures := [attempt.error for attempt in done[label].values() if attempt.error]:
            errors[label] = failures[0]
            del done[label]
    common = [place for place in places if all(place in found for found in done.values())]
    folds = np.full(splits.folds.shape, -1)
    for repeat, fold in common:
        folds[repeat, splits.held_out(repeat, fold)] = fold
    counted = {label: {place: found[place] for place in common} for label, found in done.items()}
    return Trials(counted, errors, folds, n_classes, finished=all(attempts))


def _try_fold(
    candidate: Candidate,
    features: list[int] | None,
    sources: list[int] | None,
    held_out: Bools,
    material: Material,
    progress: ProgressCallback | None,
) -> Record:
    problem = material.problem
    if sources is not None:
        problem = problem.with_sources(sources)
    if features is not None:
        problem = problem.with_features(np.array(features))
    training, test = problem.hold_out(held_out)
    return candidate.predict(training, test.X, material.encoding, progress)

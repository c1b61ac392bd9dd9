"""Methods × folds as units of work, and their attempts put together again."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import joblib
import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains
from tfs_core.evaluation.candidates import Candidate
from tfs_core.evaluation.splits import Splits
from tfs_core.problem.encoding import Encoding
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream
from tfs_core.running.records import Record
from tfs_core.running.runner import Attempts, Runner
from tfs_core.running.units import Attempt, Unit

Answer = TypeVar("Answer")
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
    placebo_seed: int | None = None
    """If set, each source's labels are shuffled, anew in every repeat."""


@dataclass(frozen=True, eq=False)
class Trials:
    """What is known so far. Only folds that every sound method has finished count."""

    attempts: dict[str, dict[Place, Attempt]]
    errors: dict[str, str]
    folds: Ints
    """As `Splits.folds`, with -1 where a fold does not count."""
    width: int
    finished: bool
    placebos: Trials | None = None
    """The same folds with the source's labels shuffled, for the methods that needed it."""

    def scores(self, label: str) -> Floats:
        """(repeats, rows, width), NaN where not tested."""
        scores = np.full((*self.folds.shape, self.width), np.nan)
        for (repeat, fold), attempt in self.attempts[label].items():
            scores[repeat, self.folds[repeat] == fold] = attempt.record["scores"]
        return scores

    def placebo_scores(self, label: str) -> Floats | None:
        ran = self.finished and self.placebos is not None and label in self.placebos.attempts
        return self.placebos.scores(label) if ran and self.placebos else None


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
            shuffle = None if entrant.placebo_seed is None else (entrant.placebo_seed, place[0])
            work = partial(
                _try_fold, entrant.candidate, entrant.features, sources, shuffle, held_out
            )
            units.append(Unit([*key, shuffle], work))
    return units


def run_trials(
    runner: Runner,
    material: Material,
    entrants: Mapping[str, Entrant],
    splits: Splits,
    seed: int,
    stage: str,
    progress: ProgressCallback | None,
    suspects: Callable[[Trials], list[str]],
    result: Callable[[Trials], Answer],
) -> Answer:
    """Try every entrant on every fold, and then those that `suspects` names on a placebo."""
    width = material.problem.outcome.width

    def run(tried: Mapping[str, Entrant], stage: str, merge: Callable[[Trials], Trials]) -> Trials:
        def collect(attempts: Attempts) -> Trials:
            return merge(collect_trials(list(tried), splits, width, attempts))

        def snapshot(attempts: Attempts) -> Answer:
            return result(replace(collect(attempts), finished=False))

        units = trial_units(material.digest, tried, splits)
        return collect(runner.run(units, material, stage, progress, snapshot))

    trials = run(entrants, stage, lambda found: found)
    if not (labels := suspects(trials) if trials.finished else []):
        return result(trials)
    return result(
        run(
            {label: replace(entrants[label], placebo_seed=int(seed)) for label in labels},
            "Trying a placebo",
            lambda found: replace(trials, placebos=found, finished=found.finished),
        )
    )


def rows_digest(rows: Bools) -> str:
    return hashlib.sha256(rows.tobytes()).hexdigest()


def collect_trials(labels: list[str], splits: Splits, width: int, attempts: Attempts) -> Trials:
    """`attempts` are those of `trial_units`, or empty if none was begun."""
    places = splits.places
    attempts = attempts or [None] * (len(labels) * len(places))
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
    return Trials(counted, errors, folds, width, finished=all(attempts))


def _try_fold(
    candidate: Candidate,
    features: list[int] | None,
    sources: list[int] | None,
    shuffle: tuple[int, int] | None,
    held_out: Bools,
    material: Material,
    progress: ProgressCallback | None,
) -> Record:
    problem = material.problem
    if sources is not None:
        problem = problem.with_sources(sources)
    if shuffle is not None:
        problem = problem.with_placebo(stream(shuffle[0], "placebo", shuffle[1]))
    if features is not None:
        problem = problem.with_features(np.array(features))
    training, test = problem.hold_out(held_out)
    return candidate.predict(training, test.X, material.encoding, progress)

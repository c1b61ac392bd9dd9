"""The folds that all methods share, methods × folds as units of work, and what they predicted."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import joblib
import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.gain import time_folds
from tfs_core.domains.domains import Domains
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.candidates import Candidate
from tfs_core.problem.encoding import Encoding
from tfs_core.problem.folds import Folds, stratified_folds
from tfs_core.problem.problem import Problem
from tfs_core.problem.scorers import groups_per_class
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream
from tfs_core.running.runner import Attempts, Runner
from tfs_core.running.units import Attempt, Record, Unit

Answer = TypeVar("Answer")
Place = tuple[int, int]
"""A repeat and a fold."""

# A rare class among several does not push the folds below this: the others would lose too many
# training rows.
_FEWEST_FOLDS_FOR_A_RARE_CLASS = 5
_RARE, _FEWEST_NUMBERS = 10, 6


def plan_folds(problem: Problem, folds: int, repeats: int, seed: int) -> Folds:
    """Stratified folds of whole groups, or with a time the stretches that test the baseline.

    More repeats leave the earlier ones as they were.
    """
    check_count("folds", folds, least=2)
    check_count("repeats", repeats)
    problem.require_labels("A comparison")
    n_folds, notes = (_class_folds if problem.classes else _number_folds)(problem, folds)
    if (timed := time_folds(problem, seed)) is not None:
        if timed.in_order:
            return timed
        notes += timed.notes
    strata, groups = problem.outcome.strata(problem.target.y), problem.target.groups
    dealt = [
        stratified_folds(strata, groups, n_folds, 1, stream(seed, "outer folds", repeat))[0]
        for repeat in range(repeats)
    ]
    return Folds(np.stack(dealt), False, notes)


def places(folds: Folds) -> list[Place]:
    """Every repeat and fold that holds a row."""
    return [
        (repeat, int(fold))
        for repeat, dealt in enumerate(folds.numbers)
        for fold in np.unique(dealt[dealt >= 0])
    ]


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
    separate = problem.target.n_groups
    if separate < _FEWEST_NUMBERS:
        raise InputError(
            f"A comparison needs at least {_FEWEST_NUMBERS} separate target rows (copies, and rows "
            "of one group, count as one): label more."
        )
    note = f"{separate} folds in place of {folds}, as there are only so many separate target rows."
    return min(folds, separate), [note] if separate < folds else []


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


@dataclass(frozen=True, eq=False)
class Procedure:
    """A method, and what of the data it may learn from. None means all."""

    candidate: Candidate
    features: list[int] | None = None
    sources: list[int] | None = None
    sources_by_place: dict[Place, list[int]] | None = None
    """Takes the place of `sources` where they are picked anew in every fold."""
    placebo_seed: int | None = None
    """If set, each source's labels are shuffled, anew in every repeat."""


@dataclass(frozen=True, eq=False)
class FoldResults:
    """What is known so far. Only folds that every sound method has finished count."""

    attempts: dict[str, dict[Place, Attempt]]
    errors: dict[str, str]
    folds: Ints
    """As `Folds.numbers`, with -1 also where a fold does not count."""
    width: int
    finished: bool
    placebos: FoldResults | None = None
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


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Runs work on each fold of one target."""

    d: Domains
    folds: Folds
    runner: Runner
    progress: ProgressCallback | None
    done: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By a digest of its key, each unit that is finished, here or in the run that this resumes."""

    def run(
        self,
        procedures: Mapping[str, Procedure],
        seed: int,
        stage: str,
        needing_placebo: Callable[[FoldResults], list[str]],
        result: Callable[[FoldResults], Answer],
    ) -> Answer:
        """Fit every procedure in every fold, and then some of them again on a placebo."""
        found = self._fit(procedures, stage, result)
        labels = needing_placebo(found) if found.finished else []
        if not labels:
            return result(found)

        def with_placebos(placebos: FoldResults) -> Answer:
            return result(replace(found, placebos=placebos, finished=placebos.finished))

        shuffled = {label: replace(procedures[label], placebo_seed=int(seed)) for label in labels}
        return with_placebos(self._fit(shuffled, "Trying a placebo", with_placebos))

    def unit(self, place: Place, key: list[Any], work: Callable[..., Record]) -> Unit:
        """Of `work(held_out, in_order, (problem, encoding), progress)`.

        A key names the held-out rows and not the number of repeats, so a longer run reuses a
        shorter.
        """
        held_out = self.folds.numbers[place[0]] == place[1]
        rows = hashlib.sha256(held_out.tobytes()).hexdigest()
        in_order = self.folds.in_order
        return Unit([*key, rows, in_order], partial(work, held_out, in_order))

    def perform(
        self, units: list[Unit], stage: str, snapshot: Callable[[Attempts], Any] | None = None
    ) -> Attempts:
        shared = self.d.problem, self.d.encoding
        # What a unit can read is what its key must name.
        digest = joblib.hash(shared, hash_name="sha1")
        units = [Unit([digest, *unit.key], unit.work) for unit in units]
        names = [hashlib.sha256(json.dumps(unit.key).encode()).hexdigest()[:32] for unit in units]

        def keep(attempts: Attempts) -> Attempts:
            for name, attempt in zip(names, attempts, strict=True):
                if attempt and attempt.error is None:
                    self.done[name] = {"record": attempt.record, "seconds": attempt.seconds}
            return attempts

        earlier = [Attempt(**self.done[name]) if name in self.done else None for name in names]
        so_far = None if snapshot is None else lambda attempts: snapshot(keep(attempts))
        return keep(self.runner.run(units, shared, stage, self.progress, so_far, earlier))

    def collect(self, labels: list[str], attempts: Attempts | None = None) -> FoldResults:
        """`attempts` go fold by fold, and within a fold by label. None if none was begun."""
        every = places(self.folds)
        if attempts is None:
            attempts = [None] * (len(labels) * len(every))
        done, errors = {}, {}
        for start, label in enumerate(labels):
            own = zip(every, attempts[start :: len(labels)], strict=True)
            found = {place: attempt for place, attempt in own if attempt}
            if failures := [attempt.error for attempt in found.values() if attempt.error]:
                errors[label] = failures[0]
            else:
                done[label] = found
        common = [place for place in every if all(place in found for found in done.values())]
        folds = np.full(self.folds.numbers.shape, -1)
        for repeat, fold in common:
            folds[repeat, self.folds.numbers[repeat] == fold] = fold
        counted = {label: {p: found[p] for p in common} for label, found in done.items()}
        return FoldResults(counted, errors, folds, self.d.outcome.width, all(attempts))

    def _fit(
        self,
        procedures: Mapping[str, Procedure],
        stage: str,
        result: Callable[[FoldResults], Any],
    ) -> FoldResults:
        """Fold by fold, so that a snapshot has every method on the same rows."""
        units, labels = [], list(procedures)
        for place in places(self.folds):
            for each in procedures.values():
                sources = each.sources_by_place[place] if each.sources_by_place else each.sources
                shuffle = None if each.placebo_seed is None else (each.placebo_seed, place[0])
                key = ["fold", each.candidate.identity, each.features, sources, shuffle]
                work = partial(_fit_fold, each.candidate, each.features, sources, shuffle)
                units.append(self.unit(place, key, work))

        def snapshot(attempts: Attempts) -> Any:
            return result(replace(self.collect(labels, attempts), finished=False))

        return self.collect(labels, self.perform(units, stage, snapshot))


def _fit_fold(
    candidate: Candidate,
    features: list[int] | None,
    sources: list[int] | None,
    shuffle: tuple[int, int] | None,
    held_out: Bools,
    in_order: bool,
    shared: tuple[Problem, Encoding],
    progress: ProgressCallback | None,
) -> Record:
    problem, encoding = shared
    if sources is not None:
        problem = problem.with_sources(sources)
    if features is not None:
        problem = problem.with_features(np.array(features))
    if shuffle is not None:
        problem = problem.with_placebo(stream(shuffle[0], "placebo", shuffle[1]))
    training, test = problem.hold_out(held_out, in_order)
    return candidate.predict(training, test.X, encoding, progress)

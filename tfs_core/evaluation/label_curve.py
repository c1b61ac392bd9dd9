"""The gain against the number of target labels: when is the source no longer needed?"""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.best_sources import was_picked
from tfs_core.evaluation.candidates import BASELINE, make_candidate
from tfs_core.evaluation.delong import Area, Estimate, OutOfFold
from tfs_core.evaluation.splits import Splits, groups_per_class
from tfs_core.evaluation.trials import Entrant, Material, Trials, collect_trials, trial_units
from tfs_core.evaluation.verdicts import NEGLIGIBLE_GAIN, Gain
from tfs_core.learners.registry import describe_classifier
from tfs_core.problem.problem import Rows
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream
from tfs_core.result import Result, traced
from tfs_core.running.runner import Attempts, Runner

_POINTS = 5
_LARGEST_SHARE = 0.8
_FEWEST_PER_CLASS = 4
_METHOD = "method"
_OPTIMISTIC = "The gains are optimistic: the sources were picked by looking at all target rows."


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelCurve(Result):
    table: pd.DataFrame
    """A row for each size: labels, draws, target_only (its AUC), auc, gain, low and high."""

    @property
    def enough_labels(self) -> int | None:
        """The size from which the estimated gain stays under 0.01, if it was reached."""
        spent = (self.table["gain"] < NEGLIGIBLE_GAIN)[::-1].cummin()
        return int(self.table.loc[spent, "labels"].min()) if spent.any() else None

    @property
    def summary(self) -> str:
        if self.table.empty:
            return "No curve yet: no draw is finished."
        first, last = self.table.iloc[0], self.table.iloc[-1]
        text = (
            f"The gain is {first['gain']:+.3f} with {first['labels']:,.0f} target labels and "
            f"{last['gain']:+.3f} with {last['labels']:,.0f}."
        )
        if self.enough_labels is None:
            doubt = "" if last["low"] > 0 else ", though the interval also allows none"
            return f"{text} The source still {'seems to pay' if doubt else 'pays'} there{doubt}."
        doubt = f", though the interval still allows {last['high']:+.3f}"
        return (
            f"{text} From about {self.enough_labels:,} labels on, the source seems to add nothing"
            f"{doubt if last['high'] > 2 * NEGLIGIBLE_GAIN else ''}."
        )


@traced
def gain_by_labels(
    d: Domains,
    method: Any = "blend",
    classifier: Any = "nb",
    seed: int = 0,
    *,
    sizes: Sequence[int] | None = None,
    draws: int = 10,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> LabelCurve:
    """Learn from `sizes` of the target's labels, `draws` times each, and test on the others.

    The default sizes rise in equal ratios to four fifths of the labels. `method` is one value of
    `compare`'s `methods`.
    """
    check_domains(d)
    start = time.perf_counter()
    runner = Runner(n_jobs, scheduler, resume)
    check_count("draws", draws, least=2)
    candidate = make_candidate(method, classifier, seed)
    d.problem.require_labels("The curve")
    target = d.problem.target
    counts = _sizes(target, len(d.classes), sizes)
    splits = Splits(np.vstack([_draw(target, counts, seed, n) for n in range(draws)]), [])
    baseline = make_candidate(BASELINE, classifier, seed)
    entrants = {BASELINE: Entrant(baseline), _METHOD: Entrant(candidate)}
    notes = [_OPTIMISTIC] * was_picked(d) + candidate.notes_beside(baseline)
    settings = {
        "method": candidate.setting,
        "classifier": describe_classifier(classifier),
        "seed": int(seed),
        "sizes": counts,
        "draws": int(draws),
    }

    def result(attempts: Attempts) -> LabelCurve:
        trials = collect_trials(list(entrants), splits, len(d.classes), attempts)
        for error in trials.errors.values():
            raise InputError(f"The curve cannot be drawn, as the method failed: {error}")
        return LabelCurve(
            table=_curve(trials, target, len(counts)),
            settings=settings,
            notes=notes,
            finished=trials.finished,
            seconds=time.perf_counter() - start,
        )

    material = Material.of(d)
    units = trial_units(material.digest, entrants, splits)
    return result(runner.run(units, material, "Trying fewer labels", progress, result))


def _sizes(target: Rows, n_classes: int, given: Sequence[int] | None) -> list[int]:
    present = groups_per_class(target.y, target.groups, n_classes)
    largest = int(_LARGEST_SHARE * len(target))
    smallest = max(_FEWEST_PER_CLASS * int(np.count_nonzero(present)), largest // 16)
    if np.sort(present)[-2] < _FEWEST_PER_CLASS or largest <= smallest:
        raise InputError(
            "The target has too few labels to try fewer: label more rows of each class."
        )
    if given is None:
        return sorted({round(size) for size in np.geomspace(smallest, largest, _POINTS)})
    if not (isinstance(given, list | tuple | range | np.ndarray) and len(given)):
        raise InputError(f"sizes must be a list of numbers of labels, not {given!r}.")
    for size in given:
        check_count("Each of sizes", size, least=2)
        if size > largest:
            raise InputError(f"{size} labels leave too few to test on: give at most {largest}.")
    return sorted({int(size) for size in given})


def _draw(target: Rows, sizes: list[int], seed: int, draw: int) -> Ints:
    """For each size, 0 for a test row and -1 for a training row: stratified, nested, by group.

    Each class trains on at least one group, and is tested on two where it has that many more.
    """
    rng = stream(seed, "label curve", draw)
    _, first, dense, rows = np.unique(
        target.groups, return_index=True, return_inverse=True, return_counts=True
    )
    turn = np.empty(len(first))
    for label in np.unique(target.y[first]):
        members = rng.permutation(np.flatnonzero(target.y[first] == label))
        turn[members] = (np.arange(len(members)) + rng.random()) / len(members)
        turn[members[-2:]] = np.inf
        turn[members[0]] = -np.inf
    order = np.argsort(turn, kind="stable")
    taken_before = np.empty(len(first))
    taken_before[order] = np.cumsum(rows[order]) - rows[order]
    needed = np.where(np.isinf(turn), turn, taken_before)[dense]
    return np.where(needed < np.array(sizes)[:, None], -1, 0)


def _curve(trials: Trials, target: Rows, n_sizes: int) -> pd.DataFrame:
    """Each draw has its own AUC: averaging scores would make an ensemble that saw more labels."""
    scores = [trials.scores(label) for label in (_METHOD, BASELINE)]
    points = []
    for size in range(n_sizes):
        labels, areas = [], []
        for draw in range(size, len(trials.folds), n_sizes):
            judge = OutOfFold(target.y, target.groups, trials.folds[[draw]], trials.n_classes)
            if judge.can_rank:
                helped, alone = (judge.area(found[[draw]]) for found in scores)
                labels.append(np.count_nonzero(trials.folds[draw]))
                areas.append((helped - alone, helped, alone))
        if len(areas) >= 2:
            judge = OutOfFold(
                target.y, target.groups, trials.folds[size::n_sizes], trials.n_classes
            )
            gained, with_source, without = (_over_draws(judge, a) for a in zip(*areas, strict=True))
            gain = Gain(gained, with_source, without, judge.rarest)
            aucs = gain.baseline.value, gain.method.value
            points.append((round(np.mean(labels)), len(areas), *aucs, gain.value, *gain.interval()))
    columns = ["labels", "draws", "target_only", "auc", "gain", "low", "high"]
    return pd.DataFrame(points, columns=columns)


def _over_draws(judge: OutOfFold, areas: Sequence[Area]) -> Estimate:
    """The mean, with the noise of the test rows and that of having few draws."""
    aucs = [area.auc for area in areas]
    testing, freedom = judge.error_of(np.mean([area.components for area in areas], axis=0))
    drawing = np.std(aucs, ddof=1) / np.sqrt(len(aucs))
    return Estimate(float(np.mean(aucs)), float(np.hypot(testing, drawing)), freedom)

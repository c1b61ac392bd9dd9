"""The gain against the number of target labels: when is the source no longer needed?"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.gain import NEGLIGIBLE_GAIN, Gain, time_folds
from tfs_core.domains.domains import Domains, check_domains, was_picked
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.candidates import make_candidate
from tfs_core.evaluation.cross_validation import CrossValidation, FoldResults, Procedure
from tfs_core.evaluation.titles import BASELINE
from tfs_core.learners.registry import DEFAULT_LEARNER, describe_classifier
from tfs_core.problem.folds import Folds
from tfs_core.problem.problem import Problem
from tfs_core.problem.scorers import Estimate, Score, Scorer, groups_per_class, scorer_for
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream
from tfs_core.result import Result, traced
from tfs_core.running.reuse import reusing_fits
from tfs_core.running.runner import Runner

_POINTS = 5
_LARGEST_SHARE = 0.8
_FEWEST_PER_CLASS = 4
_METHOD, _ALONE = "method", "learner_alone"
_GAIN = ["gain", "low", "high"]
_SOURCE_GAIN = [f"source_{name}" for name in _GAIN]
_OPTIMISTIC = "The gains are optimistic: the source was picked by looking at all target rows."


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelCurve(Result):
    kind = "label_curve"

    table: pd.DataFrame
    """A row for each size: labels, draws, target_only (the baseline's score), auc or r2, gain,
    low and high. `learner_alone` is the score of a chosen learner without the source.

    Where the method gains at all, it is also run on a placebo: `placebo` is that score, and
    source_gain, source_low and source_high are the gain over the better of it and the baseline.
    """

    @property
    def credited(self) -> pd.DataFrame:
        """labels, gain, low and high, of the source's own part."""
        own = {name: self.table[f"source_{name}"] for name in _GAIN}
        return self.table[["labels"]].assign(**own)

    @property
    def enough_labels(self) -> int | None:
        """The size from which the source's gain stays under 0.01, if it was reached."""
        spent = (self.credited["gain"] < NEGLIGIBLE_GAIN)[::-1].cummin()
        return int(self.table.loc[spent, "labels"].min()) if spent.any() else None

    @property
    def summary(self) -> str:
        if self.table.empty:
            return "No curve yet: no draw is finished."
        first, last = self.credited.iloc[0], self.credited.iloc[-1]
        text = (
            f"The source gives {first['gain']:+.3f} with {first['labels']:,.0f} target labels and "
            f"{last['gain']:+.3f} with {last['labels']:,.0f}."
        )
        if (own := self.table["gain"].iloc[-1] - last["gain"]) >= NEGLIGIBLE_GAIN:
            text += f" The method gains {own:+.3f} more there, but does so with a placebo too."
        if self.enough_labels is None:
            doubt = "" if last["low"] > 0 else ", though the interval also allows none"
            return f"{text} The source still {'seems to pay' if doubt else 'pays'} there{doubt}."
        if last["high"] > 5 * NEGLIGIBLE_GAIN:
            return f"{text} Too few rows test it to say more: they allow up to {last['high']:+.3f}."
        doubt = f", though the interval still allows {last['high']:+.3f}"
        return (
            f"{text} From about {self.enough_labels:,} labels on, the source seems to add nothing"
            f"{doubt if last['high'] > 2 * NEGLIGIBLE_GAIN else ''}."
        )

    def overview(self) -> list[pd.DataFrame]:
        return [self.table.drop(columns=["source_low", "source_high"]).dropna(axis=1, how="all")]


@traced
def gain_by_labels(
    d: Domains,
    method: Any = "auto",
    classifier: Any = DEFAULT_LEARNER,
    seed: int = 0,
    *,
    sizes: Sequence[int] | None = None,
    draws: int = 10,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> LabelCurve:
    """How does the gain change with the number of target labels?

    The method and the baseline, `auto` without the source, learn from some labels, and the others
    test them. With a time they learn from the earliest, in a single draw.

    Parameters
    ----------
    d : Domains
        The source and the target.
    method : str, dict or estimator
        One value of `compare`'s `methods`.
    classifier : str or estimator
        The method's learner, if it takes one.
    seed : int
        Of the draws, the method and the placebo.
    sizes : list of int, optional
        The numbers of labels. By default five, rising in equal ratios to four fifths of all.
    draws : int
        How often each size is drawn.
    n_jobs : int
        How many processes share the draws; -1 is one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    resume : path, optional
        A folder that keeps each finished draw.
    progress : callable, optional
        Called with a `Progress` for each fit. Returning True stops the work.

    Returns
    -------
    LabelCurve
        `.table` has a row for each size, and `.enough_labels` says when the source adds nothing.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(200, 60).domains
    >>> tfs.gain_by_labels(d, sizes=[10, 30], draws=2).table["labels"].tolist()
    [10, 30]
    """
    check_domains(d)
    runner = Runner(n_jobs, scheduler, resume)
    check_count("draws", draws, least=2)
    problem, kind = d.problem, d.problem.outcome.kind
    candidate = make_candidate("auto" if method is None else method, classifier, seed, kind)
    problem.require_labels("The curve")
    counts = _sizes(problem, sizes)
    folds = _splits(problem, counts, draws, seed)
    procedures = {
        BASELINE: Procedure(make_candidate("auto", DEFAULT_LEARNER, seed, kind), sources=[]),
        _METHOD: Procedure(candidate),
    }
    if alone := candidate.learner_alone():
        procedures[_ALONE] = Procedure(alone[1])
    settings = {
        "method": candidate.setting,
        "classifier": describe_classifier(classifier),
        "seed": int(seed),
        "sizes": counts,
        "draws": int(draws),
    }

    def needing_placebo(results: FoldResults) -> list[str]:
        """`auto` beside itself differs by nothing but the source, and needs none."""
        if results.errors or candidate.is_auto:
            return []
        return [_METHOD] if (_curve(results, problem, len(counts))["gain"] > 0).any() else []

    def result(results: FoldResults) -> LabelCurve:
        for error in results.errors.values():
            raise InputError(f"The curve cannot be drawn, as the method failed: {error}")
        return LabelCurve(
            table=_curve(results, problem, len(counts)),
            settings=settings,
            notes=[*folds.notes, _OPTIMISTIC] if was_picked(d) else folds.notes,
            finished=results.finished,
        )

    validation = CrossValidation(d, folds, runner, progress)
    with reusing_fits():  # The source teaches `auto` the same trees in every draw.
        return validation.run(procedures, seed, "Trying fewer labels", needing_placebo, result)


def _splits(problem: Problem, sizes: list[int], draws: int, seed: int) -> Folds:
    """A repeat for each draw and size, with 0 for a test row and -1 for a training row."""
    timed, times = time_folds(problem, seed), problem.target.times
    in_order = timed is not None and timed.in_order
    if problem.clock is not None and in_order and len(np.unique(times[~np.isnan(times)])) > 1:
        note = (
            f"Each size learns from the earliest labels by {problem.clock.name!r}, and the later "
            "ones test it."
        )
        return Folds(_earliest(problem, sizes, seed), True, [note])
    numbers = np.vstack([_draw(problem, sizes, seed, draw) for draw in range(draws)])
    return Folds(numbers, in_order, [] if timed is None else timed.notes)


def _earliest(problem: Problem, sizes: list[int], seed: int) -> Ints:
    """Whole groups train in order of time, after those with none, until a model can learn."""
    target = problem.target
    groups = np.unique(target.groups, return_inverse=True)[1]
    starts = pd.Series(target.times).groupby(groups).min().fillna(-np.inf).to_numpy()
    turn = np.argsort(np.lexsort([stream(seed, "label curve").random(len(starts)), starts]))[groups]
    numbers = []
    for size in sizes:
        last = max(np.sort(turn)[size - 1], np.count_nonzero(np.isinf(starts)) - 1)
        while not problem.outcome.has_enough(target.y[turn <= last]):
            last += 1
        numbers.append(np.where(turn <= last, -1, 0))
    return np.array(numbers)


def _sizes(problem: Problem, given: Sequence[int] | None) -> list[int]:
    target = problem.target
    present = groups_per_class(problem.outcome.strata(target.y), target.groups, 2)
    largest = int(_LARGEST_SHARE * len(target))
    kinds = int(np.count_nonzero(present)) if problem.classes else 2
    smallest = max(_FEWEST_PER_CLASS * kinds, largest // 16)
    if (problem.classes and np.sort(present)[-2] < _FEWEST_PER_CLASS) or largest <= smallest:
        cure = " of each class" if problem.classes else ""
        raise InputError(f"The target has too few labels to try fewer: label more rows{cure}.")
    if given is None:
        return sorted({round(size) for size in np.geomspace(smallest, largest, _POINTS)})
    if not (isinstance(given, list | tuple | range | np.ndarray) and len(given)):
        raise InputError(f"sizes must be a list of numbers of labels, not {given!r}.")
    for size in given:
        check_count("Each of sizes", size, least=2)
        if size > largest:
            raise InputError(f"{size} labels leave too few to test on: give at most {largest}.")
    return sorted({int(size) for size in given})


def _draw(problem: Problem, sizes: list[int], seed: int, draw: int) -> Ints:
    """For each size, 0 for a test row and -1 for a training row: stratified, nested, by group.

    Each class trains on at least one group, and is tested on two where it has that many more.
    """
    rng, target = stream(seed, "label curve", draw), problem.target
    _, first, dense, rows = np.unique(
        target.groups, return_index=True, return_inverse=True, return_counts=True
    )
    turn = np.empty(len(first))
    strata = problem.outcome.strata(target.y)[first]
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        turn[members] = (np.arange(len(members)) + rng.random()) / len(members)
        turn[members[-2:]] = np.inf
        turn[members[0]] = -np.inf
    order = np.argsort(turn, kind="stable")
    taken_before = np.empty(len(first))
    taken_before[order] = np.cumsum(rows[order]) - rows[order]
    needed = np.where(np.isinf(turn), turn, taken_before)[dense]
    return np.where(needed < np.array(sizes)[:, None], -1, 0)


def _curve(results: FoldResults, problem: Problem, n_sizes: int) -> pd.DataFrame:
    """Each draw has its own score: averaging predictions would make an ensemble that saw more."""
    arms = {label: results.scores(label) for label in results.attempts}
    if (shuffled := results.placebo_scores(_METHOD)) is not None:
        arms["placebo"] = shuffled
    key, points = problem.outcome.score_key, []
    for size in range(n_sizes):
        folds = results.folds[size::n_sizes]
        own = {label: arm[size::n_sizes] for label, arm in arms.items()}
        if found := _gains(problem, folds, own):
            point, gains = found
            gain = gains[BASELINE]
            # The source's part is what it adds to the better of the baseline and the placebo.
            least = min(gain, gains.get("placebo", gain), key=lambda each: each.value)
            point |= {label: each.baseline.value for label, each in gains.items()}
            point[key] = gain.method.value
            point |= zip(_GAIN, (gain.value, *gain.interval()), strict=True)
            point |= zip(_SOURCE_GAIN, (least.value, *least.interval()), strict=True)
            points.append(point)
    columns = ["labels", "draws", BASELINE, key, *_GAIN, "placebo", *_SOURCE_GAIN, _ALONE]
    return pd.DataFrame(points, columns=columns).drop_duplicates("labels", ignore_index=True)


def _gains(
    problem: Problem, folds: Ints, arms: dict[str, Floats]
) -> tuple[dict[str, float], dict[str, Gain]] | None:
    """Of one size: its labels and finished draws, and the method's gain over each other arm."""
    scorers = [scorer_for(problem.outcome, problem.target, draw[None]) for draw in folds]
    done = [draw for draw, scorer in enumerate(scorers) if scorer.can_score]
    if len(done) < min(2, len(folds)):
        return None
    scores = {
        label: [scorers[draw].score(arm[[draw]]) for draw in done] for label, arm in arms.items()
    }
    scorer = scorer_for(problem.outcome, problem.target, folds)
    ours, gains = scores.pop(_METHOD), {}
    for label, theirs in scores.items():
        differences = [a - b for a, b in zip(ours, theirs, strict=True)]
        gained, helped, alone = (_over_draws(scorer, s) for s in (differences, ours, theirs))
        gains[label] = Gain(gained, helped, alone, scorer.rarest, scorer.chance, scorer.widest_gain)
    return {"labels": round(np.count_nonzero(folds[done]) / len(done)), "draws": len(done)}, gains


def _over_draws(scorer: Scorer, scores: Sequence[Score]) -> Estimate:
    """The mean, with the noise of the test rows and that of having few draws."""
    values = [score.value for score in scores]
    testing, freedom = scorer.error_of(np.mean([score.components for score in scores], axis=0))
    drawing = np.std(values) / np.sqrt(max(len(values) - 1, 1))
    return Estimate(float(np.mean(values)), float(np.hypot(testing, drawing)), freedom)

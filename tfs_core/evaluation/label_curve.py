"""The gain against the number of target labels: when is the source no longer needed?"""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.domains.domains import Domains, check_domains, was_picked
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.candidates import BASELINE, make_candidate
from tfs_core.evaluation.judges import judge_for
from tfs_core.evaluation.scoring import Estimate, Judge, Score
from tfs_core.evaluation.splits import Splits, groups_per_class
from tfs_core.evaluation.trials import Entrant, Material, Trials, run_trials
from tfs_core.evaluation.verdicts import NEGLIGIBLE_GAIN, Gain
from tfs_core.learners.registry import describe_classifier
from tfs_core.methods.registry import METHODS
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream
from tfs_core.result import Result, traced
from tfs_core.running.runner import Runner

_POINTS = 5
_LARGEST_SHARE = 0.8
_FEWEST_PER_CLASS = 4
_METHOD = "method"
_GAIN = ["gain", "low", "high"]
_OPTIMISTIC = "The gains are optimistic: the sources were picked by looking at all target rows."


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelCurve(Result):
    kind = "label_curve"

    table: pd.DataFrame
    """A row for each size: labels, draws, target_only (its score), auc or r2, gain, low and high.

    Where the method gains at all, it is also run on a placebo: `placebo` is that score, and
    source_gain, source_low and source_high are the gain over the better of it and the baseline.
    """

    @property
    def credited(self) -> pd.DataFrame:
        """labels, gain, low and high, of the source's own part."""
        own = {name: self.table.get(f"source_{name}", self.table[name]) for name in _GAIN}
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
        return [self.table.drop(columns=["source_low", "source_high"], errors="ignore")]


@traced
def gain_by_labels(
    d: Domains,
    method: Any = None,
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
    `compare`'s `methods`: by default the blend, or for a number `auto`. As `auto` is its own
    learner, its baseline is `auto` without the source.
    """
    check_domains(d)
    start = time.perf_counter()
    runner = Runner(n_jobs, scheduler, resume)
    check_count("draws", draws, least=2)
    problem, kind = d.problem, d.problem.outcome.kind
    candidate = make_candidate("auto" if method is None else method, classifier, seed, kind)
    d.problem.require_labels("The curve")
    counts = _sizes(problem, sizes)
    splits = Splits(np.vstack([_draw(problem, counts, seed, n) for n in range(draws)]), [])
    baseline = Entrant(make_candidate(BASELINE, classifier, seed, kind))
    if type(candidate.estimator) is METHODS["auto"]:
        baseline = Entrant(candidate, sources=[])
    entrants = {BASELINE: baseline, _METHOD: Entrant(candidate)}
    settings = {
        "method": candidate.setting,
        "classifier": describe_classifier(classifier),
        "seed": int(seed),
        "sizes": counts,
        "draws": int(draws),
    }

    def suspects(trials: Trials) -> list[str]:
        """`auto` beside itself differs by nothing but the source, and needs no placebo."""
        if trials.errors or baseline.candidate is candidate:
            return []
        return [_METHOD] * bool((_curve(trials, problem, len(counts))["gain"] > 0).any())

    def result(trials: Trials) -> LabelCurve:
        for error in trials.errors.values():
            raise InputError(f"The curve cannot be drawn, as the method failed: {error}")
        return LabelCurve(
            table=_curve(trials, problem, len(counts)),
            settings=settings,
            notes=[_OPTIMISTIC] * was_picked(d),
            finished=trials.finished,
            seconds=time.perf_counter() - start,
        )

    stage = "Trying fewer labels"
    return run_trials(
        runner, Material.of(d), entrants, splits, seed, stage, progress, suspects, result
    )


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


def _curve(trials: Trials, problem: Problem, n_sizes: int) -> pd.DataFrame:
    """Each draw has its own score: averaging predictions would make an ensemble that saw more."""
    shuffled, points = trials.placebo_scores(_METHOD), []
    arms = [trials.scores(_METHOD), trials.scores(BASELINE)]
    arms += [] if shuffled is None else [shuffled]
    for size in range(n_sizes):
        draws = np.arange(size, len(trials.folds), n_sizes)
        gains = _gains(problem, trials.folds[draws], [arm[draws] for arm in arms])
        if gains is not None:
            labels, count, (gain, *others) = gains
            own = max([gain, *others], key=lambda each: each.baseline.value)
            placebo = others[0].baseline.value if others else np.nan
            scores = labels, count, gain.baseline.value, gain.method.value
            points.append(
                (*scores, gain.value, *gain.interval(), placebo, own.value, *own.interval())
            )
    columns = ["labels", "draws", "target_only", problem.outcome.score_key, *_GAIN, "placebo"]
    return pd.DataFrame(points, columns=[*columns, *(f"source_{name}" for name in _GAIN)])


def _gains(problem: Problem, folds: Ints, arms: list[Floats]) -> tuple[int, int, list[Gain]] | None:
    """The labels of one size, its finished draws, and the first arm's gain over each other."""
    judges = [judge_for(problem.outcome, problem.target, draw[None]) for draw in folds]
    done = [draw for draw, judge in enumerate(judges) if judge.can_score]
    if len(done) < 2:
        return None
    ours, *others = ([judges[draw].score(arm[[draw]]) for draw in done] for arm in arms)
    judge, gains = judge_for(problem.outcome, problem.target, folds), []
    for theirs in others:
        differences = [a - b for a, b in zip(ours, theirs, strict=True)]
        gained, helped, alone = (_over_draws(judge, s) for s in (differences, ours, theirs))
        gains.append(Gain(gained, helped, alone, judge.rarest, judge.chance, judge.widest_gain))
    return round(np.count_nonzero(folds[done]) / len(done)), len(done), gains


def _over_draws(judge: Judge, scores: Sequence[Score]) -> Estimate:
    """The mean, with the noise of the test rows and that of having few draws."""
    values = [score.value for score in scores]
    testing, freedom = judge.error_of(np.mean([score.components for score in scores], axis=0))
    drawing = np.std(values, ddof=1) / np.sqrt(len(values))
    return Estimate(float(np.mean(values)), float(np.hypot(testing, drawing)), freedom)

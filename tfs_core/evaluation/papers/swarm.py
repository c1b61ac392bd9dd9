"""The swarm paper's experiments: time per iteration (Table 1) and held-out accuracy (Table 3)."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.data.problem import Problem
from tfs_core.data.tasks import TASKS, load_task
from tfs_core.errors import check_count
from tfs_core.evaluation.papers.stored import CELL, Reproduction, filtered
from tfs_core.evaluation.records import Record
from tfs_core.evaluation.runner import Runner
from tfs_core.evaluation.units import Outcome, Unit
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.swarm.fitness import SwarmFitness
from tfs_core.swarm.holdout import hold_out_once, run_seed, split_domains
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.pso import sticky_swarm
from tfs_core.swarm.registry import CLASSIFIERS, FITNESSES

SWARM_TASKS = ("gas", "tox171")
SWARM_METHODS = tuple(f"swarm_{fitness}" for fitness in FITNESSES)
TIMINGS = ("seconds_per_iteration", "seconds_per_iteration_mmd")
_PAPER_RUNS, _TIMED_ITERATIONS = 25, 50
_QUICK_RUNS, _QUICK_ITERATIONS, _QUICK_BATCHES = 2, 150, 3
_COLUMNS = [*CELL, "value", "low", "high", "repeats", "seconds", "note", "samples"]


def reproduce_swarm(
    tasks: Sequence[str] | None = None,
    classifiers: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    runs: int | None = None,
    seed: int = 0,
    *,
    quick: bool = False,
    batches: Sequence[int | str] | None = None,
    timed: bool = True,
    options: Mapping[str, Any] | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Reproduction:
    """Run the paper's protocol with its presets, and add the two controls.

    The filters take `SWARM_TASKS`, the classifiers that judge a subset, and `SWARM_METHODS`.
    `runs` is the paper's 25 unless `quick`, which also takes three Gas batches and short searches.
    `batches` are the Gas targets, by default all at hand. `timed` adds Table 1. `options` of
    `run_swarm` replace the paper's, to try another reading.

    A cell's `samples` are what its interval rests on: each run's mean over the batches, or for a
    time each iteration's. A stop keeps the runs that finished on every batch.
    """
    tasks = filtered("task", tasks, SWARM_TASKS)
    classifiers = filtered("classifier", classifiers, CLASSIFIERS)
    methods = filtered("method", methods, SWARM_METHODS)
    runs = (_QUICK_RUNS if quick else _PAPER_RUNS) if runs is None else runs
    check_count("runs", runs)
    targets = _gas_batches(batches, quick) if "gas" in tasks else []
    changes = ({"max_iterations": _QUICK_ITERATIONS} if quick else {}) | dict(options or {})

    jobs = list(_jobs(tasks, targets, methods, runs, seed, timed, changes))
    runner = Runner(n_jobs, scheduler, resume)
    outcomes = runner.run([job.unit for job in jobs], None, "Swarm paper", progress)
    errors = {outcome.error for outcome in outcomes if outcome and outcome.error}
    table = _tabulate(jobs, outcomes, targets)
    unwanted = table["classifier"].isin(set(CLASSIFIERS) - set(classifiers))
    settings = {"tasks": tasks, "classifiers": classifiers, "methods": methods, "runs": runs}
    settings |= {"seed": seed, "batches": targets, "timed": timed, "options": changes}
    return Reproduction(
        paper="swarm",
        table=table[~unwanted].reset_index(drop=True),
        settings=settings,
        notes=[_batch_note(targets)] * bool(targets)
        + [f"A run failed: {e}" for e in sorted(errors)],
        finished=all(outcomes),
        seconds=sum(outcome.seconds for outcome in outcomes if outcome),
    )


def mean_and_interval(samples: Sequence[float] | Floats) -> tuple[float, float, float]:
    """The mean with its 95% t interval, which one sample does not have."""
    mean = float(np.mean(samples))
    if len(samples) < 2:
        return mean, np.nan, np.nan
    reach = float(stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples))
    return mean, mean - reach, mean + reach


@dataclass(frozen=True)
class _Job:
    task: str
    options: SwarmOptions
    run: int | None
    """None for a timing."""
    unit: Unit


def _jobs(
    tasks: list[str],
    batches: list[str],
    methods: list[str],
    runs: int,
    seed: int,
    timed: bool,
    changes: dict[str, Any],
) -> Iterator[_Job]:
    """Run by run, so that a stop leaves every cell about as far as the others."""
    gas = [load_task("gas", batch).replace(group_duplicates=False) for batch in batches]
    for run, task in product(range(runs), tasks):
        own_seed = run_seed(seed, run)
        # The paper splits TOX-171 anew for each run.
        pairs = gas if task == "gas" else [load_task(task, seed=own_seed)]
        for method, domains in product(methods, pairs):
            papers = {"fitness": method.removeprefix("swarm_"), "preset": task, "gamma": 1.0}
            options = SwarmOptions.of(**papers | changes)
            key = [domains.digest, options.settings(), own_seed]
            given = domains.problem, options, own_seed
            yield _Job(task, options, run, Unit(["swarm", *key], partial(_accuracies, *given)))
            if timed and run == 0:
                yield _Job(task, options, None, Unit(["swarm time", *key], partial(_times, *given)))


def _accuracies(
    problem: Problem, options: SwarmOptions, seed: int, _: None, progress: ProgressCallback | None
) -> Record:
    run = hold_out_once(problem, options, seed, progress)
    if run is None:
        return {}
    table = run.table.assign(percent_features=100 * run.table["share_of_features"])
    return {name: table[name].to_numpy() for name in (*CLASSIFIERS, "percent_features")}


def _times(
    problem: Problem, options: SwarmOptions, seed: int, _: None, progress: ProgressCallback | None
) -> Record:
    """The CPU time of each of a swarm's first iterations, without the MMD term and with it."""
    selecting = split_domains(problem, seed)[0]
    source, target, mmd = options.part_weights
    length = min(_TIMED_ITERATIONS, options.max_iterations)
    record: Record = {}
    for name, mmd_weight in zip(TIMINGS, (0, mmd or 1), strict=True):
        weights = source, target, mmd_weight
        timed = replace(options, weights=weights, max_iterations=length, patience=length)
        fitness = SwarmFitness(selecting, timed, seed)
        width = len(fitness.usable)
        fitness.score(np.ones((1, width), dtype=bool))  # Loads the kernels.
        clock = [time.thread_time()]
        rng = stream(seed, "swarm")
        for step in sticky_swarm(fitness.score, width, timed, rng, timed.floor(width)):
            clock.append(time.thread_time())
            if should_stop(progress, "Timing", step.iteration, length):
                return {}
        record[name] = np.diff(clock)
    return record


def _tabulate(
    jobs: list[_Job], outcomes: Sequence[Outcome | None], batches: list[str]
) -> pd.DataFrame:
    groups: dict[tuple[str, str, int | None], list[Outcome | None]] = {}
    for job, outcome in zip(jobs, outcomes, strict=True):
        groups.setdefault((job.task, job.options.fitness, job.run), []).append(outcome)

    # Per cell, each run's (or timed iteration's) value and seconds.
    cells: dict[tuple[str, str, str], dict[int, tuple[float, float]]] = {}
    for (task, fitness, run), group in groups.items():
        done = [outcome for outcome in group if outcome and outcome.record]
        if len(done) < len(group):
            continue
        for column in done[0].record:
            means = np.mean([outcome.record[column] for outcome in done], axis=0)
            if run is None:
                cells[task, column, f"swarm_{fitness}"] = {
                    iteration: (mean, mean * len(done)) for iteration, mean in enumerate(means)
                }
                continue
            spent = sum(outcome.seconds for outcome in done), 0.0, 0.0
            subsets = f"swarm_{fitness}", "all_features", f"random_{fitness}"
            for method, mean, seconds in zip(subsets, means, spent, strict=True):
                cells.setdefault((task, column, method), {})[run] = mean, seconds

    limit = jobs[0].options.max_iterations
    rows = []
    for (task, column, method), by_run in sorted(cells.items()):
        samples, seconds = np.array([by_run[run] for run in sorted(by_run)]).T
        repeats = 1 if column in TIMINGS else len(samples)
        notes = [_size_note(column, len(samples), limit), _batch_note(batches) * (task == "gas")]
        about = repeats, round(seconds.sum(), 2), " ".join(filter(None, notes))
        rounded = samples.round(6).tolist()
        rows.append((task, column, method, *mean_and_interval(samples), *about, rounded))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _size_note(column: str, count: int, max_iterations: int) -> str:
    if column in TIMINGS:
        return f"CPU time on one thread, over the first {count} iterations."
    cuts = [f"{count} of the paper's {_PAPER_RUNS} runs."] * (count < _PAPER_RUNS)
    if max_iterations < SwarmOptions.max_iterations:
        cuts.append(f"At most {max_iterations} of its {SwarmOptions.max_iterations:,} iterations.")
    return " ".join(cuts)


def _batch_note(batches: list[str]) -> str:
    if len(batches) == len(TASKS["gas"].targets):
        return "Gas batches 2 to 10."
    return (
        f"Gas batch{'es' * (len(batches) > 1)} {', '.join(batches)}: not the paper's mean of nine."
    )


def _gas_batches(wanted: Sequence[int | str] | None, quick: bool) -> list[str]:
    task = TASKS["gas"]
    if wanted:
        return filtered("Gas batch", [str(batch) for batch in wanted], task.targets)
    # With none at hand, loading downloads them or says how to get them.
    batches = [batch for batch in task.targets if task.at_hand(batch)] or list(task.targets)
    return batches[:_QUICK_BATCHES] if quick else batches

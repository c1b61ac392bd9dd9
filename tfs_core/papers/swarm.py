"""The swarm paper's experiments: time per iteration (Table 1) and held-out accuracy (Table 3)."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.catalogue.tasks import TASKS, load_task
from tfs_core.domains.domains import Domains
from tfs_core.errors import check_count
from tfs_core.papers.stored import CELL, Reproduction, filtered
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.running.pace import clock
from tfs_core.running.runner import Runner
from tfs_core.running.units import Attempt, Record, Unit
from tfs_core.swarm.experiments import hold_out_once, run_seed, split_domains
from tfs_core.swarm.fitness import SwarmFitness
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.pso import sticky_swarm
from tfs_core.swarm.registry import CLASSIFIERS, FITNESSES

SWARM_TASKS = ("gas", "tox171")
SWARM_METHODS = tuple(f"swarm_{fitness}" for fitness in FITNESSES)
_TIMED_ITERATIONS = 50
_QUICK_RUNS, _QUICK_ITERATIONS, _QUICK_BATCHES = 2, 60, 3
PAPER_RUNS = 25
TIMINGS = ("seconds_per_iteration", "seconds_per_iteration_mmd")
_COLUMNS = [*CELL, "value", "low", "high", "repeats", "seconds", "note", "samples"]


def reproduce_swarm(
    tasks: Sequence[str] | None = None,
    classifiers: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    runs: int | Mapping[str, int] | None = None,
    seed: int = 0,
    *,
    quick: bool = False,
    batches: Sequence[int | str] | None = None,
    timed: bool = True,
    options: Mapping[str, Any] | None = None,
    scale_together: bool = False,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Reproduction:
    """Run the paper's protocol with its presets, and add the two controls.

    The filters take `SWARM_TASKS`, the classifiers that judge a subset, and `SWARM_METHODS`.
    `runs`, one number or one for each method, is the paper's 25 unless `quick`, which also takes
    three Gas batches and short searches. `batches` are the Gas targets, by default all at hand.
    `timed` adds Table 1. `options` of `run_swarm` replace the paper's, to try another reading;
    `scale_together` takes each Gas feature's range over all batches, not over the pair at hand.

    A cell's `samples` are what its interval rests on: each run's mean over the batches, or for a
    time each iteration's. All seconds are CPU time. A stop keeps the runs that finished on every
    batch.
    """
    tasks = filtered("task", tasks, SWARM_TASKS)
    classifiers = filtered("classifier", classifiers, CLASSIFIERS)
    methods = filtered("method", methods, SWARM_METHODS)
    counts = _run_counts(runs, methods, _QUICK_RUNS if quick else PAPER_RUNS)
    targets = _gas_batches(batches, quick) if "gas" in tasks else []
    changes = ({"max_iterations": _QUICK_ITERATIONS} if quick else {}) | dict(options or {})

    jobs = list(_jobs(tasks, targets, counts, seed, timed, changes, scale_together))
    runner = Runner(n_jobs, scheduler, resume)
    attempts = runner.run([job.unit for job in jobs], None, "Swarm paper", progress)
    errors = sorted({attempt.error for attempt in attempts if attempt and attempt.error})
    table = tabulate(jobs, attempts, targets)
    notes = [batch_note(targets)] if targets else []
    unwanted = table["classifier"].isin(set(CLASSIFIERS) - set(classifiers))
    settings: dict[str, Any] = {"tasks": tasks, "classifiers": classifiers, "methods": methods}
    settings |= {"runs": counts, "seed": int(seed), "batches": targets, "timed": timed}
    return Reproduction(
        paper="swarm",
        table=table[~unwanted].reset_index(drop=True),
        settings=settings | {"options": changes, "scale_together": scale_together},
        notes=notes + [f"A run failed: {e}" for e in errors],
        finished=all(attempts),
        seconds=sum(o.record.get("seconds", 0.0) for o in attempts if o),
    )


def _run_counts(
    runs: int | Mapping[str, int] | None, methods: list[str], default: int
) -> dict[str, int]:
    if not isinstance(runs, Mapping):
        runs = dict.fromkeys(methods, default if runs is None else runs)
    filtered("method", list(runs), SWARM_METHODS)
    for count in runs.values():
        check_count("runs", count)
    return {method: int(runs.get(method, default)) for method in methods}


def _gas_batches(wanted: Sequence[int | str] | None, quick: bool) -> list[str]:
    task = TASKS["gas"]
    if wanted:
        return filtered("Gas batch", [str(batch) for batch in wanted], task.targets)
    # With none at hand, loading downloads them or says how to get them.
    batches = [batch for batch in task.targets if task.at_hand(batch)] or list(task.targets)
    return batches[:_QUICK_BATCHES] if quick else batches


def _jobs(
    tasks: list[str],
    batches: list[str],
    counts: dict[str, int],
    seed: int,
    timed: bool,
    changes: dict[str, Any],
    scale_together: bool,
) -> Iterator[Job]:
    """Run by run, so that a stop leaves every cell about as far as the others."""
    gas = [load_task("gas", batch).replace(group_duplicates=False) for batch in batches]
    if scale_together:
        gas = _with_common_range(gas)
    for run, task in product(range(max(counts.values())), tasks):
        own_seed = run_seed(seed, run)
        # The paper splits TOX-171 anew for each run.
        pairs = gas if task == "gas" else [load_task(task, seed=own_seed)]
        for method, d in product([m for m in counts if run < counts[m]], pairs):
            papers: dict[str, Any] = {"preset": task, "gamma": 1.0} | changes
            options = SwarmOptions.of(d.problem, method.removeprefix("swarm_"), **papers)
            key = [d.digest, options.settings(), own_seed]
            given = d.problem, options, own_seed
            yield Job(task, options, run, Unit(["swarm", *key], partial(_accuracies, *given)))
            if timed and run == 0 and d is pairs[0]:
                yield Job(task, options, None, Unit(["swarm time", *key], partial(_times, *given)))


def _with_common_range(pairs: list[Domains]) -> list[Domains]:
    """Two unlabelled rows, of the least and the greatest values anywhere, set each pair's range."""
    rows = [frame[d.features] for d in pairs for frame in (d.source, d.target)]
    corners = pd.concat(rows).agg(["min", "max"]) if rows else None
    return [
        Domains(d.source, pd.concat([d.target, corners]), d.label, group_duplicates=False)
        for d in pairs
    ]


def _accuracies(
    problem: Problem, options: SwarmOptions, seed: int, _: None, progress: ProgressCallback | None
) -> Record:
    started = clock()
    run = hold_out_once(problem, options, seed, progress)
    if run is None:
        return {}
    table = run.table.assign(percent_features=100 * run.table["share_of_features"])
    record = {name: table[name].to_numpy() for name in (*CLASSIFIERS, "percent_features")}
    return record | {"seconds": clock() - started}


def _times(
    problem: Problem, options: SwarmOptions, seed: int, _: None, progress: ProgressCallback | None
) -> Record:
    """The CPU time of each of a swarm's first iterations, without the MMD term and with it."""
    selecting = split_domains(problem, seed)[0]
    source, target, mmd = options.weights[:3]
    length = min(_TIMED_ITERATIONS, options.max_iterations)
    record: Record = {}
    for name, mmd_weight in zip(TIMINGS, (0, mmd or 1), strict=True):
        weights = source, target, mmd_weight
        timed = replace(options, weights=weights, max_iterations=length, patience=length)
        fitness = SwarmFitness(selecting, timed, seed)
        width = len(fitness.usable)
        fitness.score(np.ones((1, width), dtype=bool))  # Loads the kernels.
        ticks = [clock()]
        rng = stream(seed, "swarm")
        for step in sticky_swarm(fitness.score, width, timed, rng, timed.floor(width)):
            ticks.append(clock())
            if should_stop(progress, "Timing", step.iteration, length):
                return {}
        record[name] = np.diff(ticks)
    return record | {"seconds": float(np.sum(list(record.values())))}


@dataclass(frozen=True)
class Job:
    task: str
    options: SwarmOptions
    run: int | None
    """None for a timing."""
    unit: Unit


def tabulate(
    jobs: Sequence[Job], attempts: Sequence[Attempt | None], batches: list[str]
) -> pd.DataFrame:
    groups: dict[tuple[str, str, int | None], list[Attempt | None]] = {}
    for job, attempt in zip(jobs, attempts, strict=True):
        groups.setdefault((job.task, job.options.fitness, job.run), []).append(attempt)

    # Per cell, each run's (or timed iteration's) value and seconds.
    cells: dict[tuple[str, str, str], dict[int, tuple[float, float]]] = {}
    for (task, fitness, run), group in groups.items():
        records = [attempt.record for attempt in group if attempt and attempt.record]
        if len(records) < len(group):
            continue
        for column in records[0].keys() - {"seconds"}:
            means = np.mean([record[column] for record in records], axis=0)
            if run is None:
                cells[task, column, f"swarm_{fitness}"] = {i: (m, m) for i, m in enumerate(means)}
                continue
            spent = sum(record["seconds"] for record in records), 0.0, 0.0
            subsets = f"swarm_{fitness}", "all_features", f"random_{fitness}"
            for method, mean, seconds in zip(subsets, means, spent, strict=True):
                cells.setdefault((task, column, method), {})[run] = mean, seconds

    rows = []
    for (task, column, method), by_run in sorted(cells.items()):
        samples, seconds = np.array([by_run[run] for run in sorted(by_run)]).T
        own_batches = batches if task == "gas" else []
        if column in TIMINGS:
            repeats, note = 1, _timing_note(len(samples), own_batches)
        else:
            repeats, note = len(samples), _cut_note(len(samples), jobs[0].options, own_batches)
        about = repeats, round(seconds.sum(), 2), note, samples.round(6).tolist()
        rows.append((task, column, method, *mean_and_interval(samples), *about))
    return pd.DataFrame(rows, columns=_COLUMNS)


def mean_and_interval(samples: Sequence[float] | Floats) -> tuple[float, float, float]:
    """The mean with its 95% t interval, which one sample does not have."""
    mean = float(np.mean(samples))
    if len(samples) < 2:
        return mean, np.nan, np.nan
    reach = float(stats.t.ppf(0.975, len(samples) - 1) * np.std(samples, ddof=1))
    return mean, mean - reach / len(samples) ** 0.5, mean + reach / len(samples) ** 0.5


def batch_note(batches: list[str]) -> str:
    if len(batches) == len(TASKS["gas"].targets):
        return "Gas batches 2 to 10."
    named = f"Gas batch{'es' * (len(batches) > 1)} {', '.join(batches)}"
    return f"{named}: not the paper's mean of nine."


def _timing_note(iterations: int, batches: list[str]) -> str:
    where = f" on Gas batch {batches[0]}" if batches else ""
    return f"CPU time on one thread, over the first {iterations} iterations{where}."


def _cut_note(runs: int, options: SwarmOptions, batches: list[str]) -> str:
    cuts = [f"{runs} of the paper's {PAPER_RUNS} runs."] if runs < PAPER_RUNS else []
    if options.max_iterations < SwarmOptions.max_iterations:
        cuts.append(
            f"At most {options.max_iterations:,} of its {SwarmOptions.max_iterations:,} iterations."
        )
    return " ".join([*cuts, batch_note(batches)] if batches else cuts)

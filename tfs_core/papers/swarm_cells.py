"""From the runs of the swarm paper's experiments to the cells of its tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.catalogue.tasks import TASKS
from tfs_core.papers.stored import CELL
from tfs_core.running.units import Attempt, Unit
from tfs_core.swarm.options import SwarmOptions

PAPER_RUNS = 25
TIMINGS = ("seconds_per_iteration", "seconds_per_iteration_mmd")
_COLUMNS = [*CELL, "value", "low", "high", "repeats", "seconds", "note", "samples"]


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
    cuts = [f"{runs} of the paper's {PAPER_RUNS} runs."] * (runs < PAPER_RUNS)
    if options.max_iterations < SwarmOptions.max_iterations:
        cuts.append(
            f"At most {options.max_iterations:,} of its {SwarmOptions.max_iterations:,} iterations."
        )
    return " ".join([*cuts, batch_note(batches)] if batches else cuts)

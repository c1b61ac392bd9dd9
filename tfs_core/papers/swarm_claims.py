"""The swarm paper's three claims for complexity fitness, judged from a reproduction."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.catalogue.tasks import TASKS
from tfs_core.papers.claims import FAILS, HOLDS, UNTOLD, Claim
from tfs_core.papers.stored import CELL, Reproduction
from tfs_core.papers.swarm import SWARM_TASKS
from tfs_core.papers.swarm_cells import TIMINGS, mean_and_interval
from tfs_core.swarm.measures import MEASURES
from tfs_core.swarm.registry import CLASSIFIERS

_ACCURACY_MARGIN = 0.02

Finding = tuple[str, str]
"""A verdict on one task, and its figures in words."""


def swarm_claims(reproduction: Reproduction) -> list[Claim]:
    cells = reproduction.table.set_index(CELL)
    return [
        _judge(
            cells,
            _faster,
            "Complexity fitness is faster than a classifier's, leaving out the MMD term.",
            "Holds if, on both tasks, the 95% intervals of the time per iteration of F1, F2 and F3 "
            "all lie below those of the three classifiers. Does not hold if one lies above.",
        ),
        _judge(
            cells,
            _fewer_features,
            "Complexity fitness picks fewer features than kNN fitness.",
            "The mean share of F1, F2 and F3 less that of kNN, paired by run. Holds if its 95% "
            "interval lies below 0 on both tasks. Does not hold if it lies above 0 on either.",
        ),
        _judge(
            cells,
            _as_accurate,
            "Complexity fitness is as accurate as kNN fitness.",
            "The mean accuracy of F1, F2 and F3 less that of kNN, over the three classifiers and "
            f"paired by run. Holds if its 95% interval lies above −{_ACCURACY_MARGIN} on both "
            "tasks. Does not hold if it lies below that on either.",
        ),
    ]


def _judge(
    cells: pd.DataFrame, test: Callable[[pd.DataFrame, str], Finding], statement: str, rule: str
) -> Claim:
    verdicts, sentences = set(), []
    for task in SWARM_TASKS:
        try:
            verdict, figures = test(cells, task)
        except KeyError:
            verdict, figures = UNTOLD, "not all of its cells were run"
        verdicts.add(verdict)
        sentences.append(f"{TASKS[task].title}: {figures}.")
    overall = FAILS if FAILS in verdicts else UNTOLD if UNTOLD in verdicts else HOLDS
    return Claim(statement, overall, " ".join(sentences), rule)


def _faster(cells: pd.DataFrame, task: str) -> Finding:
    def times(column: str, fitnesses: Sequence[str]) -> pd.DataFrame:
        return cells.loc[[(task, column, f"swarm_{fitness}") for fitness in fitnesses]]

    def span(rows: pd.DataFrame) -> str:
        return f"{1000 * rows['value'].min():.3g} to {1000 * rows['value'].max():.3g} ms"

    measures, classifiers = times(TIMINGS[0], MEASURES), times(TIMINGS[0], CLASSIFIERS)
    verdict = _verdict(
        measures["high"].max() < classifiers["low"].min(),
        measures["low"].max() > classifiers["high"].min(),
    )
    return verdict, (
        f"{span(measures)} an iteration against {span(classifiers)}, but "
        f"{span(times(TIMINGS[1], MEASURES))} with the MMD term that only their presets use"
    )


def _fewer_features(cells: pd.DataFrame, task: str) -> Finding:
    ours, theirs = _paired_runs(cells, task, ["percent_features"])
    difference, low, high = mean_and_interval(ours - theirs)
    return _verdict(high < 0, low > 0), (
        f"{ours.mean():.1f}% of the features against {theirs.mean():.1f}%, "
        f"{_difference(difference, low, high, 1)}"
    )


def _as_accurate(cells: pd.DataFrame, task: str) -> Finding:
    ours, theirs = _paired_runs(cells, task, CLASSIFIERS)
    difference, low, high = mean_and_interval(ours - theirs)
    return _verdict(low > -_ACCURACY_MARGIN, high < -_ACCURACY_MARGIN), (
        f"accuracy {ours.mean():.3f} against {theirs.mean():.3f}, "
        f"{_difference(difference, low, high, 3)}"
    )


def _paired_runs(cells: pd.DataFrame, task: str, columns: Sequence[str]) -> tuple[Floats, Floats]:
    """Per run that all have, the mean over `columns` of the three measures, and of kNN fitness."""
    samples = [
        cells["samples"][task, column, f"swarm_{fitness}"]
        for fitness in (*MEASURES, "knn")
        for column in columns
    ]
    runs = min(map(len, samples))
    values = np.array([own[:runs] for own in samples])
    return values[: -len(columns)].mean(axis=0), values[-len(columns) :].mean(axis=0)


def _verdict(holds: bool, fails: bool) -> str:
    return HOLDS if holds else FAILS if fails else UNTOLD


def _difference(mean: float, low: float, high: float, digits: int) -> str:
    reach = "one run" if np.isnan(low) else f"{low:+.{digits}f} to {high:+.{digits}f}"
    return f"a difference of {mean:+.{digits}f} ({reach})"

"""Public tables cut at a natural split, such as a region or a product line.

`TFS_DATA_DIR/natural` holds a CSV for each, with the features, `domain` and `y`, and `tasks.csv`.
The tasks in `large` and `timed` beside it go by names such as `large/hotel`.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.transfer_tasks import Draws
from tfs_core import Domains
from tfs_core.problem.problem import Problem, Rows
from tfs_core.randomness import stream

LABELS = 60


def _folder(size: str) -> Path:
    return Path(os.environ["TFS_DATA_DIR"]) / size


def names(kind: str, size: str = "natural") -> list[str]:
    """`kind` is "class" or "number"."""
    tasks = pd.read_csv(_folder(size) / "tasks.csv")
    prefix = "" if size == "natural" else f"{size}/"
    return [prefix + name for name in tasks.loc[tasks["kind"] == kind, "task"]]


def _rows(name: str) -> pd.DataFrame:
    size, _, stem = name.rpartition("/")
    return pd.read_csv(_folder(size or "natural") / f"{stem}.csv")


@cache
def natural(name: str) -> Domains:
    """With every target row labelled."""
    size = name.rpartition("/")[0] or "natural"
    tables = {str(key): part.drop(columns="domain") for key, part in _rows(name).groupby("domain")}
    target, kind = tables.pop("target"), "class" if name in names("class", size) else "number"
    return Domains(tables, target, "y", outcome=kind, time="when" if size == "timed" else None)


def pooled(name: str) -> pd.DataFrame:
    """All of a task's source rows as one table, in the order of its file."""
    return _rows(name).query("domain != 'target'").drop(columns="domain").reset_index(drop=True)


def shuffled_rows(name: str, seed: int) -> np.ndarray:
    """The target's rows in the order in which they get their labels."""
    return stream(seed, "labelled rows", name).permutation(len(natural(name).target))


def with_few_labels(name: str, seed: int) -> Domains:
    d = natural(name)
    return d.replace(target=d.given_target.iloc[shuffled_rows(name, seed)[:LABELS]])


def split(name: str, seed: int, labels: int = LABELS) -> tuple[Problem, Rows]:
    """The whole source with so many target labels, and the other target rows."""
    problem = natural(name).problem
    labelled = np.isin(problem.target.positions, shuffled_rows(name, seed)[:labels])
    return replace(problem, target=problem.target.take(labelled)), problem.target.take(~labelled)


def _draws(name: str, seeds: range) -> Iterator[tuple[Problem, Rows]]:
    return (split(name, seed) for seed in seeds)


def tasks(kind: str) -> dict[str, Draws]:
    return {name: partial(_draws, name) for name in names(kind)}

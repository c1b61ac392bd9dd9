"""`c45` against Weka's J48 in a warm JVM: the time of a fit, and agreement on held-out rows."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

import tfs_core as tfs
from benchmarks.timing import cpu_seconds, with_ratios
from tfs_core.arrays import Floats, Ints
from tfs_core.learners.c45 import C45, Tree
from tfs_core.problem.problem import Schema

WEKA = Path("/usr/share/java/weka.jar")
TASKS = ("landmine", "wine", "heart", "student1", "student2", "gas")
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Floats
    y: Ints
    schema: Schema

    @classmethod
    def of(cls, task: str) -> "Dataset":
        """A task's target and source together, in their own units, with their gaps."""
        problem = tfs.load_task(task).problem
        rows = problem.target.joined(problem.source)
        return cls(rows.X, rows.y, problem.schema)

    @property
    def folds(self) -> Ints:
        return np.arange(len(self.y)) % FOLDS

    def spread_out(self) -> "Dataset":
        """In far smaller units: J48 never cuts between two less than 1e-5 apart."""
        return replace(self, X=self.X * np.where(self.schema.levels == 0, 2.0**20, 1.0))

    def fit_folds(self) -> list[Tree]:
        trains = [self.folds != fold for fold in range(FOLDS)]
        return [C45().fit(self.X[train], self.y[train], self.schema) for train in trains]

    def our_scores(self) -> Floats:
        scores = np.empty((len(self.y), self.schema.n_classes))
        for fold, tree in enumerate(self.fit_folds()):
            scores[self.folds == fold] = tree.predict_proba(self.X[self.folds == fold])
        return scores

    def as_arff(self) -> str:
        levels = [*self.schema.levels.tolist(), self.schema.n_classes]
        kinds = [[str(code) for code in range(n)] or "NUMERIC" for n in levels]
        cells = [
            [None if np.isnan(v) else int(v) if n else v for v, n in zip(row, levels, strict=True)]
            for row in np.column_stack([self.X, self.y]).tolist()
        ]
        attributes = [(f"x{number}", kind) for number, kind in enumerate(kinds)]
        return arff.dumps({"relation": "rows", "attributes": attributes, "data": cells})


def has_j48() -> bool:
    return WEKA.exists() and shutil.which("javac") is not None


def run_j48(datasets: Sequence[Dataset], passes: int = 1) -> list[tuple[Floats, float]]:
    """For each dataset, J48's out-of-fold scores and its least CPU seconds for all folds."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.arff") for number in range(len(datasets))]
        for file, dataset in zip(files, datasets, strict=True):
            file.write_text(dataset.as_arff())
        program = Path(__file__).with_name("J48Folds.java")
        command = ["java", "-cp", WEKA, program, passes, FOLDS, *files]
        printed = subprocess.check_output([str(part) for part in command], text=True)
        return [
            (np.loadtxt(f"{file}.scores"), float(seconds))
            for file, seconds in zip(files, printed.split(), strict=True)
        ]


def run(quick: bool = False) -> pd.DataFrame:
    if not has_j48():
        return pd.DataFrame({"skipped": ["Install Debian's weka and default-jdk-headless."]})
    datasets = {task: Dataset.of(task) for task in (TASKS[:3] if quick else TASKS)}
    passes = 3 if quick else 6
    # A round of the small datasets first, so that the JVM has compiled J48 before any timing.
    warm_up = list(datasets.values())[:3]
    answers = run_j48([*warm_up, *datasets.values()], passes)[len(warm_up) :]
    spread = run_j48([dataset.spread_out() for dataset in datasets.values()])
    rows: list[dict[str, Any]] = []
    for number, (task, dataset) in enumerate(datasets.items()):
        ours, (theirs, seconds) = dataset.our_scores(), answers[number]
        rows.append(
            {
                "task": task,
                "rows × features": "{:,} × {}".format(*dataset.X.shape),
                "same class": f"{np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1)):.2%}",
                "same scores": _share_alike(ours, theirs),
                "same scores, spread out": _share_alike(ours, spread[number][0]),
                "J48 (ms)": 1000 * seconds / FOLDS,
                "ours (ms)": 1000 * cpu_seconds(dataset.fit_folds, passes) / FOLDS,
            }
        )
    return with_ratios(rows, "J48 (ms)")


def _share_alike(ours: Floats, theirs: Floats) -> str:
    return f"{np.mean(np.abs(ours - theirs).max(axis=1) < 1e-6):.2%}"

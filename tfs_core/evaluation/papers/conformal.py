"""The conformal paper's experiments (Tables 2-4), through `compare`."""

import os
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.data.tasks import load_task
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.candidates import BASELINE
from tfs_core.evaluation.comparison import Comparison, compare
from tfs_core.evaluation.papers.stored import CELL, Reproduction, filtered, stored
from tfs_core.progress import ProgressCallback, should_stop

CONFORMAL_TASKS = ("landmine", "wine", "heart", "student1", "student2")
CONFORMAL_CLASSIFIERS = ("c45", "svm", "nb")
RIVALS = ("mmde", "fmmd", "tradaboost", "dynamic_tradaboost", "trbagg", "double_bootstrap")
CONFORMAL_METHODS: dict[str, dict[str, Any]] = {
    BASELINE: {"method": BASELINE},
    "cfswit": {"method": "cfswit", "patience": 1, "ties": "paper"},
    "cfswit_patience5": {"method": "cfswit", "patience": 5, "ties": "paper"},
    "cdtit": {"method": "cdtit", "ties": "paper"},
    **{name: {"method": name} for name in (*RIVALS, "pooled", "blend")},
}
"""Each column of the tables, as `compare` takes it. The methods' defaults are the paper's."""
STAND_IN = "heart"
PAPER_FOLDS = PAPER_REPEATS = 10
PAPER_LEVEL = 0.05

_QUICK_FOLDS = 5
_COLUMNS = [
    *(*CELL, "value", "low", "high", "gain", "t_test_p", "t_test"),
    *("our_auc", "our_gain", "our_low", "our_high", "verdict"),
    *("folds", "repeats", "seconds", "note", "samples"),
]
Cell = tuple[str, str, str]


def reproduce_conformal(
    tasks: Sequence[str] | None = None,
    classifiers: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    *,
    quick: bool = False,
    options: Mapping[str, Any] | None = None,
    download: bool = False,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Reproduction:
    """Run the paper's protocol, and add `pooled` and `blend`.

    The filters take `CONFORMAL_TASKS`, `CONFORMAL_CLASSIFIERS` and `CONFORMAL_METHODS`; the
    baseline is always there. Without `repeats`, each cell has as many as the stored table gives it.
    `quick` is one repeat of five folds, with the longer search for naive Bayes alone. `options`
    replace the paper's in the chosen methods, to try another reading.

    A cell's value is the mean of its `samples`, the AUCs of the folds. `gain` and `t_test` are the
    paper's comparison with the baseline; the `our_` columns and `verdict` are those of `compare`.
    """
    tasks = filtered("task", tasks, CONFORMAL_TASKS)
    classifiers = filtered("classifier", classifiers, CONFORMAL_CLASSIFIERS)
    methods = filtered("method", methods, CONFORMAL_METHODS)
    plan = _plan(tasks, classifiers, methods, repeats, quick)
    folds = _QUICK_FOLDS if quick else PAPER_FOLDS
    # The paper splits rows with no regard for copies.
    domains = {
        task: load_task(task, seed=seed, download=download).replace(group_duplicates=False)
        for task in tasks
    }

    rows: dict[Cell, dict[str, Any]] = {}
    for (task, classifier, method), count in plan.items():
        stage = f"{task}, {classifier}, {method}"
        changes = {} if method == BASELINE else dict(options or {})
        comparison = compare(
            domains[task],
            {method: CONFORMAL_METHODS[method] | changes},
            *(classifier, folds, count, seed, n_jobs),
            scheduler=scheduler,
            resume=resume,
            progress=_by_cells(progress, stage, len(rows), len(plan)),
        )
        if not comparison.finished:
            break
        rows[task, classifier, method] = _cell(comparison, method)

    table = [dict(zip(CELL, cell, strict=True)) | row for cell, row in rows.items()]
    settings = {"tasks": tasks, "classifiers": classifiers, "methods": methods, "repeats": repeats}
    return Reproduction(
        paper="conformal",
        table=pd.DataFrame(table, columns=_COLUMNS),
        settings=settings | {"seed": seed, "quick": quick, "options": dict(options or {})},
        notes=["heart stands in for TIME-CHF, which is private."] * (STAND_IN in tasks),
        finished=len(rows) == len(plan),
        seconds=sum(row["seconds"] for row in rows.values()),
    )


def corrected_error(samples: Floats, folds: int) -> float:
    """The standard error of a mean over folds that share training rows (Nadeau and Bengio)."""
    return float(np.sqrt(samples.var(ddof=1) * (1 / len(samples) + 1 / (folds - 1))))


def _plan(
    tasks: list[str], classifiers: list[str], methods: list[str], repeats: int | None, quick: bool
) -> dict[Cell, int]:
    """The cells to run, with their repeats."""
    if methods == ["cdtit"] and "c45" not in classifiers:
        raise InputError("cdtit is a tree, so it has cells for the classifier c45 only: add that.")
    cells = [
        (task, classifier, method)
        for classifier, task, method in product(classifiers, tasks, [BASELINE, *methods])
        if method != "cdtit" or classifier == "c45"
        if method != "cfswit_patience5" or classifier == "nb" or not quick
    ]
    if repeats is not None or quick:
        repeats = 1 if repeats is None else repeats
        check_count("repeats", repeats)
        return dict.fromkeys(cells, repeats)
    counts = stored("conformal").table.set_index(CELL)["repeats"]
    return {cell: int(counts.get(cell, PAPER_REPEATS)) for cell in cells}


def _by_cells(progress: ProgressCallback | None, stage: str, done: int, n: int) -> ProgressCallback:
    return lambda _: should_stop(progress, stage, done, n)


def _cell(comparison: Comparison, method: str) -> dict[str, Any]:
    ours, repeats = comparison.table.loc[method], comparison.settings["repeats"]
    if ours["verdict"] == "failed":
        failure = {"verdict": "failed", "note": ours["note"], "t_test": ""}
        return failure | {"repeats": 0, "seconds": 0.0, "samples": []}
    own = comparison.folds[comparison.folds["method"] == method]
    theirs, samples = comparison.paper_table.loc[method], own["auc"].dropna().to_numpy()
    folds = own["fold"].nunique()
    reach = stats.t.ppf(0.975, len(samples) - 1) * corrected_error(samples, folds)
    in_full = (repeats, folds) == (PAPER_REPEATS, PAPER_FOLDS)
    return {
        "value": theirs["auc"],
        "low": max(0.0, theirs["auc"] - reach),
        "high": min(1.0, theirs["auc"] + reach),
        "gain": theirs["gain"],
        "t_test_p": theirs["p"],
        "t_test": ("better" if theirs["gain"] > 0 else "worse") * bool(theirs["p"] < PAPER_LEVEL),
        **{f"our_{name}": ours[name] for name in ("auc", "gain", "low", "high")},
        "verdict": ours["verdict"],
        "folds": folds,
        "repeats": repeats,
        "seconds": round(own["seconds"].sum(), 2),
        "note": "" if in_full else f"{repeats}×{folds} folds in place of 10×10",
        "samples": samples.round(4).tolist(),
    }

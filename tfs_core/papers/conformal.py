"""The conformal paper's experiments (Tables 2-4), through `compare`."""

import os
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from tfs_core.arrays import Floats
from tfs_core.errors import InputError, check_choice, check_count
from tfs_core.evaluation.comparison import Comparison, compare
from tfs_core.evaluation.titles import BASELINE
from tfs_core.papers.readings import (
    ENSEMBLES,
    OUR_READING,
    PAPER_CUT,
    READINGS,
    Setup,
    paper_domains,
)
from tfs_core.papers.stored import CELL, Reproduction, filtered
from tfs_core.progress import ProgressCallback, should_stop

CONFORMAL_TASKS = ("landmine", "wine", "heart", "student1", "student2")
STAND_IN = "heart"
CONFORMAL_CLASSIFIERS = ("c45", "svm", "nb")
RIVALS = ("mmde", "fmmd", *ENSEMBLES)
LONG_SEARCH = "cfswit_patience5"
CONFORMAL_METHODS: dict[str, dict[str, Any]] = {
    BASELINE: {"method": BASELINE},
    "cfswit": {"method": "cfswit", "patience": 1, "exact": True, **PAPER_CUT},
    LONG_SEARCH: {"method": "cfswit", "patience": 5, "exact": True, **PAPER_CUT},
    "cdtit": {"method": "cdtit", "ties": "paper"},
    **{name: {"method": name} for name in ("mmde", "fmmd")},
    **{name: {"method": name, "voting": "hard"} for name in ENSEMBLES},
    **{name: {"method": name} for name in ("pooled", "blend")},
}
"""Each column of the tables, as `compare` takes it."""
PAPER_FOLDS = PAPER_REPEATS = 10
PAPER_LEVEL = 0.05

_QUICK_FOLDS = 3
_OURS = ("auc", "gain", "low", "high")
_COLUMNS = [
    *(*CELL, "value", "low", "high", "gain", "t_test_p", "t_test"),
    *(f"our_{name}" for name in _OURS),
    *("our_test", "folds", "repeats", "seconds", "note", "samples"),
]


def reproduce_conformal(
    tasks: Sequence[str] | None = None,
    classifiers: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    *,
    quick: bool = False,
    reading: str | None = None,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Reproduction:
    """Run the paper's protocol, and add `pooled` and `blend`.

    The filters take `CONFORMAL_TASKS`, `CONFORMAL_CLASSIFIERS` and `CONFORMAL_METHODS`; the
    baseline is always there. Unless it is asked for, the longer search runs with naive Bayes only.
    `quick` is one repeat of three folds. `reading` names one of `READINGS`, and runs the cells
    that it bears on. A stop keeps the pairs of task and classifier that are complete.

    A cell's value is the mean of its `samples`, the AUCs of the folds. `gain` and `t_test` are the
    paper's comparison with its baseline, the same learner on the target alone. The `our_` columns
    make it on one AUC over all held-out rows. Neither has a placebo, so "better" is no verdict.
    """
    folds = _QUICK_FOLDS if quick else PAPER_FOLDS
    repeats = (1 if quick else PAPER_REPEATS) if repeats is None else repeats
    check_count("repeats", repeats)
    if reading is not None:
        check_choice("reading", reading, READINGS)
    read = OUR_READING if reading is None else READINGS[reading]
    given = {"tasks": tasks, "classifiers": classifiers, "methods": methods}
    tasks = filtered("task", tasks, read.tasks or CONFORMAL_TASKS)
    classifiers = filtered("classifier", classifiers, read.classifiers or CONFORMAL_CLASSIFIERS)
    chosen = filtered("method", methods, read.methods or CONFORMAL_METHODS)
    if chosen == ["cdtit"]:
        if "c45" not in classifiers:
            raise InputError("cdtit is a tree, so it has cells for c45 only: add that classifier.")
        classifiers = ["c45"]
    domains = {task: paper_domains(task, seed) for task in tasks}

    blocks = list(product(classifiers, tasks))
    rows: list[dict[str, Any]] = []
    finished = True
    for done, (classifier, task) in enumerate(blocks):
        columns = {
            name: CONFORMAL_METHODS[name]
            for name in chosen
            if name != "cdtit" or classifier == "c45"
            if name != LONG_SEARCH or classifier == "nb" or methods
        }
        setup = read.change(Setup(task, seed, domains[task], classifier, columns))
        comparison = compare(
            setup.domains,
            # The paper's baseline is the same learner on the target alone.
            {BASELINE: CONFORMAL_METHODS[BASELINE]} | setup.methods,
            *(setup.classifier, folds, repeats, seed, n_jobs),
            features=setup.features,
            placebo=False,
            scheduler=scheduler,
            resume=resume,
            progress=_renamed(progress, f"{task}, {classifier} ({done + 1} of {len(blocks)})"),
        )
        if not (finished := comparison.finished):
            break
        rows += [
            {"task": task, "classifier": classifier, "method": name} | _cell(comparison, name)
            for name in comparison.table.index
        ]

    notes = ["heart stands in for TIME-CHF, which is private."] if STAND_IN in tasks else []
    if reading is not None:
        notes.append(read.description)
    notes += [f"{r['method']} failed on {r['task']}: {r['note']}" for r in rows if not r["repeats"]]
    settings = {"repeats": repeats, "seed": seed, "quick": quick, "reading": reading}
    return Reproduction(
        paper="conformal",
        table=pd.DataFrame(rows, columns=_COLUMNS),
        settings=given | settings,
        notes=notes,
        finished=finished,
        seconds=sum(row["seconds"] for row in rows),
    )


def corrected_margin(samples: Floats, folds: int) -> float:
    """Half the 95% interval of a mean over folds that share training rows (Nadeau and Bengio)."""
    error = np.sqrt(samples.var(ddof=1) * (1 / len(samples) + 1 / (folds - 1)))
    return float(stats.t.ppf(0.975, len(samples) - 1) * error)


def _renamed(progress: ProgressCallback | None, stage: str) -> ProgressCallback:
    return lambda step: should_stop(progress, stage, step.done, step.total)


def _mark(gain: float, significant: bool) -> str:
    if not significant:
        return ""
    return "better" if gain > 0 else "worse"


def _cell(comparison: Comparison, method: str) -> dict[str, Any]:
    ours, repeats = comparison.table.loc[method], comparison.settings["repeats"]
    if ours["verdict"] == "failed":
        failure = {"our_test": "", "note": ours["note"], "t_test": ""}
        return failure | {"repeats": 0, "seconds": 0.0, "samples": []}
    own = comparison.folds[comparison.folds["method"] == method]
    theirs, samples = comparison.paper_table.loc[method], own["auc"].dropna().to_numpy()
    folds = own["fold"].nunique()
    margin = corrected_margin(samples, folds)
    our_test = _mark(ours["gain"], ours["low"] > 0 or ours["high"] < 0)
    in_full = (repeats, folds) == (PAPER_REPEATS, PAPER_FOLDS)
    return {
        "value": theirs["auc"],
        "low": max(0.0, theirs["auc"] - margin),
        "high": min(1.0, theirs["auc"] + margin),
        "gain": theirs["gain"],
        "t_test_p": theirs["p"],
        "t_test": _mark(theirs["gain"], theirs["p"] < PAPER_LEVEL),
        **{f"our_{name}": ours[name] for name in _OURS},
        "our_test": "optimistic" if ours["verdict"] == "optimistic" else our_test,
        "folds": folds,
        "repeats": repeats,
        "seconds": round(own["seconds"].sum(), 2),
        "note": "" if in_full else f"{repeats}×{folds} folds in place of the paper's 10×10.",
        "samples": samples.round(4).tolist(),
    }

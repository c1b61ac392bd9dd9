"""Time per feature subset: `run_wrapper` against a plain scikit-learn loop, and against mlxtend."""

from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB

import tfs_core as tfs
from benchmarks.plain_wrapper import SCORERS, plain_subset_score
from benchmarks.timing import cpu_seconds
from tfs_core.data.preparation import prepare

TASKS = ("landmine", "wine", "student2")
SUBSETS = 30


def run(quick: bool = False) -> pd.DataFrame:
    tasks = {name: tfs.load_task(name).replace(group_duplicates=False) for name in TASKS}
    # The plain loop takes up to seconds a subset, so it gets some of the 30, evenly spaced.
    sampled = [14] if quick else [2, 8, 14, 20, 26]
    rows: list[dict[str, Any]] = []
    for classifier in SCORERS:
        measured = [
            {"work": classifier, "task": name} | _against_plain_loop(d, classifier, sampled)
            for name, d in tasks.items()
        ]
        means = {key: geometric_mean(row[key] for row in measured) for key in ("theirs", "ours")}
        rows += [*measured, {"work": classifier, "task": "geometric mean"} | means]
    for name in TASKS[:1] if quick else TASKS[:2]:
        rows.append({"work": "nb, no source", "task": name} | _against_mlxtend(tasks[name]))
    table = pd.DataFrame(rows)
    table["ratio"] = table["theirs"] / table["ours"]
    table = table.rename(columns={"theirs": "theirs (ms)", "ours": "ours (ms)"})
    return table.fillna("")


def _against_plain_loop(d: tfs.Domains, classifier: str, sampled: list[int]) -> dict[str, Any]:
    search = partial(tfs.run_wrapper, d, classifier, max_evaluations=SUBSETS)
    history = search().history.iloc[sampled]
    prepared, kept = prepare(d.problem)[0], []

    def plain_loop() -> None:
        for names in history["features"]:
            kept.append(
                plain_subset_score(prepared, classifier, prepared.feature_indices(names))[1]
            )

    return {
        "theirs": 1000 * cpu_seconds(plain_loop, repeats=1) / len(sampled),
        "ours": 1000 * cpu_seconds(search) / SUBSETS,
        "rows kept": f"{np.mean(kept):,.0f} / {history['n_kept'].mean():,.0f}",
    }


def _against_mlxtend(d: tfs.Domains) -> dict[str, Any]:
    """Both search backward by the AUC of 5×5 folds, and score the same number of subsets."""
    target = prepare(d.problem)[0].target
    selector = SequentialFeatureSelector(
        GaussianNB(),
        k_features=1,
        forward=False,
        scoring="roc_auc" if len(d.classes) == 2 else "roc_auc_ovr",
        cv=RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0),
    )
    subsets = len(d.features) * (len(d.features) + 1) // 2
    search = partial(
        tfs.run_wrapper, d, "nb", patience=subsets, max_evaluations=subsets, use_source=False
    )
    search()
    return {
        "theirs": 1000 * cpu_seconds(partial(selector.fit, target.X, target.y), 1) / subsets,
        "ours": 1000 * cpu_seconds(search) / subsets,
    }

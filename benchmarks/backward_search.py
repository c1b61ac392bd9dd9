"""Backward search without a source: `run_wrapper` against mlxtend, both with naive Bayes."""

from functools import partial
from typing import Any

import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB

import tfs_core as tfs
from benchmarks.timing import side_by_side, with_ratios
from tfs_core.problem.preparation import prepare

# Their features are all numbers, which is what `GaussianNB` takes.
TASKS = ("landmine", "wine")


def run(quick: bool = False) -> pd.DataFrame:
    turns = 1 if quick else 3
    rows = [{"task": name} | _against_mlxtend(name, turns) for name in TASKS]
    return with_ratios(rows, "mlxtend (ms)")


def _against_mlxtend(task: str, turns: int) -> dict[str, Any]:
    """Both go by the AUC of 5×5 folds of the target, and score the same number of subsets."""
    d = tfs.load_task(task).replace(group_duplicates=False)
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
    scored = len(search().history)
    theirs, ours = side_by_side([partial(selector.fit, target.X, target.y)] * turns, search)
    return {
        "subsets": str(scored),
        "mlxtend (ms)": 1000 * theirs / subsets,
        "ours (ms)": 1000 * ours / scored,
    }

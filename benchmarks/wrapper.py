"""Time per feature subset: `run_wrapper` against Algorithm 3 as a plain scikit-learn loop."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tfs_core as tfs
from benchmarks.plain_wrapper import SCORERS, plain_subset_score
from benchmarks.timing import side_by_side, with_ratios
from tfs_core.problem.preparation import prepare

TASKS = ("landmine", "wine", "student2")
SUBSETS = 30


def run(quick: bool = False) -> pd.DataFrame:
    tasks = {name: tfs.load_task(name).replace(group_duplicates=False) for name in TASKS}
    # The plain loop takes up to seconds a subset, so it gets some of the 30, evenly spaced.
    sampled = [14] if quick else [4, 14, 24]
    tables = []
    for classifier in SCORERS:
        measured = [
            {"learner": classifier, "task": name} | _against_plain_loop(d, classifier, sampled)
            for name, d in tasks.items()
        ]
        tables.append(with_ratios(measured, "plain (ms)", learner=classifier))
    return pd.concat(tables, ignore_index=True)


def _against_plain_loop(d: tfs.Domains, classifier: str, sampled: list[int]) -> dict[str, Any]:
    search = partial(tfs.run_wrapper, d, classifier, max_evaluations=SUBSETS)
    history = search().history.iloc[sampled]
    prepared, kept = prepare(d.problem)[0], []

    def score_plainly(names: list[str]) -> None:
        kept.append(plain_subset_score(prepared, classifier, prepared.feature_indices(names))[1])

    plain, ours = side_by_side([partial(score_plainly, f) for f in history["features"]], search)
    return {
        "rows kept (plain / ours)": f"{np.mean(kept):,.0f} / {history['n_kept'].mean():,.0f}",
        "plain (ms)": 1000 * plain,
        "ours (ms)": 1000 * ours / SUBSETS,
    }

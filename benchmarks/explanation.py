"""On the natural tasks, with 60 labels: what a scorecard loses, and what explaining costs.

The loss is in AUC or R² on the other target rows. The cost is the CPU time of explaining 1,000
rows, its own fit included, over that of a fit.
"""

import time

import pandas as pd

import tfs_core as tfs
from benchmarks.natural_tasks import LABELS, names, natural, shuffled_rows, with_few_labels
from tfs_core.methods.auto import Auto
from tfs_core.prediction.predicting import bounded_predictions


def run(quick: bool = False) -> pd.DataFrame:
    tasks = [*names("class"), *names("number")]
    _measure(tasks[0], 0)  # Pays for the imports.
    lines = {
        name: pd.DataFrame([_measure(name, seed) for seed in range(1 if quick else 2)]).mean()
        for name in tasks
    }
    table = pd.DataFrame(lines).T
    return pd.concat([table, table.agg(["mean", "max"])]).rename_axis("task")


def _measure(name: str, seed: int) -> dict[str, float]:
    d, rows = with_few_labels(name, seed), natural(name).target
    rows, problem = rows.iloc[shuffled_rows(name, seed)[LABELS:]], d.problem
    explained = rows.sample(1000, replace=True, random_state=seed)
    start = time.process_time()
    auto = Auto().fit_problem(problem)
    fitted = time.process_time()
    tfs.explain(d, explained)
    cost = (time.process_time() - fitted) / (fitted - start)

    untested = tfs.scorecard(d, progress=lambda _: True)
    card = tfs.read_scorecard(untested.to_json())
    ours = card.predict(rows).filter(regex=r"^p\(" if d.classes else "^predicted").to_numpy()
    autos = bounded_predictions(auto, problem, d.encode(rows))
    y = d.outcome.encode(rows["y"])
    known = d.outcome.is_known(y)
    full, short = (d.outcome.score(y[known], said[known]) for said in (autos, ours))
    return {"auto": full, "scorecard": short, "loss": full - short, "explain ÷ fit": cost}

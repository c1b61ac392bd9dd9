"""Whole searches on ten times the rows and ten times the columns: exact, and as a page starts them.

`python -m benchmarks.whole_runs "wrapper svm"` runs single searches.
"""

import sys
import time
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import tfs_core as tfs
from benchmarks.__main__ import as_markdown
from tfs_core.evaluation.estimates import estimate_seconds
from tfs_core.evaluation.shortcuts import swarm_start, wrapper_start

BASE = (1500, 150, 20)
SHAPES = {"10× rows": (15_000, 1500, 20), "10× columns": (1500, 150, 200)}
SEARCHES: dict[str, dict[str, Any]] = {
    **{f"wrapper {name}": {"classifier": name} for name in ("nb", "logistic", "knn", "svm", "c45")},
    **{f"swarm {name}": {"fitness": name} for name in ("knn", "f1", "nb")},
}
# An exact wrapper that is estimated to take longer runs for a while, and its pace is carried on.
LONGEST, WHILE = 100, 4
REPEAT_FOR = 2
"""Seconds: a shorter search is repeated, and the median counts."""
HELD_OUT = 5000


class Run(NamedTuple):
    seconds: float
    estimate: float
    result: Any


def run(quick: bool = False) -> pd.DataFrame:
    return pd.concat(map(measure, ["wrapper nb"] if quick else SEARCHES), ignore_index=True)


def measure(name: str) -> pd.DataFrame:
    """Times are over that of the base, and `estimate` over the time of each whole run.

    The AUC is held out. `all` keeps every feature, and `true` just the planted ones.
    """
    choice = SEARCHES[name]
    base, rows = _search(_planted(*BASE).domains, choice, whole=True), []
    for title, shape in SHAPES.items():
        d, truth = _planted(*shape)
        start = swarm_start(d) if "fitness" in choice else wrapper_start(d, choice["classifier"])
        paged = _search(d, choice | start, whole=True)
        exact = _search(d, choice, whole="fitness" in choice) if start else paged
        seconds, whole = exact.seconds, exact.result.finished
        if not whole:
            # A search takes about as many steps on more rows, and all that it may on more columns.
            steps = len(paged.result.history)
            if "direction" in start:
                steps = exact.result.settings["max_evaluations"]
            seconds *= steps / len(exact.result.history)
        auc = partial(_held_out_auc, d, choice)
        runs = [base, paged, *[exact] * bool(whole and start)]
        rows.append(
            {
                "search": name,
                "base (s)": base.seconds,
                "table": title,
                "page": paged.seconds / base.seconds,
                "exact": f"{'' if whole else '≈ '}{seconds / base.seconds:,.1f}",
                "AUC, page": f"{auc(paged.result.features):.3f}",
                "exact ": f"{auc(exact.result.features):.3f}" if whole else "",
                "all": f"{auc(d.features):.3f}",
                "true": f"{auc(list(truth.informative)):.3f}",
                "estimate": ", ".join(f"{each.estimate / each.seconds:.1f}" for each in runs),
            }
        )
    return pd.DataFrame(rows)


def _planted(n_source: int, n_target: int, width: int, seed: int = 0) -> Any:
    return tfs.make_planted(n_source, n_target, n_features=width, flipped_labels=0.2, seed=seed)


def _search(d: tfs.Domains, settings: dict[str, Any], whole: bool = False) -> Run:
    search = tfs.run_swarm if "fitness" in settings else tfs.run_wrapper
    times = list[float]()
    with threadpool_limits(1):
        estimate = estimate_seconds(search, d, **settings)
        end = float("inf") if whole or estimate < LONGEST else time.process_time() + WHILE
        while sum(times) < REPEAT_FOR:
            start = time.process_time()
            result = search(d, **settings, progress=lambda _: time.process_time() > end)
            times.append(time.process_time() - start)
    return Run(median(times), estimate, result)


def _held_out_auc(d: tfs.Domains, choice: dict[str, Any], features: list[str]) -> float:
    """Of the wrapper's learner with the rows that PASS keeps; for the swarm, of pooled 5-NN."""
    method = tfs.make_method(
        "pooled" if "fitness" in choice else "pass", choice.get("classifier", "knn")
    )
    method.fit(d.target[features], d.target["y"], source=(d.source[features], d.source["y"]))
    new = _planted(1, HELD_OUT, len(d.features), seed=1).domains.target
    return float(roc_auc_score(new["y"], method.predict_proba(new[features])[:, 1]))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(as_markdown(measure(argument)), flush=True)

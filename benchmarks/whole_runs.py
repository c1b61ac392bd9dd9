"""Whole searches on ten times the rows and ten times the columns, as the dashboard starts them."""

import time
from collections.abc import Callable
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import tfs_core as tfs
from tfs_core.evaluation.estimates import estimate_seconds
from tfs_core.evaluation.shortcuts import swarm_start, wrapper_start

SHAPES = {"base": (1500, 150, 20), "10× rows": (15_000, 1500, 20), "10× columns": (1500, 150, 200)}
LEARNERS = ("nb", "logistic", "knn", "svm", "c45")
FITNESSES = ("knn", "f1", "nb")


def run(quick: bool = False) -> pd.DataFrame:
    """`estimate` is the time announced beforehand, over the time measured."""
    return pd.DataFrame(
        [measure(tfs.run_wrapper, classifier=name) for name in LEARNERS[: 1 if quick else None]]
        + [measure(tfs.run_swarm, fitness=name) for name in FITNESSES[: 1 if quick else None]]
    )


def measure(search: Callable[..., Any], **choice: str) -> dict[str, object]:
    (name,) = choice.values()
    times, estimates = {}, []
    for shape, (n_source, n_target, width) in SHAPES.items():
        d = tfs.make_planted(n_source, n_target, n_features=width, flipped_labels=0.2).domains
        settings = choice | (swarm_start(d) if "fitness" in choice else wrapper_start(d, name))
        with threadpool_limits(1):
            estimate, start = estimate_seconds(search, d, **settings), time.process_time()
            search(d, **settings)
        times[shape] = time.process_time() - start
        estimates.append(f"{estimate / times[shape]:.1f}")
    base = times.pop("base")
    growth = {shape: seconds / base for shape, seconds in times.items()}
    row = {"search": search.__name__, "with": name, "base (s)": base, **growth}
    return row | {"estimate": ", ".join(estimates)}

"""How the time to score a subset grows with ten times the rows, and ten times the features."""

from functools import partial

import pandas as pd

import tfs_core as tfs
from benchmarks.plain_wrapper import SCORERS
from benchmarks.timing import cpu_seconds
from tfs_core.evaluation.estimates import estimate_seconds

SHAPES = {"base": (500, 100, 10), "10× rows": (5_000, 1_000, 10), "10× features": (500, 100, 100)}
SUBSETS = 10


def run(quick: bool = False) -> pd.DataFrame:
    """`forecast` is the estimate that the dashboard shows beforehand, over the time measured."""
    rows = []
    for learner in ["nb", "knn"] if quick else SCORERS:
        row: dict[str, object] = {"learner": learner}
        times, forecasts = [], []
        for name, (n_source, n_target, width) in SHAPES.items():
            d = tfs.make_planted(n_source, n_target, n_features=width, flipped_labels=0.2).domains
            forecast = (
                estimate_seconds(tfs.run_wrapper, d, classifier=learner, max_evaluations=SUBSETS)
                / SUBSETS
            )
            search = partial(tfs.run_wrapper, d, learner, max_evaluations=SUBSETS)
            times.append(cpu_seconds(search, 3 if forecast < 0.05 else 1) / SUBSETS)
            forecasts.append(f"{forecast / times[-1]:.1f}")
            row[f"{name} (ms)"] = 1000 * times[-1]
            if name != "base":
                row[f"{name}: growth"] = times[-1] / times[0]
        rows.append(row | {"forecast": ", ".join(forecasts)})
    return pd.DataFrame(rows)

"""Per fitness: a first result with nothing compiled, and time with ten times the data."""

import tempfile
from functools import partial

import pandas as pd

import tfs_core as tfs
from benchmarks.cold_start import IMPORTS
from benchmarks.timing import cpu_seconds, process_seconds
from tfs_core.evaluation.estimates import estimate_seconds
from tfs_core.swarm.registry import FITNESSES

SEARCH = "import tfs_core as tfs; tfs.run_swarm(tfs.make_planted().domains, {!r})"
SHAPES = {"base": (200, 100, 30), "10× rows": (2000, 1000, 30), "10× features": (200, 100, 300)}
ITERATIONS = 5


def run(quick: bool = False) -> pd.DataFrame:
    """`forecast` is the estimate that the dashboard shows beforehand, over the time measured."""
    rows = []
    for fitness in ["knn"] if quick else FITNESSES:
        with tempfile.TemporaryDirectory() as cache:
            imports, cold = (process_seconds(c, cache) for c in (IMPORTS, SEARCH.format(fitness)))
        times, forecasts = {}, []
        for name, (n_source, n_target, width) in SHAPES.items():
            d = tfs.make_planted(n_source, n_target, n_features=width).domains
            search = partial(tfs.run_swarm, d, fitness, max_iterations=ITERATIONS)
            forecast = estimate_seconds(
                tfs.run_swarm, d, fitness=fitness, max_iterations=ITERATIONS
            )
            times[name] = cpu_seconds(search, 2 if forecast < 0.3 else 1)
            forecasts.append(f"{forecast / times[name]:.1f}")
        base = times.pop("base")
        row = {"fitness": fitness, "first run / imports": cold / imports}
        row |= {"iteration (ms)": 1000 * base / ITERATIONS}
        row |= {name: seconds / base for name, seconds in times.items()}
        rows.append(row | {"forecast": ", ".join(forecasts)})
    return pd.DataFrame(rows)

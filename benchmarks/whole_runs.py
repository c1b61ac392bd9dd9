"""Whole searches under the defaults, on ten times the rows and on ten times the columns.

`python -m benchmarks.whole_runs "wrapper svm"` runs single searches.
"""

import sys
import time
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import tfs_core as tfs
from benchmarks.__main__ import as_markdown
from tfs_core.learners.registry import LEARNERS
from tfs_core.swarm.registry import FITNESSES

BASE = (1500, 150, 20)
SHAPES = {"rows": (15_000, 1500, 20), "columns": (1500, 150, 200)}
SEARCHES: dict[str, dict[str, Any]] = {
    **{f"wrapper {name}": {"classifier": name} for name in LEARNERS},
    **{f"swarm {name}": {"fitness": name} for name in FITNESSES},
    "wrapper linear": {"classifier": "linear"},
    **{f"swarm {name}": {"fitness": name} for name in ("c1", "c2", "linear")},
    "swarm knn, number": {"fitness": "knn"},
}
FOR_A_NUMBER = ("wrapper linear", "swarm c1", "swarm c2", "swarm linear", "swarm knn, number")
# A whole search with these takes minutes, so it is cut short alike on every table.
for slow in ("wrapper forest", "wrapper svm_linear"):
    SEARCHES[slow]["max_evaluations"] = 5
HELD_OUT = 5000


def run(quick: bool = False) -> pd.DataFrame:
    return pd.DataFrame(map(measure, ["wrapper nb"] if quick else SEARCHES))


def measure(name: str) -> dict[str, Any]:
    """Times over that of the base table, and the held-out score of found / all / true features."""
    options, number = SEARCHES[name], name in FOR_A_NUMBER
    _search(_planted(100, 30, 4, number).domains, options)  # Loads the kernels.
    base, _ = _search(_planted(*BASE, number).domains, options)
    line = {"search": name, "base (s)": base}
    for title, shape in SHAPES.items():
        d, truth = _planted(*shape, number)
        seconds, found = _search(d, options)
        new = _planted(10, HELD_OUT, len(d.features), number, seed=1).domains.target
        subsets = found, d.features, list(truth.informative)
        line[f"10× {title}"] = seconds / base
        line[f"score, {title}"] = " / ".join(f"{_score(d, options, s, new):.3f}" for s in subsets)
    return line


def _planted(n_source: int, n_target: int, width: int, number: bool, seed: int = 0) -> Any:
    """For a number, the class is taken for one, with a little noise."""
    made = tfs.make_planted(n_source, n_target, n_features=width, flipped_labels=0.2, seed=seed)
    if not number:
        return made
    source, target = (
        t.assign(y=t["y"] + t.index % 97 / 500) for t in (made.domains.source, made.domains.target)
    )
    return made._replace(domains=tfs.Domains(source, target, "y", outcome="number", as_is=True))


def _search(d: tfs.Domains, options: dict[str, Any]) -> tuple[float, list[str]]:
    search = tfs.run_swarm if "fitness" in options else tfs.run_wrapper
    with threadpool_limits(1):
        start = time.process_time()
        found = search(d, **options).features
        return time.process_time() - start, found


def _score(
    d: tfs.Domains, options: dict[str, Any], features: list[str], new: pd.DataFrame
) -> float:
    """Of the wrapper's learner with the rows that PASS keeps; for a swarm, of pooled 5-NN."""
    name, learner = "pooled" if "fitness" in options else "pass", options.get("classifier", "knn")
    columns = d.problem.feature_indices(features)
    model = tfs.make_method(name, learner, outcome=d.outcome.kind)
    model.fit_problem(d.problem.with_features(columns))
    predicted = model.predict_encoded(d.encode(new)[:, columns])
    return d.outcome.score(d.outcome.encode(new["y"]), predicted)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(as_markdown(pd.DataFrame([measure(argument)])), flush=True)

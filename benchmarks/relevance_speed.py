"""The whole answer of `relevance` beside a cross-validated random forest, and how it grows."""

import tracemalloc
from functools import partial

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from benchmarks.timing import cpu_seconds
from tfs_core import Domains, make_planted, relevance


def _planted(rows: int, features: int, labels: int = 60, sources: int = 1) -> Domains:
    d = make_planted(rows, labels, n_features=features, n_informative=5).domains
    return d.replace(source={f"s{n}": d.source[n::sources] for n in range(sources)})


def _peak(d: Domains) -> float:
    """MiB that NumPy and Python allocate during the call."""
    tracemalloc.start()
    relevance(d)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def run(quick: bool) -> pd.DataFrame:
    usual = _planted(1500, 20)
    rows = pd.concat([usual.source, usual.target])
    forest = cpu_seconds(
        lambda: cross_val_score(RandomForestClassifier(), rows[usual.features], rows["y"], cv=10), 1
    )
    cases = {
        "1,500 + 60 rows × 20": usual,
        "the same as 4 sources": _planted(1500, 20, sources=4),
        "15,000 + 60 × 20": _planted(15_000, 20),
    }
    if not quick:
        cases["200,000 + 60 × 50"] = _planted(200_000, 50)
        cases["111 + 60 × 5,748"] = _planted(111, 5748)
    relevance(usual)
    lines = [(name, cpu_seconds(partial(relevance, d), 2), _peak(d)) for name, d in cases.items()]
    table = pd.DataFrame(lines, columns=["data", "CPU seconds", "peak MiB"])
    seconds = table["CPU seconds"]
    return table.assign(**{"× the first": seconds / seconds[0], "forest ÷ this": forest / seconds})

"""How the work on a target without labels grows at ten times the rows of both domains."""

from collections.abc import Callable
from functools import partial

import pandas as pd

import tfs_core as tfs
from benchmarks.timing import cpu_seconds


def _seconds(rows: int, outcome: str) -> dict[str, float]:
    whole = tfs.make_planted(rows, rows, n_features=10, shifted_features=3).domains
    source = whole.source.assign(y=whole.source.eval("x1 + x2")) if outcome == "number" else None
    d = tfs.Domains(whole.source if source is None else source, whole.target[whole.features])
    works: dict[str, Callable[[], object]]
    works = {"relevance": partial(tfs.relevance, d), "next_labels": partial(tfs.next_labels, d)}
    methods = {m: tfs.make_method(m, "logistic", outcome=outcome) for m in ("reweight", "coral")}
    works |= {name: partial(model.fit_problem, d.problem) for name, model in methods.items()}
    return {name: cpu_seconds(work, 2) for name, work in works.items()}


def run(quick: bool) -> pd.DataFrame:
    sizes, tables = (200, 2_000) if quick else (200, 2_000, 20_000), {}
    for outcome in ("class", "number"):
        seconds = pd.DataFrame({rows: _seconds(rows, outcome) for rows in sizes})
        growth = (seconds / seconds.shift(axis=1)).max(axis=1)
        tables[outcome] = seconds.add_suffix(" rows (s)").assign(**{"worst growth": growth})
    return pd.concat(tables, names=["outcome", "work"])

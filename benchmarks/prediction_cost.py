"""CPU seconds to predict 100,000 rows of 12 features, from 2,000 source rows and 100 labels."""

import time

import numpy as np
import pandas as pd

import tfs_core as tfs


def _table(rows: int, seed: int, kind: str) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("x")
    y = X["x0"] + X["x1"] ** 2 / 2 + rng.normal(size=rows)
    return X.assign(y=y if kind == "number" else (y > 0.5).astype(int))


def _seconds(d: tfs.Domains, rows: pd.DataFrame, coverage: float | None) -> float:
    start = time.process_time()
    assert len(tfs.predict(d, rows, "auto", coverage=coverage).table) == len(rows)
    return time.process_time() - start


def run(quick: bool) -> pd.DataFrame:
    lines = {}
    for kind in ("class", "number"):
        d = tfs.Domains(_table(2_000, 0, kind), _table(100, 1, kind), "y")
        rows = _table(10_000 if quick else 100_000, 2, kind).drop(columns="y")
        _seconds(d, rows[:5], None)
        lines[kind] = {"bare": _seconds(d, rows, None), "at 90%": _seconds(d, rows, 0.9)}
    return pd.DataFrame(lines).T.rename_axis("label")

"""CPU seconds to predict 100,000 rows of 12 features, and to write the default report.

Both learn from 2,000 source rows and 100 labels. The report is a whole process, imports included.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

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


def _report_seconds(source: pd.DataFrame, target: pd.DataFrame) -> float:
    with TemporaryDirectory() as name:
        command = [sys.executable, "-m", "tfs_core", "report", "--label=y", f"--out={name}/r.html"]
        for side, table in (("source", source), ("target", target)):
            table.to_csv(path := Path(name, f"{side}.csv"), index=False)
            command.append(f"--{side}={path}")
        start = os.times()
        subprocess.run(command, check=True, capture_output=True)
        end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def run(quick: bool) -> pd.DataFrame:
    """Each is the least of two runs, as the first may compile."""
    lines, runs = {}, range(1 if quick else 2)
    for kind in ("class", "number"):
        source, target = _table(2_000, 0, kind), _table(100, 1, kind)
        d = tfs.Domains(source, target, "y")
        rows = _table(10_000 if quick else 100_000, 2, kind).drop(columns="y")
        _seconds(d, rows[:5], None)
        lines[kind] = {
            "bare": min(_seconds(d, rows, None) for _ in runs),
            "at 90%": min(_seconds(d, rows, 0.9) for _ in runs),
            "report": min(_report_seconds(source, target) for _ in runs),
            "report, 200 rows to predict": min(
                _report_seconds(source, pd.concat([target, rows[:200]])) for _ in runs
            ),
        }
    return pd.DataFrame(lines).T.rename_axis("label")

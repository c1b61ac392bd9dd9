"""Large tables: how time grows with ten times the rows, and the peak of memory."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import cpu_seconds
from tfs_core import Domains, feature_shift, make_planted, read_table, select_source


@contextmanager
def planted_files(n_source: int, n_target: int, n_features: int) -> Iterator[list[Path]]:
    """A source and a target as CSV files."""
    d = make_planted(
        n_source, n_target, n_features=n_features, flipped_labels=0.2, shifted_features=2
    ).domains
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "source.csv"), Path(folder, "target.csv")]
        for path, frame in zip(paths, (d.source, d.target), strict=True):
            formats = ["%.5f"] * n_features + ["%d"]
            np.savetxt(path, frame, formats, ",", header=",".join(frame.columns), comments="")
        del d, frame
        yield paths


def peak_mib(pid: int | str = "self") -> int:
    """The most memory that a process has held. Linux only."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith("VmHWM"))


def measure(source: str, target: str) -> dict[str, float]:
    """The CPU seconds of each step, with imports and compilation done, and this process's peak."""
    small = make_planted().domains
    feature_shift(small), select_source(small)
    frames = [read_table(path).frame for path in (source, target)]
    d = Domains(frames[0], frames[1])
    steps = {
        "read": lambda: [read_table(path) for path in (source, target)],
        "match and warn": lambda: Domains(frames[0], frames[1]).notes,
        "shift": lambda: feature_shift(d),
        "PASS": lambda: select_source(d, "nb"),
    }
    seconds = {name: cpu_seconds(step, repeats=2) for name, step in steps.items()}
    return seconds | {"peak MiB": peak_mib()}


def _in_own_process(*shape: int) -> pd.Series:
    with planted_files(*shape) as paths:
        command = [sys.executable, "-m", "benchmarks.size", *map(str, paths)]
        return pd.Series(json.loads(subprocess.check_output(command)))


def run(quick: bool = False) -> pd.DataFrame:
    rows = 2_000 if quick else 20_000
    table = {}

    def add(n_source: int, n_target: int, n_features: int) -> pd.Series:
        name = f"{n_source:,} + {n_target:,} rows × {n_features:,}"
        table[name] = _in_own_process(n_source, n_target, n_features)
        return table[name]

    small = add(rows, rows // 100, 50)
    table["ten times the source: ratio"] = add(10 * rows, rows // 100, 50) / small
    table["ten times both: ratio"] = add(10 * rows, rows // 10, 50) / small
    add(85, 86, 500 if quick else 5_748)
    return pd.DataFrame(table).T.rename_axis("CPU seconds")


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))

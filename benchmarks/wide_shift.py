"""Shift on 5,748 columns, beside the first release, which is taken from the git history."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

RELEASE = "2af3493"
ROOT = Path(__file__).parent.parent
# Runs on either version. For each name that it is sent, it answers with the CPU seconds.
_WORKER = """
import sys, time, tfs_core as tfs
tfs.feature_shift(tfs.make_planted().domains)
for name in sys.stdin:
    d = tfs.load_task("tox171") if "tox171" in name else tfs.make_planted(
        85, 86, n_features=5748, flipped_labels=0.2, shifted_features=2
    ).domains
    start = time.process_time()
    tfs.feature_shift(d)
    print(time.process_time() - start, flush=True)
"""


def run(quick: bool = False) -> pd.DataFrame:
    """The two take turns, and the medians count. The release measures neither sizes nor overlap."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        archive = subprocess.check_output(["git", "archive", RELEASE, "tfs_core"], cwd=ROOT)
        stack.enter_context(tarfile.open(fileobj=io.BytesIO(archive))).extractall(
            folder, filter="data"
        )
        workers = [stack.enter_context(_worker(home)) for home in (folder, ROOT)]
        turns = [
            [task, *(_ask(worker, task) for worker in workers)]
            for task in ("tox171", "planted") * (1 if quick else 5)
        ]
    table = pd.DataFrame(turns, columns=["task", "release (s)", "now (s)"]).groupby("task").median()
    return table.assign(ratio=table["release (s)"] / table["now (s)"])


def _worker(home: str | Path) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-c", _WORKER],
        cwd=home,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _ask(worker: subprocess.Popen[str], task: str) -> float:
    print(task, file=worker.stdin, flush=True)
    return float(next(worker.stdout or iter(())))

"""Commands on large files: how soon each says how long it will take, and whether that holds.

Times are the CPU seconds of the whole process, from its start. Linux only.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.size import planted_files

TALL, WIDE, HUGE = (50_000, 500, 20), (85, 86, 5_748), (200_000, 200, 50)
COMMANDS = {
    TALL: [
        "wrapper --classifier svm",
        "wrapper",
        "relevance",
        "shift",
        "pass",
        "swarm",
        "compare",
        "rank",
        "predict --rows {target}",
        "next-labels --count 20",
        "report --out {folder}/report.html",
    ],
    WIDE: ["shift", "swarm", "wrapper --direction forward"],
    HUGE: ["shift"],
}
COLD = "wrapper --classifier svm"
LONGEST = 15
"""A command that expects to take longer is ended once it has said so."""
_TIME = re.compile(r"about ([\d,]+) (second|minute|hour)")
_UNITS = {"second": 1, "minute": 60, "hour": 3600}


def run(quick: bool = False) -> pd.DataFrame:
    rows = []
    for shape, commands in {TALL: [COLD]}.items() if quick else COMMANDS.items():
        with planted_files(*shape) as (source, target):
            # Some rows to predict and to pick.
            frame = pd.read_csv(target)
            pd.concat([frame, (frame[:50] + 0.5).assign(y=None)]).to_csv(target, index=False)
            size = {"table": "{:,} + {:,} × {:,}".format(*shape)}
            for command in commands:
                watch(command, source, target, longest=0)  # Whatever it compiles is then kept.
                rows.append(size | watch(command, source, target))
            if shape == TALL and not quick:
                with tempfile.TemporaryDirectory() as cache:
                    cold = watch(COLD, source, target, NUMBA_CACHE_DIR=cache)
                rows.append(size | cold | {"command": f"{COLD}, nothing compiled"})
    return pd.DataFrame(rows).fillna("")


def watch(
    command: str, source: Path, target: Path, longest: float = LONGEST, **variables: str
) -> dict[str, object]:
    arguments = command.format(target=target, folder=target.parent).split()
    arguments += ["--source", str(source), "--target", str(target), "--label", "y"]
    variables |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    row: dict[str, object] = {"command": re.sub(r" --\w+ \{.*", "", command)}
    began, promised = None, 0.0
    with subprocess.Popen(
        [sys.executable, "-m", "tfs_core", *arguments],
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        for line in process.stderr or ():
            if not (said := _TIME.search(line)):
                continue
            row.setdefault("first word (s)", _cpu_seconds(process.pid))
            if "one core" in line:
                began = began or _cpu_seconds(process.pid)
                promised += int(said[1].replace(",", "")) * _UNITS[said[2]]
                row |= {"estimate at (s)": began, "estimate (s)": promised}
            if promised > longest:
                process.terminate()
                return row
        ended = _cpu_seconds(process.pid)  # Until it is waited for, its times can be read.
    if process.returncode:
        raise RuntimeError(f"tfs {command} failed.")
    row |= {"ended at (s)": ended}
    return row | ({"estimate / time": promised / (ended - began)} if began else {})


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

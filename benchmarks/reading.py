"""Reading files: time and peak memory beside pandas' own readers, which check and guess less."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

# A process of its own for each reading, so that the peak is that reading's.
_MEASURE = """
import re, sys, time
import pandas as pd
from tfs_core import read_table
path = sys.argv[1]
start = time.process_time()
{call}
seconds = time.process_time() - start
print(seconds, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def _measure(call: str, path: Path) -> tuple[float, float]:
    """CPU seconds and peak MiB, imports included in the peak. Linux only."""
    command = [sys.executable, "-c", _MEASURE.format(call=call), str(path)]
    seconds, kibibytes = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(seconds), int(kibibytes) / 1024


def run(quick: bool = False) -> pd.DataFrame:
    rows = 20_000 if quick else 200_000
    cases = [
        ("CSV", rows // 10, 50, ",", "."),
        ("CSV", rows, 50, ",", "."),
        ("CSV, decimal commas", rows, 50, ";", ","),
        ("CSV", 171, 5_748, ",", "."),
    ]
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for title, height, width, delimiter, decimal in cases:
            values = np.random.default_rng(0).normal(size=(height, width))
            header = delimiter.join(f"x{column}" for column in range(width))
            np.savetxt(path, values, "%.6f", delimiter, header=header, comments="")
            path.write_bytes(path.read_bytes().replace(b".", decimal.encode()))
            seconds, peak = _measure("read_table(path)", path)
            theirs, _ = _measure(f"pd.read_csv(path, sep={delimiter!r}, decimal={decimal!r})", path)
            table.append(
                {
                    "file": f"{title}, {height:,} × {width:,}",
                    "MB": round(path.stat().st_size / 2**20),
                    "CPU seconds": round(seconds, 2),
                    "× pandas.read_csv": round(seconds / theirs, 1),
                    "peak MiB": round(peak),
                }
            )
    return pd.DataFrame(table)

"""A first result with nothing compiled, against importing the dependencies: whole processes."""

import os
import resource
import subprocess
import sys
import tempfile

import pandas as pd

from tfs_core.learners.registry import LEARNERS

IMPORTS = "import numba, numpy, pandas, plotly, scipy, sklearn, streamlit"
SEARCH = "import tfs_core as tfs; tfs.run_wrapper(tfs.make_planted().domains, {!r}, patience=1)"


def run(quick: bool = False) -> pd.DataFrame:
    rows = []
    for learner in ["nb"] if quick else LEARNERS:
        with tempfile.TemporaryDirectory() as cache:
            codes = (IMPORTS, SEARCH.format(learner)) * 2
            before, cold, after, warm = (_process_seconds(code, cache) for code in codes)
        imports = (before + after) / 2
        rows.append(
            {
                "learner": learner,
                "imports (s)": imports,
                "first run (s)": cold,
                "ratio": cold / imports,
                "later runs (s)": warm,
            }
        )
    return pd.DataFrame(rows)


def _process_seconds(code: str, cache: str) -> float:
    """The CPU time of a new Python process that keeps its compiled kernels in `cache`."""
    settings = {"NUMBA_CACHE_DIR": cache, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

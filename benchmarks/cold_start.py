"""A first result with nothing compiled, against importing the dependencies: whole processes."""

import tempfile

import pandas as pd

from benchmarks.timing import process_seconds
from tfs_core.learners.registry import LEARNERS

IMPORTS = "import numba, numpy, pandas, plotly, scipy, sklearn, streamlit"
SEARCH = "import tfs_core as tfs; tfs.run_wrapper(tfs.make_planted().domains, {!r}, patience=1)"


def run(quick: bool = False) -> pd.DataFrame:
    rows = []
    for learner in ["nb"] if quick else LEARNERS:
        with tempfile.TemporaryDirectory() as cache:
            codes = (IMPORTS, SEARCH.format(learner)) * 2
            before, cold, after, warm = (process_seconds(code, cache) for code in codes)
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

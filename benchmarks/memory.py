"""The peak memory of a process that runs every analysis on one task, libraries included."""

import subprocess
import sys

import pandas as pd

import tfs_core as tfs
from benchmarks.size import peak_mib
from tfs_core.conformal.search import WIDEST_BACKWARD
from tfs_core.swarm.registry import FITNESSES

# Batch 6 is the largest with a known hash. The small tasks share a process, which only adds.
CASES = ("landmine wine heart student1 student2", "tox171", "gas:6", "large")
# A kernel matrix of these rows would take 1.7 GiB, and one of distances twice that.
LARGE = (20_000, 1_500)


def run(quick: bool = False) -> pd.DataFrame:
    rows = []
    for case in CASES[:2] if quick else CASES:
        command = [sys.executable, "-m", "benchmarks.memory", *case.split()]
        rows.append({"tasks": case, "peak MiB": int(subprocess.check_output(command))})
    return pd.DataFrame(rows)


def analyse(d: tfs.Domains) -> None:
    """Caches have a fixed size, and all are in use by a search's fourth subset."""
    direction = "forward" if len(d.features) > WIDEST_BACKWARD else "backward"
    tfs.feature_shift(d)
    for learner in ("nb", "knn", "svm", "c45"):
        tfs.select_source(d, learner)
        tfs.run_wrapper(d, learner, max_evaluations=4, direction=direction)
    for fitness in FITNESSES:
        tfs.run_swarm(d, fitness, max_iterations=2)


def fit_in_blocks() -> None:
    d = tfs.make_planted(*LARGE).domains
    source, target = ((frame[d.features], frame[d.label]) for frame in (d.source, d.target))
    for learner in ("knn", "svm"):
        tfs.make_method("pooled", learner).fit(*target, source=source).predict_proba(source[0])


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        task, _, batch = argument.partition(":")
        if task == "large":
            fit_in_blocks()
        else:
            analyse(tfs.load_task(task, target=int(batch) if batch else None))
    print(peak_mib())

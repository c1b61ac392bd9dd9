"""Store the other readings of the cells that are far from the paper: run this as a module.

An optional argument names a folder that keeps finished folds.
"""

import sys
from dataclasses import replace

import pandas as pd

from tfs_core.papers.conformal import PAPER_REPEATS, reproduce_conformal
from tfs_core.papers.readings import READINGS
from tfs_core.papers.stored import CELL, CLOSE, stored, stored_path

COLUMNS = ["reading", *CELL, "value", "low", "high", "folds", "repeats", "seconds", "note"]
# These put scikit-learn's SVM in place of ours, which is too slow for searches and ensembles.
PLAIN_READINGS, SINGLE_FITS = ("wide_kernel", "platt"), ("target_only", "fmmd")
SLOW_SECONDS, FEWER_REPEATS = 30, 3


def bears_on(name, cell):
    reading = READINGS[name]
    methods = SINGLE_FITS if name in PLAIN_READINGS else reading.methods
    limits = zip(cell[CELL], (reading.tasks, reading.classifiers, methods), strict=True)
    return all(value in allowed for value, allowed in limits if allowed)


def try_reading(name, cell, resume):
    repeats = FEWER_REPEATS if cell.seconds > SLOW_SECONDS else PAPER_REPEATS
    found = reproduce_conformal(*cell[CELL], repeats, reading=name, resume=resume).table
    return found[found["method"] == cell.method].assign(reading=name)[COLUMNS]


if __name__ == "__main__":
    ours, resume = stored("conformal"), (sys.argv[1:] or [None])[0]
    far = [cell for _, cell in ours.beside_published.iterrows() if abs(cell.difference) > CLOSE]
    table = pd.concat(
        try_reading(name, cell, resume) for name in READINGS for cell in far if bears_on(name, cell)
    )
    tried = replace(ours, table=table, settings={"seed": 0}, notes=[], seconds=table.seconds.sum())
    tried.save(stored_path("conformal_readings"))

"""How often `find_conflicts` reports anything in a source that nobody has spoiled."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from benchmarks import natural_tasks
from tfs_core import Domains, find_conflicts, make_planted

PLANTED: dict[str, dict[str, Any]] = {
    "planted, the same population": {},
    "planted, two features moved": {"shifted_features": 2},
    "planted, three classes, four features moved": {"n_classes": 3, "shifted_features": 4},
    "planted, another class balance": {"source_balance": [1, 4]},
    "planted, labels shuffled": {"shuffled_labels": 1.0},
    "planted, 80 rows and 20 labels": {"n_source": 80, "n_target": 20},
}


def run(quick: bool) -> pd.DataFrame:
    seeds = range(100, 105 if quick else 150)
    cases: dict[str, Iterable[Domains]] = {
        name: [make_planted(**dials, seed=seed).domains for seed in seeds]
        for name, dials in PLANTED.items()
    }
    for size, draws in ("natural", 1 if quick else 5), ("large", 1 if quick else 3):
        names = natural_tasks.names("class", size) + natural_tasks.names("number", size)
        cases[size] = [
            natural_tasks.with_few_labels(n, 10 + s) for n in names for s in range(draws)
        ]
    lines = []
    for name, domains in cases.items():
        found = [find_conflicts(d) for d in domains]
        shares = [(len(each.table) > 0, bool(each.mendable)) for each in found]
        lines.append([name, len(found), *pd.DataFrame(shares).mean()])
    return pd.DataFrame(lines, columns=["sources", "draws", "any finding", "a mend"])

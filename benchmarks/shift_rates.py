"""How often the shift's summary finds anything between two draws of one population."""

import pandas as pd

from benchmarks import natural_tasks
from tfs_core import Domains, make_planted
from tfs_core.randomness import stream
from tfs_core.shift import measure_features

SOURCE, TARGET = 200, 60


def run(quick: bool = False) -> pd.DataFrame:
    lines = []
    for seed in range(20 if quick else 200):
        lines.append(("planted", _finds(make_planted(SOURCE, TARGET, seed=seed).domains)))
    for kind in ("class", "number"):
        for task in natural_tasks.names(kind):
            rows = natural_tasks.pooled(task)
            for seed in range(2 if quick else 12):
                drawn = rows.iloc[stream(seed, "two draws", task).permutation(len(rows))]
                d = Domains(drawn[TARGET : TARGET + SOURCE], drawn[:TARGET], "y", outcome=kind)
                lines.append((f"natural, {kind}", _finds(d)))
    table = pd.DataFrame(lines, columns=["population", "finds"])
    return table.groupby("population", sort=False)["finds"].agg(["size", "sum", "mean"])


def _finds(d: Domains) -> bool:
    return not measure_features(d).summary.startswith("No difference was found between")

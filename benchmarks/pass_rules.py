"""How often PASS describes its dropped rows by a rule, and whether that names the spoiled part."""

import numpy as np
import pandas as pd

from benchmarks import harms, natural_tasks
from tfs_core import Domains, make_planted, select_source
from tfs_core.arrays import Bools

CASES = {
    "the target's other rows, wrong at random": ("target", "scattered"),
    "as published": ("source", "none"),
    "a subgroup reversed": ("source", "subgroup reversed"),
}


def run(quick: bool = False) -> pd.DataFrame:
    lines = []
    for seed in range(10 if quick else 40):
        d = make_planted(600, 60, flipped_labels=0.3, seed=seed).domains
        rule = select_source(d, resamples=0).dropped_rule
        lines.append({"source": "planted, wrong at random", "gives a rule": bool(rule)})
    for kind in ("class", "number"):
        for task in natural_tasks.names(kind):
            whole = natural_tasks.natural(task).given_target
            for seed in range(1 if quick else 3):
                order = natural_tasks.shuffled_rows(task, seed)
                target, rest = (
                    whole.iloc[rows] for rows in np.split(order, [natural_tasks.LABELS])
                )
                for case, (domain, harm) in CASES.items():
                    sound = natural_tasks.pooled(task) if domain == "source" else rest
                    sound = sound.reset_index(drop=True)
                    source, wrong, _ = harms.spoil(sound, kind, harm, seed)
                    d = Domains(source, target, "y", outcome=kind)
                    rule = select_source(d, resamples=0).dropped_rule
                    line = {"source": f"natural, {case}", "gives a rule": bool(rule)}
                    if rule and harm.startswith("subgroup"):
                        line["with its column"] = f" {_marking_column(sound, wrong)} " in rule
                    lines.append(line)
    table = pd.DataFrame(lines).set_index("source").astype(float)
    return table.groupby("source", sort=False).mean()


def _marking_column(source: pd.DataFrame, rows: Bools) -> str:
    """The one in which these rows share no value with the others, with the fewest values."""
    columns = source.drop(columns="y").astype(str)
    apart = [name for name, x in columns.items() if not np.isin(x[rows], x[~rows].unique()).any()]
    return str(columns[apart].nunique().idxmin())

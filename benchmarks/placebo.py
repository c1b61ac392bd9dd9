"""How often `compare` says that a source of shuffled labels helps, by learner and method.

The target has a real signal, so a method that averages models can beat the target alone. "Without
the placebo" is how often its gain alone would have passed.
"""

import numpy as np
import pandas as pd

from tfs_core import Domains, compare, make_planted
from tfs_core.learners.registry import LEARNERS
from tfs_core.methods.registry import METHODS

FIRST_SEED = 10_000
_BRIEF = {"rounds": 10, "max_evaluations": 20, "max_iterations": 5}
"""Shorter searches and ensembles than the defaults, to keep this to minutes."""


def _brief(name: str) -> dict[str, object]:
    known = METHODS[name]().get_params()
    return {"method": name} | {key: value for key, value in _BRIEF.items() if key in known}


def _domains(seed: int, number: bool) -> Domains:
    d = make_planted(200, 120, n_features=6, shuffled_labels=1.0, seed=seed).domains
    if not number:
        return d
    # The sinh of a normal has tails like a log-normal's.
    source, target = (
        rows.assign(y=np.sinh(rows["y"] + rows["x6"])) for rows in (d.source, d.target)
    )
    return Domains(source.drop(columns="x6"), target.drop(columns="x6"), outcome="number")


def rates(methods: list[str], classifier: str, draws: int, number: bool = False) -> pd.DataFrame:
    tables = [
        compare(
            _domains(seed, number), {m: _brief(m) for m in methods}, classifier, 5, 1, seed
        ).table
        for seed in range(FIRST_SEED, FIRST_SEED + draws)
    ]
    found = pd.concat(tables).drop("target_only").reset_index()
    return found.assign(learner=classifier + ", a number" * number)


def run(quick: bool) -> pd.DataFrame:
    draws, others = 1 if quick else 20, [m for m in METHODS if m not in ("target_only", "blend")]
    found = pd.concat(
        [
            *(
                rates(["blend", "pooled"], name, draws // 4 + 1 if name == "forest" else draws)
                for name in LEARNERS
            ),
            rates([m for m in others if m != "pooled"], "c45", draws),
            *(rates(["auto", "pooled", "pass"], name, draws, True) for name in ("linear", "knn")),
        ]
    )
    found = found.assign(helps=found["verdict"] == "helps", bare=found["low"] > 0)
    counts = {
        "draws": ("helps", "size"),
        "helps": ("helps", "sum"),
        "without the placebo": ("bare", "sum"),
    }
    return found.groupby(["learner", "method"], sort=False).agg(**counts)

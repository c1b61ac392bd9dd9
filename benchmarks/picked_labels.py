"""30 picked labels against 30 and 60 random ones.

Half of a target, at most 500 rows, may be labelled. The other rows test all three alike, so that a
pick gains nothing by taking hard rows out of the test.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

import tfs_core as tfs
from benchmarks.natural_tasks import names, natural, shuffled_rows
from tfs_core.arrays import Ints
from tfs_core.borrowing.model import borrow
from tfs_core.borrowing.source_models import fit_sources


def draw(name: str, seed: int, count: int = 30) -> tuple[Ints, Ints, Ints]:
    """Positions of the picked rows, of all that may be labelled (in random order), and the rest."""
    whole, order = natural(name), shuffled_rows(name, seed)
    pool, test = np.split(order, [min(len(order) // 2, 500)])
    # No source row steers the picks, and a few are quicker to match.
    source = whole.source.sample(100, random_state=0)
    d = tfs.Domains(source, whole.target.iloc[pool][whole.features], label=None)
    return pool[tfs.next_labels(d, count, seed).rows], pool, test


def _task(name: str, seeds: range) -> pd.DataFrame:
    problem = natural(name).problem
    models, scores = fit_sources(problem, 0).models, []
    for seed in seeds:
        picked, pool, rest = draw(name, seed)
        test, found = problem.target.take(rest), {}
        for way, rows in (
            ("30 random", pool[:30]),
            ("30 picked", picked),
            ("60 random", pool[:60]),
        ):
            model = borrow(replace(problem, target=problem.target.take(rows)), models, 0).model
            found[way] = problem.outcome.score(test.y, model.predict_proba(test.X))
        scores.append(found | {"gain": found["30 picked"] - found["30 random"]})
    return pd.DataFrame(scores)


def run(quick: bool) -> pd.DataFrame:
    rows: dict[str, dict[str, float]] = {}
    for kind in ("class", "number"):
        tasks = {name: _task(name, range(2 if quick else 8)) for name in names(kind)}
        tasks[f"mean ({kind})"] = pd.concat(tasks.values()).groupby(level=0).mean()
        rows |= {
            name: {**t.mean(), "its standard error": t["gain"].sem()} for name, t in tasks.items()
        }
    return pd.DataFrame(rows).T.rename_axis("task")

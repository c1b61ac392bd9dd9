"""Do `relevance` and the 90% sets and intervals keep their rates on 30 picked labels?

On the natural tasks, with 200 rows of the source as one, so that many draws are affordable.
"""

import numpy as np
import pandas as pd

import tfs_core as tfs
from benchmarks.natural_tasks import names, natural
from benchmarks.picked_labels import draw
from tfs_core.randomness import stream


def _trial(name: str, seed: int, with_coverage: bool) -> list[dict[str, object]]:
    whole, rng = natural(name), stream(seed, "placebo", name)
    picked, pool, rest = draw(name, seed)
    source = whole.source.iloc[rng.permutation(len(whole.source))[:200]]
    later, lines = whole.target.iloc[rest[:200]], []

    def shuffled(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(y=rng.permutation(frame["y"]))

    def domains(source: pd.DataFrame, target: pd.DataFrame) -> tfs.Domains:
        return tfs.Domains(source, target, "y", outcome=whole.outcome.kind)

    def linked(d: tfs.Domains) -> bool:
        return tfs.relevance(d, seed).relation in ("related", "opposite")

    for way, rows in (("random", pool[:30]), ("picked", picked)):
        target = whole.target.iloc[rows]
        line: dict[str, object] = {"kind": whole.outcome.kind, "labels": way, "task": name}
        if way == "picked":
            line["shuffled source linked"] = linked(domains(shuffled(source), target))
            line["shuffled target linked"] = linked(
                domains(source, shuffled(whole.target).iloc[rows])
            )
        if with_coverage:
            d = domains(source, target)
            line["real source linked"] = linked(d)
            line["coverage"] = _coverage(d, later, seed)
        lines.append(line)
    return lines


def _coverage(d: tfs.Domains, later: pd.DataFrame, seed: int) -> float:
    if not d.outcome.has_enough(d.problem.target.y):
        return np.nan
    table, y = tfs.predict(d, later, "auto", seed=seed, coverage=0.9).table, later["y"].to_numpy()
    if d.classes:
        return float(np.mean([one in some for one, some in zip(y, table["set"], strict=True)]))
    return float(np.mean((table["low"] <= y) & (y <= table["high"])))


def trials(draws: int, with_coverage: int) -> pd.DataFrame:
    tasks = names("class") + names("number")
    return pd.DataFrame(
        line
        for seed in range(draws)
        for name in tasks
        for line in _trial(name, seed, seed < with_coverage)
    )


def run(quick: bool) -> pd.DataFrame:
    found = (trials(1, 1) if quick else trials(4, 2)).set_index(["kind", "labels", "task"])
    rates = found.astype(float).groupby(["kind", "labels"])
    by_task = found["coverage"].groupby(["kind", "labels", "task"]).mean()
    return rates.mean().assign(
        **{
            "its standard error": rates["coverage"].sem(),
            "on the worst task": by_task.groupby(["kind", "labels"]).min(),
        }
    )

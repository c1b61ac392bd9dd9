"""How often `relevance` is fooled by a useless source."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import natural_tasks
from tfs_core import Domains, relevance
from tfs_core.arrays import Floats
from tfs_core.randomness import stream

SOURCE_ROWS, LABELS = 400, 60


def _table(
    rng: np.random.Generator, rows: int, signal: slice, label: Callable[[Floats], Any], counts: bool
) -> pd.DataFrame:
    """12 correlated features, or 300 sparse counts. Those in `signal` decide the label."""
    X = rng.normal(size=(rows, 12)) + 0.6 * np.repeat(rng.normal(size=(rows, 3)), 4, axis=1)
    if counts:
        X = rng.poisson(np.exp(rng.normal(-1, 1, (rows, 300)))).astype(float)
    cause = X[:, signal].sum(axis=1)
    latent = (cause - cause.mean()) / (cause.std() or 1) + rng.normal(0, 0.8, rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=label(latent))


def _halves(latent: Floats) -> Any:
    return latent > 0


def _rare(latent: Floats) -> Any:
    return latent > np.quantile(latent, 0.92)


def _heavy(latent: Floats) -> Any:
    """The sinh of a normal has tails like a log-normal's."""
    return np.sinh(1.2 * latent)


def planted(
    seed: int,
    source: slice = slice(0, 3),
    target: slice = slice(0, 3),
    label: Callable[[Floats], Any] = _halves,
    counts: bool = False,
    sources: int = 1,
    rows: int = SOURCE_ROWS,
    visits: int = 1,
) -> Domains:
    """With `visits`, each person has so many alike rows."""
    rng = stream(seed, "relevance rates")

    def table(rows: int, signal: slice, name: str) -> pd.DataFrame:
        made = _table(rng, rows // visits, signal, label, counts)
        made = made.assign(person=name + made.index.astype(str)).loc[made.index.repeat(visits)]
        return _jittered(made, rng) if visits > 1 else made

    tables = {f"s{n}": table(rows, source, f"s{n}-") for n in range(sources)}
    return Domains(tables, table(LABELS * min(visits, 2), target, "t"), "y", group="person")


def _jittered(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    features = rows.filter(like="x")
    return rows.assign(**(features + rng.normal(0, 0.3, features.shape)))


NONE, OTHERS = slice(0, 0), slice(8, 11)
USELESS: dict[str, Callable[[int], Domains]] = {
    "shuffled labels": partial(planted, source=NONE),
    "pure noise": partial(planted, source=NONE, target=NONE),
    "signal in other features": partial(planted, source=OTHERS),
    "the same, 80 source rows": partial(planted, source=OTHERS, rows=80),
    "wide counts": partial(planted, source=NONE, counts=True),
    "a rare class": partial(planted, source=OTHERS, label=_rare),
    "groups of four rows": partial(planted, source=OTHERS, visits=4),
    "five sources": partial(planted, source=OTHERS, sources=5, rows=100),
    "a number, heavy tails, shuffled": partial(planted, source=NONE, label=_heavy),
    "a number, heavy tails, other features": partial(planted, source=OTHERS, label=_heavy),
}


def _shuffled(name: str, seed: int) -> Domains:
    # One source: the rates are those of all together, and testing each too would take far longer.
    source = natural_tasks.pooled(name)
    y = stream(seed, "shuffle").permutation(source["y"].to_numpy())
    return natural_tasks.with_few_labels(name, seed).replace(source=source.assign(y=y))


def _rates(make: list[Callable[[int], Domains]], draws: int) -> dict[str, Any]:
    found = [relevance(each(seed), seed) for each in make for seed in range(draws)]
    return {
        "draws": len(found),
        "related or opposite": sum(r.relation in ("related", "opposite") for r in found),
        "unrelated": sum(r.relation == "unrelated" for r in found),
        "helps": sum(r.verdict == "helps" for r in found),
        "hurts": sum(r.verdict == "hurts" for r in found),
    }


def run(quick: bool) -> pd.DataFrame:
    rows = {name: _rates([make], 3 if quick else 40) for name, make in USELESS.items()}
    for kind in ("class", "number"):
        tasks = [partial(_shuffled, name) for name in natural_tasks.names(kind)]
        rows[f"natural tasks, {kind}, shuffled"] = _rates([*tasks], 1 if quick else 4)
    table = pd.DataFrame(rows).T.rename_axis("source")
    table.loc["all"] = table.sum()
    return table

"""Many sites: their order and intervals, the advice to leave some out, and how the time grows."""

import time
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from tfs_core import Domains, make_method, relevance
from tfs_core.arrays import Floats
from tfs_core.borrowing.examination import Assessment, assess
from tfs_core.randomness import stream

_MIXES: list[list[float]] = [[1, -1, -1], [1, 0, 0, 0, 0, 0], [1, 1, 0], [1, 0.9, 0.8, 0.7]]
_TESTED = np.arange(60, 2060)


def planted_sites(
    truth: Sequence[float] | Floats,
    rows: tuple[int, int],
    kind: str,
    seed: int,
    width: int = 8,
    diluted: bool = False,
    labels: int = 60,
) -> Domains:
    """Each site's rule has that cosine with the target's or, if `diluted`, holds in that share."""
    rng = stream(seed, "sites")
    rule = rng.normal(size=width)
    rule /= np.linalg.norm(rule)

    def table(count: int, related: float) -> pd.DataFrame:
        X, aside = rng.normal(size=(count, width)), rng.normal(size=width)
        aside -= aside @ rule * rule
        own = related * rule + np.sqrt(1 - related**2) * aside / np.linalg.norm(aside)
        y = 1.5 * X @ (rule if diluted else own) + rng.normal(size=count)
        if diluted:
            y = np.where(rng.random(count) < related, y, rng.permutation(y))
        return pd.DataFrame(X).add_prefix("x").assign(y=y > 0 if kind == "class" else y)

    sites = {f"site {n:03}": table(int(rng.integers(*rows)), each) for n, each in enumerate(truth)}
    return Domains(sites, table(labels, 1.0), "y")


def _order(draws: int, count: int, **dials: Any) -> dict[str, float]:
    truth, found = np.linspace(0, 1, count), []
    for seed in range(100, 100 + draws):
        assessed = assess(planted_sites(truth, seed=seed, **dials), seed)
        assert isinstance(assessed, Assessment)
        table = assessed.relations.sort_index()
        holds = (table["low"] <= truth + 0.01) & (truth - 0.01 <= table["high"])
        found.append((spearmanr(table["relatedness"], truth).statistic, holds.mean()))
    correlation, held = np.transpose(found)
    return {"rank correlation": correlation.mean(), "worst": correlation.min(), "held": held.mean()}


def _leaving_out(draws: int) -> dict[str, float]:
    """What following the advice truly gains on 2,000 more target rows, where it is given."""
    gains = []
    cases = list(product(_MIXES, ("class", "number"), range(100, 100 + draws)))
    for truth, kind, seed in cases:
        whole = planted_sites(truth, (80, 120), kind, seed, labels=2060)
        d, test = whole.replace(target=whole.target[:60]), whole.problem.target.take(_TESTED)
        if unwanted := relevance(d, seed).leave_out:
            fewer = d.with_sources([name for name in d.source_names if name not in unwanted])
            models = [make_method("auto", outcome=kind).fit_problem(x.problem) for x in (fewer, d)]
            ours, theirs = (d.outcome.score(test.y, m.predict_encoded(test.X)) for m in models)
            gains.append(ours - theirs)
    return {"draws": len(cases), "advised": len(gains), "true gain": pd.Series(gains).mean()}


def _seconds(count: int) -> dict[str, float]:
    d = planted_sites(np.linspace(0, 1, count), (30, 150), "class", 0)
    start = time.process_time()
    relevance(d)
    return {"CPU seconds": time.process_time() - start}


def run(quick: bool) -> pd.DataFrame:
    draws, small, middling = 1 if quick else 6, (15, 60), (30, 150)
    lines = {
        "30 sites of 30-150 rows": _order(draws, 30, rows=middling, kind="class"),
        "20 features": _order(draws, 30, rows=middling, kind="class", width=20),
        "15-60 rows": _order(draws, 30, rows=small, kind="class"),
        "15-60 rows, diluted": _order(draws, 30, rows=small, kind="class", diluted=True),
        "15-60 rows, a number": _order(draws, 30, rows=small, kind="number"),
    }
    lines["leaving out"] = _leaving_out(draws // 2 + 1)
    lines |= {f"{count} sites": _seconds(count) for count in ((5,) if quick else (20, 200))}
    return pd.DataFrame(lines).T.rename_axis("case")

"""Several fitnesses and seeds side by side: which features do the searches agree on?"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError, check_count
from tfs_core.progress import Progress, ProgressCallback, should_stop
from tfs_core.result import Result, traced
from tfs_core.swarm.fitness import check_problem
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.registry import suited_fitness
from tfs_core.swarm.search import search_swarm
from tfs_core.wording import counted

_COLUMNS = ["fitness", "seed", "value", "n_features", "iterations", "seconds"]


@dataclass(frozen=True, kw_only=True, eq=False)
class SwarmSurvey(Result):
    kind = "swarm_survey"

    table: pd.DataFrame
    """A row per search. Values of different fitnesses cannot be compared."""
    frequency: pd.DataFrame
    """Features by fitnesses, the most chosen first: the share of searches that selected each."""
    outcome: str = "class"

    @property
    def summary(self) -> str:
        if self.table.empty:
            return "Stopped before the first search ended."
        always = int((self.frequency == 1).all(axis=1).sum())
        never = int((self.frequency == 0).all(axis=1).sum())
        searches = "1 search" if len(self.table) == 1 else f"{len(self.table)} searches"
        return (
            f"Of {counted(len(self.frequency), 'feature')}, {always:,} came out every time and "
            f"{never:,} never, in {searches}."
        )

    def overview(self) -> list[pd.DataFrame]:
        return [self.table]


@traced
def survey_swarms(
    d: Domains,
    fitnesses: Sequence[str] = ("f1", "f2", "f3", "knn"),
    runs: int = 3,
    seed: int = 0,
    *,
    n_jobs: int = 1,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> SwarmSurvey:
    """`run_swarm` with each fitness and the seeds `seed`, `seed` + 1 and so on, `runs` in all.

    `options` are those of `run_swarm`. A fitness for the other kind of outcome stands for its
    counterpart. A stop keeps the finished searches.
    """
    check_domains(d)
    check_count("runs", runs)
    check_count("seed", seed, least=0)
    names = list(dict.fromkeys([fitnesses] if isinstance(fitnesses, str) else fitnesses))
    if not names:
        raise InputError("No fitness was chosen: choose at least one.")
    problem, started = d.problem, time.perf_counter()
    asked = [SwarmOptions.of(**options | {"fitness": name}).fitness for name in names]
    names = list(dict.fromkeys(suited_fitness(name, d.outcome.kind) for name in asked))
    variants = [SwarmOptions.of(**options | {"fitness": name}) for name in names]
    for variant in variants:
        check_problem(problem, variant)
    plain = {name: np.asarray(value).tolist() for name, value in options.items()}
    total = runs * len(names)
    rows: list[tuple[Any, ...]] = []
    chosen: list[Bools] = []
    notes: list[str] = []

    def result() -> SwarmSurvey:
        table = pd.DataFrame(rows, columns=_COLUMNS)
        picks = pd.DataFrame(chosen, columns=pd.Index(problem.features, name="feature"))
        frequency = picks.astype(float).groupby(table["fitness"].to_numpy(), sort=False).mean().T
        return SwarmSurvey(
            settings=plain | {"fitnesses": names, "runs": int(runs), "seed": int(seed)},
            notes=list(dict.fromkeys(notes)),
            finished=len(rows) == total,
            seconds=time.perf_counter() - started,
            table=table,
            outcome=d.outcome.kind,
            frequency=frequency.iloc[np.argsort(-frequency.sum(axis=1).to_numpy(), kind="stable")],
        )

    def report(step: Progress) -> bool:
        stage = f"Search {len(rows) + 1} of {total}"
        return should_stop(progress, stage, len(rows), total, result)

    for own_seed, variant in product(range(seed, seed + runs), variants):
        search = search_swarm(problem, variant, own_seed, report, n_jobs, thrifty=True)
        if not search.finished:
            break
        sizes = len(search.features), len(search.history)
        rows.append((variant.fitness, own_seed, search.fitness, *sizes, search.seconds))
        chosen.append(np.isin(problem.features, search.features))
        notes += search.notes
    return result()

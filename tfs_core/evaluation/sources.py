"""The one order of sources, which is `relevance`'s: as a ranking, and as a pick in every fold."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.borrowing.accounts import Accounts
from tfs_core.borrowing.agreement import Rules
from tfs_core.borrowing.examination import examine
from tfs_core.conformal.selection import select_rows
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError
from tfs_core.evaluation.candidates import make_candidate
from tfs_core.evaluation.cross_validation import CrossValidation, Place, places
from tfs_core.evaluation.titles import score_of
from tfs_core.learners.registry import DEFAULT_LEARNER, describe_classifier, get_learner
from tfs_core.problem.encoding import Encoding
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.result import Result, traced
from tfs_core.running.runner import Runner
from tfs_core.running.units import Record, Unit

_RENAMED = {"low": "relatedness_low", "high": "relatedness_high", "p": "p_related"}
_RENAMED |= {"gain_low": "low", "gain_high": "high", "p_gain": "p"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking(Result):
    kind = "ranking"

    table: pd.DataFrame
    """A row for each source, in the order and with the figures of `Relevance.table`: source,
    relation, relatedness (relatedness_low, relatedness_high), gain (low, high), verdict, auc or r2,
    p, rows and mmd2. Besides, share_kept is how much of it PASS keeps."""
    advice: str = ""

    @property
    def summary(self) -> str:
        if not self.finished:
            return "No ranking yet: the test has not run to its end."
        best, counts = self.table.iloc[0], self.table["verdict"].value_counts()
        if np.isnan(best["gain"]):
            return f"No source could be tested. {self.advice}".strip()
        figures = f"gain {best['gain']:+.3f} {score_of(best)[1]}"
        if pd.notna(best["relatedness"]):
            figures = f"relatedness {best['relatedness']:.2f}, {figures}"
        if len(self.table) == 1:
            says = (
                best["verdict"] if best["verdict"] in ("helps", "hurts") else "is not shown to help"
            )
            text = f"The one source, {best['source']}, {says} ({figures})."
        else:
            helps, hurts = (_so_many(counts.get(verb, 0), verb) for verb in ("helps", "hurts"))
            text = (
                f"{best['source']} comes first ({figures}). Taken singly, and allowing for all "
                f"{len(self.table):,} sources, {helps} and {hurts}."
            )
        return f"{text} {self.advice}".strip()

    def overview(self) -> list[pd.DataFrame]:
        shown = ["source", "relation", "relatedness", "verdict", "gain", "low", "high", "rows"]
        return [self.table[[*shown, "mmd2", "share_kept"]].dropna(axis=1, how="all")]


@traced
def rank_sources(
    d: Domains,
    classifier: Any = DEFAULT_LEARNER,
    seed: int = 0,
    *,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Ranking:
    """Which of several sources resemble the target, and which help?

    The order and the figures are those of `relevance`. They have seen every target row, so to test
    using the best few, give `compare` the procedure, `best_sources=k`, and not their names.

    Parameters
    ----------
    d : Domains
        The sources and the target.
    classifier : str or estimator
        The learner with which PASS says how much of each source it keeps. It moves no source.
    seed : int
        Of the placebos, and of any sampling.
    n_jobs : int
        How many processes share the sources; -1 is one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    resume : path, optional
        A folder that keeps each finished source.
    progress : callable, optional
        Called with a `Progress` for each source. Returning True stops the work.

    Returns
    -------
    Ranking
        `.table` has a row for each source, the closest first.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> tfs.rank_sources(tfs.load_task("penguins")).table["relation"].tolist()
    ['related', 'related']
    """
    check_domains(d)
    runner = Runner(n_jobs, scheduler, resume)
    d.problem.require_labels("A ranking")
    cut = make_candidate("pass", classifier, seed, d.outcome.kind)
    found = examine(d, seed, runner, progress)
    shares: dict[str, float] = {}
    notes, finished = list(found.notes), found.finished
    if finished:
        key = ["share kept", d.digest, cut.identity]
        units = [
            Unit([*key, number], partial(_share_kept, number, classifier, seed))
            for number in range(len(d.source_names))
        ]
        attempts = runner.run(units, d.problem, "Cutting each source", progress)
        finished = all(attempts)
        for name, attempt in zip(d.source_names, attempts, strict=True):
            if attempt and attempt.error:
                notes.append(f"PASS failed on {name}: {attempt.error}")
            elif attempt:
                shares[name] = attempt.record["share"]
    score = d.outcome.score_key
    table = found.table.rename(columns=_RENAMED | {"score": score})
    columns = ["relation", "relatedness", "relatedness_low", "relatedness_high", "gain", "low"]
    table = table[[*columns, "high", "verdict", score, "p", "rows", "mmd2"]]
    table = table.assign(share_kept=pd.Series(shares, dtype=float)).reset_index()
    return Ranking(
        table=table if finished else table.assign(verdict="unfinished", low=np.nan, high=np.nan),
        advice=f"{found.obstacle_in_words} {found.advice}".strip(),
        settings={"classifier": describe_classifier(classifier), "seed": int(seed)},
        notes=notes,
        finished=finished,
    )


def pick_in_every_fold(
    validation: CrossValidation, count: int, among: list[int] | None, seed: int
) -> dict[Place, list[int]]:
    """The `count` closest sources by each fold's training rows, for the folds that got done."""
    every = places(validation.folds)
    key, work = ["source order", int(seed)], partial(_order_sources, seed)
    orders = validation.perform([validation.unit(p, key, work) for p in every], "Picking sources")
    picks = {}
    for place, attempt in zip(every, orders, strict=True):
        if attempt and attempt.error:
            raise InputError(f"The sources could not be ranked: {attempt.error}")
        if attempt:
            order = [n for n in attempt.record["order"] if among is None or n in among]
            picks[place] = sorted(order[:count])
    return picks


def _order_sources(
    seed: int,
    held_out: Bools,
    in_order: bool,
    shared: tuple[Problem, Encoding],
    progress: ProgressCallback | None,
) -> Record:
    training, _ = shared[0].hold_out(held_out, in_order)
    if not len(training.source):
        return {"order": []}
    rules = Rules.of(training, Accounts(training, seed).weigh(training).by_source)
    return {"order": rules.relatedness(rules.sources.each).index.tolist()}


def _share_kept(
    number: int, classifier: Any, seed: int, whole: Problem, progress: ProgressCallback | None
) -> Record:
    problem = whole.with_sources([number])
    if not len(problem.source):
        return {"share": np.nan}
    learner = get_learner(classifier, seed, problem.outcome.kind)
    kept = select_rows(prepare(problem, learner.takes_gaps)[0], learner, seed=seed)
    return {"share": len(kept) / len(problem.source)}


def _so_many(count: int, verb: str) -> str:
    return f"{count or 'none'} clearly {verb if count <= 1 else verb[:-1]}"

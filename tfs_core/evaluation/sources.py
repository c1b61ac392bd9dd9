"""Which of several sources helps this target?"""

import os
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from tfs_core.conformal.selection import select_rows
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import check_choice
from tfs_core.evaluation.candidates import BASELINE, make_candidate
from tfs_core.evaluation.sentences import BEFORE_PLACEBOS, score_of
from tfs_core.evaluation.splits import plan_splits
from tfs_core.evaluation.tables import PLACEBO_COLUMNS, verdict_table, would_help
from tfs_core.evaluation.trials import Entrant, Material, Trials, collect_trials, run_trials
from tfs_core.learners.registry import describe_classifier, get_learner
from tfs_core.methods.registry import METHODS
from tfs_core.problem.preparation import prepare
from tfs_core.progress import ProgressCallback
from tfs_core.result import Result, traced
from tfs_core.running.records import Record
from tfs_core.running.runner import Runner
from tfs_core.running.units import Unit
from tfs_core.shift.pooling import joint_test

_TRAITS = ["rows", "mmd2", "shift_p", "share_kept"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking(Result):
    kind = "ranking"

    table: pd.DataFrame
    """A row for each source, best first: source, gain, low, high, verdict, auc or r2, p, p_holm,
    rows, mmd2 and shift_p (the joint test), share_kept (by PASS), note, placebo_gain, source_gain.

    The intervals hold for all sources at once, so a verdict allows for having looked at many.
    """

    @property
    def helpful(self) -> list[str]:
        return self.table.loc[self.table["verdict"] == "helps", "source"].tolist()

    @property
    def summary(self) -> str:
        best, counts = self.table.iloc[0], self.table["verdict"].value_counts()
        if best["verdict"] == "failed":
            return f"No source could be tested: {best['note']}"
        if best["verdict"] == "unfinished":
            return "No ranking yet: the test has not run to its end."
        gain = f"{best['gain']:+.3f} {score_of(best)[1]}; 95% interval {best['low']:+.3f} to "
        gain += f"{best['high']:+.3f}"
        if best.get("placebo_gain", 0) > 0:
            gain += f", of which a placebo also gives {best['placebo_gain']:+.3f}"
        caveat = f" {BEFORE_PLACEBOS}" * (bool(self.helpful) and "placebo_gain" not in best)
        if len(self.table) == 1:
            says = "is not shown to help" if best["verdict"] == "unclear" else best["verdict"]
            return f"The one source, {best['source']}, {says} ({gain}).{caveat}"
        helps, hurts = (
            f"{count or 'none'} clearly {verb if count <= 1 else verb[:-1]}"
            for verb in ("helps", "hurts")
            for count in [counts.get(verb, 0)]
        )
        return (
            f"{best['source']} comes first ({gain}). Allowing for all {len(self.table)} sources, "
            f"{helps} and {hurts}.{caveat}"
        )

    def overview(self) -> list[pd.DataFrame]:
        shown = ["source", "verdict", "auc", "r2", "gain", "low", "high", "source_gain", "rows"]
        return [self.table.filter([*shown, "share_kept", "note"]).dropna(axis=1, how="all")]


@traced
def rank_sources(
    d: Domains,
    classifier: Any = "nb",
    seed: int = 0,
    *,
    method: str = "pooled",
    folds: int = 10,
    repeats: int = 3,
    n_jobs: int = 1,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Ranking:
    """The gain of `method` with each source alone, with shared folds and placebos as in `compare`.

    The ranking has seen every target row. To test using the best few, give `compare` the
    procedure, `best_sources=k`, and not their names.
    """
    check_domains(d)
    start = time.perf_counter()
    runner = Runner(n_jobs, scheduler, resume)
    check_choice("method", method, [name for name in METHODS if name != BASELINE])
    problem, outcome = d.problem, d.problem.outcome
    baseline, candidate = (
        make_candidate(name, classifier, seed, outcome.kind) for name in (BASELINE, method)
    )
    splits = plan_splits(d.problem, folds, repeats, seed)
    doubt = candidate.doubt_beside(baseline)
    caution = f"Only the gain beyond a placebo is a source's own. {doubt}"
    notes = splits.notes + [caution] * bool(doubt)
    material, numbers = Material.of(d), range(len(d.source_names))
    # By number, as a source may have any name, even the baseline's.
    entrants = {BASELINE: Entrant(baseline)}
    entrants |= {str(number): Entrant(candidate, sources=[number]) for number in numbers}
    descriptions = [
        Unit(
            ["source", material.digest, baseline.identity, n],
            partial(_describe, n, classifier, seed),
        )
        for n in numbers
    ]
    settings = {
        "classifier": describe_classifier(classifier),
        "seed": int(seed),
        "method": method,
        "folds": int(folds),
        "repeats": int(repeats),
    }

    described = runner.run(descriptions, material, "Describing sources", progress)

    def suspects(trials: Trials) -> list[str]:
        everyone = [label for label in trials.attempts if label != BASELINE]
        return everyone if doubt else would_help(trials, problem, len(numbers))

    def result(trials: Trials) -> Ranking:
        tests = verdict_table(trials, problem, dict.fromkeys(entrants, ""), len(numbers))
        tests = tests.drop(BASELINE).reset_index(drop=True).assign(source=d.source_names)
        traits = pd.DataFrame([o.record if o else {} for o in described], columns=_TRAITS)
        leading = ["source", "gain", "low", "high", "verdict", outcome.score_key, "p", "p_holm"]
        table = tests.join(traits)[[*leading, *_TRAITS, "note", *PLACEBO_COLUMNS]]
        return Ranking(
            table=table.sort_values("gain", ascending=False, kind="stable", ignore_index=True),
            settings=settings,
            notes=notes + [o.error for o in described if o and o.error],
            finished=trials.finished,
            seconds=time.perf_counter() - start,
        )

    if not all(described):
        return result(collect_trials(list(entrants), splits, outcome.width, []))
    return run_trials(
        runner, material, entrants, splits, seed, "Ranking sources", progress, suspects, result
    )


def _describe(
    number: int, classifier: Any, seed: int, material: Material, progress: ProgressCallback | None
) -> Record:
    problem = material.problem.with_sources([number])
    rows = len(problem.source)
    if not rows:
        return {"rows": 0}
    learner = get_learner(classifier, seed, problem.outcome.kind)
    kept = select_rows(prepare(problem, learner.takes_gaps)[0], learner, seed=seed)
    mmd2, p, _ = joint_test(problem, seed)
    return {"rows": rows, "mmd2": mmd2, "shift_p": p, "share_kept": len(kept) / rows}

"""Does transfer help? Whole methods, refitted in every fold and tested on held-out target rows."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tfs_core.conformal.search import WIDEST_BACKWARD
from tfs_core.domains.domains import Domains, check_domains, was_picked
from tfs_core.domains.sheet import picked_notes
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.best_sources import (
    best_by_place,
    ordering_units,
    shares_picked,
)
from tfs_core.evaluation.candidates import BASELINE, Candidate, Methods, make_candidates
from tfs_core.evaluation.metrics import METRICS
from tfs_core.evaluation.sentences import in_words, score_of
from tfs_core.evaluation.splits import plan_splits, rare_class
from tfs_core.evaluation.tables import fold_table, paper_table, roc_table, verdict_table, would_help
from tfs_core.evaluation.titles import method_in_words, method_title
from tfs_core.evaluation.trials import Entrant, Material, Trials, collect_trials, run_trials
from tfs_core.learners.registry import describe_classifier
from tfs_core.methods.registry import METHODS
from tfs_core.progress import ProgressCallback
from tfs_core.result import ERROR_RATE, Conclusion, Result, Tables, traced
from tfs_core.running.runner import Runner
from tfs_core.wording import joined

QUICK_METHODS = ("auto", "pooled", "pass", "cfswit")

_OF_PICKED_ROWS = "The scores are those of such rows, and not of the whole target."


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison(Result):
    kind = "comparison"

    table: pd.DataFrame
    """By method: auc or r2, gain, low, high, p, p_holm, verdict, the other measures, more_labels
    and note. For a method that was also run on a placebo, placebo_gain and source_gain.

    Besides helps, hurts, unclear and baseline, `verdict` may say why there is none: failed,
    optimistic or unfinished.
    """
    headline: str
    """The method named beforehand, whose verdict is the answer."""
    labels: int
    """How many labelled target rows there are."""
    folds: pd.DataFrame
    """A row for each method and fold: method, repeat, fold, auc or r2, gain, seconds."""
    roc: pd.DataFrame
    details: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By method, what it learned in each fold, in the order of `folds`."""
    source_shares: dict[str, float] = field(default_factory=dict)
    """With `best_sources`: the share of the folds in which each source was picked."""
    doubts: dict[str, str] = field(default_factory=dict)
    """By method, why its gain need not be the source's doing, such as another classifier."""
    cause: str = ""
    """What keeps the intervals wide, where that is a rare class."""

    @property
    def summary(self) -> str:
        if not self.finished:
            return f"No verdict on {self.headline} yet. {self.shortfall}"
        row = self.table.loc[self.headline]
        if row["verdict"] == "baseline":
            key, score = score_of(row)
            return f"The target alone reaches an {score} of {row[key]:.3f} on its held-out rows."
        text = self.in_words(self.headline)
        # Looking for the best of several needs the corrected p.
        others = self.table.drop(list({self.headline, *self.doubts}))
        proven = others[(others["p_holm"] < ERROR_RATE) & (others["verdict"] == "helps")]
        if row["verdict"] != "helps" and len(proven):
            best = proven["gain"].idxmax()
            gain = proven.loc[best, "gain"]
            name = method_in_words(best)
            text += f" But {name} helps ({gain:+.3f}), even allowing for the number of methods."
        if harmful := others.index[others["verdict"] == "hurts"].tolist():
            worst = others.loc[harmful, "gain"].min()
            verb, figure = ("hurts", "") if len(harmful) == 1 else ("hurt", "down to ")
            names = joined(map(method_in_words, harmful), 4)
            text += f" Beware: {names} {verb} ({figure}{worst:+.3f})."
        return text

    @property
    def has_verdict(self) -> bool:
        """Whether the headline method's transfer was judged, if only as unclear."""
        verdict = self.table.loc[self.headline, "verdict"]
        judged = self.finished and verdict in ("helps", "hurts", "unclear")
        return judged and self.headline not in self.doubts

    def in_words(self, label: str) -> str:
        return in_words(
            method_in_words(label),
            self.table.loc[label],
            self.labels,
            self.doubts.get(label, ""),
            self.cause,
        )

    @property
    def paper_table(self) -> pd.DataFrame:
        """By method: the mean per-fold auc and gain, with the plain paired t and its p."""
        return paper_table(self.folds)

    @property
    def weights(self) -> pd.DataFrame:
        """The weight of each candidate (column) in each fold (row) of the first blend, if any."""
        for folds in self.details.values():
            if weights := [fold["weights"] for fold in folds if "weights" in fold]:
                return pd.DataFrame(weights).fillna(0.0)
        return pd.DataFrame()

    @property
    def conclusion(self) -> Conclusion:
        verdict = self.table.loc[self.headline, "verdict"] if self.has_verdict else ""
        return Conclusion(verdict, self.summary)

    def overview(self) -> list[pd.DataFrame]:
        shown = ["verdict", "auc", "r2", "gain", "low", "high", "source_gain", "p_holm"]
        table = self.table.filter([*shown, *METRICS, "rmse", "mae", "note"])
        return [table.rename(index=method_title).dropna(axis=1, how="all")]

    def tables(self, d: Domains) -> Tables:
        return {"comparison": self.table.copy, "folds": self.folds.copy}


@traced
def compare(
    d: Domains,
    methods: Methods | None = None,
    classifier: Any = "nb",
    folds: int = 10,
    repeats: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
    *,
    best_sources: int | None = None,
    features: Sequence[str] | None = None,
    sources: Sequence[str] | None = None,
    placebo: bool = True,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Test each method against `target_only` by repeated cross-validation on the target.

    `methods` are names, or {label: method}: a name, {"method": name, **options} or an estimator.
    By default they are pooled and the blend, or for a number `auto`. The headline is that of
    `auto`, or else of the blend, or else of the first method.

    A method helps only if it also beats itself on a placebo, the source with its labels shuffled.
    `placebo=False` saves that second run, and then none is said to help.

    `best_sources=k` ranks the sources anew on each fold's training rows, and gives the methods the
    best k. `features` and `sources` are for choices made by looking at all target rows: the methods
    use only those, and their figures are marked optimistic and get no verdict.

    `scheduler` is the address of a Dask cluster; `resume` is a folder that keeps finished folds.
    """
    check_domains(d)
    start = time.perf_counter()
    runner = Runner(n_jobs, scheduler, resume)
    problem = d.problem
    methods = ["pooled", "auto"] if methods is None else methods
    candidates = make_candidates(methods, classifier, seed, problem.outcome.kind)
    splits = plan_splits(problem, folds, repeats, seed)
    columns = None if features is None else problem.feature_indices(features)
    numbers = None if sources is None else _source_numbers(d, sources)
    material, picks = Material.of(d), None
    if best_sources is not None:
        check_count("best_sources", best_sources)
        units = ordering_units(material.digest, splits, classifier, seed)
        orders = runner.run(units, material, "Picking sources", progress)
        picks = best_by_place(splits, orders, best_sources, numbers)
    entrants = {
        label: Entrant(candidate, None if columns is None else columns.tolist(), numbers, picks)
        for label, candidate in candidates.items()
    } | {BASELINE: Entrant(candidates[BASELINE])}
    settings = {
        "methods": _method_settings(candidates),
        "classifier": describe_classifier(classifier),
        "folds": int(folds),
        "repeats": int(repeats),
        "seed": int(seed),
        "best_sources": None if best_sources is None else int(best_sources),
        "features": None if columns is None else problem.feature_names(columns),
        "sources": None if numbers is None else [d.source_names[n] for n in numbers],
    } | ({} if placebo else {"placebo": False})

    headline = _headline(candidates)
    picked = features is not None or sources is not None or was_picked(d)
    doubts = {label: c.doubt_beside(candidates[BASELINE]) for label, c in candidates.items()}

    def suspects(trials: Trials) -> list[str]:
        """The headline's gain is split also where its own model may account for it."""
        labels = would_help(trials, problem) + [headline] * bool(doubts[headline])
        sound = (label for label in trials.attempts if candidates[label].uses_source)
        return [label for label in sound if label in labels and placebo and not picked]

    def result(trials: Trials) -> Comparison:
        table = verdict_table(trials, problem, doubts, optimistic=picked)
        # A placebo settles whose the gain is, though not whose a loss is.
        settled = table["placebo_gain"].notna() & (table["verdict"] != "hurts")
        return Comparison(
            table=table.assign(note=table["note"].mask(settled, "")),
            headline=headline,
            labels=len(problem.target),
            cause=rare_class(problem),
            folds=fold_table(trials, problem),
            roc=roc_table(trials, problem),
            details={
                label: [attempt.record["details"] for attempt in found.values()]
                for label, found in trials.attempts.items()
            },
            source_shares=shares_picked(picks or {}, d.source_names),
            doubts={
                label: doubt for label, doubt in doubts.items() if doubt and not settled[label]
            },
            settings=settings,
            notes=splits.notes + picked_notes(d, _OF_PICKED_ROWS) + _method_notes(trials),
            finished=trials.finished,
            seconds=time.perf_counter() - start,
        )

    if picks is not None and len(picks) < len(splits.places):  # Stopped while picking.
        return result(collect_trials(list(entrants), splits, problem.outcome.width, []))
    return run_trials(
        runner, material, entrants, splits, seed, "Comparing", progress, suspects, result
    )


def quick_methods(d: Domains) -> list[str]:
    """What a first comparison takes: those of `QUICK_METHODS` that can run on this data."""
    too_wide = len(d.features) > WIDEST_BACKWARD
    return [name for name in QUICK_METHODS if not (too_wide and name == "cfswit")]


def _source_numbers(domains: Domains, sources: Sequence[str]) -> list[int]:
    names = [sources] if isinstance(sources, str) else list(sources)
    if not names or not set(names) <= set(domains.source_names):
        raise InputError(f"sources must name one or more of {', '.join(domains.source_names)}.")
    return sorted({domains.source_names.index(name) for name in names})


def _method_settings(candidates: dict[str, Candidate]) -> list[str] | dict[str, Any]:
    given = {label: candidate.setting for label, candidate in candidates.items()}
    return list(given) if list(given) == list(given.values()) else given


def _headline(candidates: dict[str, Candidate]) -> str:
    named = [
        label
        for name in ("auto", "blend")
        for label, candidate in candidates.items()
        if type(candidate.estimator) is METHODS[name]
    ]
    return [*named, *list(candidates)[1:], BASELINE][0]


def _method_notes(trials: Trials) -> list[str]:
    """Each method's notes from the first fold that has any: the others differ only in counts."""
    notes = []
    for label, found in trials.attempts.items():
        noted = [attempt.record["notes"] for attempt in found.values() if attempt.record["notes"]]
        share = f"{len(noted)} of {len(found)} folds"
        name = method_in_words(label)
        notes += [f"{name}, in {share}: {note}" for note in (noted[0] if noted else [])]
    return notes

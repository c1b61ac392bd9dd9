"""Does transfer help? Whole methods, refitted in every fold and tested on held-out target rows."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from tfs_core.borrowing.examination import Assessment, assess
from tfs_core.borrowing.gain import AutoValidation, HeldOut
from tfs_core.domains.domains import Domains, check_domains, was_picked
from tfs_core.domains.sheet import picked_notes
from tfs_core.errors import InputError, check_count
from tfs_core.evaluation.candidates import DEFAULT_METHODS, Candidate, Methods, make_candidates
from tfs_core.evaluation.cross_validation import (
    CrossValidation,
    FoldResults,
    Procedure,
    places,
    plan_folds,
    rare_class,
)
from tfs_core.evaluation.sources import pick_in_every_fold
from tfs_core.evaluation.titles import BASELINE, method_in_words, method_title
from tfs_core.evaluation.verdicts import Scoreboard, in_words, paper_table
from tfs_core.learners.registry import DEFAULT_LEARNER, describe_classifier
from tfs_core.methods.registry import METHODS
from tfs_core.problem.scorers import METRICS
from tfs_core.progress import ProgressCallback
from tfs_core.result import ERROR_RATE, Conclusion, Result, Tables, traced
from tfs_core.running.runner import Runner
from tfs_core.running.threads import one_thread
from tfs_core.wording import joined

_OF_PICKED_ROWS = "The scores are those of such rows, and not of the whole target."


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison(Result):
    kind = "comparison"
    bulky = ("done",)

    table: pd.DataFrame
    """By method: auc or r2, gain, low, high, p, p_holm, verdict, the other measures, more_labels
    and note. For a method that was also run on a placebo, the gain is placebo_gain + source_gain.

    Besides helps, hurts and unclear, `verdict` may say why there is none: baseline, learner alone,
    failed, optimistic or unfinished.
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
    alone: dict[str, str] = field(default_factory=dict)
    """By method, the row of `table` that has its learner on the target alone."""
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each method against `pooled` and `auto`: method, rival, gain, low and high."""
    done: dict[str, dict[str, Any]] = field(default_factory=dict)
    """If it was stopped, the finished folds, from which `compare(resume=...)` carries on."""
    cause: str = ""
    """What keeps the intervals wide, where that is a rare class."""

    @property
    def summary(self) -> str:
        if not self.finished:
            return f"No verdict on {self.headline} yet. {self.shortfall}"
        row = self.table.loc[self.headline]
        text = self.in_words(self.headline)
        # Looking for the best of several needs the corrected p.
        others = self.table.drop(self.headline)
        proven = others[(others["p_holm"] < ERROR_RATE) & (others["verdict"] == "helps")]
        if row["verdict"] != "helps" and len(proven):
            best = proven["gain"].idxmax()
            gain = proven.loc[best, "gain"]
            name = method_in_words(best)
            text += f" But {name} helps ({gain:+.3f}), even allowing for the number of methods."
        if harmful := others.index[others["verdict"] == "hurts"].tolist():
            worst = others.loc[harmful, "gain"].min()
            verb, figure = ("does", "") if len(harmful) == 1 else ("do", "down to ")
            names = joined(map(method_in_words, harmful), 4)
            text += f" Beware: {names} {verb} worse than the baseline ({figure}{worst:+.3f})."
        return text

    @property
    def has_verdict(self) -> bool:
        """Whether the headline method's transfer was judged, if only as unclear."""
        verdict = self.table.loc[self.headline, "verdict"]
        return self.finished and verdict in ("helps", "hurts", "unclear")

    def in_words(self, label: str) -> str:
        return in_words(self.table, label, self.alone.get(label, ""), self.labels, self.cause)

    def difference(self, label: str, rival: str) -> tuple[float, float, float]:
        """A method's gain over `pooled` or `auto`, and its 95% interval. NaN if there is none."""
        for pair in self.pairs.to_dict("records"):
            if (pair["method"], pair["rival"]) == (label, rival):
                return pair["gain"], pair["low"], pair["high"]
        return float("nan"), float("nan"), float("nan")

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
    classifier: Any = DEFAULT_LEARNER,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    n_jobs: int = 1,
    *,
    best_sources: int | None = None,
    features: Sequence[str] | None = None,
    sources: Sequence[str] | None = None,
    placebo: bool = True,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | Comparison | None = None,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Does the source help, on target rows that a method never saw?

    Each method is refitted in every fold, and set against one baseline, `target_only`, which is
    `auto` without the source. The rows of the baseline and of `auto` are those of `relevance`,
    whatever the folds. Each chosen learner also gets a row on the target alone.

    Parameters
    ----------
    d : Domains
        The source and the target.
    methods : list of str or dict, optional
        By default auto, pooled, source_only and pass. A dict is {label: method}, each a name,
        {"method": name, **options} or an estimator. The summary is of `auto`, or else of the blend,
        or else of the first. One labelled `target_only` takes the baseline's place, as in a paper.
    classifier : str or estimator
        The learner of the methods that take one.
    folds : int
        Into how many parts the target's labels are dealt. With a time they are five stretches.
    repeats : int
        How often they are dealt anew.
    seed : int
        Of the folds, the methods and the placebos.
    n_jobs : int
        How many processes share the folds; -1 is one for each core.
    best_sources : int, optional
        In every fold, rank the sources on its training rows and use only the closest so many.
    features : list of str, optional
        Use only these, chosen by looking at all target rows. The figures are then optimistic.
    sources : list of str, optional
        The same for sources.
    placebo : bool
        Run a method that beats the baseline again with the source's labels shuffled. Without that,
        no method but `auto` is said to help.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    resume : path or Comparison, optional
        A folder that keeps each finished fold, or a stopped comparison to carry on from.
    progress : callable, optional
        Called with a `Progress` for each fit. Returning True stops the work.

    Returns
    -------
    Comparison
        `.table` has each method's score, its gain with a 95% interval, and its verdict.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(200, 40, flipped_labels=1.0).domains
    >>> tfs.compare(d, ["pooled"], "nb").table["verdict"].to_dict()
    {'target_only': 'baseline', 'pooled': 'hurts', 'nb alone': 'learner alone'}
    """
    check_domains(d)
    problem = d.problem
    runner = Runner(n_jobs, scheduler, None if isinstance(resume, Comparison) else resume)
    methods = DEFAULT_METHODS if methods is None else methods
    candidates = make_candidates(methods, classifier, seed, problem.outcome.kind)
    validation = CrossValidation(d, plan_folds(problem, folds, repeats, seed), runner, progress)
    if isinstance(resume, Comparison):
        validation.done.update(resume.done)
    columns = None if features is None else problem.feature_indices(features)
    numbers = None if sources is None else _source_numbers(d, sources)
    picks = None
    if best_sources is not None:
        check_count("best_sources", best_sources)
        picks = pick_in_every_fold(validation, best_sources, numbers, seed)
    settings = {
        "methods": _method_settings(candidates),
        "classifier": describe_classifier(classifier),
        "folds": int(folds),
        "repeats": int(repeats),
        "seed": int(seed),
        "best_sources": None if best_sources is None else int(best_sources),
        "features": None if columns is None else problem.feature_names(columns),
        "sources": None if numbers is None else [d.source_names[n] for n in numbers],
        "placebo": bool(placebo),
    }

    restricted = features is not None or sources is not None
    optimistic = restricted or was_picked(d)
    held_out, settled, notes = _as_in_relevance(d, candidates, seed, restricted or bool(picks))
    headline, alone = _headline(candidates), _add_learners_alone(candidates)
    uses_source = {BASELINE: False} | {label: c.uses_source for label, c in candidates.items()}
    kept = None if columns is None else columns.tolist()
    procedures = {
        label: Procedure(each, kept, numbers, picks) if each.uses_source else Procedure(each)
        for label, each in candidates.items()
        if label not in held_out
    }
    notes = validation.folds.notes + notes + picked_notes(d, _OF_PICKED_ROWS)

    def needing_placebo(results: FoldResults) -> list[str]:
        if optimistic or not placebo:
            return []
        better = Scoreboard(problem, results, held_out).beating_the_baseline()
        return [label for label in better if uses_source[label]]

    def result(results: FoldResults) -> Comparison:
        board = Scoreboard(problem, results, held_out)
        return Comparison(
            table=board.table(uses_source, settled, optimistic),
            headline=headline,
            labels=len(problem.target),
            cause=rare_class(problem),
            folds=board.folds(list(uses_source)),
            roc=board.roc(),
            pairs=board.pairs(optimistic),
            alone=alone,
            details={
                label: [attempt.record["details"] for attempt in found.values()]
                for label, found in results.attempts.items()
            },
            source_shares=_shares_picked(list((picks or {}).values()), d.source_names),
            done={} if results.finished else dict(validation.done),
            settings=settings,
            notes=list(dict.fromkeys(notes + _method_notes(results))),
            finished=results.finished,
        )

    if picks is not None and len(picks) < len(places(validation.folds)):  # Stopped while picking.
        return result(replace(validation.collect(list(procedures)), finished=False))
    return validation.run(procedures, seed, "Comparing", needing_placebo, result)


def _as_in_relevance(
    d: Domains, candidates: dict[str, Candidate], seed: int, restricted: bool
) -> tuple[dict[str, HeldOut], dict[str, dict[str, Any]], list[str]]:
    """The held-out predictions of the baseline and of `auto`, the latter's verdict, and notes.

    With only some features or sources, or where `relevance` has no answer, `auto` takes the folds.
    """
    if BASELINE in candidates:
        return {}, {}, []
    labels = [label for label, c in candidates.items() if c.is_auto and c.estimator.seed == seed]
    with one_thread():
        found = assess(d, seed) if labels and not restricted else None
        if not isinstance(found, Assessment):
            return {BASELINE: AutoValidation.of(d, seed).held_out([])}, {}, []
    row = found.together
    test = {"gain": row["gain"], "low": row["gain_low"], "high": row["gain_high"]}
    test["verdict"] = row["verdict"]
    if row["verdict"] != "optimistic":
        test["p"] = max(row["p_gain"], row["p"]) if row["gain"] > 0 else row["p_loss"]
    held_out = {BASELINE: found.alone} | dict.fromkeys(labels, found.helped)
    return held_out, dict.fromkeys(labels, test), found.notes


def _add_learners_alone(candidates: dict[str, Candidate]) -> dict[str, str]:
    """Add each chosen learner on the target alone, and return its label by method."""
    labels = {}
    for label, candidate in list(candidates.items()):
        if BASELINE not in candidates and (found := candidate.learner_alone()):
            labels[label] = found[0]
            candidates.setdefault(*found)
    return labels


def _shares_picked(picks: list[list[int]], names: list[str]) -> dict[str, float]:
    counts = Counter(number for numbers in picks for number in numbers)
    return {names[number]: count / len(picks) for number, count in counts.most_common()}


def _source_numbers(domains: Domains, sources: Sequence[str]) -> list[int]:
    names = [sources] if isinstance(sources, str) else list(sources)
    if not names or not set(names) <= set(domains.source_names):
        raise InputError(f"sources must name one or more of {', '.join(domains.source_names)}.")
    return sorted({domains.source_names.index(name) for name in names})


def _method_settings(candidates: dict[str, Candidate]) -> list[str] | dict[str, Any]:
    given: dict[str, Any] = {BASELINE: BASELINE}
    given |= {label: candidate.setting for label, candidate in candidates.items()}
    return list(given) if list(given) == list(given.values()) else given


def _headline(candidates: dict[str, Candidate]) -> str:
    named = [
        label
        for name in ("auto", "blend")
        for label, candidate in candidates.items()
        if type(candidate.estimator) is METHODS[name]
    ]
    return [*named, *(label for label in candidates if label != BASELINE), BASELINE][0]


def _method_notes(results: FoldResults) -> list[str]:
    """Each method's notes from the first fold that has any: the others differ only in counts."""
    notes = []
    for label, found in results.attempts.items():
        noted = [attempt.record["notes"] for attempt in found.values() if attempt.record["notes"]]
        share = f"{len(noted)} of {len(found)} folds"
        name = method_in_words(label)
        notes += [f"{name}, in {share}: {note}" for note in (noted[0] if noted else [])]
    return notes

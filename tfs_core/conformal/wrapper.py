"""The conformal feature-selection wrapper (CFSWIT): features and source rows, chosen together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Ints
from tfs_core.conformal.cut import THRESHOLD, CutRule, running_mean_p
from tfs_core.conformal.result import DROPPED, KEPT, cut_tables
from tfs_core.conformal.scoring import RowScorer
from tfs_core.conformal.search import Search, SearchOptions
from tfs_core.conformal.selection import cut_source
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.learners.registry import (
    DEFAULT_LEARNER,
    describe_classifier,
    get_learner,
    is_named,
    learner_notes,
)
from tfs_core.problem.preparation import prepare
from tfs_core.progress import ProgressCallback
from tfs_core.result import Result, Tables, traced
from tfs_core.wording import counted, listing


@dataclass(frozen=True, kw_only=True, eq=False)
class WrapperResult(Result):
    """The best subset that the search found, and how it got there."""

    kind = "wrapper"
    row_tables = ("dropped_rows", "kept_rows")
    bulky = ("kept_on_path",)

    features: list[str]
    kept: Ints
    """Ascending positions in `domains.source`."""
    score: float
    """The search score: it guides the search, and flatters. `compare` measures performance."""
    history: pd.DataFrame
    """A row per subset scored: step, parent (a row of this table, or -1), change (the feature
    dropped or added), features, n_features, n_kept, score, and the best score so far."""
    path: Ints
    """The rows of `history` that the search expanded, in order, and the best if it was not."""
    kept_on_path: Bools
    """For each of `path`, which rows of `domains.source` PASS keeps."""
    all_features: list[str]
    ended_by: str
    """patience, max_evaluations or stop."""
    set_aside: int = 0
    """How many source rows could not be used, such as those without a label."""
    offsets: dict[str, float] = field(default_factory=dict)
    """What `remove_offset` took from each source's labels, as in `Selection`."""

    @property
    def usable_rows(self) -> int:
        return self.kept_on_path.shape[1] - self.set_aside

    @property
    def best_row(self) -> int:
        return int(self.history["best"].argmax())

    @property
    def summary(self) -> str:
        offered = counted(len(self.all_features), "feature")
        text = f"The wrapper keeps {len(self.features):,} of {offered}"
        if self.settings["use_source"]:
            text += f" and {len(self.kept):,} of {counted(self.usable_rows, 'source row')}"
        text += f", the best of {counted(len(self.history), 'subset')}."
        if keep := self.settings["keep"]:
            text += f" It had to keep {listing(keep, 4)}."
        if self.offsets:
            text += " An offset in the source's labels was removed first."
        return text + ("" if self.finished else " The search is unfinished.")

    @property
    def chosen_features(self) -> list[str]:
        return self.features

    def is_of(self, d: Domains) -> bool:
        return self.kept_on_path.shape[1] == len(d.source)

    def tables(self, d: Domains) -> Tables:
        tables = cut_tables(d, self.features, self.kept, self.offsets, lambda: self._fates(d))
        return tables | {"history": self.history.copy}

    def _fates(self, d: Domains) -> pd.DataFrame:
        """Its rows are the PASS cut on its features, so that cut has their scores."""
        settings = self.settings
        if is_named(settings["classifier"]) and settings["use_source"]:
            how = settings["seed"], CutRule.of(settings), settings["remove_offset"]
            cut = cut_source(d, settings["classifier"], self.features, *how)
            if np.array_equal(cut.kept, self.kept):
                return cut.fates
        status = np.where(np.isin(np.arange(len(d.source)), self.kept), KEPT, DROPPED)
        return pd.DataFrame({"status": status}).assign(reason=pd.Series(d.set_aside, dtype="str"))


@traced
def run_wrapper(
    d: Domains,
    classifier: Any = DEFAULT_LEARNER,
    patience: int = 5,
    max_evaluations: int = 5000,
    seed: int = 0,
    *,
    direction: str = "backward",
    use_source: bool = True,
    score_on: str = "pooled",
    threshold: float = THRESHOLD,
    ties: str = "mid",
    correction: bool = False,
    per_class: bool = True,
    cut_by: str = "mean_p",
    remove_offset: bool | None = None,
    max_rows: int | None = None,
    keep: Sequence[str] | None = None,
    exact: bool = False,
    n_jobs: int = 1,
    progress: ProgressCallback | None = None,
) -> WrapperResult:
    """Search for the features on which the target and the source rows that PASS keeps score best.

    Parameters
    ----------
    d : Domains
        The source and a labelled target. Every row is looked at, so test the result with `compare`.
    classifier : str or estimator
        The learner that scores rows and subsets.
    patience : int
        Expansions without a better subset before the search ends. 1 is the paper's Algorithm 2.
    max_evaluations : int
        The most subsets to score.
    seed : int
        Fixes every random draw.
    direction : str
        Either backward, from all features, or forward, from none.
    use_source : bool
        Without the source, it is a plain wrapper on the target.
    score_on : str
        The rows that count in a subset's score: pooled or target.
    threshold : float
        The least mean p of the rows kept.
    ties : str
        A tied score counts half with mid, and in full with paper.
    correction : bool
        Add 1 / (2 (target rows + 1)) to the threshold.
    per_class : bool
        Cut each class, or band of a number, on its own. The paper makes one cut.
    cut_by : str
        The curve that must reach the threshold: mean_p or set_p.
    remove_offset : bool, optional
        First move each source's numbers to the target's level. By default, where that matters.
    max_rows : int, optional
        Score subsets on a seeded sample of so many rows. By default 3,000. The rows kept are
        found among all.
    keep : sequence of str, optional
        Features that every subset must hold.
    exact : bool
        Search every feature and every row, however long it takes. By default a table of over 30
        features is screened first.
    n_jobs : int
        Cores to use; -1 for all.
    progress : callable, optional
        Gets a `Progress` for every subset. If it returns True, the best so far is returned.

    Returns
    -------
    WrapperResult
        The `features`, the source rows `kept`, and the `history` of the search.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d = tfs.make_planted(200, 60, n_features=3, separation=1.5, flipped_labels=0.3).domains
    >>> "x1" in tfs.run_wrapper(d, "nb").features
    True
    """
    check_domains(d)
    rule = CutRule(threshold, ties, correction, per_class, cut_by)
    search_options = patience, max_evaluations, direction, use_source, score_on
    options = SearchOptions(*search_options, rule, remove_offset, max_rows, keep, bool(exact))
    learner = get_learner(classifier, seed, d.outcome.kind)
    d.problem.require_labels("The wrapper")
    prepared, _ = prepare(d.problem, keep_gaps=learner.takes_gaps)
    search = Search(prepared, learner, options, seed, n_jobs)
    settings = {"classifier": describe_classifier(classifier), "seed": seed} | options.as_settings()
    settings["remove_offset"] = bool(search.offsets)
    result = partial(_describe, search, len(d.source), settings)
    search.run(progress, result)
    return result()


def search_score(d: Domains, features: list[str], **settings: Any) -> tuple[float, int]:
    """What a search with these settings scores one subset at, and how many source rows it keeps."""
    search = _search_with(d, **settings)
    subset = search.problem.feature_indices(features)
    score, kept = next(search.scorers.scores([subset]))
    return score, len(search.on_all_rows.kept(subset)) if search.is_sampled else kept


def mean_p_curve(d: Domains, features: list[str], **settings: Any) -> pd.DataFrame:
    """The cut that a search with these settings makes on one subset.

    The source rows stand by `part`, their separate cut, and then most conforming first. Each has
    its `place` among all, its running `mean_p`, and whether it is `kept`.
    """
    search = _search_with(d, **settings)
    problem, rule = search.problem, search.options.rule
    scorer = RowScorer(problem, search.learner, search.seed)
    scores = scorer.scores(problem.feature_indices(features))
    is_kept, parts = scores.kept(rule, search.seed), []
    for part, (target, rows) in enumerate(scores.parts(rule)):
        curve = running_mean_p(target, np.sort(scores.source[rows]), rule.ties)
        kept = np.arange(len(rows)) < is_kept[rows].sum()
        parts.append(pd.DataFrame({"part": part, "mean_p": curve, "kept": kept}))
    return pd.concat(parts, ignore_index=True).assign(place=np.arange(len(is_kept)) + 1)


def _search_with(
    d: Domains, classifier: Any = DEFAULT_LEARNER, seed: int = 0, **settings: Any
) -> Search:
    learner = get_learner(classifier, seed, d.outcome.kind)
    prepared, _ = prepare(d.problem, keep_gaps=learner.takes_gaps)
    return Search(prepared, learner, SearchOptions.from_settings(settings), seed)


def _describe(search: Search, n_source: int, settings: dict[str, Any]) -> WrapperResult:
    problem, visits, best = search.problem, search.visits, search.best
    names = np.array([*problem.features, ""], dtype=object)
    scores = np.array([visit.score for visit in visits])
    facts = [(v.step, v.parent, v.change, len(v.features), v.is_best) for v in visits]
    step, parent, change, size, is_best = np.array(facts).T
    history = pd.DataFrame(
        {
            "step": step,
            "parent": parent,
            "change": names[change],
            "features": pd.Series([names[v.features].tolist() for v in visits], dtype=object),
            "n_features": size,
            "n_kept": np.array(search.kept_counts[: len(visits)]),
            "score": scores,
            "best": np.maximum.accumulate(np.where(is_best, scores, -np.inf)),
        }
    )
    path = list(dict.fromkeys([*(v.parent for v in visits if v.parent >= 0), best.number]))
    kept_on_path = np.zeros((len(path), n_source), dtype=bool)
    for marks, number in zip(kept_on_path, path, strict=True):
        marks[problem.source.positions[search.kept_at(visits[number])]] = True

    named = is_named(settings["classifier"])
    notes = learner_notes(settings["classifier"], problem.outcome.kind) if named else []
    return WrapperResult(
        settings=settings,
        notes=notes + search.notes,
        finished=search.ended_by != "stop",
        features=problem.feature_names(best.features),
        kept=np.sort(problem.source.positions[search.kept]),
        score=best.score,
        history=history,
        path=np.array(path, dtype=np.int64),
        kept_on_path=kept_on_path,
        all_features=list(problem.features),
        ended_by=search.ended_by,
        set_aside=n_source - len(problem.source),
        offsets=search.offsets,
    )

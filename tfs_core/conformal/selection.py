"""Which source rows conform to the target, row by row and in words."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.conformal.cut import CutRule, algorithm_1
from tfs_core.conformal.scoring import RowScorer, Scores, scoring_notes
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.learners.protocol import Learner
from tfs_core.learners.registry import describe_classifier, get_learner
from tfs_core.problem.class_scores import nonconformity
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, traced

KEPT, DROPPED, SET_ASIDE = "kept", "dropped", "set aside"
_REASONS = ("does not conform to the target", "conforms to the target", "tied at the cut")
_SHUFFLES = 5
_UNEVEN_GAP = 0.25


@dataclass(frozen=True, kw_only=True, eq=False)
class Selection(Result):
    """The PASS cut of a source."""

    kept: Ints
    """Ascending positions in `domains.source`."""
    features: list[str]
    rows: pd.DataFrame
    """Every source row in its given order: source, label, score, p, mean_p, set_p, set_p_method,
    rank (from 1, within its cut), status and reason."""
    target_rows: pd.DataFrame
    """The labelled target rows: row (its position), label and leave-one-out score."""
    by_class: pd.DataFrame
    """Per class: label, rows, kept and share."""
    shuffled_share: float
    """The share that the same cut keeps of this source when its labels are shuffled."""
    beliefs: Floats
    """The target model's class scores for each source row, in the order of `by_class`."""
    tie_order: Ints
    """The positions of the usable source rows, in the order that settles ties."""

    @property
    def share(self) -> float:
        return len(self.kept) / max(1, len(self.tie_order))

    @property
    def is_uneven(self) -> bool:
        """Whether one cut for all classes has treated them very differently."""
        shares = self.by_class["share"].dropna()
        return not self.settings["per_class"] and bool(shares.max() - shares.min() > _UNEVEN_GAP)

    @property
    def summary(self) -> str:
        aside = len(self.rows) - len(self.tie_order)
        unusable = f"; {aside:,} more had to be set aside" if aside else ""
        text = (
            f"PASS keeps {len(self.kept):,} of {len(self.tie_order):,} source rows "
            f"({self.share:.0%}){unusable}. With their labels shuffled it would keep "
            f"{self.shuffled_share:.0%}."
        )
        if self.is_uneven:
            low, *_, high = self.by_class.dropna().sort_values("share").to_dict("records")
            text += (
                f" It keeps {low['share']:.0%} of class {low['label']} but {high['share']:.0%} of "
                f"class {high['label']}: consider the cut per class."
            )
        return text


def select_rows(
    prepared: Prepared, learner: Learner, rule: CutRule | None = None, seed: int = 0
) -> Ints:
    """The rows of `prepared.source` that PASS keeps."""
    if not len(prepared.source):
        return np.arange(0)
    scores = RowScorer(prepared, learner, seed).scores(np.arange(len(prepared.features)))
    return np.flatnonzero(scores.kept(rule or CutRule(), seed))


@traced
def select_source(
    d: Domains,
    classifier: Any = "nb",
    features: Sequence[str] | None = None,
    seed: int = 0,
    *,
    threshold: float = 0.5,
    ties: str = "mid",
    correction: bool = False,
    per_class: bool = False,
    cut_by: str = "mean_p",
    progress: ProgressCallback | None = None,
) -> Selection:
    """Score every source row by a model of the target, and keep those that conform.

    `threshold` is the least mean p of the rows kept, or with `cut_by="set_p"` their least set p.
    `per_class` cuts each class against the target's rows of that class, which protects a rare one.
    The work is one step: `progress` hears of it, and cannot shorten it.
    """
    check_domains(d)
    start = time.perf_counter()
    rule = CutRule(threshold, ties, correction, per_class, cut_by)
    learner = get_learner(classifier, seed)
    d.problem.require_labels("The PASS cut")
    should_stop(progress, "Scoring rows", 0)
    chosen = d.problem.with_features(d.problem.feature_indices(features))
    prepared, _ = prepare(chosen, keep_gaps=learner.takes_gaps)
    scorer = RowScorer(prepared, learner, seed)
    every_feature = np.arange(len(prepared.features))
    usable_beliefs = scorer.beliefs(every_feature)
    scores = scorer.scores(every_feature, usable_beliefs)

    positions, classes = prepared.source.positions, pd.Index(prepared.classes)
    beliefs = np.full((len(d.source), len(classes)), np.nan)
    beliefs[positions] = usable_beliefs
    rows = pd.DataFrame({"source": d.origin, "label": d.source[d.label].to_numpy(dtype=object)})
    rows.loc[positions, "label"] = classes[scores.source_y].to_numpy(dtype=object)
    rows["label"] = rows["label"].infer_objects()
    rows["score"] = pd.Series(scores.source, index=positions)
    rows["reason"] = pd.Series(d.set_aside, dtype="str")
    uncut = Selection(
        settings={
            "classifier": describe_classifier(classifier),
            "features": None if features is None else list(prepared.features),
            "seed": seed,
            **asdict(rule),
        },
        notes=scoring_notes(prepared),
        kept=np.arange(0),
        features=list(prepared.features),
        rows=rows,
        target_rows=pd.DataFrame(
            {
                "row": prepared.target.positions,
                "label": classes[scores.target_y],
                "score": scores.target,
            }
        ),
        by_class=pd.DataFrame({"label": classes}),
        shuffled_share=0.0,
        beliefs=beliefs,
        tie_order=positions[np.argsort(scores.tie_rank)],
    )
    return replace(recut(uncut), seconds=time.perf_counter() - start)


def recut(selection: Selection, **rule_changes: Any) -> Selection:
    """The same scores cut by another rule, such as `threshold=0.6`. Nothing is refitted."""
    settings = {**selection.settings, **rule_changes}
    rule = CutRule(**{field.name: settings[field.name] for field in fields(CutRule)})
    usable, classes = selection.tie_order, pd.Index(selection.by_class["label"])
    scores = Scores(
        target=selection.target_rows["score"].to_numpy(),
        target_y=classes.get_indexer(selection.target_rows["label"]),
        source=selection.rows["score"].to_numpy()[usable],
        source_y=classes.get_indexer(selection.rows["label"].iloc[usable]),
        tie_rank=np.arange(len(usable)),
    )
    cut = _cut_table(scores, rule, settings["seed"])
    is_kept = (cut["status"] == KEPT).to_numpy()
    rows = selection.rows[["source", "label", "score"]].join(cut.set_axis(usable))
    rows["status"] = rows["status"].fillna(SET_ASIDE)
    rows["reason"] = rows["reason"].fillna(selection.rows["reason"])

    by_class = pd.DataFrame({"label": classes})
    by_class["rows"] = np.bincount(scores.source_y, minlength=len(classes))
    by_class["kept"] = np.bincount(scores.source_y[is_kept], minlength=len(classes))
    by_class["share"] = by_class["kept"] / by_class["rows"]
    return replace(
        selection,
        settings=settings,
        kept=np.sort(usable[is_kept]),
        rows=rows,
        by_class=by_class,
        shuffled_share=_shuffled_share(scores, selection.beliefs[usable], rule, settings["seed"]),
    )


def _cut_table(scores: Scores, rule: CutRule, seed: int) -> pd.DataFrame:
    tables = []
    for target, rows in scores.parts(rule):
        cut = algorithm_1(target, scores.source[rows], scores.tie_rank[rows], rule, seed)
        ordered, count = scores.source[rows][cut.order], len(cut.kept)
        reasons = (np.arange(len(rows)) < count).astype(np.int64)
        status = np.array([DROPPED, KEPT], dtype=object)[reasons]
        if 0 < count < len(rows) and ordered[count - 1] == ordered[count]:
            reasons[ordered == ordered[count]] = 2
        columns = {
            "p": cut.p,
            "mean_p": cut.mean_p,
            "set_p": cut.set_p,
            "set_p_method": cut.set_p_method,
            "rank": pd.array(np.arange(1, len(rows) + 1), dtype="Int64"),
            "status": status,
            "reason": np.array(_REASONS, dtype=object)[reasons],
        }
        tables.append(pd.DataFrame(columns, index=rows[cut.order]))
    return pd.concat(tables).sort_index()


def _shuffled_share(scores: Scores, beliefs: Floats, rule: CutRule, seed: int) -> float:
    rng, shares = stream(seed, "shuffled labels"), []
    for _ in range(_SHUFFLES):
        y = rng.permutation(scores.source_y)
        shuffled = replace(scores, source=nonconformity(beliefs, y), source_y=y)
        shares.append(shuffled.kept(rule, seed).mean())
    return float(np.mean(shares))

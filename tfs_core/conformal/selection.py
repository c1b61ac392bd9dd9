"""Which source rows conform to the target, row by row and in words."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.conformal import resampling
from tfs_core.conformal.cut import CutRule, algorithm_1
from tfs_core.conformal.defaults import THRESHOLD
from tfs_core.conformal.dropped import (
    CONFLICTS,
    UNLIKE,
    WEAK,
    reasons_to_drop,
    rule_for_dropped,
    unlike_target,
)
from tfs_core.conformal.offset import check_removable, describe_offsets, find_offsets
from tfs_core.conformal.scoring import RowScorer, Scores, scoring_notes
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.handout import source_table, training_table
from tfs_core.errors import check_count
from tfs_core.learners.protocol import Learner
from tfs_core.learners.registry import describe_classifier, get_learner, learner_kind, learner_notes
from tfs_core.problem.outcome import Classes, Number, Outcome
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, Tables, traced
from tfs_core.wording import counted, joined

KEPT, DROPPED, SET_ASIDE = "kept", "dropped", "set aside"
_CONFORMS, _TIED = "conforms to the target", "tied at the cut"
_SHUFFLES = 5
_UNEVEN_GAP = 0.25
_OFFSET_GAP = 0.15


@dataclass(frozen=True, kw_only=True, eq=False)
class Selection(Result):
    """The PASS cut of a source."""

    kind = "selection"
    row_tables = ("dropped_rows", "kept_rows")
    bulky = ("beliefs", "tie_order", "resampled_target", "resampled_source")

    kept: Ints
    """Ascending positions in `domains.source`."""
    features: list[str]
    rows: pd.DataFrame
    """Every source row in its given order: source, label, score, p, mean_p, set_p, set_p_method,
    rank (from 1, within its cut), status, reason, unlike_target (whether it lies far from every
    target row) and kept_share (of the resampled targets, those that keep it). For a number also
    actual, predicted (both in its own units) and band: which fifth of the target's labels the
    row's would lie in."""
    target_rows: pd.DataFrame
    """The labelled target rows: row (its position), label and leave-one-out score; for a
    number also actual, predicted and band."""
    by_class: pd.DataFrame
    """Per class, or band: label, rows, kept and share."""
    shuffled_share: float
    """The share that the same cut keeps of this source when its labels are shuffled."""
    beliefs: Floats
    """The target model's class scores for each source row, in the order of `by_class`."""
    tie_order: Ints
    """The positions of the usable source rows, in the order that settles ties."""
    log: bool = False
    """Whether scores, beliefs and offsets are of a number's logarithm."""
    offsets: dict[str, float] = field(default_factory=dict)
    """For a number, how far each source's labels lie above what the target's model predicts."""
    share_without_offset: float | None = None
    """The share that the same cut keeps once those are removed."""
    dropped_rule: str = ""
    """A sentence that describes the dropped rows, if a simple rule does."""
    kept_counts: Ints = field(default_factory=lambda: np.arange(0))
    """How many rows each resampled target keeps."""
    resampled_target: Floats | None = None
    resampled_source: Floats | None = None
    """The scores behind those, as `resampling.resample` gives them; the source in `tie_order`."""

    @property
    def outcome(self) -> Outcome:
        return Number(self.log) if "band" in self.rows else Classes(tuple(self.by_class["label"]))

    @property
    def stratum_column(self) -> str:
        """The column of `rows` that holds the names in `by_class`."""
        return "band" if "band" in self.rows else "label"

    @property
    def is_offset(self) -> bool:
        """Whether many rows are dropped only because the domains' labels differ by a constant."""
        return (self.share_without_offset or 0) - self.share >= _OFFSET_GAP

    @property
    def share(self) -> float:
        return len(self.kept) / max(1, len(self.tie_order))

    @property
    def is_uneven(self) -> bool:
        """Whether one cut for all classes has treated them very differently."""
        shares = self.by_class["share"].dropna()
        return not self.settings["per_class"] and bool(shares.max() - shares.min() > _UNEVEN_GAP)

    @property
    def is_unsteady(self) -> bool:
        """Whether other labelled target rows could well have given quite another cut."""
        counts = self.kept_counts
        return len(counts) > 0 and resampling.is_unsteady(counts, len(self.tie_order))

    @property
    def steadiness(self) -> str:
        """How many rows resampled targets drop; "" if there were none."""
        if not len(self.kept_counts):
            return ""
        low, high = resampling.usual_range(len(self.tie_order) - self.kept_counts)
        amount = f"{low:,} to {high:,} rows" if low < high else counted(low, "row")
        if self.is_unsteady:
            return f"The cut is too unsteady to act on: resampled targets drop {amount}."
        return f"Four in five of {len(self.kept_counts):,} resampled targets drop {amount}."

    @property
    def reasons(self) -> str:
        """How many rows are dropped for which reason."""
        counts = self.rows["reason"][self.rows["status"] == DROPPED].value_counts()
        told = {
            CONFLICTS: "a label that conflicts with the target",
            UNLIKE: "being unlike any target row",
            WEAK: "fitting less well than the rows kept",
            _TIED: "a tie at the cut",
        }
        parts = [f"{counts[why]:,} for {words}" for why, words in told.items() if why in counts]
        return f"It drops {joined(parts)}." if parts and "unlike_target" in self.rows else ""

    @property
    def findings(self) -> list[str]:
        steady = "" if self.is_unsteady else self.steadiness
        return [text for text in (self.reasons, self.dropped_rule, steady) if text]

    @property
    def summary(self) -> str:
        aside = len(self.rows) - len(self.tie_order)
        unusable = f"; {aside:,} more had to be set aside" if aside else ""
        text = (
            f"PASS keeps {len(self.kept):,} of {counted(len(self.tie_order), 'source row')} "
            f"({self.share:.0%}){unusable}. With their labels shuffled it would keep "
            f"{self.shuffled_share:.0%}."
        )
        if self.settings.get("remove_offset"):
            text += f" An offset of {describe_offsets(self.offsets, self.log)} was removed first."
        if self.is_offset:
            offset = describe_offsets(self.offsets, self.log)
            text += (
                f" Many are dropped for a mere offset of {offset} in their labels: "
                f"remove it, and PASS keeps {self.share_without_offset:.0%}."
            )
        elif self.is_uneven:
            noun = self.outcome.stratum_noun
            low, *_, high = self.by_class.dropna().sort_values("share").to_dict("records")
            text += (
                f" It keeps {low['share']:.0%} of {noun} {low['label']} but {high['share']:.0%} of "
                f"{noun} {high['label']}: consider the cut per {noun}."
            )
        return f"{text} {self.steadiness}" if self.is_unsteady else text

    @property
    def fates(self) -> pd.DataFrame:
        """The columns of `rows` that are handed back beside each source row."""
        resampled = ["kept_share"] if len(self.kept_counts) else []
        return self.rows.filter(["predicted", "score", "p", "status", "reason", *resampled])

    def is_of(self, d: Domains) -> bool:
        return len(self.rows) == len(d.source)

    def overview(self) -> list[pd.DataFrame]:
        return [self.by_class]

    def tables(self, d: Domains) -> Tables:
        offsets = self.offsets if self.settings.get("remove_offset") else {}
        return cut_tables(d, self.features, self.kept, offsets, lambda: self.fates)


def cut_tables(
    d: Domains,
    features: list[str],
    kept: Ints,
    offsets: dict[str, float],
    fates: Callable[[], pd.DataFrame],
) -> Tables:
    """What a user takes away from a choice of source rows and features."""
    return {
        "kept_rows": lambda: source_table(d, fates()).iloc[kept],
        "dropped_rows": lambda: source_table(d, fates()).drop(index=kept),
        "features": lambda: pd.DataFrame({"feature": features}),
        "training_table": lambda: training_table(d, features, kept, offsets),
    }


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
    threshold: float = THRESHOLD,
    ties: str = "mid",
    correction: bool = False,
    per_class: bool = False,
    cut_by: str = "mean_p",
    remove_offset: bool = False,
    resamples: int | None = None,
    progress: ProgressCallback | None = None,
) -> Selection:
    """Score every source row by a model of the target, and keep those that conform.

    `threshold` is the least mean p of the rows kept, or with `cut_by="set_p"` their least set p.
    `per_class` cuts each class against the target's rows of that class, which protects a rare one;
    of a number, each band. `remove_offset` first moves each source's numbers to the target's level.

    The cut is made again for `resamples` resampled targets, to tell how steady it is. None takes
    up to 30, as the size of the data allows. Only that part can be stopped.
    """
    start = time.perf_counter()
    rule = CutRule(threshold, ties, correction, per_class, cut_by)
    cut = cut_source(d, classifier, features, seed, rule, remove_offset, resamples, progress)
    return replace(with_rule(d, cut), seconds=time.perf_counter() - start)


def with_rule(d: Domains, selection: Selection) -> Selection:
    """The selection with the rule for the rows that it drops."""
    seed = selection.settings["seed"]
    rule = rule_for_dropped(d, selection.rows, selection.kept, selection.features, seed)
    sentence = rule.sentence("dropped rows", "were dropped") if rule else ""
    return replace(selection, dropped_rule=sentence)


def cut_source(
    d: Domains,
    classifier: Any = "nb",
    features: Sequence[str] | None = None,
    seed: int = 0,
    rule: CutRule | None = None,
    remove_offset: bool = False,
    resamples: int | None = 0,
    progress: ProgressCallback | None = None,
) -> Selection:
    """`select_source` without the rule, and by default without resampling."""
    check_domains(d)
    if resamples is not None:
        check_count("resamples", resamples, least=0)
    learner = get_learner(classifier, seed, d.outcome.kind)
    check_removable(d.outcome, remove_offset)
    d.problem.require_labels("The PASS cut")
    should_stop(progress, "Scoring rows", 0)
    chosen = d.problem.with_features(d.problem.feature_indices(features))
    prepared, _ = prepare(chosen, keep_gaps=learner.takes_gaps)
    scorer = RowScorer(prepared, learner, seed)
    every_feature = np.arange(len(prepared.features))
    left_out, usable_beliefs = scorer.left_out(every_feature), scorer.beliefs(every_feature)
    scores = scorer.scores_of(left_out, usable_beliefs)

    outcome, positions = d.outcome, prepared.source.positions
    names = pd.Index(outcome.stratum_names(prepared.target.y))
    beliefs = np.full((len(d.source), outcome.width), np.nan)
    beliefs[positions] = usable_beliefs
    rows = pd.DataFrame({"source": d.origin, "label": d.source[d.label].to_numpy(dtype=object)})
    target_rows = pd.DataFrame(
        {"row": prepared.target.positions, "label": names[scores.target_y], "score": scores.target}
    )
    if outcome.classes:
        rows.loc[positions, "label"] = names[scores.source_y].to_numpy(dtype=object)
    else:
        actual = d.target[d.label].to_numpy()[prepared.target.positions]
        target_rows = target_rows.assign(
            label=actual,
            actual=actual,
            predicted=outcome.decode(left_out[:, 0]),
            band=names[scores.target_y],
        )
        rows = rows.assign(
            actual=d.source[d.label].to_numpy(),
            predicted=outcome.decode(beliefs[:, 0]),
            band=pd.Series(names[scores.source_y], index=positions),
        )
    rows["label"] = rows["label"].infer_objects()
    rows["score"] = pd.Series(scores.source, index=positions)
    rows["reason"] = pd.Series(d.set_aside, dtype="str")
    rows["unlike_target"] = False
    rows.loc[positions, "unlike_target"] = unlike_target(prepared, seed)

    count, notes = _resamples(prepared, classifier, resamples)
    resampled = resampling.resample(scorer, count, seed, progress) if count else None
    order = np.argsort(scores.tie_rank)
    uncut = Selection(
        settings={
            "classifier": describe_classifier(classifier),
            "features": None if features is None else list(prepared.features),
            "seed": seed,
            **asdict(rule or CutRule()),
            "remove_offset": bool(remove_offset),
            "resamples": None if resamples is None else int(resamples),
        },
        notes=learner_notes(classifier, outcome.kind) + scoring_notes(prepared) + notes,
        finished=resampled is not None or not count,
        kept=np.arange(0),
        features=list(prepared.features),
        rows=rows,
        target_rows=target_rows,
        by_class=pd.DataFrame({"label": names}),
        log=d.options["log"],
        offsets={} if outcome.classes else find_offsets(prepared, left_out, usable_beliefs),
        shuffled_share=0.0,
        beliefs=beliefs,
        tie_order=positions[order],
        resampled_target=None if resampled is None else resampled[0],
        resampled_source=None if resampled is None else resampled[1][..., order],
    )
    return recut(uncut)


def _resamples(prepared: Prepared, classifier: Any, asked: int | None) -> tuple[int, list[str]]:
    unknown = "How steady the cut is was not measured"
    if asked != 0 and len(prepared.target) < resampling.LEAST_LABELS:
        return 0, [f"{unknown}: so few target labels cannot be resampled. Expect it to be shaky."]
    if asked is not None:
        return asked, []
    kind = learner_kind(classifier, prepared.outcome.kind)
    count = resampling.affordable_resamples(prepared, kind)
    return count, [f"{unknown}, as that is slow on so much data: ask for resamples."] * (not count)


def recut(selection: Selection, **rule_changes: Any) -> Selection:
    """The same scores cut by another rule, such as `threshold=0.6`. Nothing is refitted.

    It has no rule for the dropped rows: `with_rule` adds that.
    """
    settings = {**selection.settings, **rule_changes}
    rule, seed = rule_of(settings), settings["seed"]
    usable, classes = selection.tie_order, pd.Index(selection.by_class["label"])
    scores, shuffled, level = scorings(selection, settings)
    cut = _cut_table(scores, rule, seed, drop_reasons(selection, scores))
    kept_again = resampled_limits(selection, scores, settings) >= rule.threshold
    cut["kept_share"] = kept_again.mean(axis=0) if len(kept_again) else np.nan
    is_kept = (cut["status"] == KEPT).to_numpy()
    described = selection.rows.drop(columns=cut.columns, errors="ignore")
    rows = described.assign(score=pd.Series(scores.source, usable)).join(cut.set_axis(usable))
    if "band" in rows:
        rows["band"] = pd.Series(classes[scores.source_y], usable)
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
        dropped_rule="",
        kept_counts=kept_again.sum(axis=1),
        shuffled_share=float(np.mean([each.kept(rule, seed).mean() for each in shuffled])),
        share_without_offset=None if level is None else float(level.kept(rule, seed).mean()),
    )


def rule_of(settings: dict[str, Any]) -> CutRule:
    return CutRule(**{field.name: settings[field.name] for field in fields(CutRule)})


def scorings(
    selection: Selection, settings: dict[str, Any]
) -> tuple[Scores, list[Scores], Scores | None]:
    """The usable rows' scores; those with shuffled labels; and those without any offset."""
    usable = selection.tie_order
    outcome, source = selection.outcome, selection.rows.iloc[usable]
    check_removable(outcome, settings.get("remove_offset", False))
    y, beliefs = outcome.encode(source["label"]), selection.beliefs[usable]
    target_y = outcome.encode(selection.target_rows["label"])

    def scored(labels: Labels) -> Scores:
        return Scores(
            target=selection.target_rows["score"].to_numpy(),
            target_y=outcome.strata(target_y),
            source=outcome.nonconformity(beliefs, labels),
            source_y=outcome.strata(labels, like=target_y),
            tie_rank=np.arange(len(usable)),
        )

    level = None
    if selection.offsets:
        moved = y - source["source"].map(selection.offsets).to_numpy()
        level, y = scored(moved), moved if settings["remove_offset"] else y
    rng = stream(settings["seed"], "shuffled labels")
    return scored(y), [scored(y[rng.permutation(len(y))]) for _ in range(_SHUFFLES)], level


def resampled_limits(selection: Selection, scores: Scores, settings: dict[str, Any]) -> Floats:
    """For each resampled target and each of `tie_order`, the highest threshold that keeps it."""
    if selection.resampled_target is None or selection.resampled_source is None:
        return np.empty((0, len(selection.tie_order)))
    source = selection.resampled_source[int(settings.get("remove_offset", False))]
    return resampling.resampled_thresholds(
        scores, selection.resampled_target, source, rule_of(settings)
    )


def drop_reasons(selection: Selection, scores: Scores) -> np.ndarray:
    """The reason that each of `tie_order` is given if it is dropped."""
    rows, beliefs = selection.rows.iloc[selection.tie_order], selection.beliefs[selection.tie_order]
    return reasons_to_drop(rows, scores.source, scores.target, beliefs, scores.source_y)


def fates(ordered: Floats, count: int, if_dropped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The status and the reason of each of these rising scores, when the first `count` are kept."""
    status, reasons = np.full(len(ordered), DROPPED, dtype=object), if_dropped.copy()
    status[:count], reasons[:count] = KEPT, _CONFORMS
    if 0 < count < len(ordered) and ordered[count - 1] == ordered[count]:
        reasons[ordered == ordered[count]] = _TIED
    return status, reasons


def _cut_table(scores: Scores, rule: CutRule, seed: int, if_dropped: np.ndarray) -> pd.DataFrame:
    tables = []
    for target, rows in scores.parts(rule):
        cut = algorithm_1(target, scores.source[rows], scores.tie_rank[rows], rule, seed)
        ranked = rows[cut.order]
        status, reason = fates(scores.source[ranked], len(cut.kept), if_dropped[ranked])
        columns = {
            "p": cut.p,
            "mean_p": cut.mean_p,
            "set_p": cut.set_p,
            "set_p_method": cut.set_p_method,
            "rank": pd.array(np.arange(1, len(rows) + 1), dtype="Int64"),
            "status": status,
            "reason": reason,
        }
        tables.append(pd.DataFrame(columns, index=ranked))
    return pd.concat(tables).sort_index()

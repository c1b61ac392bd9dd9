"""From scores to the cut, by any rule and at many thresholds at once. Nothing is refitted.

A threshold only chooses a prefix of a known curve.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.conformal import resampling
from tfs_core.conformal.cut import CutRule, algorithm_1, last_kept
from tfs_core.conformal.reasons import (
    reasons_to_drop,
)
from tfs_core.conformal.result import CONFORMS, DROPPED, KEPT, SET_ASIDE, TIED, Selection
from tfs_core.conformal.scoring import (
    Scores,
    check_removable,
)
from tfs_core.randomness import stream

_SHUFFLES = 5


def recut(selection: Selection, **rule_changes: Any) -> Selection:
    """The same scores cut by another rule, such as `threshold=0.6`. Nothing is refitted.

    It has no rule for the dropped rows: `with_rule` adds that.
    """
    settings = {**selection.settings, **rule_changes}
    rule, seed = rule_of(settings), settings["seed"]
    usable, classes = selection.tie_order, pd.Index(selection.by_class["label"])
    scores, shuffled = scorings(selection, settings)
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
    )


def rule_of(settings: dict[str, Any]) -> CutRule:
    return CutRule(**{field.name: settings[field.name] for field in fields(CutRule)})


def scorings(selection: Selection, settings: dict[str, Any]) -> tuple[Scores, list[Scores]]:
    """The usable rows' scores, and those with shuffled labels."""
    usable = selection.tie_order
    outcome, source = selection.outcome, selection.rows.iloc[usable]
    check_removable(outcome, settings["remove_offset"])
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

    if settings["remove_offset"]:
        y = y - source["source"].map(selection.offsets).to_numpy()
    rng = stream(settings["seed"], "shuffled labels")
    return scored(y), [scored(y[rng.permutation(len(y))]) for _ in range(_SHUFFLES)]


def resampled_limits(selection: Selection, scores: Scores, settings: dict[str, Any]) -> Floats:
    """For each resampled target and each of `tie_order`, the highest threshold that keeps it."""
    if selection.resampled_target is None or selection.resampled_source is None:
        return np.empty((0, len(selection.tie_order)))
    source = selection.resampled_source[int(settings["remove_offset"])]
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
    status[:count], reasons[:count] = KEPT, CONFORMS
    if 0 < count < len(ordered) and ordered[count - 1] == ordered[count]:
        reasons[ordered == ordered[count]] = TIED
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


@dataclass(frozen=True, eq=False)
class Sweep:
    selection: Selection
    """At any one threshold: the scores and the curves are the same at all."""
    thresholds: list[float]
    last: Ints
    """For each source row, the place of the highest threshold that keeps it, or -1."""
    _scores: Scores
    _shuffled: list[Ints]
    _limits: Floats
    _kept_counts: Ints
    """(resampled targets, thresholds)."""

    def at(self, threshold: float) -> Selection:
        """What `recut` gives, sooner."""
        stop = self.thresholds.index(threshold)
        counted, usable = self._counted(stop), self.selection.tie_order
        status, reason = (counted.rows[c].to_numpy(copy=True) for c in ("status", "reason"))
        if_dropped = drop_reasons(self.selection, self._scores)
        for _, rows in self._scores.parts(rule_of(counted.settings)):
            rows = rows[np.argsort(self._scores.source[rows], kind="stable")]
            count = int(np.count_nonzero(self.last[usable[rows]] >= stop))
            found = fates(self._scores.source[rows], count, if_dropped[rows])
            status[usable[rows]], reason[usable[rows]] = found
        table = counted.rows.assign(status=status, reason=reason, kept_share=np.nan)
        if len(self._limits):
            table.loc[usable, "kept_share"] = (self._limits >= threshold).mean(axis=0)
        return replace(counted, rows=table)

    def kept_shares(self, positions: Ints) -> Floats:
        """The `kept_share` of some usable rows: (thresholds, rows)."""
        limits = self._limits[:, pd.Index(self.selection.tie_order).get_indexer(positions)]
        return np.array([(limits >= threshold).mean(axis=0) for threshold in self.thresholds])

    def summaries(self) -> list[str]:
        return [self._counted(stop).summary for stop in range(len(self.thresholds))]

    def _counted(self, stop: int) -> Selection:
        """With all but its `rows` brought to this threshold."""
        selection, is_kept = self.selection, self.last >= stop
        strata = self._scores.source_y[is_kept[selection.tie_order]]
        kept = np.bincount(strata, minlength=len(selection.by_class))
        return replace(
            selection,
            settings=selection.settings | {"threshold": self.thresholds[stop]},
            kept=np.flatnonzero(is_kept),
            dropped_rule="",
            kept_counts=self._kept_counts[:, stop],
            by_class=selection.by_class.assign(kept=kept, share=kept / selection.by_class["rows"]),
            shuffled_share=float(np.mean([np.mean(last >= stop) for last in self._shuffled])),
        )


def sweep_cut(selection: Selection, thresholds: Sequence[float], **rule_changes: object) -> Sweep:
    """The cuts at these rising thresholds, by the selection's rule or a changed one."""
    if selection.settings != selection.settings | rule_changes:
        selection = recut(selection, **rule_changes)
    rule, seed = rule_of(selection.settings), selection.settings["seed"]
    scores, shuffled = scorings(selection, selection.settings)

    def swept(each: Scores) -> Ints:
        return _last_stops(each, rule, thresholds, seed)

    last = np.full(len(selection.rows), -1)
    last[selection.tie_order] = swept(scores)
    limits = resampled_limits(selection, scores, selection.settings)
    counts = np.empty((len(limits), len(thresholds)), dtype=np.int64)
    for kept, each in zip(counts, limits, strict=True):
        kept[:] = len(each) - np.sort(each).searchsorted(thresholds)
    others = list(map(swept, shuffled)), limits, counts
    return Sweep(selection, list(thresholds), last, scores, *others)


def _last_stops(scores: Scores, rule: CutRule, thresholds: Sequence[float], seed: int) -> Ints:
    last = np.empty(len(scores.source), dtype=np.int64)
    for target, rows in scores.parts(rule):
        rows = rows[np.lexsort((scores.tie_rank[rows], scores.source[rows]))]
        last[rows] = last_kept(target, scores.source[rows], rule, thresholds, seed)
    return last

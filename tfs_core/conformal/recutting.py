"""From scores to the cut, by any rule and at many thresholds at once. Nothing is refitted.

A threshold only chooses a prefix of a known curve, so each row has a highest one that keeps it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints, Labels
from tfs_core.conformal.cut import CutRule, algorithm_1
from tfs_core.conformal.reasons import reasons_to_drop
from tfs_core.conformal.result import CONFORMS, DROPPED, KEPT, SET_ASIDE, TIED, Selection
from tfs_core.conformal.scoring import Scores, check_removable
from tfs_core.randomness import stream

_SHUFFLES = 5


def recut(selection: Selection, **rule_changes: Any) -> Selection:
    """The same scores cut by another rule, such as `threshold=0.6`.

    It has no rule for the dropped rows: `with_rule` adds that.
    """
    selection = _with_curves(replace(selection, settings=selection.settings | rule_changes))
    threshold = selection.settings["threshold"]
    return sweep_cut(selection, [threshold]).at(threshold)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The cuts of one selection at several thresholds."""

    selection: Selection
    """At any one threshold: the scores and the curves are the same at all."""
    thresholds: list[float]
    last: Ints
    """For each source row, the place of the highest threshold that keeps it, or -1."""
    _scores: Scores
    _shuffled: Floats
    _resampled: Floats
    """For each shuffle of the labels, or resampled target: the highest threshold of each row."""

    def at(self, threshold: float) -> Selection:
        stop = self.thresholds.index(threshold)
        counted, usable, scores = self._counted(stop), self.selection.tie_order, self._scores
        is_kept = self.last[usable] >= stop
        reasons = np.where(is_kept, CONFORMS, reasons_to_drop(counted, scores))
        for _, part in scores.parts(CutRule.of(counted.settings)):
            own, stays = scores.source[part], is_kept[part]
            if (edge := own[stays].max(initial=-np.inf)) in own[~stays]:
                reasons[part[own == edge]] = TIED
        shares = (self._resampled >= threshold).mean(axis=0) if len(self._resampled) else np.nan
        rows = counted.rows.drop(columns=["status", "reason", "kept_share"], errors="ignore")
        rows = rows.assign(
            status=pd.Series(np.where(is_kept, KEPT, DROPPED), usable),
            reason=pd.Series(reasons, usable),
            kept_share=pd.Series(shares, usable),
        )
        rows = rows.fillna({"status": SET_ASIDE, "reason": counted.rows["reason"]})
        return replace(counted, rows=rows)

    def kept_shares(self, positions: Ints) -> Floats:
        """The `kept_share` of some usable rows: (thresholds, rows)."""
        limits = self._resampled[:, pd.Index(self.selection.tie_order).get_indexer(positions)]
        return np.array([(limits >= threshold).mean(axis=0) for threshold in self.thresholds])

    def summaries(self) -> list[str]:
        return [self._counted(stop).summary for stop in range(len(self.thresholds))]

    def _counted(self, stop: int) -> Selection:
        """With all but its `rows` brought to this threshold."""
        selection, threshold, is_kept = self.selection, self.thresholds[stop], self.last >= stop
        strata, table = self._scores.source_y, selection.by_class
        rows = np.bincount(strata, minlength=len(table))
        kept = np.bincount(strata[is_kept[selection.tie_order]], minlength=len(table))
        return replace(
            selection,
            settings=selection.settings | {"threshold": threshold},
            kept=np.flatnonzero(is_kept),
            dropped_rule="",
            kept_counts=np.count_nonzero(self._resampled >= threshold, axis=1),
            by_class=table.assign(rows=rows, kept=kept, share=pd.Series(kept) / rows),
            shuffled_share=float(np.mean(self._shuffled >= threshold)),
        )


def sweep_cut(selection: Selection, thresholds: Sequence[float], **rule_changes: Any) -> Sweep:
    """The cuts at these rising thresholds, by the selection's rule or a changed one."""
    if selection.settings != selection.settings | rule_changes:
        selection = recut(selection, **rule_changes)
    rule, seed = CutRule.of(selection.settings), selection.settings["seed"]
    y, rng = selection.coded_labels(selection.tie_order), stream(seed, "shuffled labels")
    scores, last = _scores(selection, y), np.full(len(selection.rows), -1)
    limits = scores.highest_thresholds(rule, seed)
    last[selection.tie_order] = np.searchsorted(thresholds, limits, side="right") - 1
    shuffles = (_scores(selection, y[rng.permutation(len(y))]) for _ in range(_SHUFFLES))
    shuffled = np.array([each.highest_thresholds(rule, seed) for each in shuffles])
    resampled = _resampled_thresholds(selection, scores, rule)
    return Sweep(selection, list(thresholds), last, scores, shuffled, resampled)


def _scores(selection: Selection, y: Labels) -> Scores:
    """Of the rows of `tie_order`, if their labels were `y`."""
    outcome = selection.outcome
    target_y = outcome.encode(selection.target_rows["label"])
    return Scores(
        target=selection.target_rows["score"].to_numpy(),
        target_y=outcome.strata(target_y),
        source=outcome.nonconformity(selection.beliefs[selection.tie_order], y),
        source_y=outcome.strata(y, like=target_y),
        tie_rank=np.arange(len(y)),
    )


def _resampled_thresholds(selection: Selection, scores: Scores, rule: CutRule) -> Floats:
    if selection.resampled_target is None or selection.resampled_source is None:
        return np.empty((0, len(scores.source)))
    theirs = selection.resampled_source[int(selection.settings["remove_offset"])]
    found = np.empty(theirs.shape)
    for limits, target, source in zip(found, selection.resampled_target, theirs, strict=True):
        half = ~np.isnan(target)
        again = replace(scores, target=target[half], target_y=scores.target_y[half], source=source)
        limits[:] = again.highest_thresholds(rule, seed=None)
    return found


def _with_curves(selection: Selection) -> Selection:
    """With those columns of `rows` that follow the rule, and are the same at every threshold."""
    check_removable(selection.outcome, selection.settings["remove_offset"])
    rule, seed = CutRule.of(selection.settings), selection.settings["seed"]
    usable = selection.tie_order
    scores, tables = _scores(selection, selection.coded_labels(usable)), []
    for target, part in scores.parts(rule):
        cut = algorithm_1(target, scores.source[part], scores.tie_rank[part], rule, seed)
        curves = {name: getattr(cut, name) for name in ("p", "mean_p", "set_p", "set_p_method")}
        table = pd.DataFrame(curves, index=usable[part[cut.order]])
        tables.append(table.assign(rank=pd.array(np.arange(1, len(part) + 1), dtype="Int64")))
    rows = selection.rows.assign(score=pd.Series(scores.source, usable), **pd.concat(tables))
    if "band" in rows:
        rows["band"] = selection.by_class["label"].iloc[scores.source_y].set_axis(usable)
    return replace(selection, rows=rows)

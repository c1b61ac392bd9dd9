"""The PASS cut at many thresholds at once. A threshold only chooses a prefix of a known curve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.conformal.cut import CutRule, last_kept
from tfs_core.conformal.scoring import Scores
from tfs_core.conformal.selection import (
    Selection,
    drop_reasons,
    fates,
    recut,
    resampled_limits,
    rule_of,
    scorings,
)


@dataclass(frozen=True, eq=False)
class Sweep:
    selection: Selection
    """At any one threshold: the scores and the curves are the same at all."""
    thresholds: list[float]
    last: Ints
    """For each source row, the place of the highest threshold that keeps it, or -1."""
    _scores: Scores
    _shuffled: list[Ints]
    _without_offset: Ints | None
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
        moved = self._without_offset
        return replace(
            selection,
            settings=selection.settings | {"threshold": self.thresholds[stop]},
            kept=np.flatnonzero(is_kept),
            dropped_rule="",
            kept_counts=self._kept_counts[:, stop],
            by_class=selection.by_class.assign(kept=kept, share=kept / selection.by_class["rows"]),
            shuffled_share=float(np.mean([np.mean(last >= stop) for last in self._shuffled])),
            share_without_offset=None if moved is None else float(np.mean(moved >= stop)),
        )


def sweep_cut(selection: Selection, thresholds: Sequence[float], **rule_changes: object) -> Sweep:
    """The cuts at these rising thresholds, by the selection's rule or a changed one."""
    if selection.settings != selection.settings | rule_changes:
        selection = recut(selection, **rule_changes)
    rule, seed = rule_of(selection.settings), selection.settings["seed"]
    scores, shuffled, without_offset = scorings(selection, selection.settings)

    def swept(each: Scores) -> Ints:
        return _last_stops(each, rule, thresholds, seed)

    last = np.full(len(selection.rows), -1)
    last[selection.tie_order] = swept(scores)
    moved = None if without_offset is None else swept(without_offset)
    limits = resampled_limits(selection, scores, selection.settings)
    counts = np.empty((len(limits), len(thresholds)), dtype=np.int64)
    for kept, each in zip(counts, limits, strict=True):
        kept[:] = len(each) - np.sort(each).searchsorted(thresholds)
    others = list(map(swept, shuffled)), moved, limits, counts
    return Sweep(selection, list(thresholds), last, scores, *others)


def _last_stops(scores: Scores, rule: CutRule, thresholds: Sequence[float], seed: int) -> Ints:
    last = np.empty(len(scores.source), dtype=np.int64)
    for target, rows in scores.parts(rule):
        rows = rows[np.lexsort((scores.tie_rank[rows], scores.source[rows]))]
        last[rows] = last_kept(target, scores.source[rows], rule, thresholds, seed)
    return last

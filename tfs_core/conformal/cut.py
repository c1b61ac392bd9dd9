"""PASS (Algorithm 1 of Zhou et al.): the largest set of source rows that conforms to the target."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.conformal.pvalues import (
    SET_METHODS,
    TIE_WEIGHTS,
    checked_scores,
    p_numerators,
    set_p_curve,
)
from tfs_core.errors import check_choice, check_share
from tfs_core.jit import kernel

THRESHOLD = 0.5
"""The paper's: what the mean p of a set of target rows would be."""
CUT_CURVES = ("mean_p", "set_p")
_ROUNDING = 1e-12


def algorithm_1(
    target: Floats, source: Floats, tie_rank: Ints, rule: CutRule, seed: int
) -> PassCut:
    """From nonconformity scores, which are the paper's lines 1-3, to the rows kept.

    The mean p only falls as the set grows, so the paper bisects for the place where it crosses the
    threshold. One running mean gives it for every n, and also serves the pictures.
    """
    order = np.lexsort((tie_rank, source))  # Line 4: S_n is the first n of these.
    n, of = np.arange(1, len(source) + 1), len(target) + 1
    numerators = p_numerators(np.sort(target), source[order], rule.ties)
    mean_p = np.cumsum(numerators) / (n * of)  # Lines 8-9.
    set_p, methods = set_p_curve(target, source[order], seed)
    curve = mean_p if rule.cut_by == "mean_p" else set_p
    largest = n[curve >= rule.level(len(target)) - _ROUNDING].max(initial=0)  # Lines 5-17.
    kept = np.sort(order[:largest])  # Line 18.
    return PassCut(kept, order, numerators / of, mean_p, set_p, [SET_METHODS[m] for m in methods])


@dataclass(frozen=True)
class CutRule:
    threshold: float = THRESHOLD
    ties: str = "mid"
    correction: bool = False
    """Add 1 / (2 (target rows + 1)) to the threshold: a term that the paper derives and drops."""
    per_class: bool = True
    """The paper makes one cut, which drops whatever class is rare in the target."""
    cut_by: str = "mean_p"

    def __post_init__(self) -> None:
        check_share("threshold", self.threshold)
        check_choice("ties", self.ties, TIE_WEIGHTS)
        check_choice("cut_by", self.cut_by, CUT_CURVES)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> CutRule:
        """From keyword arguments as `select_source` takes them. Others are ignored."""
        return cls(
            **{each.name: settings[each.name] for each in fields(cls) if each.name in settings}
        )

    def level(self, n_target: int) -> float:
        """What the curve must reach. The correction belongs to the mean of individual p."""
        corrected = self.correction and self.cut_by == "mean_p"
        return self.threshold + (0.5 / (n_target + 1) if corrected else 0.0)


@dataclass(frozen=True, eq=False)
class PassCut:
    """The rows kept, and the three curves along `order`, the source rows by rising score."""

    kept: Ints
    order: Ints
    p: Floats
    mean_p: Floats
    set_p: Floats
    set_p_method: list[str]


def running_mean_p(target: Floats, sorted_source: Floats, ties: str) -> Floats:
    sums = np.cumsum(p_numerators(np.sort(target), sorted_source, ties))
    return sums / (np.arange(1, len(sums) + 1) * (len(target) + 1))


def highest_thresholds(
    target: Floats, sorted_source: Floats, rule: CutRule, seed: int | None
) -> Floats:
    """For each row, the highest threshold at which `algorithm_1` keeps it.

    Without a seed, a set p is its normal approximation.
    """
    if rule.cut_by == "mean_p":
        curve = running_mean_p(target, sorted_source, rule.ties)
    else:
        curve = set_p_curve(target, sorted_source, seed)[0]
    # A row stays for as long as any set that holds it passes.
    best = np.maximum.accumulate(curve[::-1])[::-1]
    return best - (rule.level(len(target)) - rule.threshold) + _ROUNDING


def pass_cut(
    target_scores: ArrayLike,
    source_scores: ArrayLike,
    ties: str = "mid",
    *,
    threshold: float = THRESHOLD,
    correction: bool = False,
    cut_by: str = "mean_p",
    seed: int = 0,
) -> PassCut:
    """Keep the lowest source scores for as long as their mean p is at least `threshold`.

    Parameters
    ----------
    target_scores, source_scores : array
        How strange each row is. Equal source scores keep their given order.
    ties : str
        A tied score counts half with "mid", and in full with "paper".
    threshold : float
        The least mean p of the rows kept.
    correction : bool
        Add 1 / (2 (target rows + 1)) to the threshold.
    cut_by : str
        The curve that must reach the threshold: "mean_p" or "set_p".
    seed : int
        Fixes the permutations behind the set p.

    Returns
    -------
    PassCut
        The positions `kept`, and the curves `p`, `mean_p` and `set_p` along `order`.

    Examples
    --------
    >>> pass_cut([1, 4, 5], [6, 2, 9, 3, 7, 8]).kept.tolist()
    [0, 1, 3, 4]
    """
    target, source = checked_scores(target_scores, source_scores)
    rule = CutRule(threshold, ties, correction, cut_by=cut_by)
    return algorithm_1(target, source, np.arange(len(source)), rule, seed)


def conforming(target: Floats, source: Floats, tie_rank: Ints, rule: CutRule, seed: int) -> Bools:
    """Mark the rows that `algorithm_1` keeps, without its curves: a search asks for thousands."""
    if rule.cut_by == "set_p":
        cut = algorithm_1(target, source, tie_rank, rule, seed)
        return np.isin(np.arange(len(source)), cut.kept)
    ordered, level = np.sort(source), rule.level(len(target)) - _ROUNDING
    count = _longest_prefix(np.sort(target), ordered, TIE_WEIGHTS[rule.ties], level)
    if count == 0:
        return np.zeros(len(source), dtype=bool)
    kept = source <= ordered[count - 1]
    if surplus := np.count_nonzero(kept) - count:
        tied = np.flatnonzero(source == ordered[count - 1])
        kept[tied[np.argsort(tie_rank[tied])[-surplus:]]] = False
    return kept


@kernel
def _longest_prefix(target: Floats, source: Floats, tie_weight: float, level: float) -> int:
    """Walk up both sorted arrays for as long as the mean p, which only falls, reaches `level`."""
    below, not_above, numerators = 0, 0, 0.0
    for count in range(len(source)):
        while not_above < len(target) and target[not_above] <= source[count]:
            not_above += 1
        while below < not_above and target[below] < source[count]:
            below += 1
        numerators += len(target) + 1 - not_above + tie_weight * (not_above - below)
        if numerators < level * (count + 1) * (len(target) + 1):
            return count
    return len(source)

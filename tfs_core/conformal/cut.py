"""PASS (Algorithm 1 of Zhou et al.): the largest set of source rows that conforms to the target."""

from dataclasses import dataclass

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

CUT_CURVES = ("mean_p", "set_p")


@dataclass(frozen=True)
class CutRule:
    threshold: float = 0.5
    ties: str = "mid"
    correction: bool = False
    """Add 1 / (2 (target rows + 1)) to the threshold: a term that the paper derives and drops."""
    per_class: bool = False
    cut_by: str = "mean_p"

    def __post_init__(self) -> None:
        check_share("threshold", self.threshold)
        check_choice("ties", self.ties, TIE_WEIGHTS)
        check_choice("cut_by", self.cut_by, CUT_CURVES)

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


def count_conforming(target: Floats, sorted_source: Floats, rule: CutRule, seed: int) -> int:
    """The length of the longest prefix of the sorted source whose curve reaches the threshold."""
    level = rule.level(len(target)) - 1e-12
    if rule.cut_by == "mean_p":
        return _longest_prefix(np.sort(target), sorted_source, TIE_WEIGHTS[rule.ties], level)
    passing = np.flatnonzero(set_p_curve(target, sorted_source, seed)[0] >= level)
    return int(passing[-1]) + 1 if len(passing) else 0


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


def conforming(target: Floats, source: Floats, tie_rank: Ints, rule: CutRule, seed: int) -> Bools:
    """Mark the rows that PASS keeps. Of those tied at the cut, a low `tie_rank` goes first."""
    ordered = np.sort(source)
    count = count_conforming(target, ordered, rule, seed)
    if count == 0:
        return np.zeros(len(source), dtype=bool)
    kept = source <= ordered[count - 1]
    if surplus := np.count_nonzero(kept) - count:
        tied = np.flatnonzero(source == ordered[count - 1])
        kept[tied[np.argsort(tie_rank[tied])[-surplus:]]] = False
    return kept


def cut_with_curves(
    target: Floats, source: Floats, tie_rank: Ints, rule: CutRule, seed: int
) -> PassCut:
    order = np.lexsort((tie_rank, source))
    numerators = p_numerators(np.sort(target), source[order], rule.ties)
    set_p, methods = set_p_curve(target, source[order], seed)
    return PassCut(
        kept=np.sort(order[: count_conforming(target, source[order], rule, seed)]),
        order=order,
        p=numerators / (len(target) + 1),
        mean_p=_running_mean(numerators, len(target)),
        set_p=set_p,
        set_p_method=[SET_METHODS[method] for method in methods],
    )


def pass_cut(
    target_scores: ArrayLike,
    source_scores: ArrayLike,
    ties: str = "mid",
    *,
    threshold: float = 0.5,
    correction: bool = False,
    cut_by: str = "mean_p",
    seed: int = 0,
) -> PassCut:
    """Keep the lowest source scores for as long as their mean p is at least `threshold`.

    Equal scores keep their given order.

    >>> pass_cut([1, 4, 5], [6, 2, 9, 3, 7, 8]).kept.tolist()
    [0, 1, 3, 4]
    """
    target, source = checked_scores(target_scores, source_scores)
    rule = CutRule(threshold, ties, correction, cut_by=cut_by)
    return cut_with_curves(target, source, np.arange(len(source)), rule, seed)


def _running_mean(numerators: Floats, n_target: int) -> Floats:
    return np.cumsum(numerators) / (np.arange(1, len(numerators) + 1) * (n_target + 1))

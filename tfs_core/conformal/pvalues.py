"""Conformal p-values of single rows and of sets, as functions of nonconformity scores."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from tfs_core.arrays import Floats, Ints
from tfs_core.errors import InputError, check_choice
from tfs_core.randomness import stream

TIE_WEIGHTS = {"mid": 0.5, "paper": 1.0}
SET_METHODS = ("exact", "permutation", "normal")

_MOST_SUBSETS = 200_000
_DRAWS = 3999
_ROUNDING = 1e-12


class SetP(float):
    """A set p-value, whose `method` says how it was found: exact, permutation or normal."""

    method: str


def p_values(target_scores: ArrayLike, source_scores: ArrayLike, ties: str = "mid") -> Floats:
    """Each source row's p: (target scores above it + w · those tied + 1) / (target rows + 1).

    Parameters
    ----------
    target_scores, source_scores : array
        How strange each row is.
    ties : str
        "mid" has w = ½. The paper's w = 1, "paper", lets through every row that a tree or kNN
        scores like many target rows.

    Returns
    -------
    ndarray
        A p for each source score. A high one means an ordinary row.

    Examples
    --------
    >>> p_values([1, 4, 5], [2, 3, 6]).tolist()
    [0.75, 0.75, 0.25]
    """
    check_choice("ties", ties, TIE_WEIGHTS)
    target, source = checked_scores(target_scores, source_scores)
    return p_numerators(np.sort(target), source, ties) / (len(target) + 1)


def p_numerators(sorted_target: Floats, source: Floats, ties: str) -> Floats:
    """Multiples of ½, so that their sums carry no rounding error."""
    below = sorted_target.searchsorted(source, "left")
    not_above = sorted_target.searchsorted(source, "right")
    tied = TIE_WEIGHTS[ties] * (not_above - below).astype(np.float64)
    return tied + (len(sorted_target) + 1 - not_above)


def set_p_value(target_scores: ArrayLike, source_scores: ArrayLike, seed: int = 0) -> SetP:
    """Of all sets of the source's size among both domains' rows, the share that score as high.

    Parameters
    ----------
    target_scores, source_scores : array
        How strange each row is.
    seed : int
        Fixes the permutations, where there are too many sets to count.

    Returns
    -------
    float
        Its attribute `method` is exact, permutation or normal.

    Examples
    --------
    >>> set_p_value([1, 4, 5], [2, 3])
    0.8
    """
    target, source = checked_scores(target_scores, source_scores)
    if not len(source):
        raise InputError("The set p-value needs a source score: give at least one.")
    if _can_enumerate(len(target), len(source)):
        found, method = _enumerated(target, source), "exact"
    elif len(source) <= _longest_permuted(len(target)):
        found, method = _permuted(target, np.sort(source), seed)[-1], "permutation"
    else:
        found, method = normal_set_p(target, source)[-1], "normal"
    p = SetP(found)
    p.method = method
    return p


def set_p_curve(target: Floats, source: Floats, seed: int | None = 0) -> tuple[Floats, Ints]:
    """The set p of every prefix of `source`, and each one's index in `SET_METHODS`.

    Without a seed, all are the normal approximation.
    """
    if not len(target):
        return np.ones(len(source)), np.zeros(len(source), dtype=np.int64)
    curve, methods = normal_set_p(target, source), np.full(len(source), 2)
    if seed is None:
        return curve, methods
    permuted = _longest_permuted(len(target))
    curve[:permuted], methods[:permuted] = _permuted(target, source[:permuted], seed), 1
    for size in range(1, min(len(source), 100) + 1):
        if not _can_enumerate(len(target), size):
            break
        curve[size - 1], methods[size - 1] = _enumerated(target, source[:size]), 0
    return curve, methods


def checked_scores(target_scores: ArrayLike, source_scores: ArrayLike) -> tuple[Floats, Floats]:
    try:
        target, source = (np.asarray(s, dtype=np.float64) for s in (target_scores, source_scores))
    except (TypeError, ValueError) as error:
        raise InputError(f"Scores must be numbers ({error}): give one number a row.") from error
    for name, scores in (("target", target), ("source", source)):
        if scores.ndim != 1 or not np.isfinite(scores).all():
            raise InputError(f"The {name} scores must be a flat list of finite numbers, one a row.")
    if not len(target):
        raise InputError("There are no target scores to compare with: give at least one.")
    return target, source


def _can_enumerate(n_target: int, n_source: int) -> bool:
    smaller = min(n_target, n_source)
    return smaller <= 10 and comb(n_target + n_source, smaller) <= _MOST_SUBSETS


def _longest_permuted(n_target: int) -> int:
    """The largest source for the permutation estimate: sums of few terms are far from normal."""
    return 5000 if n_target < 30 else 500 if n_target <= 2000 else 0


def _enumerated(target: Floats, source: Floats) -> float:
    # A set scores at least the source's sum when the rest scores at most the target's.
    if len(target) < len(source):
        target, source = -source, -target
    pool = np.concatenate([source, target])
    sums, last = pool, np.arange(len(pool))
    for _ in range(len(source) - 1):
        # Sets are ordered by their last member, so those that a row can extend form a prefix.
        extendable = np.searchsorted(last, np.arange(len(pool)))
        last = np.repeat(np.arange(len(pool)), extendable)
        starts = np.cumsum(extendable) - extendable
        sums = sums[np.arange(len(last)) - starts[last]] + pool[last]
    return float(np.mean(sums >= source.sum() - _ROUNDING * np.abs(source).sum()))


def _permuted(target: Floats, source: Floats, seed: int) -> Floats:
    """Reservoir sampling keeps random stand-ins for the target as the source grows row by row."""
    curve = np.empty(len(source))
    if not len(source):
        return curve
    rng = stream(seed, "set p")
    stand_ins = np.tile(np.sort(target), (_DRAWS, 1))
    excess = np.zeros(_DRAWS)
    tolerance = _ROUNDING * np.abs(target).sum()
    for size, score in enumerate(source, start=1):
        slots = rng.integers(len(target) + size, size=_DRAWS)
        draws = np.flatnonzero(slots < len(target))
        excess[draws] += score - stand_ins[draws, slots[draws]]
        stand_ins[draws, slots[draws]] = score
        curve[size - 1] = (1 + np.count_nonzero(excess <= tolerance)) / (1 + _DRAWS)
    return curve


def normal_set_p(target: Floats, source: Floats) -> Floats:
    """The finite-population normal approximation, for every prefix."""
    centre = np.median(target)
    target, source = target - centre, source - centre
    size = np.arange(1, len(source) + 1)
    pool = len(target) + size
    sums = np.cumsum(source)
    mean = (target.sum() + sums) / pool
    spread = np.maximum((target @ target + np.cumsum(source**2)) / pool - mean**2, 0)
    deviation = np.sqrt(spread * size * len(target) / (pool - 1))
    z = np.divide(
        size * mean - sums, deviation, out=np.full(len(size), np.inf), where=deviation > 0
    )
    return ndtr(z)

"""Common values that two files only write differently, such as 0.33 and 0.333333.

Where most rows hold one value, the distance between its two spellings would be the kernel's
bandwidth, and the domains would seem wholly apart.
"""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints

_MOST_ROWS = 2000
_MOSTLY, _COMMON = 0.4, 0.05
_MOST_DECIMALS = 12


def unify_roundings(X: Floats, in_target: Bools, levels: Ints) -> dict[int, tuple[float, float]]:
    """Give such values the target's spelling, in place. Returns a pair for each column changed."""
    samples = [
        np.sort(X[rows[:: -(-len(rows) // _MOST_ROWS)]], axis=0)
        for rows in (np.flatnonzero(in_target), np.flatnonzero(~in_target))
    ]
    changed: dict[int, tuple[float, float]] = {}
    mostly_constant = np.logical_or(*map(_has_a_main_value, samples))
    for column in np.flatnonzero(mostly_constant & (levels == 0)):
        ours, theirs = (side[~np.isnan(side[:, column]), column] for side in samples)
        for old, new in _spellings(ours, theirs).items():
            X[X[:, column] == old, column] = new
            changed.setdefault(int(column), (old, new))
    return changed


def _has_a_main_value(ordered: Floats) -> Bools:
    reach = (_MOSTLY * np.count_nonzero(~np.isnan(ordered), axis=0)).astype(np.int64)
    later = np.arange(len(ordered))[:, None] + reach
    same = ordered == np.take_along_axis(ordered, later.clip(max=len(ordered) - 1), axis=0)
    return (same & (later < len(ordered))).any(axis=0)


def _spellings(target: Floats, source: Floats) -> dict[float, float]:
    """From each common source value that the target lacks to the common one that it stands for."""
    found: dict[float, float] = {}
    if len(ours := _common(target)):
        both = np.concatenate([target, source])
        for old in np.setdiff1d(_common(source), target):
            new = ours[np.abs(ours - old).argmin()]
            decimals = min(_decimals(target), _decimals(source))
            if _is_rounding(old, new, decimals, both[(both != old) & (both != new)]):
                found[float(old)] = float(new)
    return found


def _common(values: Floats) -> Floats:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts >= max(2, _COMMON * len(values))]


def _decimals(values: Floats) -> int:
    """The fewest that write all the values, to single precision."""
    enough = (d for d in range(_MOST_DECIMALS) if np.allclose(values.round(d), values, 2e-7, 0))
    return next(enough, _MOST_DECIMALS)


def _is_rounding(a: float, b: float, decimals: int, others: Floats) -> bool:
    """Whether the step is within the coarser file's precision, and small for this column."""
    step, size = abs(a - b), max(abs(a), abs(b))
    if step <= 2e-7 * size and not (a.is_integer() and b.is_integer() and size < 2**24):
        return True
    # Whole numbers are seldom rounded ones: 1 against 1.4 is a step, 250 against 250.4 is not.
    precision = 0.5 * 10.0**-decimals if decimals else np.clip(0.005 * size, 0.05, 0.5)
    usual_step = np.median(np.abs(others - a)) if len(others) else max(size / 4, 1e-9)
    return bool(step <= precision * (1 + 1e-6) and step <= 0.1 * usual_step)

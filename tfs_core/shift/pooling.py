"""Both domains in one table, and the one MMD test over all of its features at once.

Common values that two files only write differently, such as 0.33 and 0.333333, are made equal.
Where most rows hold one value, the distance between its two spellings would be the kernel's
bandwidth, and the domains would seem wholly apart.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.grouping import hash_rows, mix
from tfs_core.problem.problem import BothDomains
from tfs_core.randomness import stream

_ROUNDING_ROWS = 2000
_MOSTLY, _COMMON = 0.4, 0.05
_MOST_DECIMALS = 12
JOINT_ROWS = 500
_PERMUTATIONS = 999


@dataclass(frozen=True, eq=False)
class PooledRows:
    """Labelled target rows, then unlabelled ones (class -1), then the source."""

    X: Floats
    y: Ints
    """The class or, of a number, the band among both domains' labels."""
    strata: list[Any]
    """Their names."""
    groups: Ints
    in_target: Bools
    rounded: dict[int, tuple[float, float]]
    """For a feature, a common value in the source and its spelling in the target, which `X` has."""

    @classmethod
    def of(cls, problem: BothDomains, picked: Bools | None = None) -> "PooledRows":
        """Labelled rows that were `picked` by their features count as unlabelled.

        They differ from any sample, and so from the source's rows of their class.
        """
        target, source, unlabelled = problem.target, problem.source, problem.unlabelled
        own_groups = -1 - np.arange(len(unlabelled))
        X = np.vstack([target.X, unlabelled, source.X])
        in_target = np.arange(len(X)) < len(target) + len(unlabelled)
        y = np.concatenate([target.y, source.y])
        strata = problem.outcome.strata(y)
        if picked is not None:
            strata[np.flatnonzero(picked)] = -1
        return cls(
            X,
            np.insert(strata, len(target), np.full(len(unlabelled), -1)),
            problem.outcome.stratum_names(y),
            np.concatenate([target.groups, own_groups, source.groups]),
            in_target,
            unify_roundings(X, in_target, problem.schema.levels),
        )


def unify_roundings(X: Floats, in_target: Bools, levels: Ints) -> dict[int, tuple[float, float]]:
    """Give such values the target's spelling, in place. Returns a pair for each column changed."""
    samples = [
        np.sort(X[rows[:: -(-len(rows) // _ROUNDING_ROWS)]], axis=0)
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


def far_from(reference: Floats, groups: Ints, batches: Iterable[Floats], share: float) -> Bools:
    """Which points lie further from the `reference` than `share` of its own do from each other.

    Each distance is to the nearest, and within the reference to the nearest of another group.
    """
    lengths = np.einsum("ij,ij->i", reference, reference)

    def squared_distances(points: Floats) -> Floats:
        squared = points @ (-2 * reference.T)
        squared += lengths
        squared += np.einsum("ij,ij->i", points, points)[:, None]
        return squared

    own = squared_distances(reference)
    own[groups[:, None] == groups] = np.inf
    reach = np.quantile(own.min(axis=1), share, method="higher") + 1e-6
    return np.concatenate([squared_distances(points).min(axis=1) > reach for points in batches])


def joint_test(pool: PooledRows, levels: Ints, seed: int) -> tuple[float, float, int]:
    """The biased RBF MMD², its permutation p, and the number of rows behind them.

    It takes up to 500 rows of each domain, and one of each group.
    """
    rng = stream(seed, "joint test")
    rows = _sample(pool, rng)
    squared = _squared_distances(pool.X[rows], levels)
    apart = squared[squared > 1e-9]
    kernel = np.exp(-0.5 * squared / (np.median(apart) if len(apart) else 1.0))

    in_target = pool.in_target[rows]
    contrast = np.where(in_target, 1 / in_target.sum(), -1 / (~in_target).sum())
    contrasts = rng.permuted(np.tile(contrast, (_PERMUTATIONS, 1)), axis=1)
    observed = max(0.0, float(contrast @ kernel @ contrast))
    null = np.einsum("ij,ij->i", contrasts @ kernel, contrasts)
    p = (1 + int(np.count_nonzero(null >= observed - 1e-12))) / (1 + _PERMUTATIONS)
    return observed, p, len(rows)


def _sample(pool: PooledRows, rng: np.random.Generator) -> Ints:
    """Drawn by a seeded hash of content, so that equal domains give equal samples."""
    content = hash_rows(pool.X, (None,) * pool.X.shape[1])
    # Equal rows that are not copies must not all enter, or stay out, as one.
    repeat = pd.Series(content).groupby([content, pool.in_target]).cumcount().to_numpy(np.uint64)
    order = np.argsort(mix(content, repeat + rng.integers(2**63, dtype=np.uint64)), kind="stable")
    sides = [order[pool.in_target[order]], order[~pool.in_target[order]]]
    return np.concatenate(
        [rows[~pd.Series(pool.groups[rows]).duplicated()][:JOINT_ROWS] for rows in sides]
    )


def _squared_distances(X: Floats, levels: Ints) -> Floats:
    """Numbers are standardised over both domains, with gaps at the mean. A mismatch adds 2."""
    numbers = pd.DataFrame(X[:, levels == 0])
    spread = numbers.std(ddof=0).where(numbers.max() > numbers.min())
    z = np.nan_to_num(((numbers - numbers.mean()) / spread).to_numpy())
    lengths = np.einsum("ij,ij->i", z, z)
    squared = np.maximum(lengths[:, None] + lengths - 2 * z @ z.T, 0)
    for codes in np.nan_to_num(X[:, levels > 0], nan=-1).T:
        squared += 2.0 * (codes[:, None] != codes)
    return squared

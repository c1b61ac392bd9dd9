"""One MMD test over all features at once, which also sees a change in how they go together."""

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.grouping import hash_rows, mix
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream
from tfs_core.shift.pooling import Pool

JOINT_ROWS = 500
_PERMUTATIONS = 999


def joint_test(problem: Problem, seed: int = 0) -> tuple[float, float, int]:
    """The biased RBF MMD², its permutation p, and the number of rows behind them.

    It takes up to 500 rows of each domain, and one of each group.
    """
    pool, rng = Pool.of(problem), stream(seed, "joint test")
    rows = _sample(pool, rng)
    squared = _squared_distances(pool.X[rows], problem.schema.levels)
    apart = squared[squared > 1e-9]
    kernel = np.exp(-0.5 * squared / (np.median(apart) if len(apart) else 1.0))

    in_target = pool.in_target[rows]
    contrast = np.where(in_target, 1 / in_target.sum(), -1 / (~in_target).sum())
    contrasts = rng.permuted(np.tile(contrast, (_PERMUTATIONS, 1)), axis=1)
    observed = max(0.0, float(contrast @ kernel @ contrast))
    null = np.einsum("ij,ij->i", contrasts @ kernel, contrasts)
    p = (1 + int(np.count_nonzero(null >= observed - 1e-12))) / (1 + _PERMUTATIONS)
    return observed, p, len(rows)


def _sample(pool: Pool, rng: np.random.Generator) -> Ints:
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

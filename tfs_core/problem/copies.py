"""Which rows are copies of one another, and which are equal only by chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc, betaincinv

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.grouping import hash_rows, link_rows

# Below this chance that a row has an equal by coincidence, all equal rows are copies.
_CHANCE_TWIN = 0.01
# Above it, the target must have so many twins that chance would give them this seldom.
_UNLIKELY = 0.001
# Even then, more equal rows than this are a common kind of row.
_MOST_COPIES = 6


def find_copies(X: Floats, n_target: int, origin: Ints | None = None) -> Ints:
    """A number for each row, which it shares with its copies. The target's rows come first.

    `origin` numbers the source of each later row. One that lacks columns is matched on the rest.
    """
    # One file may hold in single precision what another holds in double.
    with np.errstate(over="ignore"):
        rounded = X.astype(np.float32).astype(np.float64)
    keys = [_copy_key(rounded, n_target)]
    for rows, columns in _partial_sources(rounded, n_target, origin):
        key = _copy_key(rounded[np.ix_(rows, columns)], n_target)
        keys.append(np.full(len(X), -1))
        # Among themselves, target rows are told apart by all columns.
        keys[-1][rows] = np.where(np.isin(key, key[n_target:]), key, -1)
    return link_rows(len(X), keys)


def _partial_sources(X: Floats, n_target: int, origin: Ints | None) -> Iterator[tuple[Ints, Ints]]:
    """For each source that lacks a column: the target's rows and its own, and what it has."""
    for source in () if origin is None else np.unique(origin):
        rows = n_target + np.flatnonzero(origin == source)
        present = np.flatnonzero(~np.isnan(X[rows]).all(axis=0))
        if len(present) < X.shape[1]:
            yield np.concatenate([np.arange(n_target), rows]), present


def _copy_key(X: Floats, n_target: int) -> Ints:
    """Equal for copies, and -1 for a row that is taken to have none."""
    kinds, distinct = pd.factorize(hash_rows(X, (None,) * X.shape[1]))
    if len(distinct) == len(X) or _chance_twins_are_rare(X):
        return kinds
    sizes = np.bincount(kinds)[kinds]
    excess = _has_excess_twins(int(np.count_nonzero(sizes[:n_target] > 1)), kinds, n_target)
    return np.where(excess & (sizes <= _MOST_COPIES), kinds, -1)


def _chance_twins_are_rare(X: Floats) -> bool:
    chance = float(len(X))
    for column in X.T:
        shares = np.unique(column, return_counts=True)[1] / len(X)
        chance *= float(shares @ shares)
        if chance < _CHANCE_TWIN:
            return True
    return False


def _has_excess_twins(twinned: int, kinds: Ints, n_target: int) -> bool:
    """Whether far more target rows have an equal than the source's own rows lead one to expect.

    Unlike a count of the possible rows, this holds when columns depend on each other.
    """
    n_source = len(kinds) - n_target
    alone = np.count_nonzero(np.bincount(kinds[n_target:]) == 1)
    if not (alone and twinned):
        return False
    least_alone = betaincinv(alone, n_source - alone + 1, _UNLIKELY)
    chance = 1 - least_alone ** (len(kinds) / n_source)
    return bool(bdtrc(twinned - 1, n_target, chance) < _UNLIKELY)

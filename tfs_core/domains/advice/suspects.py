"""Tests that pick out suspect columns, each over a whole matrix at once."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.association import explained_ranks

_MISSING_CODES = (0, -1, -9, -99, -999, -9999, -99999, 99, 999, 9999, 99999, 999999)


def missing_codes(X: Floats) -> dict[int, list[int]]:
    """Per column, a lowest or highest value that is a usual code and lies apart from the rest."""
    found: dict[int, list[int]] = {}
    for ends in (np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)):
        for column in np.flatnonzero(np.isin(ends, _MISSING_CODES)):
            values = X[:, column]
            rest = np.sort(values[(values != ends[column]) & ~np.isnan(values)])
            if len(rest) >= 10 and _lies_apart(ends[column], rest):
                found.setdefault(int(column), []).append(int(ends[column]))
    return found


def _lies_apart(code: float, rest: Floats) -> bool:
    distinct = 1 + np.count_nonzero(np.diff(rest))
    if distinct > 1 and code <= -9 and rest[0] >= 0:
        return True
    if distinct < 10:
        return bool(distinct > 1 and code >= 99 and code > 5 * np.abs(rest).max())
    low, lower, upper, high = rest[(np.array([0.02, 0.25, 0.75, 0.98]) * len(rest)).astype(int)]
    gap, reach = (rest[0] - code, low - code) if code < rest[0] else (code - rest[-1], code - high)
    if code > 0:
        return bool(gap > (rest[-1] - rest[0]) / 2 and reach > 1.5 * (upper - lower))
    return bool(gap > (upper - lower) / 2 and reach > 1.5 * (upper - lower))


def settles_class(X: Floats, y: Ints, levels: Ints) -> tuple[Floats, Bools]:
    """Per column, how far it alone settles the class (0 to 1), and whether that is beyond chance.

    For a number this is the share of its ranks' variance that lies between classes, against the
    most that there could be; with two classes, that is (2 AUC - 1)². For a category
    it is the share of the label's Gini impurity that it explains.
    """
    members = (y[:, None] == np.unique(y)).astype(np.float64)
    n_rows, n_classes = members.shape
    if n_classes < 2 or n_rows < 3 * n_classes:
        return np.full(X.shape[1], np.nan), np.zeros(X.shape[1], dtype=bool)
    sizes = members.sum(axis=0)

    def between(ranks: Floats) -> Floats:
        return ((members.T @ ranks) ** 2 / sizes[:, None]).sum(axis=0)

    ranks = _centred_ranks(X)
    total = np.maximum((ranks**2).sum(axis=0), 1e-12)
    most = between(_centred_ranks(y.astype(np.float64)))
    explained = between(ranks) / total
    strength = explained * total / np.minimum(total, most)
    freedom = np.full(X.shape[1], n_classes - 1)

    for column in np.flatnonzero(levels):
        codes = np.unique(X[:, column], return_inverse=True)[1]
        table = np.zeros((codes.max() + 1, n_classes))
        np.add.at(table, codes, members)
        pure, base = (table**2 / table.sum(axis=1, keepdims=True)).sum(), sizes @ sizes / n_rows
        strength[column] = explained[column] = (pure - base) / (n_rows - base)
        freedom[column] *= max(1, len(table) - 1)
        explained[column] *= n_classes - 1
    return strength, chdtrc(freedom, (n_rows - 1) * explained) < 0.01 / X.shape[1]


def settles_number(X: Floats, y: Floats, levels: Ints) -> tuple[Floats, Bools]:
    """The same for a number: the share of its ranks' variance that a column's ranks explain."""
    if len(y) < 10 or not np.ptp(y):
        return np.full(X.shape[1], np.nan), np.zeros(X.shape[1], dtype=bool)
    explained, freedom = explained_ranks(X, y, levels)
    return explained, chdtrc(
        freedom, ((~np.isnan(X)).sum(axis=0) - 1) * explained
    ) < 0.01 / X.shape[1]


def _centred_ranks(X: Floats) -> Floats:
    return pd.DataFrame(X).rank(na_option="top").to_numpy() - (len(X) + 1) / 2


def counts_rows(X: Floats) -> Bools:
    """Per column, whether it holds whole numbers that never repeat, as row numbers do.

    They must run one way, or lie so close together that measurements would all but surely repeat.
    """
    found = (np.round(X) == X).all(axis=0) & (len(X) >= 10)
    whole = X[:, found]
    steps, gaps = np.diff(whole, axis=0), np.diff(np.sort(whole, axis=0), axis=0)
    in_order = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
    expected_repeats = len(X) * (len(X) - 1) / 2 / (gaps.sum(axis=0) + 1)
    found[found] = in_order | ((gaps > 0).all(axis=0) & (expected_repeats >= 10))
    return found

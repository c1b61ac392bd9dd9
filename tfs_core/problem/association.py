"""How closely each feature, alone, follows the label."""

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints, Labels


def thinned(rows: Labels, most: int = 5000) -> Labels:
    """Evenly spaced rows, as many as a rough statistic needs."""
    return rows[:: -(-len(rows) // most) or 1]


def explained_share(X: Floats, y: Labels, levels: Ints, classes: bool) -> tuple[Floats, Ints]:
    """Per feature, a share of variance from 0 to 1, and its degrees of freedom.

    Between two numbers that is Spearman's ρ². Between a number and groups, be they classes or
    categories, it is the share of the number's rank variance that lies between the groups (η²).
    Between categories and classes, it is the share of the label's Gini impurity that they explain
    (Goodman and Kruskal's τ). Rows where the feature has a gap do not count.
    """
    known = ~np.isnan(X)

    def centred_ranks(values: Floats) -> Floats:
        ranks = pd.DataFrame(values).rank().to_numpy()
        return np.where(known, ranks - (known.sum(axis=0) + 1) / 2, 0.0)

    ranks = centred_ranks(X)
    freedom = np.ones(X.shape[1], dtype=np.int64)
    if classes:
        members = (y[:, None] == np.unique(y)).astype(np.float64)
        sizes = members.T @ known
        between = ((members.T @ ranks) ** 2 / np.maximum(sizes, 1)).sum(axis=0)
        share = between / np.maximum((ranks**2).sum(axis=0), 1e-12)
        freedom[:] = np.maximum(np.count_nonzero(sizes, axis=0) - 1, 1)
    else:
        own = centred_ranks(np.where(known, y[:, None], np.nan))
        spreads = (ranks**2).sum(axis=0) * (own**2).sum(axis=0)
        share = (own * ranks).sum(axis=0) ** 2 / np.maximum(spreads, 1e-12)
    for feature in np.flatnonzero(levels * known.any(axis=0)):
        rows = known[:, feature]
        codes = np.unique(X[rows, feature], return_inverse=True)[1]
        label = members[rows] - members[rows].mean(axis=0) if classes else own[rows, feature, None]
        between = sum(np.bincount(codes, part) ** 2 / np.bincount(codes) for part in label.T)
        share[feature] = np.sum(between) / max(np.sum(label**2), 1e-12)
        freedom[feature] = max(1, codes.max())
    return np.minimum(share, 1), freedom


def adjusted_share(X: Floats, y: Labels, levels: Ints, classes: bool) -> Floats:
    """`explained_share` less what chance gives, as in the adjusted R². NaN if `y` is constant."""
    if len(np.unique(y)) < 2:
        return np.full(X.shape[1], np.nan)
    share, freedom = explained_share(X, y, levels, classes)
    free = (~np.isnan(X)).sum(axis=0) - 1
    adjusted = 1 - (1 - share) * free / np.maximum(free - freedom, 1)
    return np.where(free > freedom, adjusted.clip(0, 1), 0.0)

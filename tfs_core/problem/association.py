"""How closely each feature, alone, follows a label that is a number."""

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints


def explained_ranks(X: Floats, y: Floats, levels: Ints) -> tuple[Floats, Ints]:
    """Per feature, the share of the variance of the label's ranks that it explains, and with how
    many degrees of freedom.

    For a number that is Spearman's ρ², for a category the correlation ratio η². Rows where the
    feature has a gap do not count.
    """
    known = ~np.isnan(X)

    def centred_ranks(values: Floats) -> Floats:
        ranks = pd.DataFrame(values).rank().to_numpy()
        return np.where(known, ranks - (known.sum(axis=0) + 1) / 2, 0.0)

    ranks, own = centred_ranks(X), centred_ranks(np.where(known, y[:, None], np.nan))
    explained = (own * ranks).sum(axis=0) ** 2 / np.maximum((ranks**2).sum(axis=0), 1e-12)
    freedom = np.ones(X.shape[1], dtype=np.int64)
    for feature in np.flatnonzero(levels * known.any(axis=0)):
        rows = known[:, feature]
        codes = np.unique(X[rows, feature], return_inverse=True)[1]
        sums = np.bincount(codes, own[rows, feature])
        explained[feature] = (sums**2 / np.bincount(codes)).sum()
        freedom[feature] = max(1, codes.max())
    return np.minimum(explained / np.maximum((own**2).sum(axis=0), 1e-12), 1), freedom

"""One table into a source and a target."""

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.randomness import stream


def random_share(n_rows: int, share: float, seed: int, strata: pd.Series | None = None) -> Bools:
    """Mark a random `share` of the rows, evenly over the strata."""
    order = stream(seed, "random split").permutation(n_rows)
    if strata is not None:
        order = order[np.argsort(pd.factorize(strata)[0][order], kind="stable")]
    chosen = np.zeros(n_rows, dtype=bool)
    chosen[order] = np.diff(np.floor(np.arange(n_rows + 1) * share + 0.5)) > 0
    return chosen

"""Algorithm 1 without its curves, for a search that cuts thousands of times."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel


def reaching_mean_p(
    target: Floats, source: Floats, tie_rank: Ints, tie_weight: float, level: float
) -> Bools:
    """Mark the rows kept. Of those tied at the cut, a low `tie_rank` goes first."""
    ordered = np.sort(source)
    count = _longest_prefix(np.sort(target), ordered, tie_weight, level)
    if count == 0:
        return np.zeros(len(source), dtype=bool)
    kept = source <= ordered[count - 1]
    if surplus := np.count_nonzero(kept) - count:
        tied = np.flatnonzero(source == ordered[count - 1])
        kept[tied[np.argsort(tie_rank[tied])[-surplus:]]] = False
    return kept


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

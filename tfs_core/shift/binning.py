"""Features as bins, which makes the cost of an MMD linear in the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfs_core.arrays import Floats, Ints

_QUANTILES = 100
_LATER, _EARLIER = np.tril_indices(_QUANTILES, -1)
_MOST_CATEGORIES = 255
# So many bandwidths apart, the RBF kernel is the equality kernel.
_CATEGORY_SPACING = 100.0


@dataclass(frozen=True, eq=False)
class Binned:
    bins: NDArray[np.int16]
    """(features, rows). Bin 0 holds the gaps."""
    places: Floats
    """(features, bins): the mean of each bin's values, in bandwidths."""
    n_bins: Ints

    def take(self, rows: Ints) -> "Binned":
        return Binned(self.bins.take(rows, axis=1), self.places, self.n_bins)


def bin_features(X: Floats, levels: Ints) -> Binned:
    """Bins are an eighth of the bandwidth wide, and widen slowly in the far tails."""
    bins = np.zeros(X.shape[::-1], dtype=np.int16)
    places = []
    for feature, n_levels in enumerate(levels):
        column = np.ascontiguousarray(X[:, feature])
        known = ~np.isnan(column)
        if known.any():
            cut = _bin_categories if n_levels else _bin_numbers
            found, where = cut(column[known])
            bins[feature, known] = found + 1
        else:
            where = np.zeros(0)
        places.append(where)
    n_bins = np.array([len(where) + 1 for where in places], dtype=np.int64)
    padded = np.zeros((len(places), n_bins.max(initial=1)))
    for row, where in zip(padded, places, strict=True):
        row[1 : len(where) + 1] = where
    return Binned(bins, padded, n_bins)


def bandwidth(ordered: Floats) -> float:
    """The median distance between sorted values; past 100 of them, between their percentiles.

    Where most values are equal it is the median of the distances that are not 0.
    """
    count = min(len(ordered), _QUANTILES)
    points = ordered[((np.arange(count) + 0.5) * len(ordered) / count).astype(np.int64)]
    pairs = count * (count - 1) // 2
    differences = points.take(_LATER[:pairs]) - points.take(_EARLIER[:pairs])
    apart = differences[differences > 0]
    if not len(apart):
        return float(ordered[-1] - ordered[0]) or 1.0
    middle = pairs // 2 - (pairs - len(apart))
    rank = middle if middle >= 0 else len(apart) // 2
    return float(np.partition(apart, rank)[rank])


def _bin_numbers(values: Floats) -> tuple[Ints, Floats]:
    ordered = np.sort(values)
    z = (values - ordered[len(ordered) // 2]) / bandwidth(ordered)
    cells = np.rint(64 * np.arcsinh(z / 8)).clip(-400, 400).astype(np.int64)
    cells -= cells.min()
    sizes = np.bincount(cells)
    used = sizes > 0
    return (np.cumsum(used) - 1)[cells], np.bincount(cells, z)[used] / sizes[used]


def _bin_categories(codes: Floats) -> tuple[Ints, Floats]:
    """Past 255 categories, the rarest share a bin."""
    _, found, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=_MOST_CATEGORIES)
    return rank[found], np.arange(rank.max() + 1) * _CATEGORY_SPACING

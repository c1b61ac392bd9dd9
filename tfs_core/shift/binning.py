"""Features as bins, which makes the cost of an MMD linear in the rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel, kernel_part

_QUANTILES = 100
_FARTHEST_CELL = 400
_MOST_CATEGORIES = 255
_CELLS_AT_ONCE = 100_000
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
    n_bins = np.ones(len(levels), dtype=np.int64)
    places = np.zeros((len(levels), 1 + min(len(X), 2 * _FARTHEST_CELL + 1)))
    numbers, width = np.flatnonzero(levels == 0), 1 + _CELLS_AT_ONCE // max(1, len(X))
    for start in range(0, len(numbers), width):
        features = numbers[start : start + width]
        z = np.ascontiguousarray(X.T[features])
        _in_bandwidths(z, np.sort(z))
        _in_cells(z, np.arcsinh(z / 8), features, bins, places, n_bins)
    for feature in np.flatnonzero(levels):
        if (known := ~np.isnan(X[:, feature])).any():
            found, where = _bin_categories(X[known, feature])
            bins[feature, known], n_bins[feature] = found + 1, len(where) + 1
            places[feature, 1 : len(where) + 1] = where
    return Binned(bins, places[:, : n_bins.max(initial=1)].copy(), n_bins)


@kernel
def bandwidth(ordered: Floats) -> float:
    """The median distance between sorted values; past 100 of them, between their percentiles.

    Where most values are equal it is the median of the distances that are not 0.
    """
    count = min(len(ordered), _QUANTILES)
    points = np.empty(count)
    for at in range(count):
        points[at] = ordered[int((at + 0.5) * len(ordered) / count)]
    pairs, equal = count * (count - 1) // 2, _pairs_within(points, 0.0)[0]
    if equal == pairs:
        return ordered[-1] - ordered[0] if ordered[-1] > ordered[0] else 1.0
    rank = pairs // 2 if pairs // 2 >= equal else (pairs + equal) // 2
    # Bisection, whose bounds jump to distances that occur.
    low, high = 0.0, points[-1] - points[0]
    while low < high:
        middle = (low + high) / 2
        within, farthest, next_out = _pairs_within(points, middle if middle < high else low)
        low, high = (low, farthest) if within > rank else (next_out, high)
    return high


@kernel_part
def _pairs_within(points: Floats, reach: float) -> tuple[int, float, float]:
    """How many there are, the largest distance among them, and the least among the others."""
    within, farthest, next_out, first = 0, 0.0, np.inf, 0
    for last in range(len(points)):
        while points[last] - points[first] > reach:
            first += 1
        within += last - first
        farthest = max(farthest, points[last] - points[first])
        if first:
            next_out = min(next_out, points[last] - points[first - 1])
    return within, farthest, next_out


@kernel
def _in_bandwidths(lines: Floats, ordered: Floats) -> None:
    """Turn each line's values into their distances from its median. Gaps are sorted last."""
    for line in range(len(lines)):
        known = lines.shape[1]
        while known and np.isnan(ordered[line, known - 1]):
            known -= 1
        if known:
            middle, unit = ordered[line, known // 2], bandwidth(ordered[line, :known])
            for row in range(lines.shape[1]):
                lines[line, row] = (lines[line, row] - middle) / unit


@kernel
def _in_cells(
    z: Floats,
    squeezed: Floats,
    features: Ints,
    bins: NDArray[np.int16],
    places: Floats,
    n_bins: Ints,
) -> None:
    """Enter each value's number among the cells in use, and the mean of each of those."""
    for line in range(len(features)):
        feature, sums = features[line], np.zeros(2 * _FARTHEST_CELL + 2)
        numbers = np.zeros(len(sums), dtype=np.int64)
        for row in range(z.shape[1]):
            if not np.isnan(z[line, row]):
                cell = min(max(np.rint(64 * squeezed[line, row]), -_FARTHEST_CELL), _FARTHEST_CELL)
                bins[feature, row] = at = int(cell) + _FARTHEST_CELL + 1
                sums[at] += z[line, row]
                numbers[at] += 1
        for at in range(len(sums)):
            if numbers[at]:
                places[feature, n_bins[feature]] = sums[at] / numbers[at]
                numbers[at] = n_bins[feature]
                n_bins[feature] += 1
        for row in range(z.shape[1]):
            bins[feature, row] = numbers[bins[feature, row]]


def _bin_categories(codes: Floats) -> tuple[Ints, Floats]:
    """Past 255 categories, the rarest share a bin."""
    _, found, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=_MOST_CATEGORIES)
    return rank[found], np.arange(rank.max() + 1) * _CATEGORY_SPACING

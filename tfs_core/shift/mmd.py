"""Permutation tests of each feature's MMD. Features are binned, so the cost is linear in rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.jit import kernel, kernel_part

_QUANTILES = 100
_FARTHEST_CELL = 400
_MOST_CATEGORIES = 255
_CELLS_AT_ONCE = 100_000
# So many bandwidths apart, the RBF kernel is the equality kernel.
_CATEGORY_SPACING = 100.0
_ROUNDING = 1e-13
_MANY_FEATURES = 500
_LEAST_FOR_SMALL_P = 999
_SETTLED = 20
_SMALLEST_Q_IN_REACH = 0.025
_ROWS_AT_ONCE = 2_000_000
_DRAWS_AT_ONCE = 120
_MOST_IN_BYTE = 255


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


def permutation_tests(
    binned: Binned,
    in_target: Bools,
    groups: Ints,
    rng: np.random.Generator,
    n_tests: int,
    stopped: Callable[[], bool] = lambda: False,
) -> pd.DataFrame:
    """Each feature's biased MMD², and p = (1 + permutations as large) / (1 + permutations).

    A group's rows in one domain change sides together. A feature leaves once 20 permutations have
    matched it. The others go on until a correction for `n_tests` could give them a q of 0.025.
    """
    side = in_target if in_target.mean() <= 0.5 else ~in_target
    units = pd.factorize(groups * 2 + side)[0]
    unit_rows = np.argsort(units, kind="stable")
    unit_starts = np.concatenate([[0], np.cumsum(np.bincount(units))])
    drawn = np.unique(units[side])
    totals = np.zeros(binned.places.shape)
    _count_bins(binned.bins, totals)

    def statistics(features: Ints, draws: Ints) -> tuple[Floats, Floats]:
        mmd2, weight = np.zeros((2, len(features), len(draws)))
        tables = binned.bins, binned.places, totals
        _binned_mmd2(*tables, features, *_rows_of(draws, unit_starts, unit_rows), mmd2, weight)
        return mmd2, weight

    active = np.arange(len(binned.bins))
    as_large, permutations = np.zeros((2, len(active)), dtype=np.int64)
    first_round = 199 if len(active) < _MANY_FEATURES else 59
    deck, done, wanted = np.arange(len(unit_starts) - 1), 0, first_round
    while len(active) and done < wanted:
        fits = max(1, _ROWS_AT_ONCE // max(int(side.sum()), len(active)))
        draws = np.empty((min(max(done, first_round), wanted - done, fits), len(drawn)), np.int64)
        _draw_units(deck, rng.random(draws.shape), draws)
        if done:
            null = np.multiply(*statistics(active, draws))
        else:
            # The true split goes with the first round, which spares one kernel matrix a feature.
            found, weights = statistics(active, np.vstack([drawn, draws]))
            mmd2, weight, null = found[:, 0], weights[:, 0], (found * weights)[:, 1:]
            # Weighted by the rows behind it, as gaps and groups make their number vary.
            observed = mmd2 * weight * (1 - 1e-9) - 1e-12
        done += len(draws)
        as_large[active] += np.count_nonzero(null >= observed[active, None], axis=1)
        permutations[active] = done
        if done >= first_round:
            active = active[as_large[active] < _SETTLED]
            needed = n_tests / _SMALLEST_Q_IN_REACH / max(1, len(active))
            wanted = max(_LEAST_FOR_SMALL_P, int(needed))
        if stopped():
            break
    p = np.where(weight > 0, (1 + as_large) / (1 + permutations), 1.0)
    return pd.DataFrame({"mmd2": mmd2, "p": p, "permutations": permutations})


def _rows_of(draws: Ints, unit_starts: Ints, unit_rows: Ints) -> tuple[NDArray[np.uint32], Ints]:
    """The rows of all the draws, end to end, and where each draw starts among them."""
    if len(unit_rows) == len(unit_starts) - 1:
        starts = np.arange(len(draws) + 1) * draws.shape[1]
        return unit_rows.astype(np.uint32)[draws.ravel()], starts
    first = unit_starts[draws.ravel()]
    sizes = unit_starts[draws.ravel() + 1] - first
    ends = np.cumsum(sizes)
    entries = np.repeat(first - (ends - sizes), sizes) + np.arange(sizes.sum())
    starts = np.concatenate([[0], np.cumsum(sizes.reshape(draws.shape).sum(axis=1))])
    return unit_rows[entries].astype(np.uint32), starts


@kernel
def _draw_units(deck: Ints, uniforms: Floats, draws: Ints) -> None:
    """Each row of `draws` is a sample without replacement: a partial Fisher-Yates shuffle."""
    for draw in range(draws.shape[0]):
        for slot in range(draws.shape[1]):
            pick = slot + int(uniforms[draw, slot] * (len(deck) - slot))
            deck[slot], deck[pick] = deck[pick], deck[slot]
            draws[draw, slot] = deck[slot]


@kernel
def _count_bins(bins: NDArray[np.int16], totals: Floats) -> None:
    for feature in range(len(bins)):
        for row in range(bins.shape[1]):
            totals[feature, bins[feature, row]] += 1.0


@kernel_part
def _marks(
    rows: NDArray[np.uint32], starts: Ints, n_rows: int, n_features: int
) -> NDArray[np.uint64]:
    """(blocks of draws, rows, words), with a byte for each draw: 1 if it holds the row.

    One addition then counts eight draws. Empty where a count may not fit a byte, or it cannot pay.
    """
    n_draws = len(starts) - 1 if n_rows <= _MOST_IN_BYTE and n_features > 2 else 0
    marks = np.zeros((-(-n_draws // _DRAWS_AT_ONCE), n_rows, _DRAWS_AT_ONCE), dtype=np.uint8)
    for draw in range(n_draws):
        block, place = marks[draw // _DRAWS_AT_ONCE], np.uint64(draw % _DRAWS_AT_ONCE)
        for entry in range(np.uint64(starts[draw]), np.uint64(starts[draw + 1])):
            block[rows[entry], place] = 1
    return marks.view(np.uint64)


@kernel_part
def _count_marks(marks: NDArray[np.uint64], own: NDArray[np.uint16], counts: Floats) -> None:
    words = np.zeros((len(counts), _DRAWS_AT_ONCE // 8), dtype=np.uint64)
    for row in range(len(own)):
        at = own[row]
        for word in range(_DRAWS_AT_ONCE // 8):
            words[at, word] += marks[row, word]
    tallies = words.view(np.uint8)
    for a in range(len(counts)):
        for draw in range(counts.shape[1]):
            counts[a, draw] = tallies[a, draw]


@kernel
def _binned_mmd2(
    bins: NDArray[np.int16],
    places: Floats,
    totals: Floats,
    features: Ints,
    rows: NDArray[np.uint32],
    starts: Ints,
    mmd2: Floats,
    weight: Floats,
) -> None:
    """MMD² between m drawn rows with histogram c and the n others: cᵀKc / w², w = m·n / (m + n).

    K is exp(−(a − b)² / 2) over the bins' places, centred on all rows. Centring removes the
    others from the formula, so that many draws are one matrix product.
    """
    marks = _marks(rows, starts, bins.shape[1], len(features))
    dense = np.zeros(totals.shape[1], dtype=np.uint64)
    own = np.empty(bins.shape[1], dtype=np.uint16)
    at, held = np.zeros(len(dense)), np.zeros(len(dense))
    for slot in range(len(features)):
        # Bins that none of these rows fall in are left out. The gaps keep number 0.
        feature, size, known, grand_mean = features[slot], 1, 0.0, 0.0
        for a in range(1, len(dense)):
            if totals[feature, a]:
                dense[a], at[size], held[size] = size, places[feature, a], totals[feature, a]
                known += held[size]
                size += 1
        work, row_means = np.zeros((size, size)), np.zeros(size)
        for row in range(len(own)):
            own[row] = dense[np.uint16(bins[feature, row])]
        for a in range(1, size):
            work[a, a] = 1.0
            for b in range(1, a):
                work[a, b] = work[b, a] = np.exp(-0.5 * (at[a] - at[b]) ** 2)
        for a in range(1, size):
            total = 0.0
            for b in range(1, size):
                total += work[a, b] * held[b]
            row_means[a] = total / known
            grand_mean += row_means[a] * held[a] / known
        for a in range(1, size):
            for b in range(1, size):
                work[a, b] += grand_mean - row_means[a] - row_means[b]

        for first in range(0, len(starts) - 1, _DRAWS_AT_ONCE):
            count = min(_DRAWS_AT_ONCE, len(starts) - 1 - first)
            counts, forms = np.zeros((size, count)), np.zeros(count)
            if len(marks):
                _count_marks(marks[first // _DRAWS_AT_ONCE], own, counts)
            else:
                for draw in range(count):
                    begin, end = starts[first + draw], starts[first + draw + 1]
                    for entry in range(np.uint64(begin), np.uint64(end)):
                        counts[own[rows[entry]], np.uint64(draw)] += 1.0
            smoothed = np.dot(work, counts)
            for a in range(size):
                for draw in range(count):
                    forms[draw] += counts[a, draw] * smoothed[a, draw]
            for draw in range(count):
                place = np.uint64(first + draw)
                inside = starts[place + np.uint64(1)] - starts[place] - counts[0, draw]
                w = weight[slot, place] = inside * (known - inside) / max(known, 1.0)
                shows = (w > 0) & (forms[draw] > _ROUNDING * w * w)
                mmd2[slot, place] = forms[draw] / (w * w) if shows else 0.0

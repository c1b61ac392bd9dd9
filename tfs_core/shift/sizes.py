"""How far a feature moved, in standard deviations, and how, in the user's own units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.problem.outcome import rounded

NEGLIGIBLE = "negligible"
MAGNITUDES = {NEGLIGIBLE: 0.0, "small": 0.1, "moderate": 0.3, "large": 0.8}
"""The size from which each word holds."""

_MOST_STEPS = 2000
_MOST_CELLS = 2_000_000
# In spans of the middle 90%. Further out, one stray value would be the whole standard deviation.
_FURTHEST = 3.0
_COMMON_GAP, _COMMON_ROWS = 0.2, 5


class _Change(NamedTuple):
    size: float
    direction: str
    change: str


_UNKNOWN = _Change(np.nan, "", "")


def magnitudes(sizes: pd.Series) -> pd.Series:
    words = pd.cut(sizes, [*MAGNITUDES.values(), np.inf], right=False, labels=list(MAGNITUDES))
    return words.astype(object).fillna("").astype("str")


def changes(
    X: Floats,
    source: Ints,
    target: Ints,
    names: Sequence[str],
    categories: Sequence[tuple[str, ...] | None],
) -> pd.DataFrame:
    """A row per column of `X`, between two sets of its rows: size, direction and change."""
    found = [_UNKNOWN] * len(names)
    if len(source) and len(target):
        numbers = np.flatnonzero([each is None for each in categories])
        width = max(1, _MOST_CELLS // (len(source) + len(target)))
        for start in range(0, len(numbers), width):
            columns = numbers[start : start + width]
            block = X.T[columns]
            pair = _Numbers(block.take(source, axis=1), block.take(target, axis=1))
            for place, column in enumerate(columns):
                found[column] = pair.change(place, names[column])
        for column, levels in enumerate(categories):
            if levels:
                codes = X[source, column], X[target, column]
                found[column] = _of_categories(names[column], levels, *codes)
    return pd.DataFrame(found, columns=_Change._fields)


class _Numbers:
    """Several numeric features, a line each, in the source (0) and the target (1)."""

    def __init__(self, source: Floats, target: Floats) -> None:
        self._sides = [np.sort(source), np.sort(target)]
        self._known = np.array([np.count_nonzero(~np.isnan(s), axis=1) for s in self._sides])
        # Both quantile functions are flat between these steps, so for few rows the sum is exact.
        counts = [min(side.shape[1], _MOST_STEPS) for side in self._sides]
        steps = np.union1d(*(np.arange(count + 1) / count for count in counts))
        widths, curves = np.diff(steps), self._at((steps[1:] + steps[:-1]) / 2)

        ends = self._at(np.array([0.05, 0.95]))
        low, high = ends[..., :1].min(axis=0), ends[..., 1:].max(axis=0)
        reach = np.where(high > low, _FURTHEST * (high - low), np.inf)
        curves = curves.clip(low - reach, high + reach)
        # From a value that occurs, so that a constant has no spread at all.
        centred = curves - curves[..., :1]
        spread = np.sqrt(np.mean((centred - (centred @ widths)[..., None]) ** 2 @ widths, axis=0))
        distance = np.abs(curves[1] - curves[0]) @ widths
        # Two different constants lie two of their common standard deviations apart.
        size = np.divide(distance, spread, out=2.0 * (distance > 0), where=spread > 0)
        self._size = np.where(self._known.all(axis=0), size, np.nan).tolist()
        self._distance, self._drift = distance.tolist(), ((curves[1] - curves[0]) @ widths).tolist()
        self._tails = self._at(np.array([0.1, 0.9])).transpose(1, 0, 2).tolist()
        self._medians = self._at(np.array([0.5 - 1e-9, 0.5 + 1e-9])).mean(axis=2).T.tolist()
        self._find_common([_commonest(curve) for curve in curves])

    def _at(self, levels: Floats) -> Floats:
        """Quantiles (domains, features, levels). Gaps are sorted last."""
        places = (self._known[..., None] * levels).astype(np.int64)
        return np.array(
            [np.take_along_axis(s, at, axis=1) for s, at in zip(self._sides, places, strict=True)]
        )

    def _find_common(self, candidates: list[Floats]) -> None:
        """Of each domain's commonest value, the one whose shares differ more."""
        counts = np.array(
            [[(side == v[:, None]).sum(axis=1) for side in self._sides] for v in candidates]
        )
        shares = counts / np.maximum(self._known, 1)
        gaps = np.abs(shares[:, 1] - shares[:, 0]) * (counts.max(axis=1) >= _COMMON_ROWS)
        best, every = gaps.argmax(axis=0), np.arange(gaps.shape[1])
        self._common = np.array(candidates)[best, every].tolist()
        self._shares, self._gap = shares[best, :, every].tolist(), gaps[best, every].tolist()

    def change(self, at: int, name: str) -> _Change:
        size, distance, drift = self._size[at], self._distance[at], self._drift[at]
        if math.isnan(size):
            return _UNKNOWN
        if size == 0:
            return _Change(0.0, "same", f"{name} is distributed alike in both")
        (old, new), (before, after) = self._medians[at], self._tails[at]
        widening = (after[1] - after[0]) - (before[1] - before[0])
        if abs(drift) >= 0.7 * distance:
            direction = "higher" if drift > 0 else "lower"
        elif abs(widening) >= distance:
            direction = "wider" if widening > 0 else "narrower"
        else:
            direction = "other shape"

        along = new - old if drift > 0 else old - new
        moved = direction in ("higher", "lower") and along >= distance / 3
        if self._gap[at] >= _COMMON_GAP or (self._gap[at] and not moved and before == after):
            text = _shares(name, _figures(self._common[at])[0], *self._shares[at])
        elif moved:
            text = _in_both(f"median {name} is", *_figures(old, new))
        elif before != after:
            a, b, c, d = _figures(*before, *after)
            text = _in_both(f"the middle 80% of {name} spans", f"{a} to {b}", f"{c} to {d}")
        else:
            means = (float(np.nanmean(side[at])) for side in self._sides)
            text = _in_both(f"mean {name} is", *_figures(*means))
        return _Change(size, direction, text)


def _commonest(ordered: Floats) -> Floats:
    """In each sorted line, the value of the longest run."""
    places = np.arange(ordered.shape[1])
    starts = np.where(np.diff(ordered, prepend=np.nan) != 0, places, 0)
    ends = (places - np.maximum.accumulate(starts, axis=1)).argmax(axis=1)
    return ordered[np.arange(len(ordered)), ends]


def _of_categories(name: str, levels: tuple[str, ...], source: Floats, target: Floats) -> _Change:
    """The share of rows that must change category, on the scale that a 0/1 number would have."""
    known = [codes[~np.isnan(codes)].astype(np.int64) for codes in (source, target)]
    if not all(map(len, known)):
        return _UNKNOWN
    old, new = (np.bincount(codes, minlength=len(levels)) / len(codes) for codes in known)
    gaps, spread = np.abs(new - old), np.sqrt(max(0.0, float(2 - old @ old - new @ new)) / 4)
    if not gaps.any():
        return _Change(0.0, "same", f"{name} is distributed alike in both")
    # Of two categories, whose gaps are equal, the last is named: "yes", or 1.
    most = len(gaps) - 1 - int(gaps.round(12)[::-1].argmax())
    size = float(gaps.sum() / 2 / spread) if spread else 2.0
    direction = f"{'more' if new[most] > old[most] else 'less'} {levels[most]}"
    return _Change(size, direction, _shares(name, levels[most], old[most], new[most]))


def _shares(name: str, value: str, old: float, new: float) -> str:
    close = abs(old - new) < 0.02 or any(0 < min(s, 1 - s) < 0.01 for s in (old, new))
    first, second = ({0.0: "none", 1.0: "all"}.get(s, f"{s:.{int(close)}%}") for s in (old, new))
    return f"{name} is {value} in {first} of the source and {second} of the target"


def _in_both(start: str, old: str, new: str) -> str:
    return f"{start} {old} in the source and {new} in the target"


def _figures(*values: float) -> list[str]:
    """Short, but with enough digits to tell them apart."""
    texts = [rounded(value) if abs(value) >= 100 else f"{value:.3g}" for value in values]
    for digits in range(4, 16):
        if len(set(texts)) >= len(set(values)):
            break
        texts = [f"{value:.{digits}g}" for value in values]
    return texts

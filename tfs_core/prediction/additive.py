"""A model as one curve for each feature: the least-squares fit to what it says of many rows.

It asks the model once, so its cost does not grow with the number of features, and it is linear
in the answers, so one fit serves the model, its parts and its posterior draws.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from tfs_core.arrays import Floats, Ints
from tfs_core.prediction.familiarity import learned_from
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream

_MOST_KNOTS, _KNOTS_IN_ALL, _MOST_CATEGORIES = 12, 600, 500
_TARGET_ROWS, _SOURCE_ROWS, _MIXED_ROWS, _FEWEST_TYPICAL = 500, 500, 1_500, 20
# A wide model lies in the span of the rows that it learned from, so those are asked instead.
_WIDE, _WIDE_SOURCE_ROWS, _WIDE_MIXED_ROWS = 300, 2_000, 200
_FROM_TARGET, _SWAPPED, _AT_KNOTS = 0.7, 0.35, 0.06
_PENALTY, _UNLIKELY = 0.1, 0.01


def least_squares(design: Floats, answers: Floats) -> Ridge:
    return Ridge(_PENALTY, copy_X=False).fit(design, answers)


def multinomial(design: Floats, probabilities: Floats) -> LogisticRegression:
    """Least squares would spend itself on how very unlikely the unlikely classes are."""
    rows, classes = np.nonzero(probabilities >= _UNLIKELY * probabilities.max(axis=0))
    regression = LogisticRegression(C=1 / _PENALTY, max_iter=2_000)
    return regression.fit(design[rows], classes, probabilities[rows, classes])


@dataclass(frozen=True, eq=False)
class Axis:
    """Where a feature's curve has values: at each knot and, last, for a blank.

    A number's curve is straight between knots and flat beyond them.
    """

    knots: Floats
    """Ascending numbers, or the codes of categories. Any other category counts as blank."""
    is_category: bool

    def place(self, column: Floats) -> Floats:
        """Among the knots, with a fraction between two of them."""
        count = len(self.knots)
        if self.is_category:
            return np.where(np.isin(column, self.knots), self.knots.searchsorted(column), count)
        return np.where(np.isnan(column), count, np.interp(column, self.knots, np.arange(count)))

    def read(self, curve: Floats, column: Floats) -> Floats:
        """From a curve (knots + 1, outputs) to its values (rows, outputs)."""
        place = self.place(column)
        below, part = place.astype(np.int64), (place % 1)[:, None]
        return curve[below] * (1 - part) + curve[np.ceil(place).astype(np.int64)] * part

    def counts(self, column: Floats) -> Floats:
        """Of the rows at each knot. A row between two counts partly for both."""
        place, size = self.place(column), len(self.knots) + 1
        below = np.bincount(place.astype(np.int64), 1 - place % 1, size)
        above = np.bincount(np.ceil(place).astype(np.int64), place % 1, size)
        return (below + above).astype(np.float64)

    def design(self, place: Floats) -> Floats:
        """A number has a ramp between each two knots, so that a penalty smooths its curve."""
        count, place = len(self.knots), place[:, None]
        if self.is_category:
            return (place == np.arange(count + 1)).astype(np.float64)
        ramps = np.clip(place - np.arange(count - 1), 0, 1)
        return np.hstack([np.where(place == count, 0.5, ramps), place == count])


@dataclass(frozen=True, eq=False)
class Probe:
    """The rows that a model is asked about: real ones, and mixes that part correlated features."""

    axes: list[Axis]
    X: Floats
    typical: int
    """So many of the first rows stand for the target. Each curve averages 0 over them."""

    @classmethod
    def of(cls, problem: Problem, seed: int, fewest: int = 1) -> Probe:
        """No knot gives away a category or a value that fewer than `fewest` rows have."""
        rng, width = stream(seed, "probe"), len(problem.features)
        labelled = learned_from(problem)
        is_wide = width > _WIDE
        source = rng.permutation(labelled[len(problem.target) :])
        source = source[: _WIDE_SOURCE_ROWS if is_wide else _SOURCE_ROWS]
        ours = rng.permutation(problem.whole_target)[:_TARGET_ROWS]
        real = np.vstack([ours, source])

        shape = _WIDE_MIXED_ROWS if is_wide else min(_MIXED_ROWS, 400 + 70 * width), width
        from_target = rng.random(shape) < _FROM_TARGET
        donors = rng.integers(0, np.where(from_target, len(ours), len(real)))
        donors = np.where(rng.random(shape) < _SWAPPED, donors, rng.permutation(donors[:, :1]))
        mixed = np.take_along_axis(real, donors, axis=0)

        axes, count = [], int(np.clip(_KNOTS_IN_ALL // width, 2, _MOST_KNOTS))
        for j, levels in enumerate(problem.schema.levels):
            if levels:
                knots = _common_categories(labelled[:, j], fewest)
            else:
                every = np.r_[labelled[:, j], problem.unlabelled[:, j]]
                knots = _knots(every, np.r_[mixed[:, j], real[:, j]], count, fewest)
            axes.append(Axis(knots, bool(levels)))
            if not is_wide:
                cells = np.flatnonzero(rng.random(len(mixed)) < _AT_KNOTS)
                mixed[cells, j] = np.resize(np.r_[np.nan, knots], len(cells))
        typical = len(ours) if len(ours) >= _FEWEST_TYPICAL else len(real)
        return cls(axes, np.vstack([real, mixed]), typical)

    def fit(
        self, answers: Floats, regress: Callable[[Floats, Floats], Any] = least_squares
    ) -> tuple[Floats, list[Floats]]:
        """From answers (rows, outputs) to a base for each output, and each feature's curves."""
        blocks = [axis.design(axis.place(x)) for axis, x in zip(self.axes, self.X.T, strict=True)]
        ends = np.cumsum([block.shape[1] for block in blocks])[:-1]
        fitted = regress(np.hstack(blocks), answers)
        base, curves = fitted.intercept_, []
        slopes = np.split(np.atleast_2d(fitted.coef_).T, ends)
        for axis, block, weights in zip(self.axes, blocks, slopes, strict=True):
            usual = block[: self.typical].mean(axis=0) @ weights
            curve = axis.design(np.arange(len(axis.knots) + 1.0)) @ weights - usual
            if not block[:, -1].any():  # No blank was asked about.
                curve[-1] = 0
            base = base + usual
            curves.append(curve)
        return base, curves


def additive_scale(predictions: Floats) -> Floats:
    """Where effects add up: the coded number, or the log odds of the second of two classes."""
    return predictions if predictions.shape[-1] == 1 else np.diff(np.log(predictions.clip(1e-15)))


def value_text(value: float, unit: str) -> str:
    """A feature's number as its column has it."""
    if unit == "date":
        return str(np.datetime64(round(value), "D"))
    return f"{value:,.10g} {unit}".strip() if abs(value) >= 1e4 else f"{value:.6g} {unit}".strip()


def _common_categories(column: Floats, fewest: int) -> Floats:
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    commonest: Ints = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    return np.sort(codes[commonest[counts[commonest] >= fewest]])


def _knots(every: Floats, usual: Floats, count: int, fewest: int) -> Floats:
    """Near the quantiles of `usual`, and a few more along a long tail.

    They end at the `fewest`-th value from either side, and one that fewer rows have is rounded.
    """
    every, usual = (np.sort(values[~np.isnan(values)]) for values in (every, usual))
    if len(every) < 2 * fewest or not len(usual):
        return np.zeros(1)
    low, high = every[fewest - 1], every[-fewest]
    inner = usual[np.arange(1, count - 1) * len(usual) // (count - 1)].clip(low, high)
    wanted = np.unique(np.r_[low, inner, high])
    # The outer stretches hold few rows, and may be long.
    for share in np.arange(1, count // 3) / (count // 3) if low < high else ():
        for end, near in (low, wanted[1]), (high, wanted[-2]):
            value = every[every.searchsorted(near + share * (end - near)).clip(max=len(every) - 1)]
            if np.abs(wanted - value).min() > (high - low) / 10:
                wanted = np.sort(np.r_[wanted, value])
    rows = every.searchsorted(wanted, "right") - every.searchsorted(wanted)
    gaps = np.diff(np.r_[-np.inf, wanted, np.inf])
    room = np.minimum(gaps[:-1], gaps[1:]) if low < high else np.abs(wanted) + 1
    for place in np.flatnonzero(rows < max(2, fewest)):
        wanted[place] = round_off(wanted[place], room[place] / 2, np.ceil if place else np.floor)
    return np.unique(wanted) + 0.0


def round_off(value: float, within: float, way: Callable[[float], float]) -> float:
    """To a multiple of the largest power of ten that is at most `within`."""
    digits = -int(np.floor(np.log10(max(within, 1e-300))))
    return round(float(way(value * 10.0**digits) / 10.0**digits), digits)

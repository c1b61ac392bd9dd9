"""The functions of a row from which the borrowing model builds its predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from tfs_core.arrays import Floats, Ints

_LANDMARKS = 200
_KNOTS = 101
_FURTHEST = 4.0
"""In standard deviations: no outlier, and no column in other units, reaches further."""
_STRAYS = 2
"""So many values at either end may be typing errors, and are no evidence of a long tail."""
_MISMATCH = 1.4
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Scale:
    """Turns one feature into columns of comparable size."""

    values: Floats
    """The categories that were seen, or a number's quantiles."""
    ranks: Floats | None
    centre: float
    spread: float
    marks_gaps: bool
    tail: tuple[float, float] | None = None
    """The range of a number that truly reaches further than `_FURTHEST`."""

    @classmethod
    def of(cls, column: Floats, is_category: bool) -> Scale:
        known = np.sort(column[~np.isnan(column)])
        marks_gaps = 0 < len(known) < len(column)
        if not len(known) or known[0] == known[-1]:
            return cls(known[:0], None, 0.0, 1.0, marks_gaps)
        if is_category:
            return cls(np.unique(known), None, 0.0, 1.0, marks_gaps)
        knots = np.unique(known[np.linspace(0, len(known) - 1, _KNOTS).astype(int)])
        middles = (known.searchsorted(knots) + known.searchsorted(knots, "right")) / 2
        ranks = (middles / len(known) - 0.5) * np.sqrt(12)
        centre, spread = float(known.mean()), float(known.std()) or 1.0
        low, high = known[[min(_STRAYS, len(known) // 2), -1 - min(_STRAYS, len(known) // 2)]]
        has_tail = len(knots) > 2 and max(centre - low, high - centre) > _FURTHEST * spread
        return cls(knots, ranks, centre, spread, marks_gaps, (low, high) if has_tail else None)

    def columns(self, column: Floats) -> Floats:
        """A number is half its standard score and half its rank, which tames skewed ones."""
        if self.ranks is None:
            found = _MISMATCH * (column[:, None] == self.values)
        else:
            score = np.clip((column - self.centre) / self.spread, -_FURTHEST, _FURTHEST)
            found = (score + np.interp(column, self.values, self.ranks))[:, None] / 2
            found[np.isnan(column)] = 0
        return np.c_[found, _MISMATCH * np.isnan(column)] if self.marks_gaps else found

    def untamed(self, column: Floats) -> Floats:
        """What `columns` takes away from a long tail, so that a straight rule can follow it."""
        assert self.tail is not None
        score = (np.clip(column, *self.tail) - self.centre) / self.spread
        return np.nan_to_num(score) - self.columns(column)[:, 0]

    @property
    def width(self) -> int:
        return (len(self.values) if self.ranks is None else 1) + self.marks_gaps


@dataclass(frozen=True, eq=False)
class Basis:
    """Straight `lines`, for each column and long tail, and `bends`, an exponential kernel.

    The bends are Nyström's features of exp(-city-block distance / reach), exact up to 200 rows.
    On the rows that it was made from, each of the two sets has mean 0 and a total variance of 1.
    """

    scales: list[Scale]
    landmarks: Floats
    reach: float
    whitening: Floats
    centres: tuple[Floats, ...]
    sizes: tuple[float, ...]

    @classmethod
    def of(
        cls, X: Floats, levels: Ints, reach: float, rng: np.random.Generator, tails: bool = False
    ) -> Basis:
        """`reach` is in mean distances between rows. `tails` suits a number: log odds level off."""
        scales = [Scale.of(x, bool(level)) for x, level in zip(X.T, levels, strict=True)]
        scales = scales if tails else [replace(scale, tail=None) for scale in scales]
        landmarks = _columns(scales, X[rng.permutation(len(X))[:_LANDMARKS]])
        distances = cdist(landmarks, landmarks, "cityblock")
        reach *= float(distances.mean()) or 1.0
        kernel = np.exp(-distances / reach)
        values, vectors = np.linalg.eigh(kernel)
        whitening = vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
        sets = landmarks, kernel @ whitening
        sizes = [float(np.sqrt(each.var(axis=0).sum())) for each in sets]
        return cls(
            scales,
            landmarks,
            reach,
            whitening,
            tuple(each.mean(axis=0) for each in sets),
            tuple(size if size > _TINY else np.inf for size in sizes),
        )

    def expand(self, X: Floats) -> tuple[Floats, Floats]:
        """The lines and the bends."""
        lines, kernel = self._unwhitened(X)
        bends = kernel @ (self.whitening / self.sizes[1])
        bends -= self.centres[1] / self.sizes[1]
        return lines, bends

    def design(self, X: Floats) -> Floats:
        """Both sets side by side, with a total variance of 1."""
        return np.hstack(self.expand(X)) / np.sqrt(2)

    def apply(self, X: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The lines of `design`, and `design @ weights`, without the cost of its bends."""
        lines, kernel = self._unwhitened(X)
        on_lines, on_bends = np.split(weights / np.sqrt(2), [self.straight])
        on_bends /= self.sizes[1]
        bent = kernel @ (self.whitening @ on_bends) - self.centres[1] @ on_bends
        return lines / np.sqrt(2), lines @ on_lines + bent

    def _unwhitened(self, X: Floats) -> tuple[Floats, Floats]:
        """The lines, and the kernel between the rows and the landmarks."""
        lines = _columns(self.scales, X)
        kernel = cdist(lines, self.landmarks, "cityblock")
        kernel /= -self.reach
        tails = [scale.untamed(x) for scale, x in zip(self.scales, X.T, strict=True) if scale.tail]
        lines = np.column_stack([lines - self.centres[0], *tails])
        return lines / self.sizes[0], np.exp(kernel, out=kernel)

    @property
    def straight(self) -> int:
        """The number of lines."""
        return self.landmarks.shape[1] + sum(scale.tail is not None for scale in self.scales)

    @property
    def width(self) -> int:
        return self.straight + self.whitening.shape[1]


def _columns(scales: list[Scale], X: Floats) -> Floats:
    return np.hstack([scale.columns(x) for scale, x in zip(scales, X.T, strict=True)])

"""Columns that seem to be in other units, and the conversion where only one can fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.problem.outcome import rounded

_LEVELS = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_LEAST_VALUES = 10
_STRETCHES = 12

# Prefixes, percent, pounds, inches, feet, miles, glucose, cholesterol, minutes and days.
_OFFERED = (*10.0 ** np.arange(2, 13), 2.20462, 2.54, 3.28084, 1.609344, 18, 38.67, 60, 365.25)
# Too rare to suggest or, as 10 and 12 are, too near another. Each keeps its neighbours from being
# the only one that fits.
_RIVALS = (
    *(1.852, 2, 3.6, 3.785, 4.184, 6.35, 6.895, 7, 7.5, 10, 12, 14, 14.5, 16, 17.1, 24, 25.4),
    *(28.35, 30.45, 33.86, 39.37, 52, 59.48, 88.4, 133.3, 453.6, 1440, 1609, 3600, 5280, 86400),
)
_TEMPERATURES = ((1.8, 32), (5 / 9, -160 / 9), (1, 273.15), (1, -273.15))
_LINES = [(power, 0) for factor in _OFFERED for power in (factor, 1 / factor)] + [*_TEMPERATURES]
_N_OFFERED = len(_LINES)
_LINES += [(1, 0), *((power, 0) for factor in _RIVALS for power in (factor, 1 / factor))]

# Misfits are in the target's range from its 10th to its 90th percentile: 2.6 standard deviations.
_FITS = 0.15
# Two domains in one unit often differ by this much, so such a misfit rules no conversion out.
_COULD_FIT = 0.5
# Skewed values lie so near 0 that any smaller factor could fit: this much smaller is ruled out.
_RIVAL_REACH = 2
# A column on the wrong scale is at least this many times too wide or too narrow, or lies apart.
_FAR = 8
_ALIKE = 1.5
# So large a factor is worth a warning even where the spread does not follow it.
_UNREAL = 30


@dataclass(frozen=True)
class OtherUnits:
    column: int
    source_median: float
    target_median: float
    line: tuple[float, float] | None
    """The factor and the offset, if the values single them out."""

    @property
    def is_sure(self) -> bool:
        """No real difference is so large, and so exactly a conversion."""
        return self.line is not None and (
            self.line[1] != 0 or not 1 / _UNREAL < self.line[0] < _UNREAL
        )

    @property
    def medians(self) -> str:
        return f"{rounded(self.source_median)}, against {rounded(self.target_median)} in the target"

    @property
    def conversion(self) -> str:
        factor, offset = self.line or (1, 0)
        return f"× {factor:.4g}" + (f" {offset:+.5g}" if offset else "")


def other_units(source: Floats, times: Floats, target: Floats) -> Iterator[OtherUnits]:
    """The columns in which the source is far off, and yet the target's shape at another scale."""
    # A year's values have another shape than one month's, so the latest rows are compared.
    timed = np.sort(times[~np.isnan(times)])
    latest = timed[-max(3 * _LEAST_VALUES, len(timed) // _STRETCHES) :]
    ours, theirs = (
        _quantiles(target),
        _quantiles(source[times >= latest[0]] if len(latest) else source),
    )
    graded = np.logical_and(*((np.diff(q, axis=0) > 0).sum(axis=0) >= 2 for q in (ours, theirs)))
    with np.errstate(all="ignore"):
        ratio = np.ptp(ours, axis=0) / np.ptp(theirs, axis=0)
    apart = (theirs[0] > ours[-1]) | (theirs[-1] < ours[0])
    far = (ratio >= _FAR) | (ratio <= 1 / _FAR)
    for column in np.flatnonzero(graded & (apart | far)):
        old, new = theirs[:, column], ours[:, column]
        line = _only_conversion(old, new)
        if (line or _is_a_multiple(old, new)) and not _is_seasonal(
            source[:, column], times, new[2]
        ):
            yield OtherUnits(int(column), old[2], new[2], line)


def _is_seasonal(source: Floats, times: Floats, level: float) -> bool:
    """Whether the source's own level moves with time, and so gets near the target's."""
    known = ~np.isnan(times) & ~np.isnan(source)
    values = source[known][np.argsort(times[known], kind="stable")]
    if len(values) < 2 * _LEAST_VALUES:
        return False
    stretches = np.array_split(values, min(_STRETCHES, len(values) // _LEAST_VALUES))
    levels = np.array([np.median(stretch) for stretch in stretches])
    gap = np.abs(levels - level).min()
    return bool(gap < np.ptp(levels) and gap < abs(level) / 2)


def _is_a_multiple(source: Floats, target: Floats) -> bool:
    """Whether some factor explains the source. A real difference seldom scales everything."""
    scale = np.abs(target).sum() / np.abs(source).sum()
    is_alike = 1 / _ALIKE < scale < _ALIKE or source[2] == target[2] != 0
    if is_alike or _misfit(source * scale, target) >= 2 * _FITS:
        return False
    # A factor keeps the spread in proportion to the level, and makes no zeros.
    spread = scale * np.ptp(source) / np.ptp(target)
    zeros = abs(np.count_nonzero(source) - np.count_nonzero(target))
    return bool(1 / _ALIKE < spread < _ALIKE and zeros < 2) or not 1 / _UNREAL < scale < _UNREAL


def _only_conversion(source: Floats, target: Floats) -> tuple[float, float] | None:
    factors, offsets = np.array(_LINES).T
    misfits = _misfit(source * factors[:, None] + offsets[:, None], target)
    best = int(misfits.argmin())
    rivals = (misfits < _COULD_FIT) & (
        np.abs(np.log(factors / factors[best])) < np.log(_RIVAL_REACH)
    )
    if best >= _N_OFFERED or misfits[best] > _FITS or rivals.sum() > 1:
        return None
    return float(factors[best]), float(offsets[best])


def _misfit(moved: Floats, target: Floats) -> Floats:
    return np.abs(moved - target).mean(axis=-1) / np.ptp(target)


def _quantiles(X: Floats) -> Floats:
    """NaN for a column with too few values."""
    known = np.count_nonzero(~np.isnan(X), axis=0)
    rows = (_LEVELS[:, None] * known).astype(np.int64)
    found = np.take_along_axis(np.sort(X, axis=0), rows, axis=0)
    return np.where(known >= _LEAST_VALUES, found, np.nan)

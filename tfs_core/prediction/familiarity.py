"""Which rows lie where a model has learned nothing, and in which column."""

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.problem.outcome import rounded
from tfs_core.problem.problem import Problem
from tfs_core.wording import counted

# No rule may mark more than about this share of the rows that were learned from.
_RARE = 0.01
_FEW_ROWS = 5
_OTHER_UNITS = 8.0
_MOSTLY = 0.9
# For 0 or less in a positive column, which has no logarithm to be measured in.
_NOT_POSITIVE = 1.25


def find_unfamiliar(problem: Problem, X: Floats, unknown: Bools) -> pd.DataFrame:
    """A line for each unfamiliar row of `X`: its `place`, the `column` to blame, and `why`.

    `unknown` marks the cells whose category is in neither domain, and so has become a gap.
    """
    seen, is_number = _learned_from(problem), problem.schema.levels == 0
    blame, why = np.full(len(X), -1), np.full(len(X), "", dtype=object)

    def mark(rows: Bools, column: int, reason: str) -> None:
        fresh = rows & (blame < 0)
        blame[fresh], why[fresh] = column, reason

    gaps, seen_gaps = np.isnan(X) & ~unknown, np.isnan(problem.target.joined(problem.source).X)
    blank, usual_gaps = gaps.mean(axis=1), seen_gaps.mean(axis=0)
    most_blank = max(0.5, np.quantile(seen_gaps.mean(axis=1), 1 - _RARE))
    for row in np.flatnonzero((blank == 1) | (blank > most_blank)):
        blame[row] = np.where(gaps[row], usual_gaps, 2).argmin()
        count = gaps[row].sum()
        verb = "is" if count == 1 else "are"
        why[row] = f"{count:,} of {counted(X.shape[1], 'feature')} {verb} blank"
    for column in np.flatnonzero(is_number).tolist():
        if factor := _factor_apart(X[:, column], seen[:, column]):
            size = f"{factor:,.0f} times" if factor > 1 else f"1/{1 / factor:,.0f} of"
            mark(np.abs(X[:, column]) > 0, column, f"the column is {size} its usual size")
    beyond = np.where(is_number, _beyond_range(X, seen), 0)
    for row in np.flatnonzero((beyond.max(axis=1) > 1) & (blame < 0)):
        blame[row] = column = int(beyond[row].argmax())
        side = "above" if X[row, column] > np.nanmax(seen[:, column]) else "below"
        why[row] = f"{rounded(X[row, column])} is far {side} every value seen"
    for column in np.flatnonzero(~is_number).tolist():
        new = _new_categories(X[:, column], unknown[:, column], seen[:, column])
        mark(new, column, "a category never seen")
    if len(X) >= _FEW_ROWS:
        for column in np.flatnonzero(gaps.all(axis=0) & (usual_gaps ** len(X) < _RARE**3)).tolist():
            mark(gaps[:, column], column, "the whole column is blank")

    places = np.flatnonzero(blame >= 0)
    columns = pd.array(problem.feature_names(blame[places]), dtype="str")
    return pd.DataFrame({"place": places, "column": columns, "why": pd.array(why[places], "str")})


def _learned_from(problem: Problem) -> Floats:
    """The labelled rows, without a source's column where that is in other units."""
    target, source, numbers = problem.target.X, problem.source.X, problem.source_numbers
    parts = [source[numbers == number] for number in np.unique(numbers)]
    for part in parts if len(target) >= _FEW_ROWS else ():
        for column in np.flatnonzero(problem.schema.levels == 0):
            if _factor_apart(part[:, column], target[:, column]):
                part[:, column] = np.nan
    return np.vstack([target, *parts])


def _factor_apart(column: Floats, usual: Floats) -> float | None:
    """The ratio of the typical sizes, if it is large and nearly all values share in it."""
    ours, theirs = (np.sort(np.abs(values[np.abs(values) > 0])) for values in (column, usual))
    if min(len(ours), len(theirs)) < _FEW_ROWS:
        return None
    typical = theirs[len(theirs) // 2]
    factor = float(ours[len(ours) // 2] / typical)
    if 1 / _OTHER_UNITS < factor < _OTHER_UNITS:
        return None
    # The medians of a few values that span many powers of ten differ this much by chance.
    low, high = np.quantile(theirs, [1 - _MOSTLY, _MOSTLY])
    outside = ours > high if factor > 1 else ours < low
    return factor if outside.sum() >= max(_FEW_ROWS, 0.75 * len(ours)) else None


def _beyond_range(X: Floats, seen: Floats) -> Floats:
    """How far each cell lies outside its column's range. Past 1, that is too far.

    The unit is the width of the range, or more if the rows that were seen stray so far from each
    other. A positive column is also measured in logarithms, which tell when a value is too small.
    """
    beyond, strays = np.zeros_like(X), np.zeros(len(seen))
    for column, (values, known) in enumerate(zip(X.T, seen.T, strict=True)):
        rows = np.flatnonzero(~np.isnan(known))
        if len(rows) < _FEW_ROWS:
            continue
        known = known[rows]
        ends = np.argpartition(known, [0, 1, -2, -1])[[0, 1, -2, -1]]
        scales = [(values, known[ends])]
        if known[ends[0]] > 0:
            scales.append((np.log(np.where(values > 0, values, np.nan)), np.log(known[ends])))
            beyond[values <= 0, column] = _NOT_POSITIVE
        elif known[ends[1]] > 0:
            strays[rows[ends[0]]] = max(strays[rows[ends[0]]], _NOT_POSITIVE)
        for scaled, (least, second, last_but_one, most) in scales:
            beyond[:, column] = np.fmax(beyond[:, column], _outside(scaled, least, most))
            for end, stray in (
                (rows[ends[0]], _outside(least, second, most)),
                (rows[ends[-1]], _outside(most, least, last_but_one)),
            ):
                strays[end] = max(strays[end], stray)
    # Two wild rows among those seen must not excuse all later ones.
    allowed = np.sort(strays)[::-1][min(max(2, int(_RARE * len(seen))), len(seen) - 1)]
    return beyond / max(1.0, allowed)


def _outside(values: Floats, least: float, most: float) -> Floats:
    """In widths of the range. A column that never varied taught nothing, and has no say."""
    return np.maximum(least - values, values - most) / ((most - least) or np.inf)


def _new_categories(codes: Floats, unknown: Bools, seen: Floats) -> Bools:
    """None is marked in a column in which new ones keep turning up."""
    known, counts = np.unique(seen[~np.isnan(seen)], return_counts=True)
    if np.sum(counts == 1) > max(1, _RARE * len(seen)):
        return np.zeros(len(codes), dtype=bool)
    return unknown | ~(np.isnan(codes) | np.isin(codes, known))

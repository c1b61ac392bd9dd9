"""Which rows lie where a model has learned nothing, and in which column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import kolmogorov
from sklearn.linear_model import LogisticRegression

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.outcome import rounded
from tfs_core.problem.problem import Problem
from tfs_core.wording import counted, is_are

BEYOND_LABELS = "hardly a labelled target row is like it"
# No rule may mark more than about this share of the rows that were learned from.
_RARE = 0.01
_FEW_ROWS = 5
_TAIL_ROWS = 10
_OTHER_UNITS = 8.0
_MOSTLY = 0.9
_JOINT_MARGIN, _ROWS_PER_COLUMN = 1.5, 10
# A smaller gap between two distributions hardly moves a coverage, however sure it is.
_LEAST_GAP = 0.15
# A row is out of reach if, for its kind, the labels are rarer by this factor than they are overall.
_MOST_ODDS = 4.0
_COMPARED_ROWS = 2_000


class Marks:
    """For each row the first column that was blamed, or -1, and why."""

    def __init__(self, rows: int) -> None:
        self.column = np.full(rows, -1)
        self.why = np.full(rows, "", dtype=object)

    @property
    def unmarked(self) -> Bools:
        return self.column < 0

    def add(self, rows: Bools, column: int | Ints, why: str) -> None:
        fresh = rows & self.unmarked
        self.column[fresh] = np.broadcast_to(column, rows.shape)[fresh]
        self.why[fresh] = why

    def frame(self, features: tuple[str, ...]) -> pd.DataFrame:
        """A line for each marked row: its `place`, the `column` to blame, and `why`."""
        places = np.flatnonzero(~self.unmarked)
        columns = pd.array([features[column] for column in self.column[places]], dtype="str")
        why = pd.array(self.why[places], dtype="str")
        return pd.DataFrame({"place": places, "column": columns, "why": why})


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The familiar combinations of some numbers, by Mahalanobis distance."""

    columns: Ints
    centre: Floats
    spread: Floats
    precision: Floats
    limit: float
    """Of the squared distance."""

    @classmethod
    def of(cls, numbers: Floats, n_target: int) -> Ellipsoid | None:
        """None where the rows are too few, or have too many gaps, to estimate it."""
        frame = pd.DataFrame(numbers)
        frame = frame.loc[:, frame.std() > 0]
        rows, width = frame.shape
        is_whole = frame.notna().all(axis=1).to_numpy()
        if width < 2 or rows < _ROWS_PER_COLUMN * (width + _TAIL_ROWS) or is_whole.mean() < 0.5:
            return None
        centre, spread = frame.mean().to_numpy(), frame.std().to_numpy()
        scaled = np.nan_to_num((frame.to_numpy() - centre) / spread)
        precision = np.linalg.inv(scaled.T @ scaled / rows + _RARE * np.eye(width)).round(4)
        squares = np.sum(scaled * (scaled @ precision), axis=1)
        by_domain = pd.Series(squares[is_whole]).groupby(np.flatnonzero(is_whole) < n_target)
        limit = _JOINT_MARGIN**2 * float(by_domain.quantile(1 - _RARE / 2).max())
        return cls(frame.columns.to_numpy(), centre, spread, precision, limit)

    def mark(self, X: Floats, marks: Marks) -> None:
        """Not a row with a gap: the mean in its place would be odd beside a correlated column."""
        scaled = (X[:, self.columns] - self.centre) / self.spread
        parts = scaled * (scaled @ self.precision)
        why = "far from all rows, given its other values"
        marks.add(parts.sum(axis=1) > self.limit, self.columns[parts.argmax(axis=1)], why)


@dataclass(frozen=True, eq=False)
class Ranges:
    """What is familiar from the labelled rows. It holds none of them, so it can be handed out."""

    is_number: Bools
    low: Floats
    high: Floats
    """Some way beyond the values seen. Infinite for a category, and for a constant."""
    is_closed: Bools
    """False for a number, and where new categories keep turning up."""
    blanks: Floats
    """The share of blanks in each column."""
    most_blank: float
    """The largest share of blanks that is usual in a row."""
    ellipsoid: Ellipsoid | None

    @classmethod
    def of(cls, problem: Problem) -> Ranges:
        seen, is_number = learned_from(problem), problem.schema.levels == 0
        is_closed = ~is_number
        for column in np.flatnonzero(is_closed):
            lone = np.sum(pd.Series(seen[:, column]).value_counts() == 1)
            is_closed[column] = lone <= max(1, _RARE * len(seen))
        gaps = np.isnan(problem.target.joined(problem.source).X)
        most_blank = max(0.5, float(np.quantile(gaps.mean(axis=1), 1 - _RARE)))
        numbers = np.where(is_number, seen, np.nan)
        ellipsoid = Ellipsoid.of(numbers, len(problem.target))
        return cls(is_number, *_limits(numbers), is_closed, gaps.mean(0), most_blank, ellipsoid)

    def marks(self, X: Floats, unread: Bools, seen: Floats, new: str = "never seen") -> Marks:
        """Each column's categories, or a few of its usual values, will do for `seen`."""
        marks, gaps = Marks(len(X)), np.isnan(X) & ~unread
        blank = gaps.mean(axis=1)
        for row in np.flatnonzero((blank == 1) | (blank > self.most_blank)):
            marks.column[row] = np.where(gaps[row], self.blanks, 2).argmin()
            count, features = gaps[row].sum(), counted(X.shape[1], "feature")
            marks.why[row] = f"{count:,} of {features} {is_are(count)} blank"
        for column in np.flatnonzero(self.is_number).tolist():
            if factor := _factor_apart(X[:, column], seen[:, column]):
                size = f"{factor:,.0f} times" if factor > 1 else f"1/{1 / factor:,.0f} of"
                marks.add(np.abs(X[:, column]) > 0, column, f"the column is {size} its usual size")
        outside = (self.low > X) | (self.high < X)
        for row in np.flatnonzero(outside.any(axis=1) & marks.unmarked):
            marks.column[row] = column = outside[row].argmax()
            side = "above" if X[row, column] > self.high[column] else "below"
            marks.why[row] = f"{rounded(X[row, column])} is far {side} every value seen"
        for column in range(X.shape[1]):
            if self.is_number[column]:
                marks.add(unread[:, column], column, "the cell holds no number")
            elif self.is_closed[column]:
                is_known = gaps[:, column] | np.isin(X[:, column], seen[:, column])
                marks.add(~is_known, column, f"a category {new}")
        if len(X) >= _FEW_ROWS:
            is_rare = self.blanks ** len(X) < _RARE**3
            for column in np.flatnonzero(gaps.all(axis=0) & is_rare).tolist():
                marks.add(gaps[:, column], column, "the whole column is blank")
        if self.ellipsoid:
            self.ellipsoid.mark(X, marks)
        return marks


def mark_beyond_labels(problem: Problem, X: Floats, marks: Marks) -> list[str]:
    """The columns in which the labelled target rows are no fair sample of those to predict.

    If there are any, the rows of a kind that the labels hardly reach are marked. A later table that
    is too small to show a difference is judged by the target's unlabelled rows.
    """
    labelled, levels = problem.target.X, problem.schema.levels
    for others in (X[marks.unmarked], problem.unlabelled):
        others = others[:: 1 + len(others) // _COMPARED_ROWS]
        columns = _differing_columns(problem, others)
        if len(columns):
            break
    else:
        return []

    def terms(rows: Floats) -> list[Floats]:
        return [_terms(rows[:, c], labelled[:, c], others[:, c], levels[c]) for c in columns]

    is_other = np.repeat([False, True], [len(labelled), len(others)])
    classifier = LogisticRegression(C=0.3, class_weight="balanced", max_iter=500)
    classifier.fit(np.hstack(terms(np.vstack([labelled, others]))), is_other)
    blocks = terms(X)
    weights = np.split(classifier.coef_[0], np.cumsum([block.shape[1] for block in blocks])[:-1])
    parts = np.column_stack([block @ w for block, w in zip(blocks, weights, strict=True)])
    beyond = parts.sum(axis=1) + classifier.intercept_[0] > np.log(_MOST_ODDS)
    marks.add(beyond, columns[parts.argmax(axis=1)], BEYOND_LABELS)
    return problem.feature_names(columns)


def _differing_columns(problem: Problem, others: Floats) -> Ints:
    """By Kolmogorov and Smirnov's test, corrected for the number of columns. Largest gap first."""
    target, levels = problem.target, problem.schema.levels
    if min(len(target), len(others)) < _FEW_ROWS:
        return np.arange(0)
    gaps = np.array(list(map(_largest_gap, target.X.T, others.T, levels)))
    # The rows of a group count as one, on both sides.
    size = target.n_groups * len(others) / (len(target) + len(others))
    differs = (kolmogorov(gaps * np.sqrt(size)) < _RARE / len(gaps)) & (gaps > _LEAST_GAP)
    order = np.argsort(-gaps, kind="stable")
    return order[differs[order]][:_TAIL_ROWS]


def _largest_gap(ours: Floats, theirs: Floats, levels: int) -> float:
    """Between two distribution functions, or between two shares of one category."""
    ours, theirs = (np.sort(np.nan_to_num(column, nan=-np.inf)) for column in (ours, theirs))
    values = np.union1d(ours, theirs)
    gap = ours.searchsorted(values, "right") / len(ours)
    gap -= theirs.searchsorted(values, "right") / len(theirs)
    return float(np.abs(np.diff(gap, prepend=0) if levels else gap).max())


def _terms(column: Floats, labelled: Floats, others: Floats, levels: int) -> Floats:
    """A column as a classifier takes it: by category, or by how far and how far out it lies."""
    if levels:
        codes = pd.Series(np.r_[labelled, others]).value_counts().index[:50].to_numpy()
        return 2.0 * np.c_[column[:, None] == codes, np.isnan(column)]
    own, both = (np.sort(v[~np.isnan(v)]) for v in (labelled, np.r_[labelled, others]))

    def rank(among: Floats) -> Floats:
        middle = (among.searchsorted(column) + among.searchsorted(column, "right")) / 2
        return np.where(np.isnan(column), 0, 2 * middle / max(len(among), 1) - 1)

    is_outside = np.abs(rank(own)) == 1
    return 2.0 * np.c_[rank(both), rank(own) ** 2, is_outside, np.isnan(column)]


def learned_from(problem: Problem) -> Floats:
    """The labelled rows, the target's first, without a source's column that is in other units."""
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


def _limits(seen: Floats) -> tuple[Floats, Floats]:
    """Each column's ends, moved out by a margin, or by more if many seen rows stray further.

    A positive column is also bounded below in logarithms, which tell when a value is too small.
    """
    # Three upper ends: of the values, of their negatives, and of their negative logarithms.
    ends, margins = np.full((3, seen.shape[1]), np.inf), np.zeros((3, seen.shape[1]))
    strays, lone_zeros = np.zeros(len(seen)), set()
    for column, values in enumerate(seen.T):
        rows = np.flatnonzero(~np.isnan(values))
        rows = rows[np.argsort(values[rows], kind="stable")]
        known = values[rows]
        if len(rows) < _FEW_ROWS or known[0] == known[-1]:
            continue
        sides = [(known, rows[-1]), (-known[::-1], rows[0])]
        if known[0] > 0:
            sides.append((-np.log(known[::-1]), rows[0]))
        elif known[1] > 0:
            lone_zeros.add(rows[0])
        for side, (ordered, row) in enumerate(sides):
            ends[side, column], margins[side, column] = ordered[-1], _margin(ordered)
            stray = (ordered[-1] - ordered[-2]) / (_margin(ordered[:-1]) or np.inf)
            strays[row] = max(strays[row], stray)
    # Two wild rows among those seen must not excuse all later ones.
    tolerated = min(max(2, int(_RARE * len(seen))), len(seen) - 1)
    high, low, log_low = ends + margins * max(1.0, np.sort(strays)[::-1][tolerated])
    if len(lone_zeros) > tolerated:
        return -low, high
    least_positive = np.maximum(np.exp(-log_low), np.finfo(np.float64).tiny)
    return np.where(np.isfinite(log_low), np.maximum(-low, least_positive), -low), high


def _margin(ordered: Floats) -> float:
    """Above ascending values: a quarter of their range, or more in a long tail."""
    tail = ordered[-1] - ordered[-min(_TAIL_ROWS, len(ordered))]
    return float(max((ordered[-1] - ordered[0]) / 4, 2 * tail))

"""Values that lie far from all others: codes for missing, and wild labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.association import explained_share, thinned
from tfs_core.problem.preparation import one_hot

_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
_POSITIVE_CODES = (*_NINES, 77, 88, 777, 888, 7777, 8888, 99.9, 99.99, 999.9, 999.99, 9999.9)
_MACHINE_CODES = (-999.25, -128, -32768, 32767, 65535)
USUAL_CODES = np.array(
    [*_POSITIVE_CODES, *np.negative([*_POSITIVE_CODES, 1, 7, 8, 9]), *_MACHINE_CODES]
)
_ENDS_OF_SCALES = (-1, 0, 1, 24, 60, 100, 360, 365, 1440, 3600)
_NEVER_ZERO = re.compile(
    r"(?<![a-z])(chol|cholesterol|glucose|bmi|height|[sd]?bp|trestbps|blood.?pressure|systolic"
    r"|diastolic|heart.?rate|pulse)(?![a-z])",
    re.IGNORECASE,
)
_MANY_VALUES, _FEWEST_ROWS = 15, 10
# How many ranges of the other values away a usual code is sure, and any other value. A third of
# that raises the question.
_AMONG_MEASUREMENTS, _AMONG_COUNTS, _AMONG_STEPS = (0.5, 3.0), (3.0, 10.0), (20.0, np.inf)
# What most rows hold is a state, such as "never called", and models do better to see it.
_MOST_CODED = 0.8

_FEWEST_LABELS, _FEW_LABELS = 4, 20
_WILD_SHARE, _WILD_ANYHOW = 0.05, 3
# A wild label's error is so many times the largest of the others, and a tail like theirs would
# reach as far with at most this chance.
_LEAD, _UNLIKELY = 2.5, 0.01
_TAIL_ROWS, _LIGHTEST_TAIL = 30, 0.12
_MOST_FEATURES, _MOST_LEVELS = 30, 30


class Code(NamedTuple):
    column: int
    sure: bool
    """Otherwise it could as well be honest, as a zero often is."""
    value: float


def find_codes(X: Floats, names: Sequence[str], n_target: int) -> list[Code]:
    """The values that seem to stand for a gap. The target's rows come first in `X`."""
    if len(X) <= _FEWEST_ROWS:
        return []
    found = [
        Code(int(column), sure, value)
        for column in _columns_to_search(X)
        for value, sure in _codes_of(X[:, column], names[column], n_target)
    ]
    columns = Counter(code.value for code in found if code.value not in _ENDS_OF_SCALES)
    return [code._replace(sure=code.sure or columns[code.value] > 1) for code in found]


def _columns_to_search(X: Floats) -> Ints:
    """Those whose lowest or highest value repeats or is a usual code, with a step up to it."""
    ordered, known = np.sort(X, axis=0), np.count_nonzero(~np.isnan(X), axis=0)
    rows = np.stack([0 * known, 0 * known + 1, known - 2, known - 1]).clip(0, len(X) - 1)
    ends = np.take_along_axis(ordered, rows, axis=0)
    odd = (ends[0] == ends[1]) | (ends[2] == ends[3]) | np.isin(ends, [0, *USUAL_CODES]).any(axis=0)
    steps = np.diff(ordered[:, odd], axis=0)
    wide = np.fmax.reduce(steps, axis=0, initial=0) > np.maximum((ends[3] - ends[0])[odd] / 50, 1)
    odd[odd] = (wide | (ends[0, odd] < 0)) & (np.count_nonzero(steps > 0, axis=0) > 1)
    return np.flatnonzero(odd & (known > _FEWEST_ROWS))


def _codes_of(column: Floats, name: str, n_target: int) -> Iterator[tuple[float, bool]]:
    """The usual codes, of which there may be several at each end, and the ends of what is left."""
    values = np.sort(column[~np.isnan(column)])
    distinct = np.unique(values)
    usual = np.intersect1d([*distinct[:3], *distinct[-3:]], USUAL_CODES).tolist()
    others = values[~np.isin(values, usual)]
    usual.sort(key=lambda code: abs(code - values[len(values) // 2]))
    for code in (*usual, *{*others[:1].tolist(), *others[-1:].tolist()}):
        rest, own = others[others != code], values[values == code]
        is_outside = len(rest) and rest[0] < rest[-1] and not rest[0] < code < rest[-1]
        oddness = _oddness(code, len(own), rest) if is_outside else 0.0
        if code in usual and oddness < 1:  # It is honest, so the next one out is not alone.
            others = np.sort(np.append(others, own))
        if code == 0 and is_outside and _zero_lies_apart(rest):
            yield 0, _NEVER_ZERO.search(name) is not None
        elif code and oddness >= 1 / 3:
            sides = [column] if code in usual else np.split(column, [n_target])
            is_most = any(np.sum(side == code) > _MOST_CODED * len(side) for side in sides)
            is_state = is_most and code > -99
            if code in usual or not is_state:
                yield code, bool(oddness >= 1 and not is_state)


def _oddness(code: float, count: int, rest: Floats) -> float:
    """How far a value lies from the sorted `rest`, in a unit from which on it is surely a code."""
    is_usual = code in USUAL_CODES or (code == 9 and rest[-1] <= 5)
    # A small count repeats by chance, and a long fraction may be the logarithm of a nudged zero.
    repeats = count >= (max(3, len(rest) / 50) if 0 < code < 20 else 3)
    if code != round(code, 2) or not (repeats or code in USUAL_CODES):
        return 0.0
    steps = np.diff(np.unique(rest))
    many = len(steps) >= min(_MANY_VALUES, len(rest) / 2)
    gap = max(rest[0] - code, code - rest[-1])
    if code < 0 <= rest[0] and (is_usual or code == round(code)):
        # The only negative value, unless it is simply the next one down, and no commoner.
        is_next = gap <= 1 and count <= 3 * np.sum(rest == 1) if many else gap <= steps.max()
        return 0.0 if is_next else np.inf
    ranges = gap / np.ptp(rest)
    if not repeats and (ranges < 1 or abs(code) < 77):
        return 0.0
    is_count = len(steps) >= 0.6 * np.ptp(rest)
    usual, other = _AMONG_MEASUREMENTS if many else _AMONG_COUNTS if is_count else _AMONG_STEPS
    if code in _ENDS_OF_SCALES:
        return min(ranges / other, 0.5) if many else 0.0
    return ranges / (usual if is_usual else other)


def _zero_lies_apart(rest: Floats) -> bool:
    low, lower, upper, high = rest[(np.array([0.02, 0.25, 0.75, 0.98]) * len(rest)).astype(int)]
    is_far = max(rest[0], -rest[-1]) > (upper - lower) / 2 and max(low, -high) > 1.5 * (
        upper - lower
    )
    return bool(is_far and len(np.unique(rest)) >= _FEWEST_ROWS)


def find_wild(X: Floats, y: Floats, levels: Ints, tables: Ints) -> Ints:
    """The few rows whose label is far from the others, and from what its features lead to.

    `tables` numbers each row's table, which has its own level and spread. Errors are judged by the
    tail that the other errors show, so even a power law stays.
    """
    # Beside a heap of equal labels, as of claims that are mostly 0, the others are judged alone.
    rows = np.flatnonzero(~np.isnan(y))
    values, counts = np.unique(y[rows], return_counts=True)
    if counts.max(initial=0) > len(rows) / 3:
        rows = rows[y[rows] != values[counts.argmax()]]
    if len(rows) < _FEW_LABELS:
        return rows[:0]
    X, y, tables = X[rows], y[rows], tables[rows]
    if (logs := _logarithms(y)) is None:
        return rows[np.sort(_wild_on_a_scale(X, y, levels, tables, _UNLIKELY))]
    in_logs = _wild_on_a_scale(X, logs, levels, tables, 10 * _UNLIKELY)
    # A power law is far-fetched among logarithms, and likely enough in a skewed label itself.
    return rows[np.union1d(in_logs, _wild_on_a_scale(X, y, levels, tables, _UNLIKELY / 10))]


def _wild_on_a_scale(X: Floats, y: Floats, levels: Ints, tables: Ints, unlikely: float) -> Ints:
    z = _standardised(y, tables)
    if np.abs(z).max() < 1.5:
        return np.arange(0)
    design = _design(X, z, levels)
    predicted = _left_out_predictions(design, z, np.abs(z) < 2.5)
    # Far out, as for a very large house, a straight line may be wrong in proportion.
    errors = np.abs(z - predicted) / np.maximum(1, np.abs(predicted))
    errors = np.minimum(errors, np.abs(z))
    wild = _beyond_the_tail(errors, unlikely)
    wild = wild[(np.abs(z[wild]) > 1.5) & (errors[wild] > 1)]
    sizes = np.bincount(tables)
    most = np.maximum(np.minimum(_WILD_ANYHOW, sizes // _FEWEST_LABELS), 2 * _WILD_SHARE * sizes)
    wild = wild[(np.bincount(tables[wild], minlength=len(sizes)) <= most)[tables[wild]]]
    return wild[~_are_a_kind(design, wild)]


def _logarithms(y: Floats) -> Floats | None:
    """None unless the labels between the extremes have a long upper tail."""
    low, middle, high = np.quantile(y, [0.1, 0.5, 0.9])
    if y.min() < 0 or high - middle <= 1.5 * (middle - low):
        return None
    return np.log(y if y.min() > 0 else y + np.quantile(y[y > 0], 0.1))


def _standardised(y: Floats, tables: Ints) -> Floats:
    """From each table's median, in a unit within which about 85% of its labels lie."""
    z = np.zeros(len(y))
    members = [np.flatnonzero(tables == table) for table in np.unique(tables)]
    for rows in members:
        if len(rows) >= _FEWEST_LABELS:
            z[rows] = y[rows] - np.median(y[rows])
    overall = np.quantile(np.abs(z), 0.85)
    for rows in members:
        few = len(rows) < _FEW_LABELS
        spread = np.quantile(np.abs(z[rows]), 0.5 if few else 0.85, method="lower")
        z[rows] /= (max(2 * spread, overall) if few else spread) or np.inf
    return z


def _design(X: Floats, z: Floats, levels: Ints) -> Floats:
    """The features that best follow the label, standardised, with gaps at the middle."""
    share, freedom = explained_share(thinned(X), thinned(z), levels, classes=False)
    order = np.argsort(freedom / len(thinned(z)) - share, kind="stable")
    chosen = order[levels[order] <= _MOST_LEVELS][: min(_MOST_FEATURES, len(z) // 5)]
    design = one_hot(X[:, chosen], levels[chosen])
    design = design[:, ~np.isnan(design).all(axis=0)]
    design = np.nan_to_num(design - np.nanmedian(design, axis=0))
    spread = design.std(axis=0)
    return np.column_stack([design[:, spread > 0] / spread[spread > 0], np.ones(len(z))])


def _left_out_predictions(design: Floats, z: Floats, usual: Bools) -> Floats:
    """By ridge regression on the `usual` rows, none of which has a say in its own prediction."""
    known = design[usual]
    spread = design @ np.linalg.inv(known.T @ known + np.eye(design.shape[1]))
    predicted = spread @ (known.T @ z[usual])
    leverage = np.einsum("ij,ij->i", spread, design) * usual
    return (predicted - leverage * z) / (1 - leverage)


def _beyond_the_tail(errors: Floats, unlikely: float) -> Ints:
    """The rows above the lowest step between neighbouring errors that chance does not explain.

    In a power-law tail, k times the logarithm of the k-th largest error over the next is
    exponential (Rényi). Its mean is taken from the steps below, as in Hill's estimator.
    """
    order = np.argsort(-errors, kind="stable")
    depth = min(_TAIL_ROWS, len(errors) // 3)
    most = min(max(_WILD_ANYHOW, int(1.5 * _WILD_SHARE * len(errors))), len(errors) - depth - 2)
    steps = -np.diff(np.log(np.maximum(errors[order[: most + depth + 1]], 1e-9)))
    for count in np.flatnonzero(steps[:most] > np.log(_LEAD))[::-1] + 1:
        below = steps[count : count + depth] * np.arange(1, depth + 1)
        tail = max(below.mean(), _LIGHTEST_TAIL)
        if (1 + count * steps[count - 1] / (depth * tail)) ** -depth < unlikely:
            return order[:count]
    return order[:0]


def _are_a_kind(design: Floats, wild: Ints) -> Bools:
    """Typing errors fall anywhere. Rows that are mostly each other's nearest are a kind of row."""
    asked, nearest = wild[:200], []
    for row in asked:
        distances = np.square(design - design[row]).sum(axis=1)
        nearest.append(np.where(distances > 0, distances, np.inf).argmin())
    together = np.isin(nearest, wild)
    return np.full(len(wild), together.sum() > max(1, len(asked) / 2))

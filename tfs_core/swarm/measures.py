"""The complexity measures F1, F2 and F3, all lower-is-easier as in Lorena et al.

With lo the larger of two classes' minima of a feature and hi the smaller of their maxima:

    F1 = 1 / (1 + the largest, over features, of the scatter between classes / that within them)
    F2 = the sum, over features, of max(0, hi - lo) / the pair's range
    F3 = the least, over features, of the share of the pair's rows from lo to hi

F2 and F3 are averaged over the pairs of classes. For a number, C1 and C2 are the correlation
measures of Lorena et al. (2018), taken from 1.
Each rests on a table with a column per feature, so scoring a subset never reads the rows again.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tfs_core.arrays import Floats, Ints
from tfs_core.errors import InputError, check_choice
from tfs_core.problem.association import explained_share
from tfs_core.problem.encoding import Encoding
from tfs_core.swarm.kernels.penalties import UNITS, first_selected, sum_selected
from tfs_core.swarm.pso import Fitness
from tfs_core.swarm.space import Domain, Space

MEASURES = ("f1", "f2", "f3")
_FOR_A_NUMBER = ("c1", "c2")


def complexity(X: ArrayLike, y: ArrayLike, measure: str = "f1") -> float:
    """How hard the classes `y` are to tell apart by the columns of `X`. Lower is easier.

    Parameters
    ----------
    X : array or DataFrame
        Text columns are categories, and gaps take the median or the commonest category. A constant
        column is ignored; with no other, every measure is 1.
    y : array
        A label for each row. Rows without one are left out.
    measure : str
        f1, f2 or f3 for classes; c1 or c2 for a number.

    Returns
    -------
    float
        From 0 to 1, but f2 is a sum over the columns.

    Examples
    --------
    >>> round(complexity([[0], [1], [2], [3], [2], [3], [4], [5]], list("aaaabbbb"), "f1"), 4)
    0.5556
    """
    check_choice("measure", measure, [*MEASURES, *_FOR_A_NUMBER])
    X, y, levels = _encode(X, y, measure in _FOR_A_NUMBER)
    if not (varies := np.ptp(X, axis=0) > 0).any():
        return 1.0
    if measure in _FOR_A_NUMBER:
        each = correlation_penalties(X, y.astype(np.float64), levels)[varies]
        return float(each.min() if measure == "c1" else each.mean())
    if measure == "f2":
        return float(overlap_lengths(X, y, levels).sum())
    table = fisher_penalties(X, y, levels) if measure == "f1" else overlap_shares(X, y, levels)
    return float(table.min(axis=1).mean())


def fisher_penalties(X: Floats, y: Ints, levels: Ints) -> Floats:
    """F1 of each feature alone, 1 / (1 + between / within), as one row."""
    within = sum(_scatter(X[y == label], levels) for label in np.unique(y))
    varies = np.ptp(X, axis=0) > 0
    # Between plus within is the total scatter, and this form is safe where within is 0.
    penalties = np.divide(within, _scatter(X, levels), out=np.ones(len(levels)), where=varies)
    return np.minimum(penalties, 1)[None, :]


def overlap_lengths(X: Floats, y: Ints, levels: Ints) -> Floats:
    """F2 of each feature alone: the share of its range that two classes have in common."""
    return np.mean([length for length, _ in _overlaps(X, y, levels)], axis=0)


def overlap_shares(X: Floats, y: Ints, levels: Ints) -> Floats:
    """F3 of each feature alone, a row per pair of classes: the share of rows in the overlap."""
    return np.array([share for _, share in _overlaps(X, y, levels)])


def f1_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    rows = space.rows(domain)
    return _best_selected(fisher_penalties(rows.X, rows.y, space.schema.levels))


def f2_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    rows = space.rows(domain)
    lengths = overlap_lengths(rows.X, rows.y, space.schema.levels) / space.varies.sum()
    # Whole numbers add up in any order, so the sum vectorises. Only an empty subset's is 0.
    terms = (lengths * UNITS).astype(np.int64) + 1
    return lambda subsets: sum_selected(subsets, terms, np.empty(len(subsets)))


def f3_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    rows = space.rows(domain)
    return _best_selected(overlap_shares(rows.X, rows.y, space.schema.levels))


def correlation_penalties(X: Floats, y: Floats, levels: Ints) -> Floats:
    """1 - |Spearman's ρ| of each feature; a category has its correlation ratio for ρ."""
    return 1 - np.sqrt(explained_share(X, y, levels, classes=False)[0])


def c1_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    """That of the best selected feature."""
    each = correlation_penalties(space.rows(domain).X, space.rows(domain).y, space.schema.levels)
    return lambda subsets: np.where(subsets, each, 1.0).min(axis=1)


def c2_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    """The mean over the selected features."""
    each = correlation_penalties(space.rows(domain).X, space.rows(domain).y, space.schema.levels)
    return lambda subsets: 1 - (subsets * (1 - each)).sum(axis=1) / subsets.sum(axis=1).clip(1)


def _scatter(X: Floats, levels: Ints) -> Floats:
    """Sums of squares about the mean; for a category, over its indicator columns."""
    scatter = X.var(axis=0) * len(X)
    for feature in np.flatnonzero(levels):
        counts = np.bincount(X[:, feature].astype(np.int64))
        scatter[feature] = len(X) - counts @ counts / len(X)
    return scatter


def _overlaps(X: Floats, y: Ints, levels: Ints) -> Iterator[tuple[Floats, Floats]]:
    """Per pair of classes, each feature's overlap as a share of its range and of the rows.

    Two classes overlap in the categories that both hold.
    """
    classes = [X[y == label] for label in np.unique(y)]
    boxes = [(rows, rows.min(axis=0), rows.max(axis=0)) for rows in classes]
    for (a, min_a, max_a), (b, min_b, max_b) in combinations(boxes, 2):
        low, high = np.maximum(min_a, min_b), np.minimum(max_a, max_b)
        span = np.maximum(max_a, max_b) - np.minimum(min_a, min_b)
        length = np.maximum(0, high - low) / np.where(span > 0, span, 1)
        inside = sum(((low <= rows) & (rows <= high)).sum(axis=0) for rows in (a, b))
        share = np.divide(inside, len(a) + len(b))
        for feature in np.flatnonzero(levels * span):
            both = np.intersect1d(a[:, feature], b[:, feature])
            codes = np.concatenate([a[:, feature], b[:, feature]])
            length[feature] = len(both) / len(np.unique(codes))
            share[feature] = np.isin(codes, both).mean()
        yield length, share


def _best_selected(table: Floats) -> Fitness:
    """The mean over the table's rows of the least entry that a subset selects."""
    order, ascending = np.argsort(table, axis=1), np.sort(table, axis=1)
    return lambda subsets: first_selected(subsets, order, ascending, np.empty(len(subsets)))


def _encode(X: ArrayLike, y: ArrayLike, is_number: bool) -> tuple[Floats, Ints, Ints]:
    """The labelled rows without gaps, their codes (a number's rise with it), and the levels."""
    try:
        frame, given = pd.DataFrame(X).infer_objects(), pd.Series(y)
        given = pd.to_numeric(given, errors="coerce") if is_number else given
        labels = pd.factorize(given, sort=is_number)[0]
    except (TypeError, ValueError) as error:
        raise InputError("X must be a table and y a single column of labels.") from error
    if len(frame) != len(labels) or frame.shape[1] == 0:
        raise InputError(
            f"X has {len(frame)} rows of {frame.shape[1]} features and y has {len(labels)} labels: "
            "give at least one feature, and one label for each row."
        )
    if labels.max(initial=0) < 1:
        needed = "numbers that differ" if is_number else "two classes"
        raise InputError(f"A complexity measure needs {needed}: give rows of at least two.")
    names = [str(column) for column in range(frame.shape[1])]
    frame = frame.set_axis(names, axis=1)[labels >= 0]
    text = {name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)}
    encoding = Encoding.of([frame], names, text)
    values, levels = encoding.encode(frame), encoding.levels
    for feature in np.flatnonzero(np.isnan(values).any(axis=0)):
        known = pd.Series(values[:, feature]).dropna()
        fill = 0 if known.empty else known.mode()[0] if levels[feature] else known.median()
        values[np.isnan(values[:, feature]), feature] = fill
    return values, labels[labels >= 0], levels

"""A short rule, in the user's own units, for some marked rows among others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains

MOST_ROWS = 5000
_MOST_FEATURES = 200
_LEAST_ROWS = 5
_DEPTH = 2
# Far below the usual level, as the tree has picked the best of thousands of parts.
_BEST_OF_MANY = 1e-4
_BLANK = ("not blank", "blank")


@dataclass(frozen=True)
class Rule:
    """Descriptions of the marked rows, any of which may hold, and how well they fit."""

    clauses: list[str]
    coverage: float
    """The share of marked rows that it describes."""
    precision: float
    """The share of the rows that it describes that are marked."""

    def sentence(self, rows: str, fate: str) -> str:
        """Of `rows`, such as "dropped rows", which share a `fate`, such as "were dropped"."""
        start = f"The {rows} are mostly" if self.coverage > 0.5 else f"Some {rows} are"
        return (
            f"{start} {'; or '.join(self.clauses)}. That describes {self.coverage:.0%} of them, "
            f"and {self.precision:.0%} of the rows that it describes {fate}."
        )


def find_rule(
    d: Domains,
    X: Floats,
    marked: Bools,
    features: Sequence[str],
    strata: Ints | None = None,
    names: Sequence[str] = ("those",),
    is_real: Callable[[Bools], bool] | None = None,
) -> Rule | None:
    """Fit a tree of depth 2 to encoded rows, in each of the named strata.

    A clause is kept only if `is_real` holds of the rows that meet its conditions, in any stratum;
    by default, if they are marked more often than chance gives. None when no clause is left. Of
    many `features`, the first are used.
    """
    if min(marked.sum(), (~marked).sum()) < _LEAST_ROWS:
        return None
    strata = np.zeros(len(X), dtype=np.int64) if strata is None else strata
    X, conditions = _tree_input(d, X, features[:_MOST_FEATURES])
    leaves: list[tuple[str, Bools]] = []
    for code in np.unique(strata[marked]):
        own, name = strata == code, names[code]
        for words, inside in _marked_leaves(X, marked, own, conditions):
            if is_real(inside) if is_real else exceeds(marked[inside], marked[~inside]):
                leaves.append((f"{name} with {' and '.join(words)}", inside & own))
    leaves.sort(key=lambda leaf: -np.count_nonzero(leaf[1] & marked))
    leaves = [leaf for leaf in leaves[:3] if marked[leaf[1]].sum() >= 0.1 * marked.sum()]
    described = np.any([rows for _, rows in leaves], axis=0)
    if not leaves or described.all():
        return None
    return Rule(
        [words for words, _ in leaves],
        float(described[marked].mean()),
        float(marked[described].mean()),
    )


def exceeds(values: np.ndarray, others: np.ndarray, level: float = _BEST_OF_MANY) -> bool:
    """Whether `values` tend to be the larger, by Mann and Whitney's test."""
    if not (len(values) and len(others)):
        return False
    test = scipy.stats.mannwhitneyu(
        1.0 * values, 1.0 * others, alternative="greater", method="asymptotic"
    )
    return bool(test.pvalue < level)


@dataclass(frozen=True)
class _Condition:
    """A column of the tree's input: a number, or one of two things that a feature is."""

    feature: str
    either: tuple[str, str] | None = None

    def words(self, values: Floats, above: Bools) -> list[str]:
        """For each side of a split of these values, which have their gaps."""
        if self.either is not None:
            return [f"{self.feature} {what}" for what in self.either]
        gaps = np.isnan(values)
        lower, upper = values[~above & ~gaps], values[above & ~gaps]
        if not (len(lower) and len(upper)):
            return [f"{self.feature} {_BLANK[int(gaps[s].all())]}" for s in (~above, above)]
        limit = _between(lower.max(), upper.min())
        return [
            f"{self.feature} {'blank or ' if gaps[side].any() else ''}{where} {limit}"
            for side, where in ((~above, "at most"), (above, "above"))
        ]


def _between(low: float, high: float) -> str:
    """The middle, with four digits or as many more as keep it from `low` up to below `high`."""
    for digits in range(4, 18):
        text = np.format_float_positional((low + high) / 2, digits, fractional=False, trim="-")
        if low <= float(text) < high:
            break
    return text


def _tree_input(d: Domains, X: Floats, features: Sequence[str]) -> tuple[Floats, list[_Condition]]:
    """A number keeps its gaps, and any feature with gaps gets a column that marks them."""
    columns, conditions = [], []
    for index in d.problem.feature_indices(features):
        column, name = X[:, index], d.features[index]
        categories = d.encoding.categories[index]
        if (gaps := np.isnan(column)).any():
            columns.append(gaps)
            conditions.append(_Condition(name, _BLANK))
        if categories is None:
            columns.append(column)
            conditions.append(_Condition(name))
        for code, category in enumerate(categories or ()):
            columns.append(column == code)
            conditions.append(_Condition(name, (f"≠ {category}", f"= {category}")))
    return np.column_stack(columns).astype(np.float64), conditions


def _marked_leaves(
    X: Floats, marked: Bools, own: Bools, conditions: list[_Condition]
) -> list[tuple[list[str], Bools]]:
    """The conditions and the rows of each largest branch whose leaves are all mostly marked.

    The tree learns from the `own` rows. A branch's rows are all that meet its conditions.
    """
    from sklearn.tree import DecisionTreeClassifier

    frame, largest = pd.DataFrame(X), np.finfo(np.float32).max
    filled = np.where(np.isnan(X), frame.median().fillna(0), X).clip(-largest, largest)
    model = DecisionTreeClassifier(max_depth=_DEPTH, min_samples_leaf=_LEAST_ROWS, random_state=0)
    tree = model.fit(filled[own], marked[own]).tree_
    reaches = model.decision_path(filled).toarray().astype(bool)
    predicted = model.predict(filled)

    def walk(node: int, words: list[str]) -> list[tuple[list[str], Bools]]:
        rows = reaches[:, node] & own
        if predicted[rows].all():
            return [(words, reaches[:, node])]
        if not predicted[rows].any():
            return []
        column, children = tree.feature[node], (tree.children_left[node], tree.children_right[node])
        sides = conditions[column].words(X[rows, column], reaches[rows, children[1]])
        return [
            leaf
            for child, side in zip(children, sides, strict=True)
            for leaf in walk(child, [*words, side])
        ]

    return walk(0, [])

"""A short rule, in the user's own units, for some marked rows among others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains

MOST_ROWS = 5000
_MOST_FEATURES = 200
_LEAST_ROWS = 5
_DEPTH = 2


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
) -> Rule | None:
    """Fit a tree of depth 2 to encoded rows, in each of the named strata.

    None when no simple rule sets the marked rows apart. Of many `features`, the first are used.
    """
    if min(marked.sum(), (~marked).sum()) < _LEAST_ROWS:
        return None
    strata = np.zeros(len(X), dtype=np.int64) if strata is None else strata
    X, conditions = _tree_input(d, X, features[:_MOST_FEATURES])
    leaves: list[tuple[str, Bools]] = []
    for code in np.unique(strata[marked]):
        own, name = strata == code, names[code]
        for words, inside in _marked_leaves(X[own], marked[own], conditions):
            rows = own.copy()
            rows[own] = inside
            leaves.append((f"{name} with {' and '.join(words)}" if words else name, rows))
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


@dataclass(frozen=True)
class _Condition:
    """A column of the tree's input: a number, or whether a feature has one category."""

    feature: str
    category: str | None

    def words(self, above: bool, threshold: float) -> str:
        if self.category is not None:
            return f"{self.feature} {'=' if above else '≠'} {self.category}"
        digits = np.format_float_positional(threshold, 4, fractional=False, trim="-")
        return f"{self.feature} {'above' if above else 'at most'} {digits}"


def _tree_input(d: Domains, X: Floats, features: Sequence[str]) -> tuple[Floats, list[_Condition]]:
    """Gaps count as a number's median, so that a rule needs no words for them."""
    columns, conditions = [], []
    for index in d.problem.feature_indices(features):
        column, name = X[:, index], d.features[index]
        categories = d.encoding.categories[index]
        if categories is None:
            if (gaps := np.isnan(column)).any():
                column = np.where(gaps, 0 if gaps.all() else np.median(column[~gaps]), column)
            columns.append(column)
            conditions.append(_Condition(name, None))
        for code, category in enumerate(categories or ()):
            columns.append(column == code)
            conditions.append(_Condition(name, category))
    largest = np.finfo(np.float32).max
    return np.column_stack(columns).astype(np.float64).clip(-largest, largest), conditions


def _marked_leaves(
    X: Floats, marked: Bools, conditions: list[_Condition]
) -> list[tuple[list[str], Bools]]:
    """The conditions and the rows of each largest branch whose leaves are all mostly marked."""
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(max_depth=_DEPTH, min_samples_leaf=_LEAST_ROWS, random_state=0)
    tree = model.fit(X, marked).tree_
    reaches = model.decision_path(X).toarray().astype(bool)
    predicted = model.predict(X)

    def walk(node: int, words: list[str]) -> list[tuple[list[str], Bools]]:
        rows = reaches[:, node]
        if predicted[rows].all():
            return [(words, rows)]
        if not predicted[rows].any():
            return []
        condition, threshold = conditions[tree.feature[node]], tree.threshold[node]
        return [
            leaf
            for child, above in ((tree.children_left, False), (tree.children_right, True))
            for leaf in walk(child[node], [*words, condition.words(above, threshold)])
        ]

    return walk(0, [])

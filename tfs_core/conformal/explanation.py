"""Why rows were dropped: a rule for them all, and the neighbours of one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from tfs_core.arrays import Bools, Floats
from tfs_core.conformal.selection import Selection
from tfs_core.domains.domains import Domains
from tfs_core.problem.preparation import prepare
from tfs_core.randomness import stream

_MOST_ROWS = 5000
_MOST_FEATURES = 200
_LEAST_ROWS = 5
_DEPTH = 2


@dataclass(frozen=True)
class Rule:
    """Descriptions of the dropped rows, any of which may hold, and how well they fit."""

    clauses: list[str]
    coverage: float
    """The share of dropped rows that it describes."""
    precision: float
    """The share of the rows that it describes that were dropped."""

    @property
    def sentence(self) -> str:
        start = "The dropped rows are mostly" if self.coverage > 0.5 else "Some dropped rows are"
        return (
            f"{start} {'; or '.join(self.clauses)}. That describes "
            f"{self.coverage:.0%} of them, and {self.precision:.0%} of the rows that it describes "
            "were dropped."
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


def describe_dropped(d: Domains, selection: Selection) -> Rule | None:
    """Fit a tree of depth 2 in each class. None when no simple rule sets the dropped rows apart.

    By class, because a row is dropped for its label: what is strange in one is usual in another.
    """
    source = d.problem.source
    if len(source) > _MOST_ROWS:
        rng = stream(selection.settings["seed"], "rule rows")
        source = source.take(rng.choice(len(source), _MOST_ROWS, replace=False))
    dropped = ~np.isin(source.positions, selection.kept)
    if min(dropped.sum(), (~dropped).sum()) < _LEAST_ROWS:
        return None
    X, conditions = _tree_input(d, source.X, selection.features)

    leaves: list[tuple[str, Bools]] = []
    if d.classes:
        strata, names = source.y, [f"class {name}" for name in d.classes]
    else:
        # A number is strange for lying too far to one side of its prediction.
        scored = selection.rows.iloc[source.positions]
        strata = (scored["actual"] > scored["predicted"]).to_numpy().astype(np.int64)
        names = [f"rows {side} their prediction" for side in ("below", "above")]
    for code in np.unique(strata[dropped]):
        own = strata == code
        for words, inside in _dropped_leaves(X[own], dropped[own], conditions):
            rows = own.copy()
            rows[own] = inside
            name = names[code]
            leaves.append((f"{name} with {' and '.join(words)}" if words else name, rows))
    leaves.sort(key=lambda leaf: -np.count_nonzero(leaf[1] & dropped))
    leaves = [leaf for leaf in leaves[:3] if dropped[leaf[1]].sum() >= 0.1 * dropped.sum()]
    if not leaves:
        return None
    described = np.any([rows for _, rows in leaves], axis=0)
    return Rule(
        [words for words, _ in leaves],
        float(described[dropped].mean()),
        float(dropped[described].mean()),
    )


def nearest_target_rows(
    d: Domains, selection: Selection, position: int, count: int = 5
) -> pd.DataFrame:
    """The labelled target rows nearest to a usable source row, with their distance to it."""
    problem = d.problem.with_features(d.problem.feature_indices(selection.features))
    prepared, _ = prepare(problem.with_source(problem.source.positions == position))
    difference = prepared.target.X - prepared.source.X[0]
    squared = np.where(prepared.schema.levels > 0, 2.0 * (difference != 0), difference**2)
    distance = np.sqrt(squared.sum(axis=1))
    nearest = np.argsort(distance, kind="stable")[:count]
    positions = prepared.target.positions[nearest]
    rows = d.target.iloc[positions][[d.label, *selection.features]].set_axis(positions)
    rows.insert(0, "distance", distance[nearest], allow_duplicates=True)
    return rows


def _tree_input(d: Domains, X: Floats, features: list[str]) -> tuple[Floats, list[_Condition]]:
    """Gaps count as a number's median, so that a rule needs no words for them."""
    columns, conditions = [], []
    for index in d.problem.feature_indices(features)[:_MOST_FEATURES]:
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


def _dropped_leaves(
    X: Floats, dropped: Bools, conditions: list[_Condition]
) -> list[tuple[list[str], Bools]]:
    """The conditions and the rows of each largest branch whose leaves are all mostly dropped."""
    model = DecisionTreeClassifier(max_depth=_DEPTH, min_samples_leaf=_LEAST_ROWS, random_state=0)
    tree = model.fit(X, dropped).tree_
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

"""From aligned DataFrames to a `Problem`. Nothing here is learned from values."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.errors import InputError
from tfs_core.problem.copies import Copies, find_copies, likeness_chances
from tfs_core.problem.grouping import hash_rows, hash_values, link_rows, mix
from tfs_core.problem.outcome import Outcome
from tfs_core.problem.problem import Clock, Column, Problem, Rows, Schema


def category_name(value: Any) -> str:
    """One spelling for 1, 1.0 and "1"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


@dataclass(frozen=True)
class Encoding:
    """How columns become numbers: per feature, its categories' names, or None for a number."""

    features: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]

    @classmethod
    def of(
        cls,
        frames: Sequence[pd.DataFrame],
        features: Sequence[str],
        categorical: Collection[str],
        orders: Mapping[str, Sequence[str]] | None = None,
    ) -> Encoding:
        """Categories are sorted, but for those that `orders` lists."""

        def names(feature: str) -> tuple[str, ...]:
            values = (value for frame in frames for value in frame[feature].dropna().unique())
            found = {category_name(value) for value in values}
            first = [name for name in (orders or {}).get(feature, ()) if name in found]
            return tuple(dict.fromkeys([*first, *sorted(found)]))

        return cls(tuple(features), tuple(names(f) if f in categorical else None for f in features))

    @property
    def levels(self) -> Ints:
        counts = [0 if names is None else max(1, len(names)) for names in self.categories]
        return np.array(counts, dtype=np.int64)

    def encode(self, frame: pd.DataFrame) -> Floats:
        """Infinite values and unknown categories become gaps."""
        X = np.empty((len(frame), len(self.features)))
        numeric = np.flatnonzero(self.levels == 0)
        try:
            block = frame[[self.features[index] for index in numeric]]
            X[:, numeric] = block.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"A numeric feature holds something that is no number ({error}): correct the "
                "value, or make the column categorical."
            ) from error
        for index, names in enumerate(self.categories):
            if names is not None:
                found, values = pd.factorize(frame[self.features[index]])
                code_of = {name: code for code, name in enumerate(names)}
                codes = [code_of.get(category_name(value), np.nan) for value in values]
                X[:, index] = np.array([*codes, np.nan])[found]
        X[is_infinite(X)] = np.nan
        return X


def build_problem(
    encoding: Encoding,
    outcome: Outcome,
    target: tuple[pd.DataFrame, Labels],
    source: tuple[pd.DataFrame, Labels],
    group_names: pd.Series | None = None,
    group_duplicates: bool = True,
    sizes: Mapping[str, int] | None = None,
    time: tuple[Clock, Floats] | None = None,
    dates: Collection[str] = (),
) -> Problem:
    """Encode each domain's `(frame, coded labels)`.

    `outcome.no_label` marks an unlabelled target row, or a source row that is set aside.
    `group_names` has a value, or a gap, for each target row and then each source row,
    and so has the array in `time`.
    `sizes` names the sources that are stacked in `source`, and counts the rows of each.
    `dates` are the features that count days.
    """
    X = np.vstack([encoding.encode(target[0]), encoding.encode(source[0])])
    y = np.concatenate([target[1], source[1]])
    known = outcome.is_known(y)
    n_target = len(target[1])
    sizes = sizes or {"source": len(source[1])}
    origin = np.repeat(np.arange(len(sizes), dtype=np.int64), list(sizes.values()))
    content = hash_rows(X, encoding.categories)

    source_key = mix(content, outcome.hashes(y))
    if group_names is not None:
        source_key = mix(source_key, hash_values(group_names))
    clock, times = time or (None, np.full(len(X), np.nan))
    if clock is not None:
        source_key = mix(source_key, hash_rows(times[:, None]))
    target_rows = np.flatnonzero(known[:n_target])
    source_rows = n_target + np.flatnonzero(known[n_target:])
    source_rows = source_rows[np.argsort(source_key[source_rows], kind="stable")]
    used = np.concatenate([target_rows, source_rows])

    keys = [] if group_names is None else [pd.factorize(group_names)[0][used]]
    split = len(target_rows)
    kinds = np.full(len(X), -1)
    proven, kinds[used] = find_copies(X[used], split, origin[source_rows - n_target])
    if group_duplicates:
        keys.append(proven)
    groups = link_rows(len(used), keys)

    cells = mix(kinds[used].astype(np.uint64), outcome.hashes(y[used]))
    apart = ~np.isin(groups[:split], groups[split:])
    chances = likeness_chances(cells[:split][apart], cells[split:])

    is_date = [name in dates for name in encoding.features]
    columns = np.array(
        [*map(Column, encoding.features, encoding.categories, is_date)], dtype=object
    )
    positions = np.where(used < n_target, used, used - n_target)
    rows = Rows(X[used], y[used], groups, positions, times[used])
    return Problem(
        target=rows.take(np.s_[:split]),
        source=rows.take(np.s_[split:]),
        unlabelled=X[:n_target][~known[:n_target]],
        features=encoding.features,
        outcome=outcome,
        schema=Schema(encoding.levels, len(outcome.classes), outcome.classes, columns),
        origin=origin,
        source_names=tuple(sizes),
        copies=Copies.of(
            np.split(proven, [split]), np.split(kinds, [n_target]), chances, group_duplicates
        ),
        clock=clock,
    )


def is_infinite(X: Floats) -> Bools:
    """Also marks numbers whose squares overflow, such as 1.8e308 written for "no value"."""
    return (X > 1e150) | (X < -1e150)

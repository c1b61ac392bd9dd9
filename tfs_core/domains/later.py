"""Later target rows, brought to the columns, units and codes of the rows that were learned from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.domains import columns
from tfs_core.domains.matched import Matched, rename_notes
from tfs_core.domains.options import TARGET
from tfs_core.domains.outliers import USUAL_CODES
from tfs_core.domains.spelling import column_key, unify, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import is_number_type, later_numbers, readable
from tfs_core.files.conventions import Conventions, match_named_units
from tfs_core.problem.encoding import Encoding, category_name
from tfs_core.wording import joined, listing


@dataclass(frozen=True)
class TableRules:
    """How a later table is read. It holds only JSON values, and none from a row."""

    renames: dict[str, str]
    edits: dict[str, dict[str, Any]]
    missing: dict[str, list[str | float]]
    exact: list[str]
    as_is: list[str]
    units: dict[str, str]
    ticked: dict[str, list[str]]
    dates: dict[str, str]
    """These three are as in `Conventions`."""

    @classmethod
    def of(cls, d: Matched) -> TableRules:
        applied, conventions, features = d.applied, d.conventions, set(d.features)
        keys = {*map(column_key, features)}
        edits = {} if TARGET in d.given_sources else applied.edits.get(TARGET, {})

        def of_features(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in values.items() if name in features}

        return cls(
            dict(applied.match_columns),
            {name: edit for name, edit in edits.items() if column_key(name) in keys},
            dict(applied.missing),
            list(applied.exact),
            [name for name in d.features if not applied.may_cure(name)],
            of_features(conventions.units),
            of_features(conventions.ticked),
            of_features(conventions.dates),
        )

    @property
    def unit_names(self) -> dict[str, str]:
        return self.units | dict.fromkeys(self.dates, "date")

    def match(
        self, frame: Any, encoding: Encoding, seen: list[pd.DataFrame], keep_new: bool = False
    ) -> tuple[pd.DataFrame, list[str]]:
        """The features, and notes. `seen` show the numbers' usual sizes, the target's first."""
        features, usual = list(encoding.features), seen[0]
        frame = columns.checked_frame(frame, "The new table")
        by_hand = {old: new for old, new in self.renames.items() if new not in frame}
        renames = columns.pair_columns(frame.columns.tolist(), features, by_hand)
        frame, _, named = match_named_units(frame.rename(columns=renames), usual[features])
        if lacking := [name for name in features if name not in frame]:
            raise InputError(f"The new table lacks {listing(lacking)}: give it every feature.")
        frame, _ = columns.edit_table(frame, self.edits)
        categories = dict(zip(features, encoding.categories, strict=True))
        numeric = [name for name, known in categories.items() if known is None]
        conventions = Conventions(usual, self.missing, self.units, self.ticked, self.dates)
        frame, converted = conventions.apply(frame, numeric)
        frame, notes = self._cleaned(frame, categories, keep_new)
        frame, coded = self._without_codes(frame, numeric, seen)
        return frame, [*rename_notes(renames), *named, *converted, *notes, *coded]

    def _cleaned(
        self, frame: pd.DataFrame, categories: Mapping[str, tuple[str, ...] | None], keep_new: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        """The feature columns in the known spelling, and notes on any gaps."""
        changed, notes = {}, []
        dtypes = frame.dtypes.to_dict()
        for name, known in categories.items():
            missing = self.missing.get(name, [])
            if known is None and not missing and is_number_type(dtypes[name]):
                continue
            if known is None:
                numbers = later_numbers(name, frame[name], missing)
                # Infinity is encoded as a gap too, but tells of a word.
                is_word = frame.index.isin(numbers.strays.index) & keep_new
                changed[name] = numbers.values.mask(is_word, np.inf)
                notes += numbers.notes(name)
            else:
                key = str if name in self.exact else value_key
                spelling = {key(category): category for category in known}
                given = unify(readable(frame[name], repr(name)), 0, missing, name in self.exact)
                matched = [spelling.get(key(v), str(v) if keep_new else None) for v in given.values]
                changed[name] = pd.Series(matched, dtype="str").reindex(given.codes)
                if new := [value for value in given.values if key(value) not in spelling]:
                    said = f"categories never seen count as missing: {listing(new)}"
                    notes.append(f"In {name!r}, {said}.")
        return columns.with_columns(frame[list(categories)], changed), notes

    def _without_codes(
        self, frame: pd.DataFrame, names: list[str], seen: list[pd.DataFrame]
    ) -> tuple[pd.DataFrame, list[str]]:
        """A usual code, or one of another column, is a gap where it lies far outside all rows."""
        known = pd.Series([c for codes in self.missing.values() for c in codes], dtype=object)
        codes = np.append(USUAL_CODES, pd.to_numeric(known, errors="coerce"))
        X = frame[names].to_numpy(np.float64, na_value=np.nan)
        coded, changes, notes = np.isin(X, codes[np.abs(codes) >= 99]), {}, []
        for column in np.flatnonzero(coded.any(axis=0)):
            name, values = names[column], X[:, column]
            every = pd.concat([table[name] for table in seen])
            low, high = every.min(), every.max()
            far = coded[:, column] & (np.maximum(low - values, values - high) > high - low)
            if far.any() and name not in self.as_is:
                changes[name] = frame[name].mask(far)
                said = joined(map(category_name, np.unique(values[far])))
                notes.append(
                    f"In {name!r}, {said} is far from all known values, and counts as missing."
                )
        return columns.with_columns(frame, changes), notes

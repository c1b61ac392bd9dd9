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
from tfs_core.files.column_types import UNREADABLE, is_number_type, is_readable, later_numbers
from tfs_core.files.conventions import Conventions, match_named_units
from tfs_core.files.dates import DAY_FIRST, MONTH_FIRST, date_orders
from tfs_core.problem.encoding import Encoding, category_name
from tfs_core.wording import joined, listing

_DATE_IN_ORDER = {DAY_FIRST: "31/01/2000", MONTH_FIRST: "01/31/2000"}


@dataclass(frozen=True)
class Reading:
    """How a later table is read. It holds only JSON values, and none from a row."""

    renames: dict[str, str]
    edits: dict[str, dict[str, Any]]
    missing: dict[str, list[str | float]]
    exact: list[str]
    as_is: list[str]
    units: dict[str, str]
    ticked: dict[str, list[str]]
    dates: dict[str, str]
    """For each column of dates, day first or month first. Empty where no date told."""

    @classmethod
    def of(cls, d: Matched) -> Reading:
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
            {name: sorted(marks) for name, marks in of_features(conventions.ticked).items()},
            {name: _order_of(dates) for name, dates in of_features(conventions.dates).items()},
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
        frame, converted = self._conventions(usual).apply(frame, numeric)
        frame, notes = self._cleaned(frame, categories, keep_new)
        frame, coded = self._without_codes(frame, numeric, seen)
        return frame, [*rename_notes(renames), *named, *converted, *notes, *coded]

    def _conventions(self, usual: pd.DataFrame) -> Conventions:
        return Conventions(
            usual,
            self.missing,
            self.units,
            ticked={name: set(marks) for name, marks in self.ticked.items()},
            dates={
                n: pd.Series([_DATE_IN_ORDER.get(order, "")]) for n, order in self.dates.items()
            },
        )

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
                changed[name] = numbers.values
                if keep_new:  # Infinity is encoded as a gap too, but tells of a word.
                    changed[name] = numbers.values.mask(
                        frame.index.isin(numbers.strays.index), np.inf
                    )
                notes += numbers.notes(name)
            elif not is_readable(frame[name]):
                raise InputError(f"{name!r} holds {UNREADABLE}: give one plain value a cell.")
            else:
                key = str if name in self.exact else value_key
                spelling = {key(category): category for category in known}
                given = unify(frame[name], 0, missing, exact=name in self.exact)
                matched = [spelling.get(key(v), str(v) if keep_new else None) for v in given.values]
                changed[name] = pd.Series(matched, dtype="str").reindex(given.codes)
                if new := [value for value in given.values if key(value) not in spelling]:
                    notes.append(
                        f"In {name!r}, categories never seen count as missing: {listing(new)}."
                    )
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


def _order_of(dates: pd.Series) -> str:
    orders = date_orders(dates.unique()) or []
    return orders[0] if len(orders) == 1 else ""

"""One convention for a column across tables: its unit, its ticks, and the order of its dates.

Source, target and later rows are saved by different people, and each may be right by itself.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.errors import InputError
from tfs_core.files.column_types import (
    FEW_VALUES,
    Numbers,
    has_three_digits,
    is_category_type,
    is_number_type,
    is_readable,
    read_numbers,
    unit_note,
)
from tfs_core.files.dates import date_order, is_date, is_time, settled_dates
from tfs_core.files.numerals import GAPS_AMONG_NUMBERS
from tfs_core.files.table import replaced
from tfs_core.files.units import (
    CURRENCY,
    THREE_DIGITS,
    conversions,
    convert,
    distance,
    is_plain_factor,
    unit_name,
)
from tfs_core.wording import listing

_TICKS = frozenset({*"x×✓✔√☑☒✅*•+", "✔\ufe0f"})
_YES = frozenset({"yes", "y", "true", "1", "1.0", "checked", "on", "ja", "oui", "sí", "si"})
_NO = frozenset({"no", "n", "false", "0", "0.0", "unchecked", "off", "nein", "non"})
_MAY_HAVE_UNIT = re.compile(rf"(?i)\d ?[^\d\s.,-]|(?:{CURRENCY}) ?-?\d")
_NAME_AND_UNIT = re.compile(r"(.+?)(?:[ _]in)?[ _]*(?:[(\[](.+)[)\]]|[ _]([^ _]+))")
_SAMPLE_ROWS = 500
_MANY_BLANKS = 0.2

Missing = Mapping[str, Collection[Any]]


@dataclass(frozen=True, eq=False)
class Conventions:
    """What `match_conventions` settled, to which later rows are then held."""

    target: pd.DataFrame
    """As it was matched."""
    missing: Missing
    units: dict[str, str] = field(default_factory=dict)
    ticked: dict[str, list[str]] = field(default_factory=dict)
    """The columns in which the target's blanks mean no, with its marks for yes."""
    dates: dict[str, str] = field(default_factory=dict)
    """For each column of dates, day first or month first. Empty where no date told."""
    stated: set[str] = field(default_factory=set)
    """The columns whose unit every table gives."""

    def apply(
        self, frame: pd.DataFrame, numeric: Collection[str]
    ) -> tuple[pd.DataFrame, list[str]]:
        """Later rows, with those of their columns that are `numeric` as the target has them."""
        changed, notes = {}, []
        dtypes = frame.dtypes.to_dict()
        for name in numeric:
            if is_number_type(dtypes[name]) and name not in self.units and name not in self.ticked:
                continue
            if not is_readable(column := frame[name]):
                continue
            marks, ticks = _marks(column), self.ticked.get(name, [])
            if marks <= {*_TICKS, *_YES, *_NO, *ticks} and (ticks or marks & _TICKS):
                changed[name] = _ones_and_zeros(column, blank_is_no=not marks & _NO)
            elif name in self.dates and is_time(column):
                changed[name] = settled_dates(name, column, self.dates[name])
            elif name in self.units or _has_unit(column):
                numbers = _read(column, self.missing.get(name, []))
                near = read_numbers(self.target.get(name, column), self.missing.get(name, []))
                near = replace(near, unit=self.units.get(name, ""))
                changed[name], said = _in_unit(name, column, numbers, "the new table", near)
                notes += said
        return replaced(frame, changed), notes


def match_conventions(
    tables: Mapping[str, pd.DataFrame],
    *,
    label: str | None = None,
    skip: Collection[str] = (),
    as_is: Collection[str] = (),
    dates: Collection[str] = (),
    missing: Missing | None = None,
    as_written: Mapping[str, Collection[str]] | None = None,
) -> tuple[list[pd.DataFrame], Conventions, list[str]]:
    """The tables with plain numbers in the first one's units, what was settled, and notes.

    The keys of `tables` are what messages call them. `skip` are the columns that hold no amounts,
    `as_is` those whose blanks are left alone, `dates` those whose dates will be used,
    and `as_written` gives by table those that the user converts by hand.
    """
    target, *sources = tables.values()
    found = Conventions(target, missing or {})
    changed: dict[str, dict[str, pd.Series]] = {table: {} for table in tables}
    notes: list[str] = []
    ticked = []
    shared = {name for source in sources for name in source.columns.tolist()}
    for name in _not_plain(tables.values()):
        columns = {table: frame[name] for table, frame in tables.items() if name in frame}
        is_used = name in target and (name in shared or not sources)
        if name in skip or not (is_used or name == label):
            continue
        if not all(map(is_readable, columns.values())):
            continue
        matched = {}
        if name in dates and all(is_time(own) for own in columns.values() if own.count()):
            found.dates[name] = order = date_order(*columns.values()) or ""
            matched = {table: settled_dates(name, own, order) for table, own in columns.items()}
        elif name != label and name not in as_is and (matched := _ticks(columns)):
            if not (marks := _marks(target[name])) & _NO:
                found.ticked[name] = sorted(marks)
            ticked.append(name)
        elif any(map(_has_unit, columns.values())):
            by_hand = [table for table, names in (as_written or {}).items() if name in names]
            matched = _amounts(name, columns, name == label, by_hand, found, notes)
        for table, column in matched.items():
            changed[table][name] = column
    if ticked:
        notes.append(f"In {listing(ticked)}, a mark counts as 1 and a blank as 0.")
    frames = [replaced(frame, changed[table]) for table, frame in tables.items()]
    return frames, replace(found, target=frames[0]), list(dict.fromkeys(notes))


def match_named_units(
    frame: pd.DataFrame, target: pd.DataFrame, skip: Collection[str] = ()
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """`frame` with a column such as `weight_lb` turned into the target's `Weight (kg)`.

    Also the renames, and notes. `visits_day` and `visits_week` are no durations, so the values must
    bear the conversion out.
    """
    shared = {*skip, *set(frame.columns.tolist()).intersection(target.columns.tolist())}
    ours, theirs = (
        _named_units(name for name in one.columns.tolist() if name not in shared)
        for one in (frame, target)
    )
    changed, renames, notes = {}, {}, []
    for stem in sorted(ours.keys() & theirs.keys()):
        (old, unit), (new, into) = ours[stem], theirs[stem]
        if not (is_number_type(frame[old].dtype) and is_number_type(target[new].dtype)):
            continue
        given, near = (read_numbers(own).values.to_numpy() for own in (frame[old], target[new]))
        if not conversions(unit, into):
            continue
        values, _ = convert(given, unit, into, near)
        if distance(values, near) < distance(given, near):
            changed[old], renames[old] = pd.Series(values, frame.index), new
            notes.append(f"{old!r} was converted to {into}.")
    return replaced(frame, changed).rename(columns=renames), renames, notes


def _named_units(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """By what is measured, the name and its unit."""
    found = {}
    for name in names:
        parts = _NAME_AND_UNIT.fullmatch(name)
        if parts and (unit := unit_name(parts[2] or parts[3])):
            found[re.sub(r"[\W_]", "", parts[1].casefold())] = name, unit
    return found


def _not_plain(frames: Collection[pd.DataFrame]) -> list[str]:
    """The columns that are not plain numbers in every table, found quickly among thousands."""
    names = []
    for frame in frames:
        plain = np.array([is_number_type(dtype) for dtype in frame.dtypes], dtype=bool)
        numbers = frame.loc[:, plain].to_numpy(dtype=np.float64, na_value=np.nan)
        blank = np.isnan(numbers)
        plain[plain] = ~(((numbers == 1) | blank).all(axis=0) & blank.any(axis=0))
        names += frame.columns[~plain].tolist()
    return list(dict.fromkeys(names))


def _marks(column: pd.Series) -> set[str]:
    """Enough of the column's values to tell whether it holds only ticks."""
    return {str(value).strip().casefold() for value in column.dropna().unique()[:20].tolist()} - {
        ""
    }


def _ticks(columns: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    """Ones and zeros, if some table has one mark and blanks and all others say only yes or no."""
    marks = {table: _marks(column) for table, column in columns.items()}
    every = set().union(*marks.values())
    # A table without any mark may never have recorded the column. X and Y, or ✓ and ×, differ.
    differ = {"x", "y"} <= every or any(len(own & _TICKS) > 1 for own in marks.values())
    if not all(marks.values()) or differ or every <= _NO | GAPS_AMONG_NUMBERS:
        return {}
    # Any lone word, such as "smoker", is a tick where blanks are too many to be slips.
    if not every <= _TICKS | _YES | _NO and (
        len(every) > 1 or any(_blanks(own).mean() < _MANY_BLANKS for own in columns.values())
    ):
        return {}
    # Where any table spells out its noes, a "yes" beside blanks may as well be beside true gaps.
    blank_is_no = {table: own <= _TICKS or not every & _NO for table, own in marks.items()}
    if not any(blank_is_no[table] and _blanks(own).any() for table, own in columns.items()):
        return {}
    return {table: _ones_and_zeros(own, blank_is_no[table]) for table, own in columns.items()}


def _blanks(column: pd.Series) -> pd.Series:
    return column.isna() | (column.astype("str").str.strip() == "")


def _ones_and_zeros(column: pd.Series, blank_is_no: bool) -> pd.Series:
    is_no = column.astype("str").str.strip().str.casefold().isin(_NO)
    return (~is_no).astype(np.float64).mask(_blanks(column), 0.0 if blank_is_no else np.nan)


def _has_unit(column: pd.Series) -> bool:
    if column.dtype.kind == "m" or has_three_digits(column):
        return True
    if is_number_type(column.dtype) or is_category_type(column.dtype):
        return False
    sample = column.dropna().iloc[:_SAMPLE_ROWS]
    if not any(_MAY_HAVE_UNIT.search(str(cell)) for cell in sample.unique().tolist()) or is_date(
        sample
    ):
        return False
    return bool(read_numbers(sample).unit)


def _read(column: pd.Series, missing: Collection[Any]) -> Numbers:
    numbers = read_numbers(column, missing)
    if has_three_digits(column):
        small = read_numbers(column.str.replace(",", ".")).values.where(numbers.values.notna())
        return replace(numbers, values=small, unit=THREE_DIGITS, remarks=[])
    return numbers


def _amounts(
    name: str,
    columns: Mapping[str, pd.Series],
    is_label: bool,
    by_hand: Collection[str],
    found: Conventions,
    notes: list[str],
) -> dict[str, pd.Series]:
    """The columns in one unit, which goes into `found`. Nothing if they hold categories."""
    if any(is_category_type(column.dtype) for column in columns.values()):
        return {}
    read = {table: _read(own, found.missing.get(name, [])) for table, own in columns.items()}
    every = Numbers.joined(read.values())
    if not every.plausible or (is_label and every.values.nunique() <= FEW_VALUES):
        return {}
    plain = {
        table: read_numbers(columns[table], found.missing.get(name, []))
        for table in read
        if table in by_hand or read[table].unit == THREE_DIGITS
    }
    sure = [own for table, own in read.items() if table not in plain and own.values.count()]
    first, *others = sure or [next(iter(plain.values()), every)]
    units = [own for own in others if own.unit]
    if not first.unit and not all(is_plain_factor(own.unit) for own in units):
        # Bare numbers are in whichever of the others' units they resemble.
        sizes = first.values.to_numpy()
        nearest = min(units, key=lambda own: distance(own.values.to_numpy(), sizes))
        first = replace(first, unit=nearest.unit)
    found.units[name] = first.unit
    if first.unit:
        notes.append(unit_note(name, first.unit))
    if all(own.unit not in ("", THREE_DIGITS) for own in read.values()):
        found.stated.add(name)
    matched = {}
    for table, column in columns.items():
        numbers = replace(plain[table], unit=first.unit) if table in by_hand else read[table]
        matched[table], said = _in_unit(name, column, numbers, table, first)
        notes += said
    return matched


def _in_unit(
    name: str, column: pd.Series, numbers: Numbers, table: str, near: Numbers
) -> tuple[pd.Series, list[str]]:
    """The column in the unit of `near`, and notes. Words stay, for the caller to judge."""
    unit, into = numbers.unit, near.unit
    if not conversions(unit, into):
        raise InputError(
            f"{name!r} is in {unit} in {table} and in {into} elsewhere, and no fixed factor "
            "converts one into the other: rescale it yourself, or drop the column."
        )
    given = numbers.values.to_numpy()
    values, is_clear = convert(given, unit, into, near.values.to_numpy())
    ours, theirs = (each or "bare numbers" for each in (unit, into))
    if not is_clear:
        factors = listing(float(f"{factor:.6g}") for factor, _ in conversions(unit, into))
        raise InputError(
            f"{name!r} is in {ours} in {table} and in {theirs} elsewhere, and its values do not "
            f"tell which of the factors {factors} converts it: write the unit alike in both."
        )
    notes = [f"In {name!r}, {remark}." for remark in numbers.remarks]
    if unit and not into and not is_plain_factor(unit):
        notes.append(unit_note(name, unit))
    if not np.array_equal(values, given, equal_nan=True):
        notes.append(f"In {table}, {name!r} was converted from {ours} to {theirs}.")
    converted = pd.Series(values, index=column.index)
    if len(numbers.words):
        converted = converted.astype(object).mask(column.isin(numbers.words), column)
    return converted, notes

"""Which shared columns become features, and their values under one spelling and one scale."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tfs_core.domains.columns import joined_column, with_columns
from tfs_core.domains.identifiers import DATE, IDENTIFIER, ROW_NUMBER, is_identifier
from tfs_core.domains.options import Options
from tfs_core.domains.spelling import unify, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import (
    UNREADABLE,
    is_number_type,
    is_readable,
    later_numbers,
    read_numbers,
)
from tfs_core.files.dates import is_date
from tfs_core.problem.encoding import category_name
from tfs_core.wording import listing

DROPPED = "dropped on request"
ONLY_IN_TARGET = "only in the target"
ONLY_IN_SOURCE = "only in the source"
BLANK_IN_TARGET = "blank in every target row"
BLANK_IN_SOURCE = "blank in every source row"


@dataclass
class Features:
    names: list[str] = field(default_factory=list)
    categorical: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)
    """From each column that is neither a feature, the label nor the group, to why."""
    cleaned: dict[str, pd.Series] = field(default_factory=dict)
    """New values, the target's and then the source's, for the columns that needed any."""
    notes: list[str] = field(default_factory=list)


def choose_features(
    target: pd.DataFrame,
    source: pd.DataFrame,
    options: Options,
    declared: Collection[str],
    counters: Collection[str],
) -> Features:
    """`declared` are the columns whose own type says that they are categories, and `counters`
    those that number the rows."""
    features = Features()
    in_target, in_source = target.dtypes.to_dict(), source.dtypes.to_dict()
    filled_target, filled_source = target.notna().any().to_dict(), source.notna().any().to_dict()
    dropped = set(options.drop)
    special = {*options.categorical, *options.missing, *declared}

    for name in in_target | in_source:
        if name in (options.label, options.group, options.time):
            continue
        reason: str | None
        if name in dropped:
            reason = DROPPED
        elif name not in in_source or name not in in_target:
            reason = ONLY_IN_TARGET if name in in_target else ONLY_IN_SOURCE
        elif not (filled_source[name] and filled_target[name]):
            reason = BLANK_IN_TARGET if filled_source[name] else BLANK_IN_SOURCE
        elif name in counters and name not in (*options.numeric, *options.categorical):
            reason = ROW_NUMBER
        elif name in special or not all(
            is_number_type(side[name]) for side in (in_target, in_source)
        ):
            column = joined_column(name, target, source)
            reason = _clean(features, name, column, len(target), options, name in declared)
        else:
            reason = None
        if reason:
            features.left_out[name] = reason
        else:
            features.names.append(name)

    if not features.names:
        why = "; ".join(_describe_left_out(features.left_out)) or "there is nothing but the label"
        raise InputError(
            f"No column can serve as a feature in both domains ({why}): match the columns by "
            "hand, or set their types."
        )
    features.notes[:0] = left_out_notes(features.left_out)
    return features


def left_out_notes(left_out: Mapping[str, str]) -> list[str]:
    return [f"Left out, as {reason}." for reason in _describe_left_out(left_out)]


def _clean(
    features: Features,
    name: str,
    column: pd.Series,
    n_target: int,
    options: Options,
    declared: bool,
) -> str | None:
    """Enter a column's type and values in `features`, or say why it cannot be used."""
    if not is_readable(column):
        return UNREADABLE
    as_number, as_category = name in options.numeric, name in options.categorical
    if not (as_number or as_category) and is_date(column):
        return DATE
    missing = options.missing.get(name, [])

    numbers = None
    if as_number or not (as_category or declared):
        numbers = read_numbers(column, missing, n_target)
    if numbers is not None and (as_number or numbers.plausible):
        values = numbers.values
        notes = numbers.notes(name)
    elif not as_category and is_identifier(name, column, n_target):
        return IDENTIFIER
    else:
        unified = unify(column, n_target, missing, exact=name in options.exact)
        values = unified.to_series()
        values = values.astype("str") if len(set(map(type, unified.values))) > 1 else values
        notes = [unified.describe(name)] if unified.respelled else []
        features.categorical.add(name)

    if values.iloc[n_target:].isna().all():
        return BLANK_IN_SOURCE
    if values.iloc[:n_target].isna().all():
        return BLANK_IN_TARGET
    features.cleaned[name] = values
    features.notes += notes
    if missing:
        codes = ", ".join(map(category_name, missing))
        features.notes.append(f"In {name!r}, these count as missing: {codes}.")
    return None


def _describe_left_out(left_out: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"{reason}: {listing(names)}" for reason, names in by_reason.items()]


def rescale_sources(
    source: pd.DataFrame,
    origin: np.ndarray,
    features: Features,
    options: Options,
    has_classes: bool,
) -> pd.DataFrame:
    """The stacked sources in the target's units. What was done goes into `features.notes`."""
    columns: dict[str, pd.Series] = {}
    for source_name, lines in options.rescale.items():
        rows = origin == source_name
        if not rows.any():
            raise InputError(
                f"rescale names the source {source_name!r}, and there is none: choose among "
                f"{listing(pd.unique(origin))}."
            )
        for name, (factor, offset) in lines.items():
            if name in features.left_out:
                continue
            is_cut = name == options.label and options.cuts
            no_number = (
                *features.categorical,
                options.group,
                options.time,
                has_classes and options.label,
            )
            if name in no_number and not is_cut:
                raise InputError(f"{name!r} is not a numeric feature: take it out of rescale.")
            if not is_cut:  # Else it was rescaled before the cut.
                values = columns.get(name, source[name]).astype(np.float64)
                columns[name] = values.mask(rows, values * factor + offset)
            moved = f" and moved by {offset:g}" if offset else ""
            features.notes.append(f"In {source_name}, {name!r} is multiplied by {factor:g}{moved}.")
    return with_columns(source, columns)


def clean_later_rows(
    frame: pd.DataFrame,
    categories: Mapping[str, tuple[str, ...] | None],
    options: Options,
    keep_new: bool = False,
) -> tuple[pd.DataFrame, list[str]]:
    """The feature columns of a later table, spelled as the domains' are, and notes on any gaps."""
    columns, notes = {}, []
    dtypes = frame.dtypes.to_dict()
    for name, known in categories.items():
        missing = options.missing.get(name, [])
        if known is None and not missing and is_number_type(dtypes[name]):
            continue
        if known is None:
            numbers = later_numbers(name, frame[name], missing)
            columns[name] = numbers.values
            notes += numbers.notes(name)
        elif not is_readable(frame[name]):
            raise InputError(f"{name!r} holds {UNREADABLE}: give one plain value a cell.")
        else:
            key = str if name in options.exact else value_key
            spelling = {key(category): category for category in known}
            given = unify(frame[name], 0, missing, exact=name in options.exact)
            matched = [spelling.get(key(v), str(v) if keep_new else None) for v in given.values]
            columns[name] = pd.Series(matched, dtype="str").reindex(given.codes)
            if new := [value for value in given.values if key(value) not in spelling]:
                notes.append(
                    f"In {name!r}, categories never seen count as missing: {listing(new)}."
                )
    return with_columns(frame[list(categories)], columns), notes

"""Which shared columns become features or the time, and their values under one spelling."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Ints
from tfs_core.domains.columns import joined_column, with_columns
from tfs_core.domains.cures import Cures
from tfs_core.domains.identifiers import (
    DATE,
    IDENTIFIER,
    ROW_NUMBER,
    holds_numeric_ids,
    is_identifier,
    is_shared_category,
    named_like_identifier,
)
from tfs_core.domains.labels import MatchedLabels
from tfs_core.domains.options import Options
from tfs_core.errors import InputError
from tfs_core.files.column_types import (
    UNREADABLE,
    is_number_type,
    is_readable,
    read_numbers,
    readable,
)
from tfs_core.files.dates import is_date
from tfs_core.problem.encoding import category_name
from tfs_core.problem.outcome import Number
from tfs_core.problem.problem import Clock
from tfs_core.wording import counted, listing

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
    cures: Cures,
    declared: Collection[str],
    counters: Collection[str],
    labels: MatchedLabels,
) -> Features:
    """`declared` are the columns whose own type says that they are categories, and `counters`
    those that number the rows."""
    features, options = Features(), cures.applied
    y = labels.codes[len(target) :]
    strata, labelled = np.full(len(y), -1), labels.outcome.is_known(y)
    strata[labelled] = labels.outcome.strata(y[labelled])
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
        elif (
            name in special
            or named_like_identifier(name)
            or not all(is_number_type(side[name]) for side in (in_target, in_source))
        ):
            column = joined_column(name, target, source)
            reason = _clean(features, name, column, cures, name in declared, strata)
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
    cures: Cures,
    declared: bool,
    strata: Ints,
) -> str | None:
    """Enter a column's type and values in `features`, or say why it cannot be used."""
    options, n_target = cures.applied, cures.n_target
    if not is_readable(column):
        return UNREADABLE
    as_number, as_category = name in options.numeric, name in options.categorical
    if not (as_number or as_category) and is_date(column):
        return DATE
    missing, may_cure = options.missing.get(name, []), options.may_cure(name)
    numbers = read_numbers(column, missing) if as_number or not (as_category or declared) else None
    if numbers and not as_number and not numbers.plausible:
        numbers = None
    if numbers and not as_number and may_cure and holds_numeric_ids(name, numbers.values):
        column, numbers = numbers.values, None
        text = f"{name!r} is named like an identifier, so it is not used as a number."
        cures.made("identifier left out", name, text)
    if numbers:
        values, notes = numbers.values, numbers.notes(name)
    else:
        if not as_category and is_identifier(name, column, n_target):
            sides = column.iloc[:n_target], column.iloc[n_target:]
            if not (may_cure and is_shared_category(name, *sides)):
                return IDENTIFIER
        unified = cures.unified(name, column, strata)
        values = unified.to_series()
        values = values.astype("str") if len(set(map(type, unified.values))) > 1 else values
        notes = unified.notes(name)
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
            is_class = name == options.label and has_classes and not is_cut
            if is_class or name in (*features.categorical, options.group, options.time):
                raise InputError(f"{name!r} is not a numeric feature: take it out of rescale.")
            if not is_cut:  # Else it was rescaled before the cut.
                values = columns.get(name, source[name]).astype(np.float64)
                columns[name] = values.mask(rows, values * factor + offset)
            moved = f" and moved by {offset:g}" if offset else ""
            features.notes.append(f"In {source_name}, {name!r} is multiplied by {factor:g}{moved}.")
    return with_columns(source, columns)


def read_times(
    target: pd.DataFrame, source: pd.DataFrame, cures: Cures
) -> tuple[tuple[Clock, Floats] | None, list[str]]:
    """The clock with the target's times and then the source's, and notes."""
    name, n_target = cures.given.time, len(target)
    if name is None:
        return None, []
    column = readable(joined_column(name, target, source), f"The time {name!r}")
    sides = {"target": column.iloc[:n_target], "source": column.iloc[n_target:]}
    for side, values in sides.items():
        if values.isna().all():
            raise InputError(f"The {side} has no values for the time {name!r}: give it some.")
    if is_date(sides["target"]) != is_date(sides["source"]):
        raise InputError(f"The time {name!r} holds dates in one table only: write both alike.")
    numbers = read_numbers(column, cures.given.missing.get(name, []))
    times = Number().encode(numbers.values)
    if not is_date(column):
        cures.blank_codes(times[:, None], [name])
    ours, theirs = (part[~np.isnan(part)] for part in np.split(times, [n_target]))
    if not (numbers.plausible and len(ours) and len(theirs)):
        raise InputError(
            f"The time {name!r} holds neither dates nor numbers, as in "
            f"{column.dropna().iloc[0]!r}: write dates as 2024-01-31, or choose another column."
        )
    clock = Clock(name, is_date(column), backward=bool(theirs.min() >= ours.max() < theirs.max()))
    notes = numbers.notes(name)
    if count := len(times) - len(ours) - len(theirs):
        notes.append(
            f"{name!r} is blank in {counted(count, 'row')}. Such rows are learned from, and "
            "are not tested in order."
        )
    if clock.backward:
        notes.append(
            f"By {name!r}, the whole source is later than the target. Every fold learns from "
            "it all the same, so the scores are those of looking back, and not of a forecast."
        )
    elif count := int((theirs > ours.min()).sum()):
        notes.append(
            f"By {name!r}, the target begins before {counted(count, 'source row')}. A row does "
            "not train the folds that test earlier ones."
        )
    return (clock, times), notes

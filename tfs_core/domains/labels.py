"""The label of two domains: a number, or classes matched by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats, Labels
from tfs_core.domains.columns import read_as
from tfs_core.domains.cures import Cures
from tfs_core.domains.meaning import guess_positive, is_amount
from tfs_core.domains.options import Options
from tfs_core.domains.spelling import Unified, natural_order, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import read_numbers
from tfs_core.problem.encoding import category_name
from tfs_core.problem.outcome import Classes, Number, Outcome
from tfs_core.wording import counted, listing

# A class that the target lacks still teaches if it has so many source rows, and the target's labels
# would miss it with at least this chance.
_FEWEST_TO_TEACH, _UNLIKELY = 5, 0.001
_NO_SOURCE_LABELS = "No source row has a value for the label {!r}: choose another label."


@dataclass(frozen=True, eq=False)
class MatchedLabels:
    """Each array holds the target's rows and then the source's."""

    outcome: Outcome
    codes: Labels
    """`outcome.no_label` for a gap, or a class that the target lacks."""
    values: pd.Series
    notes: list[str]


def match_labels(
    column: pd.Series, source: pd.DataFrame, cures: Cures, declared: list[str] | None
) -> MatchedLabels:
    """`column` ends with the labels of `source`. `declared` is None unless the column's type makes
    it a category, and then holds any order of its classes.
    """
    options, n_target = cures.applied, cures.n_target
    is_class = options.means_classes or declared is not None or options.label in options.categorical
    is_number = options.outcome == "number" or options.log
    if is_number or (not is_class and is_amount(column, source, options)):
        number = Number(options.log)
        values, notes = read_amounts(column, n_target, options)
        return MatchedLabels(number, number.encode(values), pd.Series(values), notes)
    return _match_classes(column, cures, [] if options.as_is is True else declared or [])


def _match_classes(column: pd.Series, cures: Cures, declared: list[str]) -> MatchedLabels:
    options, n_target = cures.applied, cures.n_target
    column, notes = _rename_source_classes(column, n_target, options)
    label = options.label_name
    if options.cuts:
        labels = _cut(column, options)
        notes.append(f"The label {options.label_name!r} is cut into {listing(labels.values)}.")
        order = list(range(len(labels.values)))
    else:
        labels = cures.unified(label, column)
        notes += labels.notes(label)
        order = sorted(range(len(labels.values)), key=lambda i: natural_order(labels.values[i]))
        place = {value_key(name): index for index, name in enumerate(declared)}
        order.sort(key=lambda i: place.get(value_key(labels.values[i]), len(place)))

    used = _shared_classes(labels, order, n_target, label)
    if options.may_cure(label) and (missed := missed_by_chance(labels.codes, used, n_target)):
        used = [code for code in order if code in (*used, *missed)]
        unseen = listing(labels.values[code] for code in missed)
        text = f"The target's labels may lack class {unseen} by chance, so its source rows stay."
        cures.made("unseen class", label, text)
    if len({isinstance(labels.values[code], str) for code in used}) > 1:
        labels = replace(labels, values=[category_name(value) for value in labels.values])
    if options.positive is not None:
        labels, used = _put_positive_last(labels, used, options.positive)
    elif len(used) == 2 and not options.cuts and options.as_is is not True:
        names = [labels.values[code] for code in used]
        counts = [
            (side[:, None] == used).sum(axis=0) for side in np.split(labels.codes, [n_target])
        ]
        positive, why = guess_positive(names, *counts)
        used = [used[1 - positive], used[positive]]
        if why:
            notes.append(f"{names[positive]!r} is taken as the positive class, {why}.")

    recode = np.full(len(labels.values) + 1, -1)
    recode[used] = np.arange(len(used))
    classes = Classes(tuple(labels.values[code] for code in used))
    return MatchedLabels(classes, recode[labels.codes], labels.to_series(), notes)


def _rename_source_classes(
    column: pd.Series, n_target: int, options: Options
) -> tuple[pd.Series, list[str]]:
    if not options.match_classes:
        return column, []
    source, counts = read_as(column.iloc[n_target:], options.match_classes)
    notes = [
        f"The source's class {old!r} is read as {new!r}."
        if count
        else f"The source has no class {old!r} to read as {new!r}."
        for (old, new), count in zip(options.match_classes.items(), counts, strict=True)
    ]
    return pd.concat([column.iloc[:n_target].astype(object), source], ignore_index=True), notes


def _cut(column: pd.Series, options: Options) -> Unified:
    numbers = read_numbers(column, options.missing.get(options.label_name, []))
    if len(numbers.strays):
        raise InputError(
            f"The label {options.label_name!r} holds {numbers.strays.iloc[0]!r}, so it cannot be "
            "cut at a number: remove the cuts, or count that value as missing."
        )
    values = numbers.values.to_numpy()
    known = ~np.isnan(values)
    codes = np.where(known, np.searchsorted(options.cuts, values, side="right"), -1)
    whole = all(np.array_equal(part, np.round(part)) for part in (values[known], options.cuts))
    return Unified(codes, _range_names(options.cuts, whole), {})


def _range_names(cuts: Sequence[float], whole: bool) -> list[str]:
    """Cuts at 6 and 7 give `≤ 5`, `6` and `≥ 7` for whole numbers, and else `< 6`, `6 to < 7`."""

    def below(cut: float) -> str:
        return category_name(cut - 1) if whole else f"< {category_name(cut)}"

    middle = [
        below(high) if whole and high == low + 1 else f"{category_name(low)} to {below(high)}"
        for low, high in pairwise(cuts)
    ]
    return [("≤ " if whole else "") + below(cuts[0]), *middle, f"≥ {category_name(cuts[-1])}"]


def _shared_classes(labels: Unified, order: list[int], n_target: int, label: str) -> list[int]:
    """The target's classes; with the source's too where the target has fewer than two."""
    in_target, in_source = (
        {*np.unique(part)} - {-1} for part in np.split(labels.codes, [n_target])
    )

    def names(codes: set[int]) -> str:
        return listing(labels.values[code] for code in order if code in codes)

    if not in_source:
        raise InputError(_NO_SOURCE_LABELS.format(label))
    if in_target and not in_target & in_source:
        cure = "match the class names by hand"
        if len(in_target) > 20:
            cure = f"{label!r} has {len(in_target):,} values, so cut it into classes or change it"
        raise InputError(
            f"The domains have no class in common (the target has {names(in_target)}; the source "
            f"has {names(in_source)}): {cure}."
        )
    used = in_target if len(in_target) > 1 else in_target | in_source
    if len(used) < 2:
        raise InputError(
            f"The label {label!r} has the one class {names(used)} in every row: choose another "
            "label, or cut it elsewhere."
        )
    return [code for code in order if code in used]


def missed_by_chance(codes: np.ndarray, used: list[int], n_target: int) -> list[int]:
    """The source's further classes, but for those that the target plainly lacks."""
    ours, theirs = (side[side >= 0] for side in np.split(codes, [n_target]))
    counts = np.bincount(theirs)
    absent = np.setdiff1d(np.flatnonzero(counts >= _FEWEST_TO_TEACH), used)
    chances = (1 - counts[absent] / len(theirs)) ** len(ours)
    return absent[chances >= _UNLIKELY].tolist()


def _put_positive_last(
    labels: Unified, used: list[int], positive: Any
) -> tuple[Unified, list[int]]:
    """With more than two classes, all the others become one."""
    same = [code for code in used if value_key(labels.values[code]) == value_key(positive)]
    if not same:
        classes = listing(labels.values[code] for code in used)
        raise InputError(f"The positive class {positive!r} is not a class: choose among {classes}.")
    chosen = next((code for code in same if labels.values[code] == positive), same[0])
    if len(used) == 2:
        return labels, [*(code for code in used if code != chosen), chosen]
    name = category_name(labels.values[chosen])
    codes = np.where(labels.codes < 0, -1, labels.codes == chosen)
    return Unified(codes, [f"not {name}", name], {}), [0, 1]


def read_amounts(column: pd.Series, n_target: int, options: Options) -> tuple[Floats, list[str]]:
    """The target's labels and then the source's, in the user's units, and notes."""
    label = options.label_name
    numbers = read_numbers(column, options.missing.get(label, []))
    values, notes = Number().encode(numbers.values), numbers.notes(label)
    known = values[~np.isnan(values)]
    if len(numbers.strays) > len(known):
        raise InputError(
            f"The label {label!r} holds text such as {numbers.strays.iloc[0]!r}, so it is no "
            "number: take it as classes, or choose another label."
        )
    if np.isnan(values[n_target:]).all():
        raise InputError(_NO_SOURCE_LABELS.format(label))
    if np.ptp(known) == 0:
        raise InputError(f"The label {label!r} is {known[0]:g} in every row: choose another label.")
    if options.log and (count := int((known <= 0).sum())):
        raise InputError(
            f"The label {label!r} is 0 or less in {counted(count, 'row')}, where it has no "
            "logarithm: model the label itself, or count those values as missing."
        )
    if count := numbers.values.count() - len(known):
        notes.append(f"Counted as missing in {label!r}: {counted(count, 'infinite value')}.")
    if options.outcome is None and not options.log:
        notes.append(
            f"The label {label!r} has {len(np.unique(known)):,} different values, so it is taken "
            "as a number. If they are classes, set the outcome to class."
        )
    if options.log:
        notes.append(f"Models learn the logarithm of {label!r}; results are in its own units.")
    return values, notes

"""A label that is a number: telling it from classes, and reading it."""

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.domains.options import Options
from tfs_core.errors import InputError
from tfs_core.files.column_types import read_numbers
from tfs_core.files.dates import is_date
from tfs_core.problem.outcome import Number
from tfs_core.wording import counted

_FEW, _FEW_CODES, _SHORT_RANGE = 10, 20, 50


def is_amount(column: pd.Series, options: Options) -> bool:
    """The guess, where `outcome` is not given: whether the label has many numeric values."""
    if is_date(column):
        return False
    numbers = read_numbers(column, options.missing.get(options.label_name, []))
    values, counts = np.unique(numbers.values.dropna(), return_counts=True)
    if len(values) <= 2 or not numbers.plausible:
        return False
    whole = np.array_equal(values, np.round(values))
    if len(values) <= _FEW:
        # Fractions that do not repeat are a short table of measurements.
        return not whole and len(values) > counts.sum() / 2
    # The rarest of a dozen grades may well occur once.
    repeated = np.mean(counts > 1) >= 0.8
    fills_short_range = whole and np.ptp(values) < min(_SHORT_RANGE, 1.25 * len(values))
    return not (repeated and (fills_short_range or len(values) <= _FEW_CODES))


def read_amounts(column: pd.Series, n_target: int, options: Options) -> tuple[Floats, list[str]]:
    """The target's labels and then the source's, in the user's units, and notes."""
    label = options.label_name
    numbers = read_numbers(column, options.missing.get(label, []), n_target)
    values, notes = Number().encode(numbers.values), numbers.notes(label)
    known = values[~np.isnan(values)]
    if len(numbers.strays) > len(known):
        raise InputError(
            f"The label {label!r} holds text such as {numbers.strays.iloc[0]!r}, so it is no "
            "number: take it as classes, or choose another label."
        )
    if np.isnan(values[n_target:]).all():
        raise InputError(
            f"No source row has a value for the label {label!r}: choose another label."
        )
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

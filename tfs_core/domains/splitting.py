"""One table into sources and a target."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.domains.spelling import natural_order, unify, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import UNREADABLE, is_readable, read_numbers
from tfs_core.files.dates import day_comes_first, is_date, read_dates
from tfs_core.problem.encoding import category_name
from tfs_core.randomness import stream
from tfs_core.wording import listing

MOST_PARTS = 200
_BLANK = "(blank)"


def random_share(n_rows: int, share: float, seed: int, strata: pd.Series | None = None) -> Bools:
    """Mark a random `share` of the rows, evenly over the strata."""
    order = stream(seed, "random split").permutation(n_rows)
    if strata is not None:
        order = order[np.argsort(pd.factorize(strata)[0][order], kind="stable")]
    chosen = np.zeros(n_rows, dtype=bool)
    chosen[order] = np.diff(np.floor(np.arange(n_rows + 1) * share + 0.5)) > 0
    return chosen


def rows_by_value(column: pd.Series) -> dict[str, Bools]:
    """The rows of each value of a column, in natural order, after the part that is blank."""
    if not is_readable(column):
        raise InputError(f"{column.name!r} holds {UNREADABLE}: split by another column.")
    unified = unify(column, len(column))
    if len(unified.values) > MOST_PARTS:
        raise InputError(
            f"{column.name!r} has {len(unified.values):,} values, too many to be domains: split it "
            "at a threshold, or split by another column."
        )
    names = [*map(category_name, unified.values), _BLANK]
    codes = sorted(
        np.unique(unified.codes), key=lambda code: (code >= 0, natural_order(names[code]))
    )
    return {names[code]: unified.codes == code for code in codes}


def choose_parts(wanted: Sequence[Any], parts: Sequence[str], kind: str) -> list[str]:
    """The parts that a user means, whatever the spelling."""
    by_key = {value_key(name): name for name in parts}
    chosen = [value if value in parts else by_key.get(value_key(value)) for value in wanted]
    if None in chosen:
        unknown = wanted[chosen.index(None)]
        raise InputError(f"There is no {kind} {unknown!r}: choose among {listing(parts, 12)}.")
    return list(dict.fromkeys(map(str, chosen)))


def rows_from(column: pd.Series, threshold: str | float) -> Bools:
    """The rows whose date or number is at least `threshold`."""
    given = pd.Series([threshold])
    if is_readable(column) and is_date(column):
        values, example = read_dates(column), "a date, as 2024-01-31"
        least = read_dates(given, day_comes_first(column))[0]
    else:
        numbers = read_numbers(column) if is_readable(column) else None
        if numbers is None or not numbers.plausible:
            raise InputError(
                f"{column.name!r} holds neither dates nor numbers: split it by its values instead."
            )
        values, least, example = numbers.values, read_numbers(given).values[0], "a number"
    if pd.isna(least):
        raise InputError(f"{column.name!r} cannot be split at {threshold!r}: give {example}.")
    later = (values >= least).to_numpy()
    if later.all() or not later.any():
        raise InputError(
            f"A split at {threshold} leaves one side empty: {column.name!r} runs from "
            f"{values.min()} to {values.max()}, so choose a value in between."
        )
    return later

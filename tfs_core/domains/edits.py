"""Corrections to one column of one table, made before the tables are matched."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from tfs_core.domains.columns import find_column, pair_columns, with_columns
from tfs_core.domains.options import TARGET, Edits
from tfs_core.domains.spelling import value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import UNREADABLE, is_number_type, is_readable
from tfs_core.problem.encoding import category_name
from tfs_core.wording import counted, listing


def edit_tables(
    sources: Mapping[str, pd.DataFrame], target: pd.DataFrame, edits: Edits
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame, list[str]]:
    """The sources and the target after `edits`, and a note on each."""
    edited, notes = dict(sources), []
    for table, columns in edits.items():
        if table in sources:
            edited[table], said = edit_table(sources[table], columns)
        elif table != TARGET:
            raise InputError(
                f"There is no table {table!r} to edit: choose among {listing([*sources, TARGET])}."
            )
        elif any("name" in edit for edit in columns.values()):
            raise InputError("The target's columns keep their names: rename the source's to them.")
        else:
            target, said = edit_table(target, columns)
        notes += [f"In {table if table in sources else 'the target'}, {note}." for note in said]
    return edited, target, notes


def edit_table(
    frame: pd.DataFrame, edits: Mapping[str, Mapping[str, Any]]
) -> tuple[pd.DataFrame, list[str]]:
    changed, names, notes = {}, {}, []
    for given, edit in edits.items():
        name = find_column(given, frame.columns, "an edit")
        column = frame[name]
        if edit.keys() - {"name"} and not is_readable(column):
            raise InputError(f"{name!r} holds {UNREADABLE}: its values cannot be edited.")
        if codes := edit.get("missing"):
            gaps = _holds(column, codes)
            column = changed[name] = column.mask(gaps)
            notes.append(
                f"{name!r} counts as missing where it is {' or '.join(map(category_name, codes))} "
                f"({counted(int(gaps.sum()), 'row')})"
            )
        if values := edit.get("values"):
            changed[name], told = _read_as(column, values)
            notes.append(f"{name!r} has {', '.join(told)}")
        if "name" in edit:
            names[name] = edit["name"]
            notes.append(f"{name!r} is read as {edit['name']!r}")
    renames = pair_columns(frame.columns.tolist(), (), names)
    return with_columns(frame, changed).rename(columns=renames), notes


def _holds(column: pd.Series, values: Collection[Any]) -> pd.Series:
    """The rows that hold one of the values, in any spelling."""
    keys = {*map(value_key, values)}
    if is_number_type(column.dtype):
        return column.isin(pd.to_numeric(pd.Series(list(keys)), errors="coerce").dropna())
    return column.isin([value for value in column.dropna().unique() if value_key(value) in keys])


def _read_as(column: pd.Series, values: Mapping[str, Any]) -> tuple[pd.Series, list[str]]:
    """All at once, so that two values can trade places."""
    result, told = column.astype(object), []
    # Where two spellings are given apart, as Aa and aa, each means only itself.
    keys = pd.Series([value_key(old) for old in values])
    for (old, new), apart in zip(values.items(), keys.duplicated(keep=False), strict=True):
        rows = column.astype(str).str.strip() == old if apart else _holds(column, [old])
        result[rows] = new
        told.append(f"{old!r} read as {new!r} ({counted(int(rows.sum()), 'row')})")
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return result.astype("category") if is_category else result, told

"""Which column of one table is which column of another, and corrections to a single table."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import pandas as pd

from tfs_core.domains.identifiers import named_like_identifier
from tfs_core.domains.options import TARGET, Edits, Options
from tfs_core.domains.spelling import column_key, value_key
from tfs_core.errors import InputError
from tfs_core.files.column_types import is_number_type, read_numbers, readable
from tfs_core.files.table import as_frame
from tfs_core.problem.encoding import category_name
from tfs_core.wording import counted, listing

# The options that name one column, and several.
_ROLES, _LISTS = ("label", "group", "time"), ("drop", "categorical", "numeric", "exact", "as_is")


def checked_frame(frame: Any, role: str) -> pd.DataFrame:
    """A frame of our own with text column names and rows numbered from 0. No data is copied."""
    if not isinstance(frame := as_frame(frame), pd.DataFrame):
        raise InputError(f"{role} is a {type(frame).__name__}: give a DataFrame.")
    if frame.empty:
        raise InputError(f"{role} has no {'columns' if len(frame) else 'rows'}: give it some data.")
    # Without its patient, a visit could be tested by a model that has seen the others.
    ids = [n for n in frame.index.names if named_like_identifier(str(n)) and n not in frame]
    frame = frame.reset_index(ids) if ids else frame
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()].unique())
        raise InputError(f"{role} has more than one column named {repeated}: rename all but one.")
    return frame.set_axis(names, axis=1).reset_index(drop=True)


def pair_columns(
    names: Collection[str], known: Collection[str], by_hand: Mapping[str, str]
) -> dict[str, str]:
    """Renames that give `names` the spelling in `known`, wherever there is just one candidate."""
    own, wanted = set(names), set(known)
    renames = {old: new for old, new in by_hand.items() if old in own and old != new}
    taken = Counter(renames.get(name, name) for name in names)
    for new in renames.values():
        if taken[new] > 1:
            raise InputError(
                f"Two columns of one table would both be named {new!r}: match only one to it."
            )
    loose = _by_key(name for name in names if name not in wanted and name not in renames)
    free = _by_key(name for name in known if name not in taken) if loose else {}
    return renames | {name: free[key] for key, name in loose.items() if key in free}


def _by_key(names: Iterable[str]) -> dict[str, str]:
    keyed = [(column_key(name), name) for name in names]
    counts = Counter(key for key, _ in keyed)
    return {key: name for key, name in keyed if counts[key] == 1}


def align_sources(
    sources: Mapping[str, pd.DataFrame], target: pd.DataFrame, by_hand: Mapping[str, str]
) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """The sources under the target's column names, and the renames that this took."""
    known = dict.fromkeys(target.columns.tolist())
    by_hand = {old: find_column(new, known, "match_columns") for old, new in by_hand.items()}
    aligned = {}
    renamed: dict[str, str] = {}
    for name, frame in sources.items():
        renames = pair_columns(frame.columns.tolist(), known, by_hand)
        aligned[name] = frame.rename(columns=renames) if renames else frame
        renamed |= renames
        # Later sources follow earlier ones in what the target lacks, which may be the label.
        known |= dict.fromkeys(aligned[name].columns.tolist())
    for old in by_hand:
        if not any(old in frame for frame in sources.values()):
            raise InputError(f"{old!r} is to be matched, but no source has it: check its spelling.")
    return aligned, renamed


def find_column(name: str, known: Collection[str], option: str) -> str:
    """The column that a user means by `name`."""
    if name in known:
        return name
    if found := _by_key(known).get(column_key(name)):
        return found
    close = get_close_matches(name, list(known), n=1)
    cure = f"did you mean {close[0]!r}?" if close else f"choose among {listing(known, 15)}."
    raise InputError(f"There is no column {name!r} for {option}: {cure}")


def resolve_options(
    options: Options, known: Collection[str], renamed: Mapping[str, str]
) -> Options:
    """The options with each column under its aligned name."""

    def find(name: str, option: str) -> str:
        return find_column(name if name in known else renamed.get(name, name), known, option)

    roles = {role: name for role in _ROLES if (name := getattr(options, role)) is not None}
    lists = {option: names for option in _LISTS if (names := getattr(options, option)) is not True}
    changes: dict[str, Any] = {role: find(name, f"the {role}") for role, name in roles.items()}
    changes |= {option: [find(name, option) for name in names] for option, names in lists.items()}
    resolved = replace(
        options,
        **changes,
        missing={find(name, "missing"): codes for name, codes in options.missing.items()},
        rescale={
            source: {find(name, "rescale"): line for name, line in lines.items()}
            for source, lines in options.rescale.items()
        },
    )
    if "label" in roles and resolved.label in (resolved.group, resolved.time, *resolved.drop):
        raise InputError(
            f"{resolved.label!r} is the label, so it cannot be the group, the time or dropped: "
            "choose another column for one of the two."
        )
    if both := sorted(set(resolved.numeric) & set(resolved.categorical)):
        raise InputError(f"{listing(both)} cannot be both numeric and categorical: choose one.")
    return resolved


def applicable_options(
    options: Mapping[str, Any], sources: Mapping[str, pd.DataFrame], target: pd.DataFrame
) -> dict[str, Any]:
    """Keyword arguments of `Domains`, less what names a column or a source that is gone."""
    tables = {TARGET: target, **sources}
    edits = {
        table: {c: edit for c, edit in given.items() if column_key(c) in _keys(tables[table])}
        for table, given in options.get("edits", {}).items()
        if table in tables
    }
    in_sources = {
        edits.get(table, {}).get(name, {}).get("name", name)
        for table, frame in sources.items()
        for name in frame.columns.tolist()
    }
    keys = {column_key(name) for name in in_sources.union(target.columns.tolist())}

    def remaining(names: Any) -> Any:
        kept = [name for name in names if column_key(name) in keys]
        return {name: names[name] for name in kept} if isinstance(names, Mapping) else kept

    changed = dict(options, edits={table: kept for table, kept in edits.items() if kept})
    for option in options.keys() & {*_LISTS, "missing"}:
        if not isinstance(options[option], bool):
            changed[option] = remaining(options[option])
    for role in ("group", "time"):
        if options.get(role) is not None and not remaining([options[role]]):
            del changed[role]
    changed["match_columns"] = {
        old: new
        for old, new in options.get("match_columns", {}).items()
        if old in in_sources and new in target
    }
    changed["rescale"] = {
        name: remaining(lines)
        for name, lines in options.get("rescale", {}).items()
        if name in sources
    }
    return changed


def _keys(frame: pd.DataFrame) -> set[str]:
    return {*map(column_key, frame.columns.tolist())}


def joined_column(name: str, target: pd.DataFrame, source: pd.DataFrame) -> pd.Series:
    """The target's values and then the source's, with gaps for a table that lacks the column."""
    parts = [
        frame[name] if name in frame else pd.Series(None, index=frame.index, dtype=object)
        for frame in (target, source)
    ]
    return pd.concat(parts, ignore_index=True)


def with_columns(frame: pd.DataFrame, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Replace or append many columns in one step, which a wide frame needs to stay quick."""
    if not columns:
        return frame
    order = list(dict.fromkeys([*frame.columns.tolist(), *columns]))
    new = pd.DataFrame({name: values.reset_index(drop=True) for name, values in columns.items()})
    new = new.infer_objects()
    return pd.concat([frame.drop(columns=list(columns), errors="ignore"), new], axis=1)[order]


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
        column = readable(frame[name], repr(name)) if edit.keys() - {"name"} else frame[name]
        if codes := edit.get("missing"):
            gaps = _holds(column, codes)
            column = changed[name] = column.mask(gaps)
            notes.append(
                f"{name!r} counts as missing where it is {' or '.join(map(category_name, codes))} "
                f"({counted(int(gaps.sum()), 'row')})"
            )
        if values := edit.get("values"):
            changed[name], counts = read_as(column, values)
            pairs = zip(values.items(), counts, strict=True)
            told = [f"{old!r} read as {new!r} ({counted(n, 'row')})" for (old, new), n in pairs]
            notes.append(f"{name!r} has {', '.join(told)}")
        if "name" in edit:
            names[name] = edit["name"]
            notes.append(f"{name!r} is read as {edit['name']!r}")
    renames = pair_columns(frame.columns.tolist(), (), names)
    return with_columns(frame, changed).rename(columns=renames), notes


def _holds(column: pd.Series, values: Collection[Any]) -> pd.Series:
    """The rows that hold one of the values, in any spelling."""
    keys = {*map(value_key, values)}
    numbers = pd.to_numeric(pd.Series(list(keys)), errors="coerce").dropna()
    if is_number_type(column.dtype):
        return column.isin(numbers)
    if len(numbers) and (amounts := read_numbers(column)).unit:  # -999 also means "-999 kg".
        keys |= {*map(value_key, column[amounts.values.isin(numbers)].unique())}
    return column.isin([value for value in column.dropna().unique() if value_key(value) in keys])


def read_as(column: pd.Series, values: Mapping[str, Any]) -> tuple[pd.Series, list[int]]:
    """All at once, so that two values can trade places. Also how many rows each had."""
    result, counts = column.astype(object), []
    # Where two spellings are given apart, as Aa and aa, each means only itself.
    keys = pd.Series([value_key(old) for old in values])
    for (old, new), apart in zip(values.items(), keys.duplicated(keep=False), strict=True):
        rows = column.astype(str).str.strip() == old if apart else _holds(column, [old])
        result[rows] = new
        counts.append(int(rows.sum()))
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return result.astype("category") if is_category else result, counts

"""From a user's tables to `Domains`, by one recipe for the dashboard and the command line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.domains.columns import align_sources, checked_frame, edit_tables, find_column
from tfs_core.domains.domains import Domains
from tfs_core.domains.guessing import MOST_PARTS, guess_label, is_time_column, match_by_position
from tfs_core.domains.identifiers import ROW_NUMBER, find_group
from tfs_core.domains.options import check_option_names
from tfs_core.domains.spelling import column_key, natural_order, unify, value_key
from tfs_core.errors import InputError, check_share
from tfs_core.files.column_types import is_readable, read_numbers, readable
from tfs_core.files.dates import date_order, is_time, settled_dates
from tfs_core.files.grid import LOOKS_TRANSPOSED
from tfs_core.files.table import Table
from tfs_core.problem.encoding import category_name
from tfs_core.randomness import stream
from tfs_core.wording import listing

_BLANK = "(blank)"


@dataclass(frozen=True)
class Recipe:
    """How tables become domains. Every field is a JSON value.

    With several tables, `target` and `sources` name tables. One table is split: by the values of
    `split_by` that `target` and `sources` name; at the date or number `split_at` of that column,
    from which on rows are the target; or, without `split_by`, at random.
    """

    target: Sequence[Any] = ()
    """By default the last table or value. Several are stacked."""
    sources: Sequence[Any] = ()
    """By default all the others."""
    split_by: str | None = None
    split_at: str | float | None = None
    target_share: float = 0.5
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    """Keyword arguments of `Domains`. Without `label` or `time`, each is guessed; None means that
    there is none."""


@dataclass(frozen=True, eq=False)
class Sides:
    """The rows of each domain, before any column is matched."""

    sources: dict[str, pd.DataFrame]
    target: pd.DataFrame
    target_name: str
    notes: list[str]
    time: str | None = None
    """The column of times at which one table was split."""

    @property
    def frames(self) -> list[pd.DataFrame]:
        return [*self.sources.values(), self.target]

    def matched(self, options: Mapping[str, Any]) -> Sides:
        """After the edits in these options of `Domains`, and under the target's column names."""
        sources, target, _ = edit_tables(self.sources, self.target, options.get("edits", {}))
        sources, _ = align_sources(sources, target, options.get("match_columns", {}))
        return replace(self, sources=sources, target=target)


def build_domains(tables: Mapping[str, Table], recipe: Recipe) -> Domains:
    """The domains of `{name: table}`, with a note on everything that was guessed."""
    try:
        return _with_unused_as_written(_build(tables, recipe), tables, recipe)
    except InputError as error:
        # Without domains the readers' notes are not shown, and this one is the likely cause.
        if turned := [name for name, table in tables.items() if LOOKS_TRANSPOSED in table.notes]:
            raise InputError(f"{error} {', '.join(turned)}: {LOOKS_TRANSPOSED}") from None
        raise


def _build(tables: Mapping[str, Table], recipe: Recipe) -> Domains:
    check_option_names(recipe.options)
    sides = arrange(tables, recipe)
    options = {k: v for k, v in recipe.options.items() if v is not None or k == "label"}
    notes = [*sides.notes, *options.pop("notes", ())]
    if not options.get("match_columns"):
        options["match_columns"] = match_by_position(sides.frames[:-1], sides.target)
        if options["match_columns"]:
            notes.append("One side has no header, so the columns were matched by position.")
    if "label" not in options:
        time = options.get("time", sides.time)
        frames = [f.drop(columns=[time], errors="ignore") for f in sides.matched(options).frames]
        options["label"] = guess_label(frames)
        if options["label"] is None:
            raise InputError(
                "No column is plainly the label: say which of "
                f"{listing(frames[0].columns, 15)} is to be predicted, or that there is none."
            )
        notes.append(f"{options['label']!r} was guessed to be the label.")
    if sides.time is not None and "time" not in recipe.options:
        options["time"] = sides.time
        notes.append(f"The table is split in time, so {sides.time!r} is taken as the time.")
    elif sides.time is not None and options.get("time") is None:
        options["drop"] = [*options.get("drop", ()), sides.time]
    options.setdefault("target_name", sides.target_name)
    return Domains(sides.sources, sides.target, notes=notes, **options)


def _with_unused_as_written(d: Domains, tables: Mapping[str, Table], recipe: Recipe) -> Domains:
    frames = {name: unused_as_written(table, d, recipe.split_by) for name, table in tables.items()}
    if all(frames[name] is table.frame for name, table in tables.items()):
        return d
    sides = arrange({name: replace(tables[name], frame=frames[name]) for name in tables}, recipe)
    written = d.replace(source=sides.sources, target=sides.target)
    # A column that is NA throughout one side must not come back as a feature.
    return written if written.features == d.features else d


def arrange(tables: Mapping[str, Table], recipe: Recipe) -> Sides:
    """Deal the tables' rows to the sources and the target."""
    if not tables:
        raise InputError("There is no table: give a source and a target, or one table to split.")
    frames = {name: checked_frame(table.frame, name) for name, table in tables.items()}
    if len(frames) > 1:
        if recipe.split_by is not None or recipe.split_at is not None:
            raise InputError("Only a single table can be split: give one, or leave the split out.")
        target, sources = _roles(list(frames), recipe, "file")
        parts, _ = align_sources({name: frames[name] for name in target}, frames[target[0]], {})
        stacked = pd.concat(parts.values(), ignore_index=True)
        notes = _reading_notes({name: tables[name] for name in (*sources, *target)})
        return Sides({name: frames[name] for name in sources}, stacked, " + ".join(target), notes)

    ((name, frame),) = frames.items()
    if frame.shape[1] < 2:
        raise InputError(f"{name} has only one column: give a table with features and a label.")
    notes = _reading_notes(tables)
    if recipe.split_by is None:
        if recipe.split_at is not None:
            raise InputError("A split at a threshold needs a column: say which one to split by.")
        rows = _random_rows(frame, recipe)
        notes.append(
            f"{name} is split at random (seed {recipe.seed}), so any difference is chance."
        )
        return Sides({"the rest": frame[~rows]}, frame[rows], "a random part", notes)

    column = find_column(str(recipe.split_by), frame.columns, "the split")
    label = recipe.options.get("label")
    if label is not None and column == find_column(str(label), frame.columns, "the label"):
        raise InputError(f"{column!r} cannot both split the table and be the label: change one.")
    values, named = frame[column], recipe.options.get("time")
    in_time = recipe.split_at is not None and is_time_column(values)
    if named is not None:
        in_time = column == find_column(str(named), frame.columns, "the time")
    if not in_time:
        frame = frame.drop(columns=column)
    if recipe.split_at is not None:
        rows = rows_from(values, recipe.split_at)
        if blanks := values.isna().sum():
            notes.append(f"Rows without a value for {column!r} ({blanks:,}) go to the source.")
        earlier, later = (f"{column} {side} {recipe.split_at}" for side in ("before", "from"))
        return Sides(
            {earlier: frame[~rows]}, frame[rows], later, notes, column if in_time else None
        )

    parts = rows_by_value(values)
    target, sources = _roles(list(parts), recipe, column)
    rows = np.logical_or.reduce([parts[value] for value in target])
    chosen = {f"{column} {value}": frame[parts[value]] for value in sources}
    return Sides(chosen, frame[rows], f"{column} {' + '.join(target)}", notes)


def _roles(names: list[str], recipe: Recipe, kind: str) -> tuple[list[str], list[str]]:
    """Which of the names are the target, and which the sources."""
    target, sources = (
        choose_parts(chosen if isinstance(chosen, list | tuple) else [chosen], names, kind)
        for chosen in (recipe.target, recipe.sources)
    )
    target = target or [name for name in names if name not in sources][-1:]
    sources = sources or [name for name in names if name not in target]
    if both := [name for name in sources if name in target]:
        raise InputError(
            f"{listing(both)} cannot be both a source and the target: choose one role."
        )
    if not (target and sources):
        raise InputError(
            f"Nothing is left for the {'source' if target else 'target'}: of {listing(names)}, "
            "keep at least one for each side."
        )
    return target, sources


def _random_rows(frame: pd.DataFrame, recipe: Recipe) -> Bools:
    """Whole groups where there is a group, and else the same share of every class."""
    check_share("target_share", recipe.target_share)
    options = recipe.options
    group, label = options.get("group"), options.get("label")
    if group is None and options.get("as_is") is not True:
        settled = [
            name for each in ("as_is", "numeric", "categorical") for name in options.get(each) or ()
        ]
        names = [name for name in frame if name not in (label, *settled)]
        group = find_group(frame, frame, names, frame.columns)
    column = pd.Series(0, frame.index)
    if name := group or label or guess_label([frame]):
        column = frame[find_column(str(name), frame.columns, "the group" if group else "the label")]
    column = column if is_readable(column) else column.astype(str)
    if group is None:
        rows = random_share(len(frame), recipe.target_share, recipe.seed, column)
    else:
        codes, names = pd.factorize(column, use_na_sentinel=False)
        rows = random_share(len(names), recipe.target_share, recipe.seed)[codes]
    if rows.all() or not rows.any():
        raise InputError(
            f"A target share of {recipe.target_share} leaves one side empty: choose one nearer 0.5."
        )
    return rows


def _reading_notes(tables: Mapping[str, Table]) -> list[str]:
    """The readers' notes, with one that holds for several files said once."""
    files: dict[str, list[str]] = {}
    for name, table in tables.items():
        for note in table.notes:
            files.setdefault(note, []).append(name)
    return [
        f"{'Every file' if 1 < len(names) == len(tables) else ', '.join(names)}: {note}"
        for note, names in files.items()
    ]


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
    unified = unify(readable(column, repr(column.name)), len(column))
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
    if is_time(readable(column, repr(column.name))):
        order = date_order(column, given)
        values, (least,) = (settled_dates(str(column.name), own, order) for own in (column, given))
        example = "a date, as 2024-01-31"
    else:
        if not (numbers := read_numbers(column)).plausible:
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


def unused_as_written(table: Table, d: Domains, also_used: str | None = None) -> pd.DataFrame:
    """The table's frame, in which `NA` and `1.50` stay so wherever `d` has no use for them."""
    options = d.options
    used = [*d.features, d.label, d.group, d.time, also_used, *options["match_columns"]]
    used += [name for columns in options["edits"].values() for name in columns]
    # As text, a row number would no longer be known for one.
    used += [name for name, reason in d.left_out.items() if reason == ROW_NUMBER]
    keys = {column_key(str(name)) for name in used if name is not None}
    return table.as_written(name for name in table.written if column_key(name) not in keys)

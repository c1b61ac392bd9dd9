"""From a user's tables to `Domains`, by one recipe for the dashboard and the command line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools
from tfs_core.domains import splitting
from tfs_core.domains.columns import align_sources, checked_frame, find_column
from tfs_core.domains.domains import Domains
from tfs_core.domains.edits import edit_tables
from tfs_core.domains.guessing import guess_label, is_time_column, match_by_position
from tfs_core.domains.options import check_option_names
from tfs_core.domains.passing import unused_as_written
from tfs_core.errors import InputError, check_share
from tfs_core.files.column_types import is_readable
from tfs_core.files.dates import order_doubt
from tfs_core.files.transposing import LOOKS_TRANSPOSED
from tfs_core.wording import listing

if TYPE_CHECKING:
    from tfs_core.files.reading import Table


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
    is_time = recipe.split_at is not None and is_time_column(values)
    if named is not None:
        is_time = column == find_column(str(named), frame.columns, "the time")
    if not is_time:
        frame = frame.drop(columns=column)
    if recipe.split_at is not None:
        rows = splitting.rows_from(values, recipe.split_at)
        if doubt := order_doubt(values):
            notes.append(f"In {column!r}, {doubt}.")
        if blanks := values.isna().sum():
            notes.append(f"Rows without a value for {column!r} ({blanks:,}) go to the source.")
        earlier, later = (f"{column} {side} {recipe.split_at}" for side in ("before", "from"))
        return Sides(
            {earlier: frame[~rows]}, frame[rows], later, notes, column if is_time else None
        )

    parts = splitting.rows_by_value(values)
    target, sources = _roles(list(parts), recipe, column)
    rows = np.logical_or.reduce([parts[value] for value in target])
    chosen = {f"{column} {value}": frame[parts[value]] for value in sources}
    return Sides(chosen, frame[rows], f"{column} {' + '.join(target)}", notes)


def _roles(names: list[str], recipe: Recipe, kind: str) -> tuple[list[str], list[str]]:
    """Which of the names are the target, and which the sources."""
    target, sources = (
        splitting.choose_parts(
            chosen if isinstance(chosen, list | tuple) else [chosen], names, kind
        )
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
    group, label = recipe.options.get("group"), recipe.options.get("label")
    name = next(
        (str(each) for each in (group, label, guess_label([frame])) if each is not None), None
    )
    role = "the label" if group is None else "the group"
    column = (
        pd.Series(0, frame.index) if name is None else frame[find_column(name, frame.columns, role)]
    )
    column = column if is_readable(column) else column.astype(str)
    if group is None:
        rows = splitting.random_share(len(frame), recipe.target_share, recipe.seed, column)
    else:
        codes, names = pd.factorize(column, use_na_sentinel=False)
        rows = splitting.random_share(len(names), recipe.target_share, recipe.seed)[codes]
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

"""The one record of a visitor's files and choices. A change makes a new record.

Nothing is ever pruned to fit the files in use: what does not apply now lies dormant, and applies
again when its file does.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from pages.server.menus import Menus
from tfs_core.domains import (
    TARGET,
    Domains,
    Recipe,
    Sides,
    applicable_options,
    arrange,
    guess_date_column,
    guess_split_column,
    guess_threshold,
    rows_by_value,
    unchanged_columns,
)
from tfs_core.errors import InputError
from tfs_core.files import Table, list_sheets, read_table

AS_SOURCE, AS_TARGET, UNUSED = "Source", "Target", "Not used"
BY_VALUE, AT_THRESHOLD, AT_RANDOM = "By a column", "At a date or number", "At random"
MOST_FILES = 40
_OF_CLASSES = ("cuts", "positive", "match_classes")
_OF_THE_LABEL = ("label", "outcome", "log", *_OF_CLASSES)


class Part(NamedTuple):
    """Names some rows for good, whatever their role: a file's sheet, or one side of its split."""

    file: str
    sheet: str = ""
    side: str = ""


@dataclass(frozen=True, eq=False)
class Step:
    """A change to built domains, such as leaving sources out or adding a sheet's labels."""

    name: str
    make: Callable[[Domains], Domains]


@dataclass(frozen=True, eq=False)
class Mends:
    """What belongs to one `Part`. Factors apply while it is a source, steps while the target."""

    edits: Mapping[str, Any] = field(default_factory=dict)
    rescale: Mapping[str, Any] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    picked: tuple[str, ...] = ()
    """What a project says was chosen by looking at these rows' labels."""


@dataclass(frozen=True, eq=False)
class Upload:
    role: str
    table: Table
    content: bytes = b""
    """The file, to read again in another way. Empty for a table from a project."""
    sheets: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)
    split: str | None = None
    """How it is split while it is the only file in use. `recipe` has the details."""
    recipe: Recipe = field(default_factory=Recipe)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """A corrected version inherits it."""
    sheet: str = ""
    """Empty for the sheet that the reader takes by itself."""

    def part(self, side: str = "") -> Part:
        return Part(self.id, self.sheet, side)


@dataclass(frozen=True, eq=False)
class Inputs:
    uploads: Mapping[str, Upload] = field(default_factory=dict)
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """The options of `Domains` that are about no one file."""
    mends: Mapping[Part, Mends] = field(default_factory=dict)
    refusals: tuple[str, ...] = ()
    """Why files of the last upload could not be read."""
    notices: tuple[str, ...] = ()
    """What the last upload did to earlier files."""

    @classmethod
    def of(cls, domains: Domains) -> Inputs:
        """The record that would build these domains."""
        uploads = {
            name: Upload(AS_SOURCE, Table(frame, [], name))
            for name, frame in domains.given_sources.items()
        }
        name = domains.target_name + (" (target)" if domains.target_name in uploads else "")
        uploads[name] = Upload(AS_TARGET, Table(domains.given_target, [], name))
        options = domains.options
        inputs = cls(uploads, without(options, "target_name", "edits", "rescale", "picked"))
        mends = {
            part: Mends(options["edits"].get(table, {}), options["rescale"].get(table, {}))
            for table, part in inputs.parts.items()
        }
        target = inputs.target_part
        mends[target] = replace(mends.get(target, Mends()), picked=tuple(domains.picked))
        return replace(inputs, mends=mends)

    # What follows from the record.

    @property
    def in_use(self) -> dict[str, Table]:
        return {name: up.table for name, up in self.uploads.items() if up.role != UNUSED}

    def named(self, role: str) -> list[str]:
        return [name for name, upload in self.uploads.items() if upload.role == role]

    @property
    def lone(self) -> Upload | None:
        """The file to split, if just one is in use."""
        return self.uploads[next(iter(self.in_use))] if len(self.in_use) == 1 else None

    @cached_property
    def split_values(self) -> list[str]:
        """Those of the column by whose values the lone file is split."""
        if (lone := self.lone) is None or lone.split != BY_VALUE:
            return []
        return list(rows_by_value(lone.table.frame[lone.recipe.split_by]))

    @cached_property
    def roles(self) -> Recipe | None:
        """Which rows are which. None while the visitor has yet to say."""
        if (lone := self.lone) is None:
            target = self.named(AS_TARGET)
            return Recipe(target, self.named(AS_SOURCE)) if target else None
        if lone.split == AT_RANDOM:
            return lone.recipe
        if lone.split is None or lone.recipe.split_by not in lone.table.frame:
            return None
        return replace(lone.recipe, target=lone.recipe.target or self.split_values[-1:])

    @cached_property
    def sides(self) -> Sides | None:
        """None too if the rows cannot be dealt so. Building the domains says why."""
        try:
            return None if self.roles is None else arrange(self.in_use, self.roles)
        except InputError:
            return None

    @property
    def target_part(self) -> Part:
        if (lone := self.lone) is None:
            return self.uploads[self.named(AS_TARGET)[0]].part()
        if self.sides is not None and lone.split == BY_VALUE:
            return lone.part(self.sides.target_name)
        return lone.part(f"{lone.split}: target")

    @cached_property
    def parts(self) -> dict[str, Part]:
        """The rows in use, by the names that the option `edits` has for them."""
        if self.sides is None:
            return {}
        parts = {TARGET: self.target_part}
        for name in self.sides.sources:
            if (lone := self.lone) is None:
                parts[name] = self.uploads[name].part()
            else:
                # A threshold or a seed that moves leaves the sides what they were.
                parts[name] = lone.part(name if lone.split == BY_VALUE else f"{lone.split}: source")
        return parts

    def mends_of(self, part: Part) -> Mends:
        return self.mends.get(part) or Mends()

    @cached_property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `Domains` that apply to the rows in use."""
        if (sides := self.sides) is None:
            return dict(self.chosen)
        edits, rescale = {}, {}
        for table, part in self.parts.items():
            mends = self.mends_of(part)
            if table in sides.sources:
                edits[table], rescale[table] = mends.edits, mends.rescale
            else:
                kept = {column: without(edit, "name") for column, edit in mends.edits.items()}
                edits[table] = {column: edit for column, edit in kept.items() if edit}
        options = {
            **self.chosen,
            "edits": edits,
            "rescale": {source: lines for source, lines in rescale.items() if lines},
            "picked": self.mends_of(self.target_part).picked,
        }
        options = applicable_options(options, sides.sources, sides.target)
        # The label may be the very column that now splits the file, or one that is gone.
        label, names = options.get("label"), {*options["match_columns"].values()}
        names |= {edit.get("name") for own in options["edits"].values() for edit in own.values()}
        if label is None or label in names or any(label in frame for frame in sides.frames):
            return options
        return without(options, *_OF_THE_LABEL)

    @cached_property
    def menus(self) -> Menus | None:
        try:
            return None if self.sides is None else Menus.of(self.sides, self.options)
        except InputError:
            return None

    # Changes to the files.

    def with_files(self, role: str, files: list[tuple[str, bytes]]) -> Inputs:
        """A target takes the place of the last one; a source only that of a file it corrects."""
        inputs = replace(self, refusals=(), notices=())
        for name, content in files:
            try:
                if len(inputs.uploads) >= MOST_FILES and role == AS_SOURCE:
                    raise InputError(f"{name} is more than {MOST_FILES} files: remove one first.")
                upload = Upload(role, read_table(content, name=name), content, list_sheets(content))
                inputs = inputs._with_file(name, upload)
            except InputError as error:
                inputs = replace(inputs, refusals=(*inputs.refusals, str(error)))
        return inputs

    def _with_file(self, name: str, upload: Upload) -> Inputs:
        names = [name, *(f"{name} ({number})" for number in range(2, MOST_FILES + 3))]
        inputs = self
        if upload.role == AS_TARGET:
            for old in self.named(AS_TARGET):
                other = self._noting(f"{name} took the place of {old}, and has none of its mends.")
                inputs, upload = self._corrected(old, upload) or (other, upload)
                inputs = replace(inputs, uploads=without(inputs.uploads, old))
        else:
            for old in names:
                is_source = old in self.uploads and self.uploads[old].role != AS_TARGET
                if is_source and (corrected := self._corrected(old, upload)):
                    inputs, upload = corrected
                    return inputs._with_uploads({**inputs.uploads, old: upload})
        free = next(each for each in names if each not in inputs.uploads)
        if free != name and inputs.uploads[name].role == upload.role:
            inputs = inputs._noting(
                f"There is another {name} already, so this one is {free}. Both are in use: remove "
                "the first if this one replaces it."
            )
        return inputs._with_uploads({**inputs.uploads, free: upload})

    def _corrected(self, name: str, upload: Upload) -> tuple[Inputs, Upload] | None:
        """If `upload` corrects the file `name`, it inherits all but the changed columns' mends."""
        old = self.uploads[name]
        if old.reading:
            try:
                table = read_table(upload.content, name=upload.table.name, **old.reading)
            except InputError:
                return None
            upload = replace(upload, table=table)
        if (kept := unchanged_columns(old.table.frame, upload.table.frame)) is None:
            return None
        changed = [column for column in old.table.frame.columns if column not in kept]
        matched = changed
        if self.menus is not None and name in self.menus.given.sources:
            matched = [self.menus.matched_name(name, column) for column in changed]
        mends, undone = {}, False
        for part, own in self.mends.items():
            is_its_own = part.file == old.id and part.sheet == old.sheet
            edits = without(own.edits, *changed) if is_its_own else own.edits
            # A factor leads into the target's unit, so it falls with either side.
            falls = is_its_own or old.role == AS_TARGET
            rescale = without(own.rescale, *matched) if falls else own.rescale
            undone |= (edits, rescale) != (own.edits, own.rescale)
            mends[part] = replace(own, edits=edits, rescale=rescale)
        notice = f"{name} was replaced by its new version."
        if undone:
            notice += " Factors and edits of the columns that changed were taken back."
        new = replace(old, role=upload.role, table=upload.table, content=upload.content)
        return replace(self, mends=mends)._noting(notice), replace(new, sheets=upload.sheets)

    def _noting(self, notice: str) -> Inputs:
        return replace(self, notices=(*self.notices, notice))

    def _with_uploads(self, uploads: Mapping[str, Upload]) -> Inputs:
        """A project's notes on where the rows came from were about other files."""
        return replace(self, uploads=uploads, chosen=without(self.chosen, "notes"))

    def without_file(self, name: str) -> Inputs:
        uploads = without(self.uploads, name)
        inputs = replace(self, refusals=(), notices=(), chosen=self.chosen if uploads else {})
        return inputs._with_uploads(uploads)

    def with_role(self, name: str, role: str) -> Inputs:
        """Where there is just one of each, the source and the target trade places."""
        if name not in self.uploads:  # Another tab has removed it.
            return self
        sources, targets = self.named(AS_SOURCE), self.named(AS_TARGET)
        roles = dict.fromkeys(targets, AS_SOURCE) if role == AS_TARGET else {}
        if role == AS_SOURCE and targets == [name] and len(sources) == 1:
            roles = {sources[0]: AS_TARGET}
        roles[name] = role
        return self._with_uploads(
            {each: replace(up, role=roles.get(each, up.role)) for each, up in self.uploads.items()}
        )

    def with_reading(self, name: str, option: str, value: Any) -> Inputs:
        if (old := self.uploads.get(name)) is None:
            return self
        reading = old.reading | {option: value}
        try:
            upload = replace(old, table=read_table(old.content, name=name, **reading))
            if option == "sheet":
                usual = read_table(old.content, name=name, **without(reading, "sheet"))
                upload = replace(
                    upload, sheet="" if usual.frame.equals(upload.table.frame) else value
                )
        except InputError as error:
            return replace(self, refusals=(str(error),))
        upload = replace(upload, reading=reading)
        inputs = replace(self, uploads={**self.uploads, name: upload}, refusals=())
        if upload.split not in (BY_VALUE, AT_THRESHOLD):
            return inputs
        # The parts and the threshold that were chosen may not be in the table any more.
        column = upload.recipe.split_by
        return inputs.with_split(upload.split, column if column in upload.table.frame else None)

    def with_split(self, split: str | None, column: str | None = None) -> Inputs:
        """Start a way of splitting from its first guesses."""
        if self.lone is None:
            return self
        frame, threshold = self.lone.table.frame, None
        if split == BY_VALUE:
            column = column or guess_split_column(frame)
        elif split == AT_THRESHOLD and (column := column or guess_date_column(frame)):
            threshold = guess_threshold(frame[column])
        return self._with_lone(split=split, recipe=Recipe(split_by=column, split_at=threshold))

    def with_split_detail(self, name: str, value: Any) -> Inputs:
        """Set a field of the lone file's `Recipe`."""
        if self.lone is None:
            return self
        recipe = replace(self.lone.recipe, **{name: value})
        sources = [part for part in recipe.sources if part not in recipe.target]
        return self._with_lone(recipe=replace(recipe, sources=sources))

    def _with_lone(self, **changes: Any) -> Inputs:
        (name,) = self.in_use
        return replace(self, uploads={**self.uploads, name: replace(self.uploads[name], **changes)})

    # Changes to the choices.

    def with_options(self, changes: Mapping[str, Any]) -> Inputs:
        """Change `options`. The latest choice wins over any earlier one that it contradicts."""
        inputs, options = self, dict(self.chosen)
        for option in changes.keys() & {"edits", "rescale"}:
            for table in changes[option].keys() & self.parts.keys():
                stored = getattr(self.mends_of(self.parts[table]), option)
                new = _merged(stored, self.options[option].get(table), changes[option][table])
                inputs = inputs.with_mends(self.parts[table], **{option: new})
        changes = without(changes, "edits", "rescale")
        if "label" in changes or ("label" in options and "label" not in self.options):
            options = without(options, *_OF_THE_LABEL)
        # From now on a guessed label stays, as the other choices were made for it.
        if self.menus is not None and self.menus.label is not None:
            options["label"] = self.menus.label
        if (label := changes.get("label")) is not None:
            options["drop"] = [name for name in options.get("drop", []) if name != label]
            options = without(options, *(r for r in ("group", "time") if options.get(r) == label))
        if changes.get("outcome") == "number" or changes.get("log"):
            options = without(options, "outcome", *_OF_CLASSES)
        elif "cuts" in changes:
            options = without(options, "outcome", "log", "positive")
        elif changes.keys() & {"outcome", *_OF_CLASSES} and options.get("outcome") != "class":
            options = without(options, "outcome", "log")
        for new, old in (("numeric", "categorical"), ("categorical", "numeric")):
            options[old] = [n for n in options.get(old, []) if n not in changes.get(new, [])]
        for option, value in changes.items():
            options[option] = _merged(options.get(option), self.options.get(option), value)
        return replace(inputs, chosen=options)

    def with_mends(self, part: Part, **changes: Any) -> Inputs:
        return replace(self, mends={**self.mends, part: replace(self.mends_of(part), **changes)})

    def with_edit(self, table: str, column: str, key: str, value: Any) -> Inputs:
        """Change one part of a column's edit. An empty value takes that part back."""
        own = self.options.get("edits", {}).get(table, {})
        edit = without(own.get(column, {}), key) | ({key: value} if value else {})
        own = own | {column: edit} if edit else without(own, column)
        return self.with_options({"edits": {table: own}})

    def with_name(self, source: str, column: str, name: str) -> Inputs:
        """Where another column of that source has the name, the two trade names and factors."""
        if (menus := self.menus) is None or source not in menus.given.sources:
            return self
        old = menus.matched_name(source, column)
        moves, edits = {old: name, name: old}, dict(self.options["edits"].get(source, {}))
        for own in menus.given.sources[source].columns.tolist():
            if (new := moves.get(menus.matched_name(source, own))) is not None:
                edits[own] = without(edits.get(own, {}), "name")
                if new != own or own in self.options["match_columns"]:
                    edits[own]["name"] = new
        lines = self.options["rescale"].get(source, {})
        inputs = self.with_options(
            {
                "edits": {source: {own: edit for own, edit in edits.items() if edit}},
                "rescale": {source: {moves.get(each, each): line for each, line in lines.items()}},
            }
        )
        if inputs.chosen.get("label") == old and old not in menus.given.target:
            return replace(inputs, chosen={**inputs.chosen, "label": name})
        return inputs

    def with_line(self, source: str, name: str, place: int, number: float) -> Inputs:
        """Set a column's factor (at `place` 0) or its offset (at 1)."""
        lines = self.options.get("rescale", {}).get(source, {})
        line = list(lines.get(name, [1.0, 0.0]))
        line[place] = number
        lines = without(lines, name) if line == [1, 0] else lines | {name: line}
        return self.with_options({"rescale": {source: lines}})


def without(entries: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if name not in names}


def _merged(stored: Any, shown: Any, new: Any) -> Any:
    """`new` in the place of `shown`, with what was stored but dormant, and so not shown."""
    if isinstance(new, list) and isinstance(stored, list):
        return [*(each for each in stored if each not in (shown or ()) and each not in new), *new]
    if not (isinstance(new, Mapping) and stored):
        return new
    shown, merged = shown or {}, {}
    for key, old in stored.items():
        if key not in shown:
            merged[key] = old
        elif isinstance(old, Mapping) and (rest := _merged(old, shown[key], {})):
            merged[key] = rest
    for key, value in new.items():
        is_nested = isinstance(value, Mapping)
        merged[key] = _merged(stored.get(key), shown.get(key), value) if is_nested else value
    return merged

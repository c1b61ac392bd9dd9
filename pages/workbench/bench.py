"""A visitor's uploads and choices, and the domains that they make. Nothing here draws."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from pages.workbench.menus import Menus
from tfs_core.domains import TARGET as TARGET_TABLE
from tfs_core.domains import (
    Domains,
    Recipe,
    applicable_options,
    arrange,
    build_domains,
    guess_date_column,
    guess_split_column,
    guess_threshold,
    pick_sources,
    rows_by_value,
    unchanged_columns,
    was_picked,
)
from tfs_core.errors import InputError
from tfs_core.files import Table, list_sheets, read_table

SOURCE, TARGET, UNUSED = "Source", "Target", "Not used"
BY_VALUE, AT_THRESHOLD, AT_RANDOM = "By a column", "At a date or number", "At random"
MOST_FILES = 40


@dataclass(eq=False)
class Upload:
    role: str
    table: Table
    content: bytes = b""
    """The file, to read again in another way. Empty for a table from a project."""
    sheets: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)


_OF_CLASSES = ("cuts", "positive", "match_classes")
_OF_THE_LABEL = ("label", "outcome", "log", *_OF_CLASSES)


def without(entries: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if name not in names}


@dataclass(eq=False)
class Bench:
    uploads: dict[str, Upload] = field(default_factory=dict)
    split: str | None = None
    """How a lone file is split, once the visitor has said."""
    recipe: Recipe = field(default_factory=Recipe)
    parts: list[str] = field(default_factory=list)
    """The values of the column that splits the file."""
    menus: Menus | None = None
    domains: Domains | None = None
    """The last that could be built, which stay when a later choice fails."""
    picked_from: set[str] = field(default_factory=set)
    """Sources of which some were picked by rank. Any choice short of all is then a pick."""
    error: str = ""
    refusals: list[str] = field(default_factory=list)
    """Why files of the last upload could not be read."""
    notices: list[str] = field(default_factory=list)
    """What the last upload did about files of the same name."""
    taken: dict[str, int] = field(default_factory=lambda: {SOURCE: 0, TARGET: 0})
    """Counts each uploader's uses, as only a new key empties one."""

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.recipe.options)

    @property
    def in_use(self) -> dict[str, Table]:
        return {name: up.table for name, up in self.uploads.items() if up.role != UNUSED}

    def named(self, role: str) -> list[str]:
        return [name for name, upload in self.uploads.items() if upload.role == role]

    def add(self, files: list[tuple[str, bytes]], role: str) -> None:
        """A target takes the place of the last one; a source only that of a file it corrects."""
        self.refusals, self.notices = [], []
        self.taken[role] += 1
        for name, content in files:
            try:
                if len(self.uploads) >= MOST_FILES and role == SOURCE:
                    raise InputError(f"{name} is more than {MOST_FILES} files: remove one first.")
                upload = Upload(role, read_table(content, name=name), content, list_sheets(content))
            except InputError as error:
                self.refusals.append(str(error))
                continue
            if role == TARGET:
                for replaced in self.named(TARGET):
                    self._correct(replaced, upload)
                    del self.uploads[replaced]
            self.uploads[self._place(name, upload)] = upload
            self._files_changed()

    def _place(self, name: str, upload: Upload) -> str:
        """The name of the file that this one corrects, or else one that is free."""
        names = [name, *(f"{name} ({number})" for number in range(2, MOST_FILES + 3))]
        for taken in names if upload.role == SOURCE else []:
            is_source = taken in self.uploads and self.uploads[taken].role != TARGET
            if is_source and self._correct(taken, upload):
                return taken
        free = next(each for each in names if each not in self.uploads)
        if free != name and self.uploads[name].role == upload.role:
            self.notices.append(
                f"There is another {name} already, so this one is {free}. Both are in use: remove "
                "the first if this one replaces it."
            )
        return free

    def _correct(self, name: str, upload: Upload) -> bool:
        """If `upload` corrects the file `name`, take back what mended the columns that changed."""
        old = self.uploads[name]
        if (kept := unchanged_columns(old.table.frame, upload.table.frame)) is None:
            return False
        changed = [column for column in old.table.frame.columns if column not in kept]
        table = TARGET_TABLE if old.role == TARGET else name
        matched = changed
        if self.menus is not None and table in self.menus.given.sources:
            matched = [self.menus.matched_name(table, column) for column in changed]
        before = {option: self.options.get(option, {}) for option in ("edits", "rescale")}
        after = {
            "edits": {
                t: without(e, *changed) if t == table else e for t, e in before["edits"].items()
            },
            # A factor leads into the target's unit, so it falls with either side.
            "rescale": {
                source: without(lines, *matched) if table in (source, TARGET_TABLE) else lines
                for source, lines in before["rescale"].items()
            },
        }
        self.recipe = replace(self.recipe, options=self.options | after)
        undone = " Factors and edits of the columns that changed were taken back."
        self.notices.append(f"{name} was replaced by its new version.{undone * (after != before)}")
        return True

    def remove(self, name: str) -> None:
        self.uploads.pop(name, None)
        self.refusals, self.notices = [], []
        self._files_changed()
        if not self.uploads:
            self.recipe = Recipe()

    def set_role(self, name: str, role: str) -> None:
        """Where there is just one of each, the source and the target trade places."""
        pair = len(self.named(SOURCE)) == len(self.named(TARGET)) == 1
        if role == TARGET:
            for other in self.named(TARGET):
                self.uploads[other].role = SOURCE
        elif role == SOURCE and pair and self.uploads[name].role == TARGET:
            self.uploads[self.named(SOURCE)[0]].role = TARGET
        self.uploads[name].role = role
        self._files_changed()

    def _files_changed(self) -> None:
        """The split, and notes on where the rows came from, were about other files."""
        self.split, self.recipe = None, Recipe(options=self.options | {"notes": []})

    def read_again(self, name: str, option: str, value: Any) -> None:
        upload = self.uploads[name]
        reading = upload.reading | {option: value}
        try:
            upload.table = read_table(upload.content, name=name, **reading)
            upload.reading, self.refusals = reading, []
        except InputError as error:
            self.refusals = [str(error)]
            return
        # The parts and the threshold that were chosen may not be in the table any more.
        if self.split in (BY_VALUE, AT_THRESHOLD):
            column = self.recipe.split_by
            self.set_split(self.split, column if column in upload.table.frame else None)

    def set_split(self, split: str | None, column: str | None = None) -> None:
        """Start a way of splitting from its first guesses."""
        frame = next(iter(self.in_use.values())).frame
        self.split, threshold = split, None
        if split == BY_VALUE:
            column = column or guess_split_column(frame)
        elif split == AT_THRESHOLD and (column := column or guess_date_column(frame)):
            threshold = guess_threshold(frame[column])
        self.recipe = Recipe(split_by=column, split_at=threshold, options=self.options)

    def set_recipe(self, name: str, value: Any) -> None:
        self.recipe = replace(self.recipe, **{name: value})
        if name == "sources" and not value:
            self.recipe = replace(self.recipe, options=self.options | {"notes": []})
        if name == "target":
            sources = [part for part in self.recipe.sources if part not in value]
            self.recipe = replace(self.recipe, sources=sources)

    def set_options(self, changes: dict[str, Any]) -> None:
        """The latest choice wins over any earlier one that it contradicts."""
        # From now on a guessed label stays, as the other choices were made for it.
        guess = None if self.menus is None else self.menus.label
        options = self.options | ({} if guess is None else {"label": guess})
        if "label" in changes:
            options = without(options, *_OF_THE_LABEL)
            options["drop"] = [name for name in options.get("drop", []) if name != changes["label"]]
            if options.get("group") == changes["label"]:
                options.pop("group", None)
        if changes.get("outcome") == "number" or changes.get("log"):
            options = without(options, "outcome", *_OF_CLASSES)
        elif "cuts" in changes:
            options = without(options, "outcome", "log", "positive")
        elif changes.keys() & {"outcome", *_OF_CLASSES} and options.get("outcome") != "class":
            options = without(options, "outcome", "log")
        for new, old in (("numeric", "categorical"), ("categorical", "numeric")):
            options[old] = [
                name for name in options.get(old, []) if name not in changes.get(new, [])
            ]
        self.recipe = replace(self.recipe, options=options | changes)

    def set_edit(self, table: str, column: str, key: str, value: Any) -> None:
        """Change one part of a column's edit. An empty value takes that part back."""
        edits = self.options.get("edits", {})
        own = edits.get(table, {})
        edit = without(own.get(column, {}), key) | ({key: value} if value else {})
        own = own | {column: edit} if edit else without(own, column)
        self.set_options({"edits": edits | {table: own}})

    def rename(self, source: str, column: str, name: str) -> None:
        """Where another column of that source has the name, the two trade names and factors."""
        if self.menus is None:
            return
        old = self.menus.matched_name(source, column)
        moves = {old: name, name: old}
        for own in self.menus.given.sources[source].columns.tolist():
            if (new := moves.get(self.menus.matched_name(source, own))) is not None:
                by_hand = self.options.get("match_columns", {})
                self.set_edit(
                    source, own, "name", None if new == own and own not in by_hand else new
                )
        rescale = self.options.get("rescale", {})
        lines = {moves.get(each, each): line for each, line in rescale.get(source, {}).items()}
        self.set_options({"rescale": rescale | {source: lines}})
        if self.options.get("label") == old and old not in self.menus.given.target:
            self.recipe = replace(self.recipe, options=self.options | {"label": name})

    def set_line(self, source: str, name: str, place: int, number: float) -> None:
        """Set a column's factor (at `place` 0) or its offset (at 1)."""
        rescale = self.options.get("rescale", {})
        lines = rescale.get(source, {})
        line = list(lines.get(name, [1.0, 0.0]))
        line[place] = number
        lines = without(lines, name) if line == [1, 0] else lines | {name: line}
        self.set_options({"rescale": rescale | {source: lines}})

    def build(self) -> Domains | None:
        """The domains as chosen now; None while a choice is lacking, or wrong as `error` says."""
        self.error, self.menus, self.parts = "", None, []
        try:
            if not self._deal_roles():
                return None
            # The label may be the very column that now splits the file, or one that is gone.
            options, recipe = self.options, replace(self.recipe, options={})
            sides = arrange(self.in_use, recipe)
            options = applicable_options(options, sides.sources, sides.target)
            self.recipe = replace(recipe, options=options)
            label, frames = options.get("label"), [*sides.frames, *sides.matched(options).frames]
            if label is not None and not any(label in frame for frame in frames):
                options = without(options, *_OF_THE_LABEL)
                self.recipe = replace(recipe, options=options)
            self.menus = Menus.of(sides, options)
            built = build_domains(self.in_use, self.recipe)
            names = built.source_names
            some = 0 < len(self.picked_from.intersection(names)) < len(self.picked_from)
            self.domains = pick_sources(built, names) if some else built
        except InputError as error:
            self.error = str(error)
            return None
        return self.domains

    def _deal_roles(self) -> bool:
        """Put into the recipe which rows are which. False while the visitor has yet to say."""
        if len(self.in_use) != 1:
            self.recipe = Recipe(self.named(TARGET), self.named(SOURCE), options=self.options)
            return bool(self.recipe.target)
        frame, column = next(iter(self.in_use.values())).frame, self.recipe.split_by
        if self.split in (BY_VALUE, AT_THRESHOLD) and column not in frame:
            return False
        if self.split == BY_VALUE:
            self.parts = list(rows_by_value(frame[column]))
            self.set_recipe("target", self.recipe.target or self.parts[-1:])
        return self.split is not None

    def follow(self, domains: Domains) -> None:
        """Take over domains made elsewhere: fewer sources from the ranking, or a project's."""
        old, names = self.domains, set(domains.source_names)
        if (
            old is not None
            and self.menus is not None
            and names < set(old.source_names)
            and domains.given_target.equals(old.given_target)
        ):
            self._narrow(old, domains)
        else:
            self._adopt(domains)
        self.build()
        self.domains = domains

    def shows(self, domains: Domains | None) -> bool:
        if self.domains is None or domains is None:
            return self.domains is domains
        return self.domains.digest == domains.digest

    def copy(self) -> Bench:
        return replace(self, uploads={name: replace(up) for name, up in self.uploads.items()})

    def _narrow(self, old: Domains, new: Domains) -> None:
        if self.split == BY_VALUE:
            prefix = f"{self.recipe.split_by} "
            self.set_recipe("sources", [name.removeprefix(prefix) for name in new.source_names])
        else:
            for name in set(self.named(SOURCE)) - set(new.source_names):
                self.uploads[name].role = UNUSED
        if was_picked(new):
            self.picked_from = set(old.source_names)

    def _adopt(self, domains: Domains) -> None:
        self.uploads = {
            name: Upload(SOURCE, Table(frame, [], name))
            for name, frame in domains.given_sources.items()
        }
        name = domains.target_name + (" (target)" if domains.target_name in self.uploads else "")
        self.uploads[name] = Upload(TARGET, Table(domains.given_target, [], name))
        options = {name: value for name, value in domains.options.items() if name != "target_name"}
        self.split, self.recipe, self.picked_from = None, Recipe(options=options), set()

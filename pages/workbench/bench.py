"""A visitor's uploads and choices, and the domains that they make. Nothing here draws."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from tfs_core.data.column_types import is_number_type, is_readable
from tfs_core.data.columns import align_sources, applicable_options
from tfs_core.data.domains import Domains
from tfs_core.data.guessing import (
    guess_date_column,
    guess_label,
    guess_split_column,
    guess_threshold,
)
from tfs_core.data.reading import Table, list_sheets, read_table
from tfs_core.data.recipe import Recipe, Sides, arrange, build_domains
from tfs_core.data.spelling import natural_order, unify
from tfs_core.data.splitting import rows_by_value
from tfs_core.errors import InputError

SOURCE, TARGET, UNUSED = "Source", "Target", "Not used"
BY_VALUE, AT_THRESHOLD, AT_RANDOM = "By a column", "At a date or number", "At random"
MOST_FILES = 40
_MOST_CLASSES = 200


@dataclass(eq=False)
class Upload:
    role: str
    table: Table
    content: bytes = b""
    """The file, to read again in another way. Empty for a table from a project."""
    sheets: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Menus:
    """What the controls can offer, which is known even when the domains cannot be built."""

    label: str
    columns: list[str]
    only_in_source: list[str]
    only_in_target: list[str]
    source_classes: list[Any]
    target_classes: list[Any]
    label_is_graded: bool

    @classmethod
    def of(cls, sides: Sides, options: dict[str, Any]) -> Menus:
        label = options.get("label") or guess_label(sides.frames)
        by_hand = options.get("match_columns", {})
        sources, renamed = align_sources(sides.sources, sides.target, by_hand)
        label, frames = renamed.get(label, label), list(sources.values())
        in_sources = dict.fromkeys(name for frame in frames for name in frame.columns.tolist())
        in_target = dict.fromkeys(sides.target.columns.tolist())
        source_classes, target_classes = _classes(frames, label), _classes([sides.target], label)
        numbers = [is_number_type(f[label].dtype) for f in (*frames, sides.target) if label in f]
        return cls(
            label=label,
            columns=list(in_target | in_sources),
            only_in_source=[name for name in in_sources if name not in in_target],
            only_in_target=[name for name in in_target if name not in in_sources],
            source_classes=source_classes,
            target_classes=target_classes,
            label_is_graded=any(numbers) and len({*source_classes, *target_classes}) > 2,
        )


def _classes(frames: list[pd.DataFrame], label: str) -> list[Any]:
    parts = [frame[label] for frame in frames if label in frame and is_readable(frame[label])]
    values = unify(pd.concat(parts).drop_duplicates()[:_MOST_CLASSES], 0).values if parts else []
    return sorted(values, key=natural_order)


def _without_label(options: dict[str, Any]) -> dict[str, Any]:
    of_the_label = ("label", "cuts", "positive", "match_classes")
    return {name: value for name, value in options.items() if name not in of_the_label}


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
    error: str = ""
    refusals: list[str] = field(default_factory=list)
    """Why files of the last upload could not be read."""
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
        """A target takes the place of the last one, and a source that of its namesake."""
        self.refusals = []
        self.taken[role] += 1
        for name, content in files:
            try:
                if len(self.uploads) >= MOST_FILES and role == SOURCE:
                    raise InputError(f"{name} is more than {MOST_FILES} files: remove one first.")
                upload = Upload(role, read_table(content, name=name), content, list_sheets(content))
            except InputError as error:
                self.refusals.append(str(error))
                continue
            for replaced in self.named(TARGET) if role == TARGET else []:
                del self.uploads[replaced]
            while name in self.uploads and self.uploads[name].role != role:
                name = f"{name} ({role.lower()})"
            self.uploads[name] = upload
            self.split = None

    def remove(self, name: str) -> None:
        self.uploads.pop(name, None)
        self.split, self.refusals = None, []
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
        self.split = None

    def read_again(self, name: str, option: str, value: Any) -> None:
        upload = self.uploads[name]
        reading = upload.reading | {option: value}
        try:
            upload.table = read_table(upload.content, name=name, **reading)
            upload.reading, self.refusals = reading, []
        except InputError as error:
            self.refusals = [str(error)]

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
        if name == "target":
            sources = [part for part in self.recipe.sources if part not in value]
            self.recipe = replace(self.recipe, sources=sources)

    def set_options(self, changes: dict[str, Any]) -> None:
        """The latest choice wins over any earlier one that it contradicts."""
        # From now on a guessed label stays, as the other choices were made for it.
        options = self.options | ({} if self.menus is None else {"label": self.menus.label})
        if "label" in changes:
            options = _without_label(options)
            options["drop"] = [name for name in options.get("drop", []) if name != changes["label"]]
            if options.get("group") == changes["label"]:
                del options["group"]
        if "cuts" in changes:
            options.pop("positive", None)
        for new, old in (("numeric", "categorical"), ("categorical", "numeric")):
            options[old] = [
                name for name in options.get(old, []) if name not in changes.get(new, [])
            ]
        self.recipe = replace(self.recipe, options=options | changes)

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
            if not any(options.get("label") in frame for frame in sides.frames):
                options = _without_label(options)
            self.recipe = replace(recipe, options=options)
            self.menus = Menus.of(sides, options)
            self.domains = build_domains(self.in_use, self.recipe)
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
        old = self.domains
        if old is not None and old.digest == domains.digest:
            return
        names = set(domains.source_names)
        if old is None or not (
            names < set(old.source_names) and domains.given_target.equals(old.given_target)
        ):
            self._adopt(domains)
        elif self.split == BY_VALUE:
            prefix = f"{self.recipe.split_by} "
            self.set_recipe("sources", [name.removeprefix(prefix) for name in domains.source_names])
        else:
            for name in set(self.named(SOURCE)) - names:
                self.uploads[name].role = UNUSED
        self.build()
        self.domains = domains

    def _adopt(self, domains: Domains) -> None:
        self.uploads = {
            name: Upload(SOURCE, Table(frame, [], name))
            for name, frame in domains.given_sources.items()
        }
        name = domains.target_name + (" (target)" if domains.target_name in self.uploads else "")
        self.uploads[name] = Upload(TARGET, Table(domains.given_target, [], name))
        options = {name: value for name, value in domains.options.items() if name != "target_name"}
        self.split, self.recipe = None, Recipe(options=options)

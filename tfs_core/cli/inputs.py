"""From a command's data options to `Domains`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tfs_core.cli import options
from tfs_core.cli.options import column_list, names, pairs
from tfs_core.errors import InputError

if TYPE_CHECKING:
    from tfs_core.domains.domains import Domains
    from tfs_core.files.reading import Table

_data_options = options.together(
    click.option("--task", metavar="NAME", help="A sample, such as tour, or a paper's task."),
    click.option("--download", is_flag=True, help="Fetch the task's data if it is missing."),
    click.option("--source", multiple=True, metavar="FILE", help="Repeat it for several sources."),
    click.option("--target", metavar="FILE", help="With --task: the batch, hospital or field."),
    click.option("--data", metavar="FILE", help="One file to split, at random or by --split-by."),
    click.option("--split-by", metavar="COLUMN", help="The column that tells the domains apart."),
    click.option("--target-value", multiple=True, help="Its value in the target's rows."),
    click.option("--source-value", multiple=True, help="Its value in a source; by default all."),
    click.option("--split-at", metavar="VALUE", help="The date or number where the target begins."),
    click.option("--target-share", default=0.5, help="The target's share of a random split."),
    click.option("--label", metavar="COLUMN", help="What to predict; guessed if not given."),
    click.option("--outcome", type=click.Choice(["class", "number"]), help="Else it is guessed."),
    click.option("--log", is_flag=True, help="Model the logarithm of a positive number."),
    click.option("--positive", metavar="CLASS", help="The class of interest."),
    click.option("--cut", type=float, multiple=True, help="Cut a numeric label at this value."),
    click.option("--group", metavar="COLUMN", help="Rows that stay together, such as a patient's."),
    names("--drop", "drop", "Columns to leave out."),
    names("--categorical", "categorical", "Columns to read as categories."),
    names("--numeric", "numeric", "Columns to read as numbers."),
    names("--exact", "exact", "Columns in which letter case tells values apart."),
    pairs("--match-column", "match_column", "SOURCE=TARGET", "Two names of one column."),
    pairs("--match-class", "match_class", "SOURCE=TARGET", "Two names of one class."),
    pairs("--missing", "missing", "COLUMN=CODE", "A code that means missing."),
    pairs("--rescale", "rescale", "COLUMN=FACTOR[,OFFSET]", "Bring sources to the target's units."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--delimiter", help="Overrule the guess: a character, tab or space."),
    click.option("--decimal", help="Overrule the guess: . or ,"),
    click.option("--encoding", help="Overrule the guess, as in cp1252."),
    click.option("--header/--no-header", default=None, help="Overrule the guess."),
    options.seed,
)


@dataclass(frozen=True)
class Inputs:
    task: str | None
    download: bool
    source: tuple[str, ...]
    target: str | None
    data: str | None
    split_by: str | None
    target_value: tuple[str, ...]
    source_value: tuple[str, ...]
    split_at: str | None
    target_share: float
    label: str | None
    outcome: str | None
    log: bool
    positive: str | None
    cut: tuple[float, ...]
    group: str | None
    drop: list[str] | None
    categorical: list[str] | None
    numeric: list[str] | None
    exact: list[str] | None
    match_column: list[list[str]]
    match_class: list[list[str]]
    missing: list[list[str]]
    rescale: list[list[str]]
    sheet: str | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    header: bool | None
    seed: int

    def domains(self) -> Domains:
        if sum(map(bool, (self.task, self.source, self.data))) != 1:
            raise InputError(
                "Name the data in one way: --task NAME, or --source FILE --target FILE, or "
                "--data FILE to split."
            )
        if not self.data and (
            self.split_by or self.split_at or self.target_value or self.source_value
        ):
            raise InputError("Only one file can be split: give it as --data FILE.")
        d = self._from_task(self.task) if self.task else self._from_files()
        if self.rescale:
            lines = {column: _numbers(line) for column, line in self.rescale}
            d = d.replace(rescale=dict.fromkeys(d.source_names, lines))
        return d

    @property
    def files(self) -> list[str]:
        return [] if self.task else [*self.source, *filter(None, (self.target, self.data))]

    @property
    def is_plain_task(self) -> bool:
        """Whether `load_task` alone gives the domains."""
        return bool(self.task) and not (self.rescale or self._domain_options([]))

    def read(self, path: str) -> Table:
        from tfs_core.files.reading import read_table

        overrides = ("sheet", "delimiter", "decimal", "encoding", "header")
        return read_table(path, **{name: getattr(self, name) for name in overrides})

    def _from_task(self, task: str) -> Domains:
        from tfs_core.catalogue.tasks import load_task

        d = load_task(task, self.target, self.seed, download=self.download)
        changes = self._domain_options(d.target.columns.tolist())
        for name in changes.keys() & {"drop", "categorical"}:
            changes[name] = [*d.options[name], *changes[name]]
        if self.outcome == "number" or self.log:
            changes = {"cuts": (), "positive": None} | changes
        elif self.cut:
            changes = {"outcome": None} | changes
        return d.replace(**changes) if changes else d

    def _from_files(self) -> Domains:
        from tfs_core.domains.recipe import Recipe, build_domains

        if self.data and self.target:
            raise InputError("--data is split into both domains: leave out --target.")
        if not (last := self.data or self.target):
            raise InputError("A source needs a target: add --target FILE.")
        paths = [*self.source, last]
        titles = [Path(path).name for path in paths]
        if len(set(titles)) < len(titles):
            titles = [f"{path} ({number})" for number, path in enumerate(paths, start=1)]
        tables = dict(zip(titles, map(self.read, paths), strict=True))
        columns = [column for table in tables.values() for column in table.frame.columns]
        recipe = Recipe(
            self.target_value,
            self.source_value,
            self.split_by,
            self.split_at,
            self.target_share,
            self.seed,
            self._domain_options(columns),
        )
        return build_domains(tables, recipe)

    def _domain_options(self, columns: list[str]) -> dict[str, Any]:
        missing: dict[str, list[str]] = {}
        for column, code in self.missing:
            missing.setdefault(column, []).append(code)
        lists = ("drop", "categorical", "numeric", "exact")
        given = {name: column_list(getattr(self, name), columns) for name in lists} | {
            "label": self.label,
            "outcome": self.outcome,
            "log": self.log,
            "positive": self.positive,
            "cuts": self.cut,
            "group": self.group,
            "match_columns": dict(self.match_column),
            "match_classes": dict(self.match_class),
            "missing": missing,
        }
        return {name: value for name, value in given.items() if value}


def with_inputs(command: Callable[..., None]) -> Any:
    """Add the data options. The command gets them as its first argument, and `seed` beside it."""

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        inputs = Inputs(**{field.name: given.pop(field.name) for field in fields(Inputs)})
        command(inputs, seed=inputs.seed, **given)

    return _data_options(gather)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--rescale takes numbers, not {text!r}: write COLUMN=2.54.") from None

"""From a command's data options to `Domains`."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import click

from tfs_core.cli import options
from tfs_core.cli.options import column_list, names
from tfs_core.cli.progress import announce_start
from tfs_core.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from tfs_core.domains.domains import Domains
    from tfs_core.files.reading import Table

READING = (
    "sheet",
    "delimiter",
    "decimal",
    "encoding",
    "header",
    "transpose",
    "drop_doubtful",
    "day_first",
)
"""The options that say how a file is read."""


def _pairs(flag: str, metavar: str, help: str) -> options.Decorator:
    """A repeatable option of the form LEFT=RIGHT, which is split once the names are known."""

    def check(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
        for text in given:
            if "=" not in text:
                raise click.BadParameter(f"write {text!r} as {metavar}.")
        return given

    return click.option(flag, multiple=True, callback=check, metavar=metavar, help=help)


def _in_table(flag: str, metavar: str, help: str) -> options.Decorator:
    return click.option(flag, multiple=True, nargs=len(metavar.split()), metavar=metavar, help=help)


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
    click.option("--no-label", is_flag=True, help="There is none: enough for the shift."),
    click.option(
        "--add-labels", multiple=True, metavar="FILE", help="A filled-in sheet of labels."
    ),
    click.option("--outcome", type=click.Choice(["class", "number"]), help="Else it is guessed."),
    click.option("--log", is_flag=True, help="Model the logarithm of a positive number."),
    click.option("--positive", metavar="CLASS", help="The class of interest."),
    click.option("--cut", type=float, multiple=True, help="Cut a numeric label at this value."),
    click.option("--group", metavar="COLUMN", help="Rows that stay together, such as a patient's."),
    click.option("--time", metavar="COLUMN", help="When each row arose: a date or a number."),
    click.option("--no-time", is_flag=True, help="Do not take --split-at's column as the time."),
    names("--drop", "drop", "Columns to leave out."),
    names("--categorical", "categorical", "Columns to read as categories."),
    names("--numeric", "numeric", "Columns to read as numbers."),
    names("--exact", "exact", "Columns in which letter case tells values apart."),
    names("--as-is", "as_is", "Columns in which nothing is cured by default."),
    _pairs("--match-column", "SOURCE=TARGET", "Two names of one column."),
    _pairs("--match-class", "SOURCE=TARGET", "Two names of one class."),
    _pairs("--missing", "COLUMN=CODE", "A code that means missing."),
    _pairs("--rescale", "COLUMN=FACTOR[,OFFSET]", "Bring all sources to the target's units."),
    _in_table("--rename-in", "SOURCE COLUMN NAME", "One source's name for a column."),
    _in_table("--rescale-in", "SOURCE COLUMN FACTOR[,OFFSET]", "Rescale in one source."),
    _in_table("--missing-in", "TABLE COLUMN CODE", "A missing code in one source, or in target."),
    _in_table("--same-in", "TABLE COLUMN OLD NEW", "Read one category or class as another."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--delimiter", help="Overrule the guess: a character, tab or space."),
    click.option("--decimal", help="Overrule the guess: . or ,"),
    click.option("--encoding", help="Overrule the guess, as in cp1252."),
    click.option("--day-first/--month-first", default=None, help="For dates like 01/02/2024."),
    click.option("--header/--no-header", default=None, help="Overrule the guess."),
    click.option("--transpose", is_flag=True, help="The files have a column for each sample."),
    click.option("--drop-doubtful", is_flag=True, help="Drop rows that look like units or totals."),
    options.seed,
)


DATA_OPTIONS = [str(each.name) for each in click.command()(_data_options(lambda: None)).params]


class Inputs(SimpleNamespace):
    """What was typed for each of `DATA_OPTIONS`."""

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
        for name in ("label", "time"):
            if getattr(self, name) and getattr(self, f"no_{name}"):
                raise InputError(f"--{name} and --no-{name} contradict each other: give one.")
        d = self._from_task(self.task) if self.task else self._from_files()
        everywhere = [text.rsplit("=", 1) for text in self.rescale]
        lines = [(source, *line) for source in d.source_names for line in everywhere]
        rescale: dict[str, dict[str, list[float]]] = {}
        for source, column, line in (*lines, *self.rescale_in):
            rescale.setdefault(source, {})[column] = _numbers(line)
        d = d.replace(rescale=rescale) if rescale else d
        return functools.reduce(_with_sheet, self.add_labels, d)

    @property
    def files(self) -> list[str]:
        tables = [] if self.task else [*self.source, *filter(None, (self.target, self.data))]
        return [*tables, *self.add_labels]

    @property
    def is_plain_task(self) -> bool:
        """Whether `load_task` alone gives the domains."""
        changed = self.rescale or self.rescale_in or self.add_labels
        return bool(self.task) and not (changed or self._domain_options([]))

    def read(self, path: str) -> Table:
        from tfs_core.files.reading import read_table

        return read_table(path, **{name: getattr(self, name) for name in READING})

    def _from_task(self, task: str) -> Domains:
        from tfs_core.catalogue.tasks import load_task

        d = load_task(task, self.target, self.seed, download=self.download)
        changes = self._domain_options([d.source, d.target])
        for name in changes.keys() & {"drop", "categorical"}:
            changes[name] = [*d.options[name], *changes[name]]
        if self.no_label:
            plain = {"cuts": (), "positive": None, "outcome": None, "log": False}
            changes = plain | changes | {"drop": [*changes.get("drop", d.options["drop"]), d.label]}
        elif self.outcome == "number" or self.log:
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
        recipe = Recipe(
            self.target_value,
            self.source_value,
            self.split_by,
            self.split_at,
            self.target_share,
            self.seed,
            self._domain_options([table.frame for table in tables.values()]),
        )
        return build_domains(tables, recipe)

    def _domain_options(self, frames: list[DataFrame]) -> dict[str, Any]:
        columns = [column for frame in frames for column in frame.columns]
        missing: dict[str, list[str]] = {}
        for column, code in (_split(text, columns) for text in self.missing):
            missing.setdefault(column, []).append(code)
        lists = ("drop", "categorical", "numeric", "exact", "as_is")
        given = {name: column_list(getattr(self, name), columns) for name in lists} | {
            "label": self.label,
            "outcome": self.outcome,
            "log": self.log,
            "positive": self.positive,
            "cuts": self.cut,
            "group": self.group,
            "time": self.time,
            "match_columns": dict(_split(text, columns) for text in self.match_column),
            "match_classes": dict(_split(text, _texts(frames)) for text in self.match_class),
            "missing": missing,
            "edits": self._edits(),
        }
        chosen = {name: value for name, value in given.items() if value}
        declined = {"label": self.no_label, "time": self.no_time}
        return chosen | {name: None for name, is_declined in declined.items() if is_declined}

    def _edits(self) -> dict[str, Any]:
        edits: dict[str, Any] = {}

        def edit(table: str, column: str) -> dict[str, Any]:
            return edits.setdefault(table, {}).setdefault(column, {})

        for table, column, name in self.rename_in:
            edit(table, column)["name"] = name
        for table, column, code in self.missing_in:
            edit(table, column).setdefault("missing", []).append(code)
        for table, column, old, new in self.same_in:
            edit(table, column).setdefault("values", {})[old] = new
        return edits


def with_inputs(command: Callable[..., None]) -> Any:
    """Add the data options. The command gets them as its first argument, and `seed` beside it."""

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        inputs = Inputs(**{name: given.pop(name) for name in DATA_OPTIONS})
        announce_start(inputs.files)
        command(inputs, seed=inputs.seed, **given)

    return _data_options(gather)


def _with_sheet(d: Domains, path: str) -> Domains:
    from tfs_core.domains.sheet import add_labels
    from tfs_core.files.reading import read_table

    return add_labels(d, read_table(path))


def _split(text: str, known: Iterable[str]) -> tuple[str, str]:
    """LEFT=RIGHT, where either may hold a "=" itself: at the one that leaves a known LEFT."""
    *earlier, last = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
    if not earlier:
        return last
    names = {name.strip().casefold() for name in known}
    splits = [last, *reversed(earlier)]
    # Failing that, not within <=, >= or !=.
    return max(splits, key=lambda s: (s[0].strip().casefold() in names, s[0][-1:] not in "<>!"))


def _texts(frames: list[DataFrame]) -> Iterator[str]:
    for frame in frames:
        for _, column in frame.select_dtypes(exclude="number").items():
            yield from column.dropna().astype(str).unique()


def _numbers(text: str) -> list[float]:
    if ",000" in text or re.fullmatch(r"-?\d+,\d+", text):
        raise InputError(
            f"The comma in {text!r} may be part of one number or begin an offset: write one number "
            "with a point and no comma, as 38.67, or a factor and an offset as 38.0,67."
        )
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--rescale takes numbers, not {text!r}: write COLUMN=2.54.") from None

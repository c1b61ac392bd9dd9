"""The options of `Domains`, checked and held as JSON values, and advice on changing them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np

from tfs_core.errors import InputError, check_choice
from tfs_core.problem.outcome import KINDS

TARGET = "target"
"""What `edits` calls the target, whatever its name."""
Edits = dict[str, dict[str, dict[str, Any]]]


@dataclass(frozen=True)
class Advice:
    """A warning, or word of a cure that was made. `d.replace(**advice.options)` acts on it."""

    kind: str
    column: str | None
    text: str
    cure: str | None = None
    """What the options do, in a few words."""
    options: dict[str, Any] = field(default_factory=dict)
    source: str | None = None
    """The source in which the user must mend the column, where no cure can be guessed."""
    done: bool = False
    """The evidence settled it, so the cure was made, and `options` takes it back."""


@dataclass(frozen=True)
class Options:
    """The fields are described at `Domains`."""

    label: str | None
    drop: list[str]
    categorical: list[str]
    group: str | None
    numeric: list[str]
    positive: Any
    cuts: list[float]
    match_columns: dict[str, str]
    match_classes: dict[str, Any]
    missing: dict[str, list[Any]]
    rescale: dict[str, dict[str, list[float]]]
    edits: Edits
    exact: list[str]
    group_duplicates: bool
    target_name: str
    notes: list[str]
    outcome: str | None
    log: bool
    time: str | None
    picked: list[str]
    as_is: list[str] | bool

    def __post_init__(self) -> None:
        if self.outcome is not None:
            check_choice("outcome", self.outcome, KINDS)
        if self.label is None and (self.means_classes or self.outcome or self.log):
            raise InputError(
                "No label was named, so there is no outcome to set, cut or match: name the label, "
                "or leave those options out."
            )
        if self.means_classes and (self.outcome == "number" or self.log):
            wish = "log" if self.log else "a numeric outcome"
            raise InputError(
                f"Classes are asked for (by cuts, a positive class, matched classes or the "
                f"outcome) together with {wish}: leave out one of the two."
            )

    @property
    def label_name(self) -> str:
        """For the code that reads a label, and so runs only where there is one."""
        return str(self.label)

    @property
    def means_classes(self) -> bool:
        named = self.cuts or self.match_classes or self.positive is not None
        return bool(named or self.outcome == "class")

    def may_cure(self, column: str) -> bool:
        return not (self.as_is if isinstance(self.as_is, bool) else column in self.as_is)

    @classmethod
    def checked(cls, **given: Any) -> "Options":
        def entries(option: str) -> Iterable[tuple[str, Any]]:
            return _entries(option, given[option])

        def texts(option: str) -> list[str]:
            return list(dict.fromkeys(str(_value(option, name)) for name in _many(given[option])))

        return cls(
            label=None if given["label"] is None else str(_value("label", given["label"])),
            drop=texts("drop"),
            categorical=texts("categorical"),
            group=None if given["group"] is None else str(_value("group", given["group"])),
            numeric=texts("numeric"),
            positive=None if given["positive"] is None else _value("positive", given["positive"]),
            cuts=sorted({_number("cuts", cut) for cut in _many(given["cuts"])}),
            match_columns={old: str(new) for old, new in entries("match_columns")},
            match_classes={
                old: _value("match_classes", new) for old, new in entries("match_classes")
            },
            missing={
                column: [_value("missing", code) for code in _many(codes)]
                for column, codes in entries("missing")
            },
            rescale={
                source: {column: _line(line) for column, line in _entries("rescale", columns)}
                for source, columns in entries("rescale")
            },
            edits={
                table: {column: _edit(edit) for column, edit in _entries("edits", columns)}
                for table, columns in entries("edits")
            },
            exact=texts("exact"),
            group_duplicates=bool(given["group_duplicates"]),
            target_name=str(given["target_name"]),
            notes=texts("notes"),
            outcome=given["outcome"],
            log=bool(given["log"]),
            time=None if given["time"] is None else str(_value("time", given["time"])),
            picked=texts("picked"),
            as_is=given["as_is"] is True or (texts("as_is") if given["as_is"] is not False else []),
        )


def check_option_names(names: Iterable[str]) -> None:
    for name in names:
        check_choice("option", name, [option.name for option in fields(Options)])


def _many(values: Any) -> list[Any]:
    """A lone name counts as a list of one, not as its letters."""
    if values is None:
        return []
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _entries(option: str, mapping: Any) -> list[tuple[str, Any]]:
    if mapping is not None and not isinstance(mapping, Mapping):
        raise InputError(f"{option} takes a dict here, not {mapping!r}.")
    return [(str(key), value) for key, value in (mapping or {}).items()]


def _value(option: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float):
        raise InputError(f"{option} takes a text or a number here, not {value!r}.")
    return _number(option, value) if isinstance(value, float) else value


def _number(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{option} takes finite numbers, not {value!r}.")
    return float(value)


def _edit(given: Any) -> dict[str, Any]:
    edit: dict[str, Any] = {}
    for key, value in _entries("edits", given):
        check_choice("edit", key, ("name", "missing", "values"))
        if key == "name":
            edit[key] = str(_value("edits", value))
        elif key == "missing":
            edit[key] = [_value("edits", code) for code in _many(value)]
        else:
            edit[key] = {old: _value("edits", new) for old, new in _entries("edits", value)}
    return edit


def _line(given: Any) -> list[float]:
    line = [_number("rescale", number) for number in _many(given)]
    if len(line) not in (1, 2):
        raise InputError(f"rescale takes a factor, or [factor, offset], not {given!r}.")
    if line[0] == 0:
        raise InputError(
            "A factor of 0 would make every value the same. What is one unit of the source in the "
            "target's units? Give that, or 1 to leave the size as it is."
        )
    return [*line, 0.0][:2]

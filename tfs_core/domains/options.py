"""The options of `Domains`, checked and held as JSON values, and advice on changing them."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from tfs_core.errors import InputError, check_choice
from tfs_core.problem.outcome import KINDS

TARGET = "target"
"""What `edits` calls the target, whatever its name."""
Edits = dict[str, dict[str, dict[str, Any]]]
Check = Callable[[str, Any], Any]
"""From an option's name and what was given for it to a JSON value."""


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
    def checked(cls, given: Mapping[str, Any]) -> "Options":
        return cls(**{name: check(name, given[name]) for name, check in _CHECKS.items()})


def check_option_names(names: Iterable[str]) -> None:
    for name in names:
        check_choice("option", name, _CHECKS)


def _many(values: Any) -> list[Any]:
    """A lone name counts as a list of one, not as its letters."""
    if values is None:
        return []
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


def _dict_of(check: Check) -> Check:
    def checked(option: str, mapping: Any) -> dict[str, Any]:
        if not isinstance(mapping, Mapping | None):
            raise InputError(f"{option} takes a dict here, not {mapping!r}.")
        return {str(key): check(option, value) for key, value in (mapping or {}).items()}

    return checked


def _optional(check: Check) -> Check:
    return lambda option, value: None if value is None else check(option, value)


def _text(option: str, value: Any) -> str:
    return str(_value(option, value))


def _texts(option: str, values: Any) -> list[str]:
    return list(dict.fromkeys(_text(option, value) for value in _many(values)))


def _values(option: str, values: Any) -> list[Any]:
    return [_value(option, value) for value in _many(values)]


def _value(option: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float):
        raise InputError(f"{option} takes a text or a number here, not {value!r}.")
    return _number(option, value) if isinstance(value, float) else value


def _number(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{option} takes finite numbers, not {value!r}.")
    return float(value)


def _edit(option: str, given: Any) -> dict[str, Any]:
    checks = {"name": _text, "missing": _values, "values": _dict_of(_value)}
    edit = _dict_of(lambda _, value: value)(option, given)
    for key in edit:
        check_choice("edit", key, checks)
    return {key: checks[key](option, value) for key, value in edit.items()}


def _line(option: str, given: Any) -> list[float]:
    line = [_number(option, number) for number in _many(given)]
    if len(line) not in (1, 2):
        raise InputError(f"rescale takes a factor, or [factor, offset], not {given!r}.")
    if line[0] == 0:
        raise InputError(
            "A factor of 0 would make every value the same. What is one unit of the source in the "
            "target's units? Give that, or 1 to leave the size as it is."
        )
    return [*line, 0.0][:2]


_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("label", "group", "time", "outcome"), _optional(_text)),
    **dict.fromkeys(("drop", "categorical", "numeric", "exact", "notes", "picked"), _texts),
    **dict.fromkeys(("group_duplicates", "log"), lambda _, value: bool(value)),
    "positive": _optional(_value),
    "cuts": lambda option, cuts: sorted({_number(option, cut) for cut in _many(cuts)}),
    "match_columns": _dict_of(_text),
    "match_classes": _dict_of(_value),
    "missing": _dict_of(_values),
    "rescale": _dict_of(_dict_of(_line)),
    "edits": _dict_of(_dict_of(_edit)),
    "target_name": lambda _, name: str(name),
    "as_is": lambda option, names: names is True or _texts(option, [] if names is False else names),
}

"""A warning with its cure, and many of one kind said briefly."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from tfs_core.domains.options import Edits
from tfs_core.wording import listing

_MOST_OF_A_KIND = 4


@dataclass(frozen=True)
class Advice:
    """A warning. `d.replace(**advice.options)` applies the cure."""

    kind: str
    column: str | None
    text: str
    cure: str | None = None
    """What the options do, in a few words."""
    options: dict[str, Any] = field(default_factory=dict)
    source: str | None = None
    """The source in which the user must mend the column, where no cure can be guessed."""


def shortened(found: list[Advice]) -> list[Advice]:
    """The first few of one kind, and then one that stands for the rest and cures them all."""
    if len(found) <= _MOST_OF_A_KIND:
        return found
    shown, rest = found[: _MOST_OF_A_KIND - 1], found[_MOST_OF_A_KIND - 1 :]
    names = listing(dict.fromkeys(each.column for each in rest))
    text = f"There are {len(rest):,} more warnings like the last, for {names}."
    # A label has one cut and a table one group, so those cures do not add up.
    if not all(each.cure and not each.options.keys() & {"cuts", "group"} for each in rest):
        return [*shown, Advice(rest[0].kind, None, text)]
    options = reduce(_merged, (each.options for each in rest))
    return [*shown, Advice(rest[0].kind, None, text, "The same for these", options)]


def with_edit(edits: Edits, table: str, column: str, **edit: Any) -> dict[str, Any]:
    """The option `edits`, with one more."""
    return {"edits": _merged(edits, {table: {column: edit}})}


def _merged(first: Any, second: Any) -> Any:
    if first == second:
        return first
    if isinstance(first, dict):
        return first | {k: _merged(first[k], v) if k in first else v for k, v in second.items()}
    return list(dict.fromkeys([*first, *second])) if isinstance(first, list) else second

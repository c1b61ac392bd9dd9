"""Results go to standard output, and notes to standard error."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from tfs_core.errors import InputError
from tfs_core.result import Result
from tfs_core.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 60


@dataclass
class Invocation:
    stopped: bool = False
    """The user pressed Ctrl-C."""
    output_taken: bool = False
    """A file is written to standard output, so the printed result must keep out of it."""
    opening: ExitStack = field(default_factory=ExitStack)
    """What holds until there is something to say."""


def session() -> Invocation:
    return click.get_current_context().find_root().ensure_object(Invocation)


def say(text: str = "") -> None:
    try:
        if sys.stdout is None:
            raise OSError(0, "it is closed")
        click.echo(text, err=session().output_taken)
    except OSError as error:
        give_up_output()
        raise InputError(
            f"Cannot write to standard output ({error.strerror}): send it elsewhere."
        ) from error


def give_up_output() -> None:
    """If standard output fails, drop what waits for it: Python would try again as it exits."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        with open(os.devnull, "wb") as nowhere, suppress(OSError):
            os.dup2(nowhere.fileno(), sys.stdout.fileno())


def wrote(*paths: object) -> None:
    for path in paths:
        click.echo(f"Wrote {path}", err=True)


def tell(notes: Iterable[str]) -> None:
    if notes := list(notes):
        session().opening.close()
    print_notes(notes)


def print_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        click.echo(f"Note: {printable(note)}", err=True)


def show(result: Result, tables: Iterable[pd.DataFrame], most_rows: int = MOST_ROWS) -> None:
    from tfs_core.export.results import for_reading

    say(printable(result.summary))
    for table in filter(len, tables):
        top = for_reading(table).head(most_rows)
        text = top.to_string(index=False, float_format="{:.4g}".format, na_rep="")
        say("\n" + "\n".join(map(printable, text.split("\n"))))
        if len(table) > most_rows:
            say(f"... and {counted(len(table) - most_rows, 'more row')}, which --json gives.")
    for finding in result.findings:
        say("\n" + printable(finding))


def show_json(values: Mapping[str, Any]) -> None:
    say(json.dumps(_as_plain(dict(values)), allow_nan=False))


def _as_plain(value: Any) -> Any:
    """JSON values: a table is a list of rows, and what is not a finite number is null."""
    import numpy as np
    import pandas as pd

    if isinstance(value, Result):
        return _as_plain(value.as_dict())
    if isinstance(value, pd.DataFrame):
        return _as_plain(value.reset_index(drop=not any(value.index.names)).to_dict("records"))
    if isinstance(value, dict):
        return {str(key): _as_plain(part) for key, part in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _as_plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_as_plain(part) for part in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    return None if pd.isna(value) else str(value)


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)

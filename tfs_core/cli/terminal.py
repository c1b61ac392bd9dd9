"""Results to standard output; notes and progress to standard error."""

from __future__ import annotations

import gc
import json
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click
from tqdm import tqdm

from tfs_core.cli.outputs import Destination
from tfs_core.cli.session import session
from tfs_core.errors import InputError
from tfs_core.progress import Progress, ProgressCallback
from tfs_core.result import Result
from tfs_core.wording import counted, duration

if TYPE_CHECKING:
    import pandas as pd

    from tfs_core.domains.domains import Domains

R = TypeVar("R", bound=Result)

_MOST_ROWS = 60
_SHORT_SECONDS, _LONG_SECONDS = 10, 3600
_LOADING_SECONDS, _MEGABYTES_A_SECOND = 3, 20
_PACKED = (".xlsx", ".ods", ".gz", ".bz2", ".xz", ".zip")
# What only the dashboard's pictures need.
_BULKY = ("replay_", "kept_on_path", "beliefs", "tie_order", "later", "by_fold", "resampled_")


def run(function: Callable[..., R], *arguments: Any, **settings: Any) -> R:
    """Give an estimate, and call it under a progress bar. Settings of None keep their defaults."""
    given = {name: value for name, value in settings.items() if value is not None}
    estimate = _estimate(function, arguments[0], given) if arguments else []
    session().opening.close()
    # Held back for a moment, so that a refused option is answered by its one sentence alone.
    with _told_after(0.5, estimate), _progress_bar() as progress:
        result = function(*arguments, **given, progress=progress)
    if not result.finished:
        session().stopped = True
        tell(["Stopped early: the result is unfinished."])
    return result


@contextmanager
def _told_after(seconds: float, notes: list[str]) -> Iterator[None]:
    timer = threading.Timer(seconds, _print_notes, [notes])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _estimate(function: Callable[..., Any], d: Domains, settings: dict[str, Any]) -> list[str]:
    """Long work is announced here and now. The note of short work is returned."""
    from tfs_core.evaluation.estimates import estimate_seconds
    from tfs_core.evaluation.shortcuts import quicker_settings

    if isinstance(function, partial):
        settings, function = function.keywords | settings, function.func
    try:
        seconds = estimate_seconds(function, d, **settings)
    except InputError:
        return []  # The work itself says what is wrong.
    said = [f"This should take about {duration(seconds)} on one core."]
    if seconds < _SHORT_SECONDS:
        return said
    tell(said)
    if seconds > _LONG_SECONDS:
        offered = click.get_current_context().params
        tell([_quicker_choice(*quicker_settings(function, d, settings, offered))])
    return []


def _quicker_choice(changes: dict[str, Any], seconds: float) -> str:
    if not changes:
        return "Fewer rows, or fewer columns (--drop), would be quicker."
    flags = " ".join(
        f"--{name.replace('_', '-')} {','.join(value) if isinstance(value, list) else value}"
        for name, value in changes.items()
    )
    return f"With {flags} it should take about {duration(seconds)}."


def announce_start(paths: Iterable[str]) -> None:
    """Before any library is loaded, say when the estimate will come; in a log, for large files."""
    sizes = {path: os.path.getsize(path) / 1e6 for path in paths if os.path.isfile(path)}
    # A packed megabyte holds several of text, and a workbook is slower to read.
    work = sum(size * (10 if path.lower().endswith(_PACKED) else 1) for path, size in sizes.items())
    seconds = duration(_LOADING_SECONDS + work / _MEGABYTES_A_SECOND)
    text = f"Reading and timing a trial: about {seconds}, more on a first run."
    opening = click.get_current_context().with_resource(session().opening)
    if sys.stderr.isatty():
        opening.enter_context(tqdm(desc=text, bar_format="{desc}", leave=False))
    elif work >= 1:
        _print_notes([text])
    # While the libraries load, the collector finds nothing and takes a fifth of the time.
    opening.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(500_000)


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
    _print_notes(notes)


def _print_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        click.echo(f"Note: {_printable(note)}", err=True)


def deliver(
    d: Domains | None,
    result: Result,
    table: pd.DataFrame,
    as_json: bool,
    out: Destination | None = None,
    most_rows: int = _MOST_ROWS,
    **beside: Result | None,
) -> None:
    """Print the result and `table`, or its JSON, and write its tables to `out`."""
    others = {name: other for name, other in beside.items() if other is not None}
    tell([*(d.notes if d else ()), *result.notes, *(n for o in others.values() for n in o.notes)])
    try:
        if as_json:
            say(json.dumps(as_plain(result) | as_plain(others), allow_nan=False))
        else:
            show(result.summary, table, most_rows)
            for finding in result.findings:
                say("\n" + _printable(finding))
            for other in others.values():
                say()
                show(other.summary, vars(other)["table"])
    finally:  # Also when the reader of a pipe has left.
        if d is not None and out is not None:
            from tfs_core.export.kinds import kind_of
            from tfs_core.export.tables import write_tables

            results = {kind_of(result).name: result, **others}
            wrote(*write_tables(out.final_path(), d, results, spare=out.inputs))


def show(summary: str, table: pd.DataFrame | None = None, most_rows: int = _MOST_ROWS) -> None:
    say(_printable(summary))
    if table is None or not len(table):
        return
    top = table.head(most_rows).reset_index(drop=not any(table.index.names))
    text = top.to_string(index=False, float_format="{:.4g}".format, na_rep="")
    say("\n" + "\n".join(map(_printable, text.split("\n"))))
    if len(table) > most_rows:
        say(f"... and {counted(len(table) - most_rows, 'more row')}, which --json gives.")


def as_plain(value: Any) -> Any:
    """JSON values: a table is a list of rows, and what is not a finite number is null."""
    import numpy as np
    import pandas as pd

    if isinstance(value, Result):
        names = [field.name for field in fields(value) if not field.name.startswith(_BULKY)]
        names += [
            name for name in ("summary", "findings", "terms", "table") if hasattr(value, name)
        ]
        return {name: as_plain(getattr(value, name)) for name in names}
    if isinstance(value, pd.DataFrame):
        return as_plain(value.reset_index(drop=not any(value.index.names)).to_dict("records"))
    if isinstance(value, dict):
        return {str(key): as_plain(part) for key, part in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return as_plain(value.tolist())
    if isinstance(value, list | tuple):
        return [as_plain(part) for part in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    return None if pd.isna(value) else str(value)


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


@contextmanager
def _progress_bar() -> Iterator[ProgressCallback]:
    """A first Ctrl-C asks the work to stop with its best so far; a second ends the program."""
    state = session()

    def interrupt(*_: object) -> None:
        state.stopped = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def progress(step: Progress) -> bool:
        if step.stage != bar.desc:
            bar.set_description_str(step.stage, refresh=False)
        bar.total = step.total
        bar.update(step.done - bar.n)
        return state.stopped

    earlier = signal.signal(signal.SIGINT, interrupt)
    pause = 0.5 if sys.stderr.isatty() else 10
    try:
        # Smoothing would time a step from the last redraw, and promise an end far too soon.
        with tqdm(
            leave=False, delay=0.5, mininterval=pause, miniters=0, smoothing=0, unit=""
        ) as bar:
            yield progress
    finally:
        signal.signal(signal.SIGINT, earlier)

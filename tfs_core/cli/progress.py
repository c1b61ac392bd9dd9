"""Waiting for work: how long it will take, a progress bar, and Ctrl-C."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar

import click
from tqdm import tqdm

from tfs_core.cli.terminal import print_notes, session, tell
from tfs_core.errors import InputError
from tfs_core.progress import Progress, ProgressCallback
from tfs_core.result import Result
from tfs_core.wording import duration

if TYPE_CHECKING:
    from tfs_core.domains.domains import Domains

R = TypeVar("R", bound=Result)

_UNNOTICED_SECONDS, _SHORT_SECONDS, _LONG_SECONDS = 2, 10, 3600
_LOADING_SECONDS, _MEGABYTES_A_SECOND = 3, 20
_PACKED = (".xlsx", ".ods", ".gz", ".bz2", ".xz", ".zip")


def run(function: Callable[..., R], *arguments: Any, **settings: Any) -> R:
    """Give an estimate, and call it under a progress bar."""
    estimate = _estimate(function, arguments[0], settings) if arguments else []
    session().opening.close()
    # Held back for a moment, so that a refused option is answered by its one sentence alone.
    with _told_after(0.5, estimate), _progress_bar() as progress:
        if "progress" in signature(function).parameters:
            settings["progress"] = progress
        result = function(*arguments, **settings)
    if not result.finished:
        session().stopped = True
        tell(["Stopped early: the result is unfinished."])
    return result


@contextmanager
def _told_after(seconds: float, notes: list[str]) -> Iterator[None]:
    timer = threading.Timer(seconds, print_notes, [notes])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _estimate(function: Callable[..., Any], d: Domains, settings: dict[str, Any]) -> list[str]:
    """Long work is announced here and now. The note of short work is returned."""
    from tfs_core.evaluation.estimates import estimate_seconds

    try:
        seconds = estimate_seconds(function, d, **settings)
    except InputError:
        return []  # The work itself says what is wrong.
    said = [f"This should take about {duration(seconds)} on one core."]
    if seconds < _SHORT_SECONDS:
        return said if seconds > _UNNOTICED_SECONDS else []
    tell(said)
    if seconds > _LONG_SECONDS:
        tell(["A quicker learner (--classifier nb), or fewer rows or columns, would shorten it."])
    return []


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
        print_notes([text])
    # While the libraries load, the collector finds nothing and takes a fifth of the time.
    # Frozen afterwards, they are not searched again either.
    opening.callback(gc.set_threshold, *gc.get_threshold())
    opening.callback(gc.freeze)
    gc.set_threshold(500_000)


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

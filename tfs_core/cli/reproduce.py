"""`tfs reproduce`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import click

from tfs_core.cli import options
from tfs_core.cli.outputs import check_files, final_paths
from tfs_core.cli.progress import run
from tfs_core.cli.terminal import show, show_json, tell, wrote
from tfs_core.wording import duration

if TYPE_CHECKING:
    from tfs_core.papers.stored import Reproduction

_shared = options.together(
    options.names("--task", "tasks", "Only these tasks."),
    options.names("--classifier", "classifiers", "Only these learners."),
    options.names("--method", "methods", "Only these methods."),
    click.option("--quick", is_flag=True, help="A cut-down form of about two minutes."),
    click.option("--download", is_flag=True, help="Fetch any data that is missing."),
    options.seed,
    *(options.SPECIAL[name] for name in ("n_jobs", "scheduler", "resume")),
    options.as_json,
    click.option("--out", metavar="FILE", help="Save the results as JSON, as the stored ones are."),
)


@click.group()
def reproduce() -> None:
    """Rerun a paper's experiments, on the data that TFS_DATA_DIR names or that was downloaded."""


@reproduce.command()
@click.option("--repeats", type=int, help="Of the 10 folds; the paper's 10 by default.")
@click.option("--reading", metavar="NAME", help="Read the paper another way: see the manual.")
@_shared
def conformal(download: bool, **settings: Any) -> None:
    """Tables 2-4 of Zhou et al."""
    from tfs_core.papers.conformal import CONFORMAL_TASKS, reproduce_conformal

    if download:
        _download(settings["tasks"], CONFORMAL_TASKS)
    _reproduce(reproduce_conformal, **settings)


@reproduce.command()
@click.option("--runs", type=int, help="The paper's 25 by default.")
@options.names("--batch", "batches", "Only these Gas batches.")
@_shared
def swarm(download: bool, **settings: Any) -> None:
    """Tables 1-3 of Castillo-García et al."""
    from tfs_core.papers.swarm import SWARM_TASKS, reproduce_swarm

    if download:
        _download(settings["tasks"], SWARM_TASKS, settings["batches"])
    _reproduce(reproduce_swarm, **settings)


def _download(
    wanted: list[str] | None, tasks: Collection[str], batches: list[str] | None = None
) -> None:
    from tfs_core.catalogue.tasks import TASKS
    from tfs_core.papers.stored import filtered

    for task in filtered("task", wanted, tasks):
        targets = (batches or TASKS[task].targets) if task == "gas" else [None]
        TASKS[task].download(*targets)


def _reproduce(
    experiments: Callable[..., Reproduction], as_json: bool, out: str | None, **settings: Any
) -> None:
    from tfs_core.papers.stored import stored

    check_files({"--out": out})
    whole = duration(stored(click.get_current_context().command.name or "").seconds)
    tell([f"The whole takes about {whole} on one core; --quick, about two minutes."])
    result = run(experiments, **{key: v for key, v in settings.items() if v is not None})
    tell(result.notes)
    try:
        if as_json:
            show_json(result.as_dict())
        else:
            show(result, result.overview(), most_rows=len(result.table))
    finally:  # Also when the reader of a pipe has left.
        for path in final_paths({"--out": out}).values():
            result.save(path)
            wrote(path)

"""`tfs reproduce`."""

from collections.abc import Callable
from typing import Any

import click

from tfs_core.cli import options
from tfs_core.cli.terminal import deliver, run

_shared = options.together(
    options.names("--task", "tasks", "Only these tasks."),
    options.names("--classifier", "classifiers", "Only these learners."),
    options.names("--method", "methods", "Only these methods."),
    click.option("--quick", is_flag=True, help="A cut-down form of about two minutes."),
    options.seed,
    options.workers,
    options.as_json,
    click.option("--out", metavar="FILE", help="Save the results as JSON, as the stored ones are."),
)


@click.group()
def reproduce() -> None:
    """Rerun a paper's experiments, on the data that TFS_DATA_DIR names."""


@reproduce.command()
@click.option("--repeats", type=int, help="Of the 10 folds; the paper's 10 by default.")
@_shared
def conformal(**settings: Any) -> None:
    """Tables 2-4 of Zhou et al."""
    from tfs_core.evaluation.papers.conformal import reproduce_conformal

    _reproduce(reproduce_conformal, **settings)


@reproduce.command()
@click.option("--runs", type=int, help="The paper's 25 by default.")
@options.names("--batch", "batches", "Only these Gas batches.")
@_shared
def swarm(**settings: Any) -> None:
    """Tables 1-3 of Castillo-García et al."""
    from tfs_core.evaluation.papers.swarm import reproduce_swarm

    _reproduce(reproduce_swarm, **settings)


def _reproduce(
    experiments: Callable[..., Any], as_json: bool, out: str | None, **settings: Any
) -> None:
    result = run(experiments, **settings)
    table = result.beside_published
    shown = ["task", "classifier", "method", "published", "value", "low", "high", "repeats"]
    deliver(None, result, table[shown], as_json, most_rows=len(table))
    if out is not None:
        result.save(out)

"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from tfs_core.conformal.defaults import THRESHOLD
from tfs_core.learners.registry import LEARNERS, REGRESSORS
from tfs_core.swarm.registry import FITNESSES, NUMBER_FITNESSES

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def names(flag: str, name: str, help: str) -> Decorator:
    """An option that takes a list, by commas or by repeating it. None when it is not given."""

    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
        return [part.strip() for text in given for part in text.split(",") if part.strip()] or None

    return click.option(flag, name, multiple=True, callback=split, metavar="A,B", help=help)


def column_list(given: list[str] | None, known: list[str]) -> list[str] | None:
    """Mend the names that `names` split at a comma of their own, as in "weight, kg"."""
    if given is None:
        return None
    whole = {tuple(part.strip() for part in name.split(",")): name for name in known}
    found, start = [], 0
    while start < len(given):
        ends = range(len(given), start, -1)
        end = next((end for end in ends if tuple(given[start:end]) in whole), start + 1)
        found.append(whole.get(tuple(given[start:end]), given[start]))
        start = end
    return found


seed = click.option("--seed", default=0, help="Fixes every random draw.")
classifier = click.option(
    "--classifier",
    default="nb",
    help=f"One of {', '.join(LEARNERS)}; for a number {', '.join(REGRESSORS)}.",
)
fitness = click.option(
    "--fitness",
    default="knn",
    help=f"The swarm's: {', '.join(FITNESSES)}; for a number {', '.join(NUMBER_FITNESSES)}.",
)
n_jobs = click.option("--n-jobs", default=1, help="Cores to use; -1 for all.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

output = together(
    as_json,
    click.option(
        "--out", metavar="PATH", help="Write the tables: to x.xlsx, to x.csv, or into a folder."
    ),
)
workers = together(
    n_jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."),
    click.option("--resume", metavar="FOLDER", help="Keep finished work here, and go on from it."),
)
cut_rule = together(
    click.option("--threshold", default=THRESHOLD, help="The least mean p of the rows kept."),
    click.option("--ties", default="mid", help="mid counts a tie half, paper in full."),
    click.option("--per-class", is_flag=True, help="Cut each class, or band, on its own."),
    click.option("--remove-offset", is_flag=True, help="Move numbers to the target's level."),
    click.option("--correction", is_flag=True, help="Add 1/(2(target rows + 1)) to the threshold."),
    click.option("--cut-by", default="mean_p", help="mean_p or set_p."),
)

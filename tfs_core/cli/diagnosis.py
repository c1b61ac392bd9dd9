"""The commands that find where domains differ, and what to keep."""

from typing import Any

import click

from tfs_core.cli import options
from tfs_core.cli.inputs import Inputs, with_inputs
from tfs_core.cli.outputs import destination
from tfs_core.cli.terminal import deliver, run
from tfs_core.errors import InputError

_keep = options.names("--keep", "keep", "Features that the search must retain.")


@click.command()
@options.classifier
@options.output
@with_inputs
def shift(inputs: Inputs, as_json: bool, out: str | None, **settings: Any) -> None:
    """Where do source and target differ?"""
    from tfs_core.shift.features import feature_shift

    to = destination(out, inputs.files)
    d = inputs.domains()
    result = run(feature_shift, d, **settings)
    columns = ["feature", "size", "magnitude", "mmd2", "p", "q", "class_q", "shift", "reliance"]
    table = result.ranked[[*columns, "change"]].round({"size": 2, "reliance": 2})
    deliver(d, result, table.dropna(axis=1, how="all"), as_json, to)


@click.command("pass")
@options.classifier
@options.names("--features", "features", "Score rows on these features only.")
@options.cut_rule
@click.option("--resamples", type=int, help="Resampled targets, to tell how steady the cut is.")
@options.output
@with_inputs
def pass_cut(
    inputs: Inputs, features: list[str] | None, as_json: bool, out: str | None, **settings: Any
) -> None:
    """Which source rows conform to the target?"""
    from tfs_core.conformal.selection import select_source

    to = destination(out, inputs.files)
    d = inputs.domains()
    features = options.column_list(features, d.features)
    result = run(select_source, d, features=features, **settings)
    deliver(d, result, result.by_class, as_json, to)


@click.command()
@options.classifier
@click.option("--patience", default=5, help="Expansions without a better subset before it ends.")
@click.option("--max-evaluations", default=5000, help="The most subsets to score.")
@click.option("--direction", default="backward", help="backward or forward.")
@click.option("--use-source/--no-source", default=True, help="Without, it is a plain wrapper.")
@click.option("--score-on", default="pooled", help="Which rows count: pooled or target.")
@click.option("--max-rows", type=int, help="Score subsets on a seeded sample of so many rows.")
@_keep
@options.cut_rule
@options.n_jobs
@options.output
@with_inputs
def wrapper(inputs: Inputs, as_json: bool, out: str | None, **settings: Any) -> None:
    """Which features and source rows, together?"""
    import pandas as pd

    from tfs_core.conformal.wrapper import run_wrapper

    to = destination(out, inputs.files)
    d = inputs.domains()
    settings["keep"] = options.column_list(settings["keep"], d.features)
    result = run(run_wrapper, d, **settings)
    deliver(d, result, pd.DataFrame({"feature kept": result.features}), as_json, to)


@click.command()
@options.fitness
@options.names("--weights", "weights", "Three: of the source, the target and the MMD.")
@click.option("--min-features", type=float, help="The least share of the features.")
@click.option("--preset", default="gas", help="Default weights and share: gas, tox171 or with_mmd.")
@_keep
@click.option("--max-iterations", default=3000)
@click.option("--patience", default=300, help="Iterations without a better subset before it ends.")
@click.option("--particles", default=50)
@click.option("--max-life", default=40, help="Iterations over which a flipped bit comes unstuck.")
@click.option("--gamma", type=float, help="The MMD kernel's; by default it follows the subset.")
@click.option("--mmd-rows", default=150, help="Rows of each domain in the MMD; 0 for all.")
@click.option("--max-rows", default=4000, help="Rows of each domain that a classifier sees.")
@click.option("--runs", type=int, help="Also give held-out accuracy over so many 70/30 splits.")
@options.n_jobs
@options.output
@with_inputs
def swarm(
    inputs: Inputs,
    weights: list[str] | None,
    mmd_rows: int,
    runs: int | None,
    as_json: bool,
    out: str | None,
    **settings: Any,
) -> None:
    """Which features carry over?"""
    from functools import partial

    import pandas as pd

    from tfs_core.swarm.holdout import evaluate_swarm
    from tfs_core.swarm.search import run_swarm

    try:
        settings["weights"] = weights and [float(weight) for weight in weights]
    except ValueError:
        raise InputError("--weights takes three numbers, as in 0.1,0.9,0.") from None
    to = destination(out, inputs.files)
    d, rows = inputs.domains(), mmd_rows or None
    settings["keep"] = options.column_list(settings["keep"], d.features)
    result = run(partial(run_swarm, mmd_rows=rows), d, **settings)
    held_out = None
    if runs is not None and result.finished:
        held_out = run(partial(evaluate_swarm, mmd_rows=rows), d, runs=runs, **settings)
    table = pd.DataFrame({"feature kept": result.features})
    deliver(d, result, table, as_json, to, held_out=held_out)

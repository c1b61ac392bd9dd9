"""The commands that test whether transfer helps, and take the answer away."""

import json
import os
from pathlib import Path
from typing import Any

import click

from tfs_core.cli import options
from tfs_core.cli.inputs import Inputs, with_inputs
from tfs_core.cli.outputs import check_files, destination, final_paths
from tfs_core.cli.session import session
from tfs_core.cli.terminal import as_plain, deliver, run, say, show, tell, wrote
from tfs_core.errors import InputError, check_choice
from tfs_core.result import Result
from tfs_core.writing import write_atomically

_methods = options.names("--methods", "methods", "By default pooled,auto.")
_folds = click.option("--folds", default=10)
_ANALYSES = {
    "relevance": "relevance",
    "compare": "comparison",
    "shift": "shift",
    "pass": "selection",
    "wrapper": "wrapper",
    "swarm": "swarm",
    "rank": "ranking",
}
"""The kind of result behind each name that `--analyses` takes."""


@click.command()
@options.output
@with_inputs
def relevance(inputs: Inputs, as_json: bool, out: str | None, **settings: Any) -> None:
    """Is the source related to the target, does it help, and what should be done?"""
    from tfs_core.borrowing.examination import relevance

    to = destination(out, inputs.files)
    d = inputs.domains()
    result = run(relevance, d, **settings)
    shown = ["relation", "relatedness", "low", "high", "q", "verdict", "gain"]
    table = result.table[[*shown, "worth_low", "worth_high"]].round(3)
    deliver(d, result, table[: 0 if result.obstacle else None], as_json, to)
    if not (as_json or result.obstacle):
        effects = result.features[["contrast", "source", "target", "low", "high", "effect"]]
        show("", effects.round(2), most_rows=15)


@click.command()
@_methods
@options.classifier
@_folds
@click.option("--repeats", default=10)
@click.option("--best-sources", type=int, help="In every fold, use only the best so many sources.")
@click.option("--label-curve", is_flag=True, help="Also give the gain by the number of labels.")
@options.workers
@options.output
@with_inputs
def compare(
    inputs: Inputs, label_curve: bool, as_json: bool, out: str | None, **settings: Any
) -> None:
    """Does the source help, on target rows that a method never saw?"""
    from tfs_core.evaluation.comparison import compare
    from tfs_core.evaluation.label_curve import gain_by_labels

    to = destination(out, inputs.files)
    d = inputs.domains()
    result = run(compare, d, **settings)
    curve = None
    if label_curve and result.finished:
        shared = ("classifier", "seed", "n_jobs", "scheduler", "resume")
        same = {name: settings[name] for name in shared}
        curve = run(gain_by_labels, d, result.headline, **same)
    tell(f"{method}: {note}" for method, note in result.table["note"].items() if note)
    table = result.table.drop(columns=["note", "more_labels"]).dropna(axis=1, how="all")
    deliver(d, result, table, as_json, to, label_curve=curve)


@click.command()
@click.option("--method", default="pooled", help="How each source is used.")
@options.classifier
@_folds
@click.option("--repeats", default=3)
@options.workers
@options.output
@with_inputs
def rank(inputs: Inputs, as_json: bool, out: str | None, **settings: Any) -> None:
    """Which of several sources helps this target?"""
    from tfs_core.evaluation.sources import rank_sources

    to = destination(out, inputs.files)
    d = inputs.domains()
    result = run(rank_sources, d, **settings)
    deliver(d, result, result.table, as_json, to)


@click.command()
@click.option("--out", default="report.html", metavar="FILE")
@options.names("--analyses", "analyses", f"Of {', '.join(_ANALYSES)}; by default the first four.")
@options.names("--methods", "methods", "By default auto,pooled.")
@options.classifier
@_folds
@click.option("--repeats", default=10)
@options.fitness
@click.option("--rows", is_flag=True, help="Include single rows of the data.")
@click.option("--script", metavar="FILE", help="Also write a script that redoes the analyses.")
@click.option("--project", metavar="FILE", help="Also save a project file, which holds the data.")
@options.workers
@options.as_json
@with_inputs
def report(
    inputs: Inputs,
    out: str,
    analyses: list[str] | None,
    rows: bool,
    script: str | None,
    project: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Write one HTML file with the verdict and the diagnosis."""
    from inspect import signature

    from tfs_core.export.kinds import KINDS
    from tfs_core.export.project import save_project
    from tfs_core.export.report import make_report
    from tfs_core.export.script import make_script

    for name in analyses or ():
        check_choice("analysis", name, _ANALYSES)
    if script is not None and project is None and not inputs.is_plain_task:
        raise InputError("The script takes your rows from a project file: add --project FILE.")
    outputs = {"--out": out, "--script": script, "--project": project}
    check_files(outputs, inputs.files)
    d = inputs.domains()
    settings["methods"] = settings["methods"] or ["auto", "pooled"]
    usual = list(_ANALYSES)[:4] if len(d.problem.target) else ["relevance", "shift"]
    functions = {kind.name: kind.function for kind in KINDS if kind.function}
    results: dict[str, Result] = {}
    for name in analyses or usual:
        function = functions[_ANALYSES[name]]
        own = settings.keys() & signature(function).parameters.keys()
        results[name] = run(function, d, **{key: settings[key] for key in own})
        if session().stopped:
            break

    paths = final_paths(outputs, inputs.files)
    write_atomically(paths["--out"], make_report(d, results, rows=rows).encode())
    if project is not None:
        save_project(paths["--project"], d, results)
    if script is not None:
        origin: dict[str, Any] = {"task": inputs.task, "target": inputs.target, "seed": inputs.seed}
        if not inputs.is_plain_task:
            origin = {"project": os.path.relpath(paths["--project"], Path(script).parent)}
        write_atomically(paths["--script"], make_script(d, results, **origin).encode())
    tell(d.notes)
    wrote(*paths.values())
    if as_json:
        say(json.dumps({"report": paths["--out"]} | as_plain(results), allow_nan=False))
    else:
        for result in results.values():
            show(result.summary)

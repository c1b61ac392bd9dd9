"""The command that predicts, from data or from a project that was handed over."""

from dataclasses import fields
from typing import Any

import click
from click.core import ParameterSource

from tfs_core.cli import options
from tfs_core.cli.inputs import READING, Inputs, with_inputs
from tfs_core.cli.outputs import destination
from tfs_core.cli.terminal import deliver, run, tell
from tfs_core.errors import InputError


@click.command()
@click.option("--rows", metavar="FILE", help="By default the target's rows without a label.")
@click.option("--project", metavar="FILE", help="Take the data and settings from a saved project.")
@click.option("--method", default="auto", show_default=True, help="The transfer method.")
@options.classifier
@click.option("--threshold", type=float, help="Predict the positive class from this probability.")
@click.option("--coverage", type=float, help="As 0.9: add a set of classes, or an interval.")
@options.output
@with_inputs
def predict(
    inputs: Inputs,
    rows: str | None,
    project: str | None,
    as_json: bool,
    out: str | None,
    **settings: Any,
) -> None:
    """Predict the class, or the number, of unlabelled rows."""
    from tfs_core.export.handover import prediction_settings
    from tfs_core.export.project import open_project
    from tfs_core.prediction.predicting import predict

    to = destination(out, [*inputs.files, *filter(None, [rows, project])])
    if project is None:
        d = inputs.domains()
    else:
        _refuse_other_data()
        saved = open_project(project)
        typed = {name: value for name, value in settings.items() if _is_typed(name)}
        d, settings = saved.domains, prediction_settings(saved, **typed)
    later = None if rows is None else inputs.read(rows)
    if later is None and not len(d.problem.unlabelled):
        raise InputError("Every target row has a label: name a file to predict with --rows FILE.")
    tell(() if later is None else later.notes)
    result = run(predict, d, later, **settings)
    if project is not None:
        used = ", ".join(f"{k} {v}" for k, v in result.settings.items() if v is not None)
        source = f"The project holds the training rows, and the model was fitted to them: {used}."
        tell([source, *saved.notes])
    table = result.table_with_ids
    if result.unfamiliar.empty:
        table = table.drop(columns=["unfamiliar_column", "unfamiliar_why"])
    deliver(d, result, table, as_json, to)


def _is_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _refuse_other_data() -> None:
    for name in (field.name for field in fields(Inputs)):
        if name not in (*READING, "seed") and _is_typed(name):
            flag = name.replace("_", "-")
            raise InputError(
                f"A project brings its own data, as it was set up: leave out --{flag}."
            )

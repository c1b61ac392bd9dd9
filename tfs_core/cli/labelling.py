"""The command that says which rows to label."""

from typing import Any

import click

from tfs_core.cli import options
from tfs_core.cli.inputs import Inputs, with_inputs
from tfs_core.cli.outputs import destination
from tfs_core.cli.terminal import deliver, run, tell

_SHOWN_COLUMNS = 6


@click.command("next-labels")
@click.option("--count", default=50, help="How many rows to pick.")
@options.output
@with_inputs
def next_labels(inputs: Inputs, as_json: bool, out: str | None, **settings: Any) -> None:
    """Which target rows should be labelled next?"""
    from tfs_core.borrowing.labelling import next_labels
    from tfs_core.domains.sheet import ROW, label_sheet

    to = destination(out, inputs.files)
    d = inputs.domains()
    result = run(next_labels, d, **settings)
    sheet = label_sheet(d, result.rows).set_index(ROW).iloc[:, :-1]
    deliver(d, result, sheet.iloc[:, :_SHOWN_COLUMNS].fillna({d.label or "label": ""}), as_json, to)
    if d.label is not None:
        first = "Fill in the sheet" if out else "Write a sheet with --out FILE, fill it in"
        tell([f"{first}, and give it to any command with --add-labels FILE."])

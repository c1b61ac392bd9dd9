"""The `tfs` command. Each subcommand imports what it needs when it runs, so help is instant."""

import io
import os
import sys
from collections.abc import Sequence

import click

from tfs_core.cli import dashboard, diagnosis, labelling, papers, prediction, verdicts
from tfs_core.cli.session import session
from tfs_core.cli.terminal import give_up_output
from tfs_core.errors import InputError
from tfs_core.version import __version__

BAD_INPUT = 2
INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="tfs")
def tfs() -> None:
    """Transfer selection: which source rows and features to keep, and whether that helps."""


for command in (
    dashboard.app,
    verdicts.relevance,
    labelling.next_labels,
    diagnosis.shift,
    diagnosis.pass_cut,
    diagnosis.wrapper,
    diagnosis.swarm,
    verdicts.compare,
    verdicts.rank,
    prediction.predict,
    verdicts.report,
    papers.reproduce,
):
    tfs.add_command(command)


@tfs.result_callback()
def _fail_if_stopped(_: object) -> None:
    if session().stopped:
        raise click.Abort


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, it has an encoding that lacks most signs.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115 (open to the end)
    try:
        tfs.main(arguments, "tfs", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(BAD_INPUT)
    except (InputError, click.ClickException, OSError) as error:
        if isinstance(error, OSError):  # As when the help meets a full disk.
            give_up_output()
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"tfs: {' '.join(message.split())}", err=True)
        sys.exit(BAD_INPUT)
    except click.Abort:
        sys.exit(INTERRUPTED)

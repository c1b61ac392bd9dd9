"""The `tfs` command. Each subcommand imports what it needs when it runs, so help is instant."""

import io
import os
import sys
from collections.abc import Sequence

import click

from tfs_core.cli.commands import COMMANDS, analysis_command, report
from tfs_core.cli.reproduce import reproduce
from tfs_core.cli.terminal import give_up_output, session
from tfs_core.errors import InputError
from tfs_core.locations import APP_ROOT
from tfs_core.version import __version__

BAD_INPUT = 2
INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="tfs")
def tfs() -> None:
    """Transfer selection: which source rows and features to keep, and whether that helps."""


@tfs.command(context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(streamlit_options: tuple[str, ...]) -> None:
    """Start the dashboard. Streamlit's options are passed on, such as --server.port 8600."""
    from streamlit.web.cli import main as streamlit

    streamlit.main(["run", str(APP_ROOT / "app.py"), *streamlit_options], standalone_mode=False)


for command in (*map(analysis_command, COMMANDS), report, reproduce):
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

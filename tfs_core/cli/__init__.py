"""The `tfs` command. Each subcommand imports what it needs when it runs, so help is instant."""

import sys
from collections.abc import Sequence

import click

from tfs_core.cli import dashboard, diagnosis, papers, verdicts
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
    diagnosis.shift,
    diagnosis.pass_cut,
    diagnosis.wrapper,
    diagnosis.swarm,
    verdicts.compare,
    verdicts.rank,
    verdicts.predict,
    verdicts.report,
    papers.reproduce,
):
    tfs.add_command(command)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        tfs.main(arguments, "tfs", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(BAD_INPUT)
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"tfs: {' '.join(message.split())}", err=True)
        sys.exit(BAD_INPUT)
    except click.Abort:
        sys.exit(INTERRUPTED)

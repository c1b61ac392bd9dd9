"""What the steps of one command tell each other."""

from contextlib import ExitStack
from dataclasses import dataclass, field

import click


@dataclass
class Session:
    stopped: bool = False
    """The user pressed Ctrl-C."""
    output_taken: bool = False
    """A file is written to standard output, so the printed result must keep out of it."""
    opening: ExitStack = field(default_factory=ExitStack)
    """What holds until there is something to say."""


def session() -> Session:
    return click.get_current_context().find_root().ensure_object(Session)

"""Write a file so that it is whole, or as it was before."""

import os
import signal
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfs_core.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> Path:
    """Makes the folder if need be, and follows links. A device or a pipe is simply written to."""
    path = Path(path).expanduser()
    try:
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
        else:
            replace_file(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise InputError(
            f"Cannot write {str(path)!r} ({error.strerror}): choose another place."
        ) from error
    return path


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A device, a pipe, or standard output under any name, even where that leads to a file."""
    path = os.path.expanduser(path)
    if not os.path.exists(path) or os.path.isdir(path):
        return False
    return not os.path.isfile(path) or same_file(path, "/dev/stdout")


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether two paths lead to one file, or would once it is written."""
    one, other = os.path.expanduser(one), os.path.expanduser(other)
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def replace_file(path: Path, content: bytes) -> None:
    """The write itself, for a caller that words its own refusal of an `OSError`."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    with _termination_deferred():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as file:
                if path.is_file():  # A file that was private stays so.
                    draft.chmod(path.stat().st_mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _termination_deferred() -> Iterator[None]:
    """By default these signals end the process at once, and no `finally` runs."""
    received: list[int] = []
    deferred = []
    if threading.current_thread() is threading.main_thread():  # No other may set a handler.
        fatal = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
        deferred = [each for each in fatal if signal.getsignal(each) == signal.SIG_DFL]
    for each in deferred:
        signal.signal(each, lambda number, _: received.append(number))
    try:
        yield
    finally:
        for each in deferred:
            signal.signal(each, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])

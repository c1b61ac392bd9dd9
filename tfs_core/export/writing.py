"""Write a file so that it is whole, or as it was before."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from tfs_core.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> Path:
    """Makes the folder if need be."""
    path = Path(path).expanduser()
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if path.is_file():  # A file that was private stays so.
                draft.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {str(path)!r} ({error.strerror}): choose another place."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    return path


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether two paths lead to one file, or would once it is written."""
    one, other = (os.path.realpath(os.path.expanduser(path)) for path in (one, other))
    try:
        return os.path.samefile(one, other)
    except OSError:
        return one == other

"""Where a command will write, checked before the work and kept apart from what it reads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfs_core.errors import InputError


@dataclass(frozen=True)
class Destination:
    """The place for a result's tables, and the files that must stay as they are."""

    path: str
    inputs: Sequence[str]


def destination(out: str | None, inputs: Sequence[str]) -> Destination | None:
    if out is None:
        return None
    from tfs_core.export.tables import names_a_folder

    if names_a_folder(Path(out).expanduser()):
        _check_folder(out, Path(out).expanduser())
    else:
        check_files({"--out": out}, inputs)
    return Destination(out, inputs)


def check_files(outputs: Mapping[str, str | None], inputs: Sequence[str] = ()) -> None:
    """Refuse a file, given by its flag, that cannot be written or would replace another."""
    from tfs_core.export.writing import same_file

    taken = dict.fromkeys(inputs, "an input of this command")
    for flag, text in outputs.items():
        if text is None:
            continue
        for other, role in taken.items():
            if same_file(text, other):
                raise InputError(f"{text!r} is also {role}: give {flag} another file.")
        path = Path(text).expanduser()
        if os.path.isdir(path):
            raise InputError(f"Cannot write {text!r}, which is a folder: give {flag} a file.")
        _check_folder(text, path.parent)
        taken[text] = f"named by {flag}"


def _check_folder(text: str, folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(
            f"Cannot write {text!r}, as {str(nearest)!r} is no folder that takes new files: "
            "choose another place."
        )

"""Where a command will write, checked before the work and kept apart from what it reads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfs_core.cli.terminal import session
from tfs_core.errors import InputError
from tfs_core.writing import is_stream, same_file


@dataclass(frozen=True)
class Destination:
    """The place for a result's tables, and the files that must stay as they are."""

    path: str
    inputs: Sequence[str]
    is_folder: bool = False

    def final_path(self) -> str:
        """Like `final_paths`. Stopped work gets a folder inside one that is in use."""
        if not self.is_folder:
            return final_paths({"--out": self.path}, self.inputs)["--out"]
        in_use = session().stopped and any(Path(self.path).expanduser().glob("*.csv"))
        return os.path.join(self.path, "stopped") if in_use else self.path


def destination(out: str | None, inputs: Sequence[str]) -> Destination | None:
    if out is None:
        return None
    from tfs_core.export.tables import names_a_folder

    if is_folder := names_a_folder(Path(out).expanduser()):
        _check_folder(out, out)
    else:
        check_files({"--out": out}, inputs)
    return Destination(out, inputs, is_folder)


def check_files(outputs: Mapping[str, str | None], inputs: Sequence[str] = ()) -> None:
    """Refuse a file, given by its flag, that cannot be written or would replace another."""
    taken = dict.fromkeys(inputs, "an input of this command")
    for flag, text in outputs.items():
        if text is None:
            continue
        path = os.path.expanduser(text)
        if os.path.isdir(path):
            raise InputError(f"Cannot write {text!r}, which is a folder: give {flag} a file.")
        for other, role in taken.items():
            if same_file(text, other):
                raise InputError(f"{text!r} is also {role}: give {flag} another file.")
        if is_stream(path):
            session().output_taken |= path != os.devnull and same_file(path, "/dev/stdout")
            continue
        _check_folder(text, os.path.dirname(os.path.realpath(path)))
        taken[text] = f"named by {flag}"


def final_paths(outputs: Mapping[str, str | None], inputs: Sequence[str] = ()) -> dict[str, str]:
    """The given files by flag. Stopped work replaces no earlier one, and goes beside it."""
    given = {flag: path for flag, path in outputs.items() if path is not None}
    files = {flag: Path(path).expanduser() for flag, path in given.items() if not is_stream(path)}
    if not (session().stopped and any(path.exists() for path in files.values())):
        return given
    for flag, path in files.items():
        while any(same_file(path, other) for other in (*inputs, *given.values())):
            path = path.with_name(f"{path.stem}.stopped{path.suffix}")
        given[flag] = str(path)
    return given


def _check_folder(text: str, folder: str) -> None:
    start = Path(os.path.realpath(os.path.expanduser(folder)))
    nearest = next(path for path in (start, *start.parents) if os.path.exists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise InputError(
            f"Cannot write {text!r}, as {str(nearest)!r} is no folder that takes new files: "
            "choose another place."
        )

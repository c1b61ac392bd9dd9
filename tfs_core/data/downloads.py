"""Where the papers' data files lie."""

import os
from pathlib import Path

from tfs_core.errors import InputError


def find_file(name: str) -> Path | None:
    path = Path(os.environ.get("TFS_DATA_DIR", "")) / name
    return path if path.is_file() else None


def require_file(name: str) -> Path:
    path = find_file(name)
    if path is None:
        raise InputError(f"{name} is not at hand: set TFS_DATA_DIR to the folder that holds it.")
    return path

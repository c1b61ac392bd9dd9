"""The folder in which finished units of work wait for a run to be resumed."""

import hashlib
import io
import json
import os
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from tfs_core.errors import InputError
from tfs_core.version import __version__
from tfs_core.writing import replace_file

Record = dict[str, Any]
"""What a unit of work found. Each value is a numeric array or a JSON value."""

_HEADER = "header.json"


class RecordFolder:
    """One `.npz` file for each record, named by a digest of its key and the versions in use.

    A file appears whole or not at all, holds no pickle, and is done again if it is damaged.
    Several runs, even of other data, may share a folder.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        self._versions = {"tfs": __version__} | {
            name: version(name) for name in ("numpy", "scipy", "scikit-learn")
        }
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._refusal(error) from error

    def load(self, key: Any) -> tuple[Record, float] | None:
        """The record and the seconds that it took, if this very key was saved."""
        identity = self._identity(key)
        try:
            with self._path(identity).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop(_HEADER).tobytes())
            if header["identity"] == identity:
                return header["values"] | arrays, header["seconds"]
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            pass
        return None

    def save(self, key: Any, record: Record, seconds: float) -> None:
        identity = self._identity(key)
        arrays: dict[str, Any] = {k: v for k, v in record.items() if isinstance(v, np.ndarray)}
        values = {name: value for name, value in record.items() if name not in arrays}
        header = {"identity": identity, "seconds": seconds, "values": values}
        text = json.dumps(header, default=lambda number: number.tolist())
        arrays[_HEADER] = np.frombuffer(text.encode(), dtype=np.uint8)
        np.savez(archive := io.BytesIO(), **arrays)
        try:
            replace_file(self._path(identity), archive.getvalue())
        except OSError as error:
            raise self._refusal(error) from error

    def _identity(self, key: Any) -> str:
        return json.dumps({"key": key, "versions": self._versions}, sort_keys=True)

    def _path(self, identity: str) -> Path:
        return self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.npz"

    def _refusal(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot keep finished work in {self._folder} ({error.strerror}): give resume a "
            "folder that you can write to."
        )

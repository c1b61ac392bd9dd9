"""One piece of work, done the same way wherever it runs, and a folder for finished ones."""

import hashlib
import io
import json
import os
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from tfs_core.errors import InputError
from tfs_core.progress import ProgressCallback
from tfs_core.running.threads import one_thread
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


@dataclass(frozen=True)
class Unit:
    key: Any
    """A JSON value that names all that the record depends on: data digest, settings and seed."""
    work: Callable[[Any, ProgressCallback | None], Record]
    """Called with the run's shared data and a progress callback. It may travel to a worker."""


@dataclass(frozen=True)
class Attempt:
    record: Record = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None
    """Why there is no record."""
    resumed: bool = False


def perform(unit: Unit, shared: Any, progress: ProgressCallback | None = None) -> Attempt:
    start = time.perf_counter()
    try:
        with one_thread():
            record = unit.work(shared, progress)
    except Exception as error:  # The work may be a user's code, and must not end the other units.
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Attempt(seconds=time.perf_counter() - start, error=" ".join(cause.split()))
    return Attempt(record, time.perf_counter() - start)

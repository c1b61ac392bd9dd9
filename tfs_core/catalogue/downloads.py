"""The papers' data files: in the folder that TFS_DATA_DIR names, or downloaded on request."""

import csv
import hashlib
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from tfs_core.errors import InputError
from tfs_core.files.limits import MAX_BYTES
from tfs_core.writing import replace_file

_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Origin:
    sha256: str
    """Empty for a file that can only be checked by its shape."""
    addresses: tuple[str, ...]
    """The publisher's and then a mirror's, each of the file itself or of a zip that holds it."""


@cache
def origins() -> dict[str, Origin]:
    with Path(__file__).with_name("downloads.csv").open(encoding="utf-8") as lines:
        return {
            row["file"]: Origin(row["sha256"], (row["publisher"], row["mirror"]))
            for row in csv.DictReader(lines)
        }


def cache_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("tfs")) / "data"


def find_file(name: str) -> Path | None:
    own = os.environ.get("TFS_DATA_DIR")
    if own and (path := Path(own).expanduser() / name).is_file():
        return path
    return path if (path := cache_folder() / name).is_file() else None


def is_original(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == origins()[name].sha256


def read_file(name: str, check_hash: bool = True) -> bytes:
    """The content of a file that is at hand. This never uses the network."""
    path = find_file(name)
    if path is None:
        raise InputError(
            f"The data file {name} is not at hand: set TFS_DATA_DIR to the folder that holds it, "
            "or download it (on the Domains page, or with download=True or --download)."
        )
    content = path.read_bytes()
    if check_hash and not is_original(name, content):
        raise InputError(f"{name} differs from the published file: replace it, or delete it.")
    return content


def download_files(names: Iterable[str], has_shape: Callable[[str, bytes], bool]) -> None:
    """Fetch files into the user's cache. `has_shape` judges those whose hash is unknown."""
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            for name in names:
                replace_file(folder / name, _first_good_copy(name, Path(scratch), has_shape))
    except OSError as error:
        raise InputError(
            f"The download cannot be saved in the cache folder ({error.strerror}): make it "
            "writable, or set TFS_DATA_DIR to a folder that holds the data."
        ) from error


def _first_good_copy(name: str, scratch: Path, has_shape: Callable[[str, bytes], bool]) -> bytes:
    origin, failures = origins()[name], []
    for address in origin.addresses:
        try:
            content = _fetch(address, PurePosixPath(name).name, scratch)
        except (OSError, zipfile.BadZipFile, zlib.error):
            failures.append(f"{urlsplit(address).hostname} did not deliver it")
            continue
        if is_original(name, content) if origin.sha256 else has_shape(name, content):
            return content
        failures.append(f"{urlsplit(address).hostname} sent another file")
    raise InputError(
        f"{name} could not be downloaded ({'; '.join(failures)}): check the connection, or get "
        f"it from {origin.addresses[0]} and put it at that path under TFS_DATA_DIR."
    )


def _fetch(address: str, file_name: str, scratch: Path) -> bytes:
    """A zip stays in `scratch`, so that several of its files cost one download."""
    import pooch

    saved = scratch / hashlib.sha256(address.encode()).hexdigest()
    if not saved.exists():
        partial = scratch / "partial"
        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**16)(address, partial, None)
        partial.replace(saved)
    if not address.endswith(".zip"):
        return saved.read_bytes()
    with zipfile.ZipFile(saved) as archive:
        for member in archive.namelist():
            if PurePosixPath(member).name == file_name:
                with archive.open(member) as content:
                    return content.read(MAX_BYTES)
    raise FileNotFoundError(file_name)

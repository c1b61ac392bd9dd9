"""Unwrap a table that was packed with gzip, bzip2, xz or zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

from tfs_core.errors import InputError
from tfs_core.files.limits import MAX_BYTES, MEGABYTE, check_bytes
from tfs_core.files.quoting import quoted
from tfs_core.wording import listing

ZIP_MARK = b"PK\x03\x04"


def unpack(content: bytes, notes: list[str]) -> bytes:
    """One layer only. A workbook, which is a zip too, and a `sas_pair` come back as they are."""
    file = io.BytesIO(content)
    if content.startswith(b"\x1f\x8b"):
        return _read_within_limit(gzip.GzipFile(fileobj=file))
    if re.match(rb"BZh\d1AY&SY", content):
        return _read_within_limit(bz2.BZ2File(file))
    if content.startswith(b"\xfd7zXZ"):
        return _read_within_limit(lzma.LZMAFile(file))
    if not content.startswith(ZIP_MARK):
        return content
    archive = open_zip(file)
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return content
    if {"project.json", "tables/0.parquet"} <= set(archive.namelist()):
        raise InputError("it is a tfs project, not a table: open it on the Export page.")
    if sas_pair(content):
        return content
    names = _files_in(archive)
    if len(names) != 1:
        raise InputError(f"it is an archive of several files ({listing(names)}): unpack it first.")
    notes.append(f"Read {quoted(names[0])} from the archive.")
    return read_member(archive, names[0])


def sas_pair(content: bytes) -> list[str]:
    """In a zip of just these two, the names of a SAS table and of its catalogue of labels."""
    if not content.startswith(ZIP_MARK):
        return []
    names = _files_in(open_zip(io.BytesIO(content)))
    pair = [name for end in (".sas7bdat", ".sas7bcat") for name in names if name.endswith(end)]
    return pair if len({name[-9:] for name in pair}) == len(names) == 2 else []


def _files_in(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]


def open_zip(file: io.BytesIO, limit: int = MAX_BYTES) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    check_bytes(sum(member.file_size for member in members), limit)
    # zipfile can inflate only these two a piece at a time.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise InputError("it is compressed in an unusual way: pack it again as an ordinary zip.")
    return archive


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Never inflates more than the member declares, which `ZipFile.read` would."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _read_within_limit(stream: io.BufferedIOBase) -> bytes:
    content = io.BytesIO()
    while content.tell() <= MAX_BYTES and (piece := stream.read(MEGABYTE)):
        content.write(piece)
    check_bytes(content.tell())
    return content.getvalue()

"""How large a table may be, and unpacking gzip, bzip2, xz and zip within those limits.

Readers check what a file declares before they allocate for it.
"""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from typing import IO

from tfs_core.errors import InputError
from tfs_core.wording import listing, quoted

MEGABYTE = 2**20
MAX_BYTES = 200 * MEGABYTE
"""Of a file, after decompression."""
MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
"""Rows times columns, the zeros that a sparse file leaves out included."""
ZIP_MARK = b"PK\x03\x04"


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"it holds more than the limit of {limit // MEGABYTE:,} MB, counted after "
            "decompression: save a sample of its rows, or fewer columns."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has more than the limit of {MAX_ROWS:,} rows: save a sample of them.")
    if columns > MAX_COLUMNS:
        raise InputError(
            f"it has more than the limit of {MAX_COLUMNS:,} columns: save fewer of them."
        )
    check_cells(rows * columns, max_cells)


def check_cells(cells: int, limit: int = MAX_CELLS) -> None:
    if cells > limit:
        raise InputError(
            f"it has more than the limit of {limit:,} cells (rows × columns): save a sample "
            "of its rows, or fewer columns."
        )


def unpack(content: bytes, notes: list[str]) -> bytes:
    """One layer only. A workbook, which is a zip too, and a `sas_pair` come back as they are."""
    file = io.BytesIO(content)
    if content.startswith(b"\x1f\x8b"):
        return read_within_limit(gzip.GzipFile(fileobj=file))
    if re.match(rb"BZh\d1AY&SY", content):
        return read_within_limit(bz2.BZ2File(file))
    if content.startswith(b"\xfd7zXZ"):
        return read_within_limit(lzma.LZMAFile(file))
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


def read_within_limit(stream: IO[bytes] | io.BufferedIOBase, limit: int = MAX_BYTES) -> bytes:
    """In pieces, since asking for `limit` bytes would reserve them all."""
    content = io.BytesIO()
    while content.tell() <= limit and (piece := stream.read(MEGABYTE)):
        content.write(piece)
    check_bytes(content.tell(), limit)
    return content.getvalue()

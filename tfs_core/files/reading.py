"""From a file to a `Table`. The format is told from the content, never from the name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pandas as pd

from tfs_core.errors import InputError, check_choice
from tfs_core.files.arff_libsvm import is_arff, is_libsvm, read_arff, read_libsvm
from tfs_core.files.column_types import typed_frame
from tfs_core.files.dates import DAY_FIRST, MONTH_FIRST
from tfs_core.files.decoding import as_utf8
from tfs_core.files.delimited import DELIMITERS, read_delimited
from tfs_core.files.grid import TextGrid, names_features, note_if_transposed, transposed
from tfs_core.files.layout import find_table
from tfs_core.files.limits import MAX_BYTES, check_bytes, check_shape, read_within_limit, unpack
from tfs_core.files.matlab import is_matlab, matlab_matrices, read_matlab
from tfs_core.files.parquet import read_parquet
from tfs_core.files.stata_spss_sas import is_statistical, read_statistical
from tfs_core.files.table import Table as Table
from tfs_core.files.workbook import is_workbook, read_workbook, workbook_sheets
from tfs_core.wording import listing

File = str | os.PathLike[str] | bytes | IO[bytes]
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}


def read_table(
    path: File,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    transpose: bool = False,
    drop_doubtful: bool = False,
    day_first: bool | None = None,
) -> Table:
    """Read delimited text, a workbook, Parquet, Stata, SPSS, SAS, ARFF, libsvm or MATLAB .mat.

    Parameters
    ----------
    path : path, bytes or binary file
        The file. Its format is told from its content.
    name : str, optional
        What messages call the file.
    sheet : str or int, optional
        A workbook's sheet or a .mat file's matrix, by name or by position from 0.
    delimiter : str, optional
        The character between cells, or "tab" or "space". Guessed by default, as the next three are.
    decimal : {".", ","}, optional
        The decimal mark.
    header : bool, optional
        Whether the first row holds the names.
    encoding : str, optional
        The encoding of text, such as "cp1251".
    transpose : bool
        Read a table that has a column for each sample.
    drop_doubtful : bool
        Leave out a first or last row that only looks like units or totals.
    day_first : bool, optional
        Whether 01/02/2024 is in February, where no other date of its column tells.

    Returns
    -------
    Table
        The frame, and notes on all that was guessed or skipped.

    Raises
    ------
    InputError
        If the file cannot be read or is past the limits. It names the cause and the cure.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> table = tfs.read_table(b"age;dose\\n61;1.250,5\\n47;n/a\\n")
    >>> table.frame["dose"].tolist()
    [1250.5, nan]
    """
    name = name or name_of(path)
    delimiter = _checked_delimiter(delimiter)
    if decimal is not None:
        check_choice("decimal mark", decimal, (".", ","))
    for option, value in ("header", header), ("day_first", day_first):
        if not isinstance(value, bool | None):
            raise InputError(f"{option} must be True, False or None (to guess), not {value!r}.")
    notes: list[str] = []
    with refusing(name):
        content = unpack(read_bytes(path), notes)
        found = _read(content, notes, _chosen_sheet(content, sheet), delimiter, header, encoding)
        if isinstance(found, pd.DataFrame):
            if found.empty:
                raise InputError("it has no data rows: export the table again.")
            check_shape(*found.shape)
            if not transpose:
                return Table(found, notes, name)
            found, decimal = TextGrid.of_frame(found), "."
        grid = transposed(found, notes) if transpose else found
        if transpose and header is None and names_features(grid):
            header = True
        layout = find_table(grid, header, drop_doubtful, notes)
        names, cells = layout.names, layout.body.columns
        check_shape(len(layout.body), len(names))
        if not transpose:
            note_if_transposed(names, layout.body, notes)
        order = {True: DAY_FIRST, False: MONTH_FIRST, None: None}[day_first]
        frame = typed_frame(names, cells, notes, decimal, grid.delimiter, order, layout.units)
        for column in layout.categorical:
            frame[column] = frame[column].astype("category")
    written = dict(zip(names, cells, strict=True))
    if grid.delimiter is None:  # Such a file holds numbers, not their spelling.
        written = {name: cells for name, cells in written.items() if frame[name].dtype == "str"}
    return Table(frame, notes, name, layout.doubtful, written)


def _read(
    content: bytes,
    notes: list[str],
    sheet: str | None,
    delimiter: str | None,
    header: bool | None,
    encoding: str | None,
) -> pd.DataFrame | TextGrid:
    """A frame where the format declares names and types, and else the cells as text."""
    if is_statistical(content):
        return read_statistical(content, notes, encoding)
    if is_workbook(content):
        return read_workbook(content, notes, sheet)
    if content.startswith(b"PAR1") and b"\0" in content[:1000]:
        return read_parquet(content, notes)
    if is_matlab(content):
        return read_matlab(content, notes, sheet)
    text = as_utf8(content, encoding, notes)
    if is_arff(text):
        return read_arff(text, notes)
    if delimiter is None and is_libsvm(text):
        return read_libsvm(text, notes)
    return read_delimited(text, notes, delimiter, header)


def list_sheets(file: File, *, name: str | None = None) -> list[str]:
    """A workbook's sheets, or a .mat file's matrices if it has several. Empty for other files."""
    with refusing(name or name_of(file)):
        return _sheets(unpack(read_bytes(file), []))


def name_of(file: File) -> str:
    path = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return Path(path).name if isinstance(path, str | os.PathLike) else "the file"


def read_bytes(file: File, limit: int = MAX_BYTES) -> bytes:
    """Reads an open file from its start, and never more than `limit`."""
    if isinstance(file, str | os.PathLike):
        if "://" in os.fspath(file):
            raise InputError("it is a web address: download the file, and give its path.")
        try:
            with Path(file).expanduser().open("rb") as opened:
                check_bytes(os.fstat(opened.fileno()).st_size, limit)
                return read_bytes(opened, limit)
        except OSError as error:
            raise InputError(f"{error.strerror} ({os.fspath(file)}): check the path.") from None
    if not isinstance(file, bytes) and hasattr(file, "read"):
        if file.seekable():
            file.seek(0)
        if isinstance(file.read(0), bytes):
            return read_within_limit(file, limit)
    if not isinstance(file, bytes | bytearray | memoryview):
        raise InputError("it is neither a path, bytes nor a binary file: give one of those.")
    check_bytes(len(file), limit)
    return bytes(file)


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one sentence that names it."""
    subject = name if name == "the file" else repr(name)
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {subject}: {error}") from None
    except MemoryError:
        raise InputError(
            f"Cannot read {subject}: there is not enough memory, so save a sample of its rows."
        ) from None
    except Exception as error:
        # The libraries beneath raise almost any type of error on a damaged file.
        raise InputError(
            f"Cannot read {subject}: it is damaged or incomplete, so save or copy it again."
        ) from error


def _checked_delimiter(delimiter: str | None) -> str | None:
    if delimiter is None:
        return None
    mark = _DELIMITER_WORDS.get(str(delimiter), str(delimiter))
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise InputError(
            f"The delimiter must be one character, such as {', '.join(map(repr, DELIMITERS))}, "
            f"not {delimiter!r}."
        )
    return mark


def _sheets(content: bytes) -> list[str]:
    if is_workbook(content):
        return workbook_sheets(content)
    return matlab_matrices(content) if is_matlab(content) else []


def _chosen_sheet(content: bytes, sheet: str | int | None) -> str | None:
    """A file without sheets ignores the choice, so that one choice can serve several files."""
    if sheet is None or not (sheets := _sheets(content)):
        return None
    if isinstance(sheet, str):
        alike = [name for name in sheets if name.strip().lower() == sheet.strip().lower()]
        if alike:
            return sheet if sheet in alike else alike[0]
    if str(sheet).isdecimal() and int(sheet) < len(sheets):
        return sheets[int(sheet)]
    raise InputError(f"it has no sheet {sheet!r}: choose among {listing(sheets)}.")

"""Find the table in a grid: below the titles, above the totals and footnotes."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from tfs_core.arrays import Bools, Ints
from tfs_core.errors import InputError
from tfs_core.files import margins
from tfs_core.files.grid import Grid
from tfs_core.files.headers import Head, unique_names
from tfs_core.files.quoting import quoted
from tfs_core.wording import counted

_HEAD_ROWS, _SAMPLE_CELLS = 90, 70_000


@dataclass(frozen=True)
class Layout:
    names: list[str]
    body: Grid
    categorical: list[str]
    """The columns that the file itself declares to be categories."""
    doubtful: list[int]
    """The lines that look like units or totals, where the values do not prove it."""


def find_table(grid: Grid, header: bool | None, drop_doubtful: bool, notes: list[str]) -> Layout:
    filled = grid.filled()
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError("it is empty: export the table again.")
    sample_size = max(12, min(_HEAD_ROWS, _SAMPLE_CELLS // len(grid.columns)))
    head = Head(grid.cells(rows[:sample_size]))
    orange, discrete = (0, []) if header is False else margins.orange_lines(head, notes)
    top, named = (0, True) if orange else _top_row(head, header, notes)
    names = head.rows[top] if named else [""] * len(grid.columns)
    if top:
        first = quoted(" ".join(filter(None, head.rows[0])))
        notes.append(f"Skipped {counted(top, 'row')} above the table, starting with {first}.")
    data = rows[top + named + orange :]
    data = data[~_intruders(grid, data, filled, names, notes)]
    data, doubtful = margins.trim(grid, data, head, named, drop_doubtful, notes)
    if not len(data):
        raise InputError("it has no data rows below its header: export the table again.")
    if empty := int(np.count_nonzero(filled[data[0] : data[-1]] == 0)):
        notes.append(f"Skipped {counted(empty, 'empty row')}.")

    width = grid.lengths[rows[top]] if named else np.bincount(grid.lengths[data]).argmax()
    body = grid.take(data)
    _refuse_long_rows(body, int(width))
    used = [
        position
        for position, column in enumerate(body.columns)
        if names[position] or pc.max(pc.binary_length(column)).as_py()
    ]
    if not named:  # Numbered columns must keep their numbers to match another file's.
        used = list(range(used[-1] + 1))
        if blank := max(0, int(width) - len(used)):
            notes.append(f"Left out {counted(blank, 'empty column')} at the end of the rows.")
    names = unique_names(_uncommented([names[position] for position in used], notes), notes)
    lengths = np.searchsorted(used, body.lengths)
    body = replace(body, columns=[body.columns[position] for position in used], lengths=lengths)
    _check_short_rows(body, notes)
    categorical = [name for name, p in zip(names, used, strict=True) if p in discrete]
    return Layout(names, body, categorical, doubtful)


def _uncommented(names: list[str], notes: list[str]) -> list[str]:
    """NumPy writes its header as a comment, but "# of visits" is a name."""
    if not re.match(r"# (?!of\b)", names[0], re.IGNORECASE):
        return names
    first = names[0].removeprefix("# ")
    notes.append(f"The # before the first name, {quoted(first)}, was read as a comment mark.")
    return [first, *names[1:]]


def _top_row(head: Head, header: bool | None, notes: list[str]) -> tuple[int, bool]:
    """The table's first row, and whether it holds names."""
    found = None if header is False else head.header_row()
    if found is not None:
        if header is None and head.values_and_words(head.rows[found])[0]:
            notes.append(
                "The first row was taken as the header, though it holds numbers. If it is data, "
                "say that the file has no header."
            )
        elif header is None and not any(head.typed):
            notes.append("All columns hold text, and the first row was taken as the header.")
        return found, True
    if header is None:
        notes.append("The first row looks like data, not a header, so the columns were numbered.")
    return head.first_full_row(), bool(header)


def _intruders(grid: Grid, data: Ints, filled: Ints, names: list[str], notes: list[str]) -> Bools:
    """Comments among the data, and the header again where files were joined end to end."""
    first = grid.columns[0]
    comments = pc.starts_with(first, "#").to_numpy()[data]
    comments &= (filled[data] == 1) & (grid.lengths[data] < len(grid.columns))
    repeats = np.full(len(data), sum(map(bool, names)) > 1)
    for name, column in zip(names, grid.columns, strict=True):
        if not repeats.any():
            break
        repeats &= pc.equal(column, name).to_numpy()[data]
    for found, what in ((comments, "comment line"), (repeats, "repeated header")):
        if found.any():
            notes.append(f"Skipped {counted(int(found.sum()), what)} among the data.")
    return comments | repeats


def _refuse_long_rows(body: Grid, width: int) -> None:
    for column in body.columns[width:]:
        if (row := pc.index(pc.not_equal(column, ""), True).as_py()) >= 0:
            raise InputError(
                f"line {body.lines[row]:,} has {body.lengths[row]:,} cells where the table has "
                f"{width:,}: put quotation marks around values that hold the delimiter, or name "
                "the delimiter."
            )


def _check_short_rows(body: Grid, notes: list[str]) -> None:
    short = body.lines[body.lengths < len(body.columns)]
    if len(short) and body.delimiter == " ":
        raise InputError(
            f"line {short[0]:,} has fewer cells than the table has columns, and spaces do not "
            "show which is missing: write ? for a missing value and quote names that hold spaces."
        )
    if len(short):
        notes.append(
            f"Found {counted(len(short), 'row')} with too few cells, first on line {short[0]:,}. "
            "The last cells were taken as missing."
        )

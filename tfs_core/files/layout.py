"""Find the table in a grid: below the titles, above the totals and footnotes."""

import re

import numpy as np
import pyarrow.compute as pc

from tfs_core.arrays import Bools, Ints
from tfs_core.errors import InputError
from tfs_core.files.grid import Grid
from tfs_core.files.headers import Head, is_units_row, unique_names
from tfs_core.files.quoting import quoted
from tfs_core.wording import counted

_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|mean|average):?")
_REMARK = re.compile(r"(?i)[*#©]|(sources?|notes?|exported|generated)\b")
_HEAD_ROWS, _FOOT_ROWS, _SAMPLE_CELLS = 90, 20, 70_000


def find_table(grid: Grid, header: bool | None, notes: list[str]) -> tuple[list[str], Grid]:
    """The column names and the data rows."""
    filled = grid.filled()
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError("it is empty: export the table again.")
    sample_size = max(12, min(_HEAD_ROWS, _SAMPLE_CELLS // len(grid.columns)))
    head = Head(_cells(grid, rows[:sample_size]))
    top, named = _top_row(head, header, notes)
    names = head.rows[top] if named else [""] * len(grid.columns)
    if top:
        first = quoted(" ".join(filter(None, head.rows[0])))
        notes.append(f"Skipped {counted(top, 'row')} above the table, starting with {first}.")
    start = top + named
    if named and start < len(head.rows) and _is_units(head, start):
        notes.append(f"Skipped line {grid.lines[rows[start]]:,}, which gives units, not data.")
        start += 1
    data = rows[start:]
    data = data[: len(data) - _foot_rows(grid, data, head, notes)]
    data = data[~_intruders(grid, data, filled, names, notes)]
    if not len(data):
        raise InputError("it has no data rows below its header: export the table again.")
    if empty := int(np.count_nonzero(filled[data[0] : data[-1]] == 0)):
        notes.append(f"Skipped {counted(empty, 'empty row')}.")

    width = grid.lengths[rows[top]] if named else np.bincount(grid.lengths[data]).argmax()
    body = _take(grid, data)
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
    names = [names[position] for position in used]
    # NumPy writes its header as a comment, but "# of visits" is a name.
    if re.match(r"# (?!of\b)", names[0], re.IGNORECASE):
        names[0] = names[0].removeprefix("# ")
        notes.append(
            f"The # before the first name, {quoted(names[0])}, was read as a comment mark."
        )
    lengths = np.searchsorted(used, body.lengths)
    return unique_names(names, notes), Grid([body.columns[p] for p in used], body.lines, lengths)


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


def _is_units(head: Head, index: int) -> bool:
    row = head.rows[index]
    if all(re.fullmatch(r":?-*:?", cell) for cell in row):
        return True
    values, words = head.values_and_words(row)
    recurs = any(
        counts[cell] > 1 for cell, counts in zip(row, head.counts, strict=True) if cell.strip("-")
    )
    return not values and words > 0 and not recurs and (is_units_row(row) or words > 1)


def _foot_rows(grid: Grid, data: Ints, head: Head, notes: list[str]) -> int:
    """How many of the last rows are totals or remarks."""
    tail = _cells(grid, data[-2 * _FOOT_ROWS :])
    count, apart = 0, False
    for row in reversed(tail[1:][-_FOOT_ROWS:]):
        position, first = next((p, cell) for p, cell in enumerate(row) if cell)
        if pc.sum(pc.equal(grid.columns[position], first)).as_py() > 1 and first != "```":
            break
        values, words = head.values_and_words(row)
        filled = sum(map(bool, row))
        total = _TOTAL.fullmatch(first) and (head.typed[position] or filled == values + 1 > 1)
        if not total and (values or 2 * filled > head.usual_fill):
            break
        count += 1
        this, above = data[-count], data[-count - 1]
        # A nearly empty row may be data. Something else must set these rows apart.
        apart |= bool(total or words or _REMARK.match(first))
        apart |= grid.lengths[this] == 1 or grid.lines[this] > grid.lines[above] + 1
    count *= bool(apart)
    if count:
        first = quoted(" ".join(filter(None, tail[-count])))
        notes.append(f"Skipped {counted(count, 'row')} below the table, starting with {first}.")
    return count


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


def _take(grid: Grid, rows: Ints) -> Grid:
    """Copies no text where the rows are adjacent."""
    adjacent = len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1
    columns = [c.slice(rows[0], len(rows)) if adjacent else c.take(rows) for c in grid.columns]
    return Grid(columns, grid.lines[rows], grid.lengths[rows])


def _cells(grid: Grid, rows: Ints) -> list[list[str]]:
    columns = [column.to_pylist() for column in _take(grid, rows).columns]
    return [list(row) for row in zip(*columns, strict=True)]

"""Rows at the edges of a table that are no data: Orange's header, units, totals and footnotes.

A row goes only where its values prove it. One that merely looks the part stays, with a note.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.arrays import Ints
from tfs_core.files import numerals
from tfs_core.files.grid import Grid
from tfs_core.files.headers import Head, is_units_row
from tfs_core.files.quoting import quoted
from tfs_core.wording import counted, listing

_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|mean|average):?")
_REMARK = re.compile(r"(?i)[*#©]|(sources?|notes?|exported|generated)\b")
_ORANGE_WORDS = {"continuous", "discrete", "string", "time"}
_ORANGE_TYPE = re.compile(r"(c|continuous|s|string|t|time|text|)|(?P<discrete>d|discrete|.+ .+)")
_ORANGE_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+)( |$))*")
_FOOT_ROWS = 20


def orange_lines(head: Head, notes: list[str]) -> tuple[int, list[int]]:
    """How many rows below the first are Orange's types and roles, and the discrete columns."""
    if len(head.rows) < 3:
        return 0, []
    names, types, roles = head.rows[:3]
    kinds = [_ORANGE_TYPE.fullmatch(cell) for cell in types]
    # A line without any role is empty, and so not among the rows.
    has_roles = all(map(_ORANGE_ROLE.fullmatch, roles)) and not head.recurs(roles)
    declares = set(types) <= _ORANGE_WORDS or any(
        typed and cell in {"c", "d", *_ORANGE_WORDS}
        for cell, typed in zip(types, head.typed, strict=True)
    )
    if not all(kinds) or not (declares or (has_roles and {"class", "meta"} & set(roles))):
        return 0, []
    notes.append("Read Orange's header of three lines: names, types and roles.")
    for role in ("class", "meta", "ignore", "weight") if has_roles else ():
        marked = [
            n for n, cell in zip(names, roles, strict=True) if {role, role[0]} & {*cell.split()}
        ]
        if marked:
            cure = "" if role == "class" else " They were kept: drop what is to be no feature."
            notes.append(f"Orange's role {role!r} is given to {listing(marked)}.{cure}")
    return 1 + has_roles, [at for at, kind in enumerate(kinds) if kind and kind["discrete"]]


def trim(
    grid: Grid, data: Ints, head: Head, named: bool, drop_doubtful: bool, notes: list[str]
) -> tuple[Ints, list[int]]:
    """The rows of `data` that stay, and the lines that are in doubt."""
    doubts: dict[int, str] = {}
    if named and len(data):
        [first] = grid.cells(data[:1])
        values, words = head.values_and_words(first)
        if _is_units(first, head):
            notes.append(f"Skipped line {grid.lines[data[0]]:,}, which gives units, not data.")
            data = data[1:]
        elif not values and (words > 1 or (words and is_units_row(first))):
            doubts[data[0]] = "has words where the other rows have numbers, as units would"

    above = len(data) - _foot_rows(grid, data, head)
    body, foot, skipped = data[:above], data[above:], []
    for row, cells in zip(foot, grid.cells(foot), strict=True):
        if not _holds_data(cells, head) or _adds_up(cells, grid.take(body), head):
            skipped.append(row)
        else:
            doubts[row] = "is named like a total, but its values are no sums or means of the rest"
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'row')} below the table, starting with "
            f"{_shown(grid, skipped[0])}."
        )
    for row, doubt in doubts.items():
        fate = "left out" if drop_doubtful else "kept: if it is no data, drop the doubtful rows"
        notes.append(f"Line {grid.lines[row]:,} ({_shown(grid, row)}) {doubt}. It was {fate}.")
    gone = [*skipped, *doubts] if drop_doubtful else skipped
    return data[~np.isin(data, gone)], grid.lines[list(doubts)].tolist()


def _shown(grid: Grid, row: int) -> str:
    return quoted(" ".join(filter(None, grid.cells(np.array([row]))[0])))


def _is_units(row: list[str], head: Head) -> bool:
    """A rule of dashes; or units above the numbers, and no name or category beside them."""
    if all(re.fullmatch(r":?-*:?", cell) for cell in row):
        return True
    values, words = head.values_and_words(row)
    beside = [cell for cell, typed in zip(row, head.typed, strict=True) if cell and not typed]
    return (
        words > values == 0
        and is_units_row(row)
        and all(is_units_row([cell]) for cell in beside)
        and not head.recurs(row)
    )


def _foot_rows(grid: Grid, data: Ints, head: Head) -> int:
    """How many of the last rows are remarks, or are named like totals."""
    count, apart = 0, False
    for row in reversed(grid.cells(data[1:][-_FOOT_ROWS:])):
        position, first = next((p, cell) for p, cell in enumerate(row) if cell)
        if pc.sum(pc.equal(grid.columns[position], first)).as_py() > 1 and first != "```":
            break
        this, above = data[-count - 1], data[-count - 2]
        marked = bool(_REMARK.match(first)) or grid.lines[this] > grid.lines[above] + 1
        values, words = head.values_and_words(row)
        filled = sum(map(bool, row))
        total = _TOTAL.fullmatch(first) and (values or filled == 1)
        # A name and a word beside it may be a sample whose values are still to come.
        named = position == 0 and filled > 1 and not marked
        if not total and (_holds_data(row, head) or named or 2 * filled > head.usual_fill):
            break
        count += 1
        # A nearly empty row may be data. Something else must set these rows apart.
        apart |= bool((total and values) or words or marked or grid.lengths[this] == 1)
    return count if apart else 0


def _holds_data(row: list[str], head: Head) -> bool:
    return head.values_and_words(row)[0] > 0 or head.recurs(row)


def _adds_up(row: list[str], body: Grid, head: Head) -> bool:
    """Whether the row's numbers are their columns' sums or means, to the digits that they show."""
    decimal, _ = numerals.guess_decimal((c for cells in head.rows for c in cells), body.delimiter)
    claimed = numerals.written_numbers(pa.array(row), decimal, []).to_numpy(zero_copy_only=False)
    columns = np.flatnonzero(np.isfinite(claimed))[:_FOOT_ROWS]
    matches = 0
    for at in columns:
        numbers = numerals.written_numbers(body.columns[at].combine_chunks(), decimal, [])
        digits = len(re.sub(r"\D", "", row[at].partition(decimal)[2]))
        # One or two whole numbers are near their columns' means too often by chance.
        slack = 0.5 * 10.0**-digits if digits or len(columns) > 2 else 0.0
        found = np.array([pc.sum(numbers).as_py(), pc.mean(numbers).as_py()], dtype=float)
        matches += np.isclose(found, claimed[at], rtol=1e-9, atol=slack).any()
    return matches >= 0.75 * len(columns) > 0

"""Find the table in a grid: below the titles and units, above the totals and footnotes.

A row goes only where its values prove it. One that merely looks the part stays, with a note.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.arrays import Bools, Ints
from tfs_core.errors import InputError
from tfs_core.files import numerals
from tfs_core.files.grid import TextGrid
from tfs_core.files.headers import Head, holds_values, is_units_row
from tfs_core.files.table import unique_names
from tfs_core.files.units import unit_name
from tfs_core.wording import counted, listing, quoted

_HEAD_ROWS, _SAMPLE_CELLS = 90, 70_000
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|mean|average):?")
_SUBTOTAL = r"(?i)\b((sub)?total|sum|(zwischen)?summe)\b"
_REMARK = re.compile(r"(?i)[*#©]|(sources?|notes?|exported|generated)\b")
_ORANGE_WORDS = {"continuous", "discrete", "string", "time"}
_ORANGE_TYPE = re.compile(r"(c|continuous|s|string|t|time|text|)|(?P<discrete>d|discrete|.+ .+)")
_ORANGE_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+)( |$))*")
_FOOT_ROWS = 20


@dataclass(frozen=True)
class Layout:
    names: list[str]
    body: TextGrid
    categorical: list[str]
    """The columns that the file itself declares to be categories."""
    units: dict[str, str]
    """By column, from a row of units below the names."""
    doubtful: list[int]
    """The lines that look like units or totals, where the values do not prove it."""


def find_table(
    grid: TextGrid, header: bool | None, drop_doubtful: bool, notes: list[str]
) -> Layout:
    filled = grid.filled()
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError("it is empty: export the table again.")
    sample_size = max(12, min(_HEAD_ROWS, _SAMPLE_CELLS // len(grid.columns)))
    head = Head(grid.cells(rows[:sample_size]))
    orange, discrete, ignored = (0, [], []) if header is False else _orange_lines(head, notes)
    top, named = (0, True) if orange else _top_row(head, header, notes)
    names = head.rows[top] if named else [""] * len(grid.columns)
    if top:
        first = quoted(" ".join(filter(None, head.rows[0])))
        notes.append(f"Skipped {counted(top, 'row')} above the table, starting with {first}.")
    data = rows[top + named + orange :]
    data = data[~_intruders(grid, data, filled, names, notes)]
    units = [""] * len(names)
    if named and len(data) and _is_units(below := grid.cells(data[:1])[0], head):
        notes.append(f"Skipped line {grid.lines[data[0]]:,}, which gives units, not data.")
        units, data = [unit_name(cell.strip("[]() ")) or "" for cell in below], data[1:]
    data = _without_subtotals(grid, data, head, notes)
    data, doubtful = _trim(grid, data, head, named, drop_doubtful, notes)
    if not len(data):
        raise InputError("it has no data rows below its header: export the table again.")
    if empty := int(np.count_nonzero(filled[data[0] : data[-1]] == 0)):
        notes.append(f"Skipped {counted(empty, 'empty row')}.")

    width = int(grid.lengths[rows[top]] if named else np.bincount(grid.lengths[data]).argmax())
    body = grid.take(data)
    _refuse_long_rows(body, width)
    used = [
        position
        for position, column in enumerate(body.columns)
        if position not in ignored and (names[position] or pc.max(pc.binary_length(column)).as_py())
    ]
    if not named:  # Numbered columns must keep their numbers to match another file's.
        used = list(range(used[-1] + 1))
        if blank := max(0, width - len(used)):
            notes.append(f"Left out {counted(blank, 'empty column')} at the end of the rows.")
    names = unique_names(_uncommented([names[position] for position in used], notes), notes)
    lengths = np.searchsorted(used, body.lengths)
    body = replace(body, columns=[body.columns[position] for position in used], lengths=lengths)
    _check_short_rows(body, [head.typed[position] for position in used], notes)
    categorical = [name for name, p in zip(names, used, strict=True) if p in discrete]
    given = {name: units[p] for name, p in zip(names, used, strict=True) if units[p]}
    return Layout(names, body, categorical, given, doubtful)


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


def _intruders(
    grid: TextGrid, data: Ints, filled: Ints, names: list[str], notes: list[str]
) -> Bools:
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


def _refuse_long_rows(body: TextGrid, width: int) -> None:
    for column in body.columns[width:]:
        if (row := pc.index(pc.not_equal(column, ""), True).as_py()) >= 0:
            raise InputError(
                f"line {body.lines[row]:,} has {body.lengths[row]:,} cells where the table has "
                f"{width:,}: put quotation marks around values that hold the delimiter, or name "
                "the delimiter."
            )


def _check_short_rows(body: TextGrid, typed: list[bool], notes: list[str]) -> None:
    short = body.lines[body.lengths < len(body.columns)]
    if len(short) and body.delimiter == " ":
        raise InputError(
            f"line {short[0]:,} has fewer cells than the table has columns, and spaces do not "
            "show which is missing: write ? for a missing value and quote names that hold spaces."
        )
    rows = np.flatnonzero(body.lengths < len(body.columns))[:_HEAD_ROWS]
    for row, cells in zip(rows, body.cells(rows), strict=True):
        at = body.lengths[row] - 1
        is_out_of_place = typed[at] and cells[at] and not holds_values([cells[at]])
        if is_out_of_place and not typed[-1] and pc.index(body.columns[-1], cells[at]).as_py() >= 0:
            raise InputError(
                f"line {body.lines[row]:,} lacks a cell somewhere before {quoted(cells[at])}, and "
                "it is not known which: correct that line."
            )
    if len(short):
        notes.append(
            f"Found {counted(len(short), 'row')} with too few cells, first on line {short[0]:,}. "
            "The last cells were taken as missing."
        )


def _orange_lines(head: Head, notes: list[str]) -> tuple[int, list[int], list[int]]:
    """How many rows are Orange's types and roles, the discrete columns, and those to ignore."""
    if len(head.rows) < 3:
        return 0, [], []
    names, types, roles = head.rows[:3]
    kinds = [_ORANGE_TYPE.fullmatch(cell) for cell in types]
    # A line without any role is empty, and so not among the rows.
    has_roles = all(map(_ORANGE_ROLE.fullmatch, roles)) and not head.recurs(roles)
    declares = set(types) <= _ORANGE_WORDS or any(
        typed and cell in {"c", "d", *_ORANGE_WORDS}
        for cell, typed in zip(types, head.typed, strict=True)
    )
    if not all(kinds) or not (declares or (has_roles and {"class", "meta"} & set(roles))):
        return 0, [], []
    notes.append("Read Orange's header of three lines: names, types and roles.")
    given = [{word[0] for word in cell.split() if "=" not in word} for cell in roles]
    ignored = [at for at, own in enumerate(given) if has_roles and own & {"i", "w"}]
    for role in ("class", "meta", "ignore", "weight") if has_roles else ():
        if marked := [name for name, own in zip(names, given, strict=True) if role[0] in own]:
            fate = {"class": "", "meta": " They were kept: drop what is to be no feature."}
            notes.append(
                f"Orange's role {role!r} is given to {listing(marked)}."
                + fate.get(role, " They were left out.")
            )
    discrete = [at for at, kind in enumerate(kinds) if kind and kind["discrete"]]
    return 1 + has_roles, discrete, ignored


def _without_subtotals(grid: TextGrid, data: Ints, head: Head, notes: list[str]) -> Ints:
    """Rows such as "East Total" go if each adds up the rows since the one before."""
    named = np.zeros(len(grid), dtype=bool)
    for column, is_typed in zip(grid.columns[:3], head.typed, strict=False):
        if not is_typed:
            named |= pc.match_substring_regex(column, _SUBTOTAL).to_numpy()
    ends = np.flatnonzero(named[data])
    runs = [(start + 1, end) for start, end in pairwise([-1, *ends]) if end > start + 1]
    if len(runs) < 2 or not all(
        _adds_up(grid.cells(data[[end]])[0], grid.take(data[start:end]), head)
        for start, end in runs[:_HEAD_ROWS]
    ):
        return data
    notes.append(
        f"Skipped {counted(len(ends), 'subtotal')}, starting with {_shown(grid, data[ends[0]])}."
    )
    return np.delete(data, ends)


def _trim(
    grid: TextGrid, data: Ints, head: Head, named: bool, drop_doubtful: bool, notes: list[str]
) -> tuple[Ints, list[int]]:
    """The rows of `data` that stay, and the lines that are in doubt."""
    doubts: dict[int, str] = {}
    if named and len(data):
        [first] = grid.cells(data[:1])
        values, words = head.values_and_words(first)
        if not values and (words > 1 or (words and is_units_row(first))):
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


def _shown(grid: TextGrid, row: int) -> str:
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


def _foot_rows(grid: TextGrid, data: Ints, head: Head) -> int:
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


def _adds_up(row: list[str], body: TextGrid, head: Head) -> bool:
    """Whether the row's numbers are their columns' sums or means, to the digits that they show."""
    decimal, _ = numerals.guess_decimal(zip(*head.rows, strict=True), body.delimiter)
    claimed = numerals.written_numbers(pa.array(row), decimal, []).values
    columns = np.flatnonzero(np.isfinite(claimed))[:_FOOT_ROWS]
    matches = 0
    for at in columns:
        numbers = numerals.written_numbers(body.columns[at].combine_chunks(), decimal, []).values
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers):
            continue
        digits = len(re.sub(r"\D", "", row[at].partition(decimal)[2]))
        # One or two whole numbers are near their columns' means too often by chance.
        slack = 0.5 * 10.0**-digits if digits or len(columns) > 2 else 0.0
        found = [numbers.sum(), numbers.mean()]
        # A total of more rows than were exported still towers over each of them.
        towers = len(numbers) >= 5 and claimed[at] > max(2 * numbers.max(), numbers.sum() / 2) > 0
        matches += bool(towers or np.isclose(found, claimed[at], rtol=1e-9, atol=slack).any())
    return matches >= 0.75 * len(columns) > 0

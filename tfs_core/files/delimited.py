"""CSV, TSV and their relatives: how a text file separates, quotes and guards its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tfs_core.errors import InputError
from tfs_core.files.decoding import lines_of
from tfs_core.files.grid import SPARE_ROWS, TextGrid
from tfs_core.files.headers import VALUE, holds_values
from tfs_core.files.limits import MAX_COLUMNS, MAX_ROWS, MEGABYTE, check_shape
from tfs_core.wording import counted, quoted

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
# What a cell shows when it was cut at the wrong character. A comma between digits is at home.
_MISCUT = re.compile(r'[;\t|"]|(?<!\d),|,(?!\d)|^\S*\d +[-\d]')
_GUARD = re.compile(rb"'\s*[-=+@\t\r]")
_SAMPLE_LINES = 100
_LONGEST_LINE = 200 * MAX_COLUMNS
# What a spreadsheet would run, behind any apostrophes. A signed number or lone sign is harmless.
_FORMULA = re.compile(r"'*(\s*(?![+-]([\d.,]+([eE][+-]?\d+)?%?)?\s*$)[=+\-@]|[\t\r])")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    quote: str = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str], first_line: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not an empty line, with the number of the line on which it starts."""
        if self.delimiter == " ":
            lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
        taken: list[str] = []

        def recorded() -> Iterator[str]:
            for text in lines:
                taken.append(text)
                yield text

        line = first_line
        try:
            for row in self._rows(recorded(), strict=False):
                if len(taken) > 1:
                    # A cell of several lines must be well quoted, or it is really the rows below
                    # a stray quotation mark.
                    next(self._rows(taken, strict=True))
                if row:
                    yield line, row
                line += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                f"a quotation mark on line {line:,} is not closed, or a cell there is longer than "
                f"{csv.field_size_limit():,} characters: correct that line."
            ) from None

    def _rows(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def _guess_dialect(sample: list[str], delimiter: str | None) -> Dialect:
    """The dialect that cuts the first lines into the most even rows of the cleanest cells."""
    text = "".join(sample)
    single_quoted = re.findall(r"(?m)(?:^|[,;\t|]) ?'[^'\n]*'(?=[,;\t|]|$)", text)
    quote = "'" if '"' not in text and len(single_quoted) >= len(sample) / 2 else '"'
    candidates = [Dialect(mark, quote) for mark in (delimiter or DELIMITERS)]
    candidates += [
        replace(dialect, escape="\\")
        for dialect in candidates
        if dialect.delimiter != " " and (f"\\{dialect.delimiter}" in text or f"\\{quote}" in text)
    ]
    fits = [_fit(dialect, sample) for dialect in candidates]
    if not delimiter and _is_one_column(sample, max(fits)):
        return Dialect("\t", quote)
    return candidates[fits.index(max(fits))]


def _fit(dialect: Dialect, sample: list[str]) -> float:
    rows: list[list[str]] = []
    try:
        rows.extend(row for _, row in dialect.split(sample))
    except InputError:  # The sample may end inside a quoted cell.
        rows = rows or [line.split(dialect.delimiter) for line in sample]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    cells = [cell for row in rows for cell in row[:50]]
    clean = 1 - sum(bool(_MISCUT.search(cell)) for cell in cells) / len(cells)
    if dialect.delimiter == " ":
        # Spaces are common inside cells, so they must make a better case than other marks.
        numeric = any(re.fullmatch(r"[-+.,\deE]*\d", cell) for cell in cells)
        plausible = count > len(rows) / 2 and (numeric or len(rows[0]) == width)
        return count / len(rows) + clean - 0.3 if plausible else 0.0
    return count / len(rows) + clean if widths.total() > len(rows) / 4 else 0.0


def _is_one_column(sample: list[str], best_fit: float) -> bool:
    decimal_commas = "," not in sample[0] and all(
        re.fullmatch(r"-?\d*(,\d+)?\s*", line) for line in sample[1:]
    )
    return best_fit == 0 or (decimal_commas and not re.search(r"[;\t|]", sample[0]))


def read_delimited(
    text: bytes, notes: list[str], delimiter: str | None, header: bool | None
) -> TextGrid:
    if re.match(rb'\s*(\[\s*[{\[]|\{\s*"|<(\?xml|!doctype|html|table))', text, re.IGNORECASE):
        raise InputError("it holds JSON, XML or a web page: save the table as CSV.")
    line_count = _count_lines(text)
    if line_count > 2 * MAX_ROWS + SPARE_ROWS:  # Some exports put an empty line after each row.
        check_shape(line_count, 1)
    first_line = 1
    if hint := re.match(rb'"?sep=([ -~\t])"?[,;\t]*(\r\n?|\n)', text):
        delimiter, text, first_line = delimiter or hint[1].decode(), text[hint.end() :], 2
        line_count -= 1
    sample = _sample(text)
    dialect = _guess_dialect(sample, delimiter)
    if not delimiter and dialect.delimiter != "," and dialect.delimiter in "".join(sample):
        notes.append(f"Columns are separated by {DELIMITERS[dialect.delimiter]}.")
    if dialect.escape:
        notes.append("A backslash was taken to escape the character after it.")

    grid = regular_grid(text, dialect, line_count, first_line)
    if grid is None:
        rows = dialect.split(_short_lines(text), first_line)
        is_tabbed = dialect.delimiter == "\t"
        grid = TextGrid.of_rows(_with_every_column_named(rows, header, is_tabbed, notes))
        if is_tabbed:
            grid = _without_padding(grid, notes)
    columns = _without_guards(grid.columns, notes) if _GUARD.search(text) else grid.columns
    return replace(grid, columns=columns, delimiter=dialect.delimiter)


def regular_grid(
    text: bytes, dialect: Dialect, line_count: int, first_line: int
) -> TextGrid | None:
    """The fast path, for a file in which every line is a row and all rows are equally long."""
    quote = dialect.quote.encode()
    if dialect.delimiter == " " or dialect.escape or (quote in text and b" " + quote in text):
        return None
    width = len(next(dialect.split(_short_lines(text)))[1])
    check_shape(0, width)
    if text.count(dialect.delimiter.encode()) < line_count * (width - 1):
        return None
    if not re.search(rb"\n\r?\n|\r\r", text[:MEGABYTE]):
        check_shape(line_count - SPARE_ROWS, width)
    names = [str(column) for column in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=8 * MEGABYTE, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter, quote_char=dialect.quote, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != line_count:
        return None
    columns = table.columns
    del table
    for position, column in enumerate(columns):
        columns[position] = pc.utf8_trim_whitespace(column)
    return TextGrid(columns, first_line + np.arange(line_count), np.full(line_count, width))


def _count_lines(text: bytes) -> int:
    """Empty lines at the end do not count."""
    end = len(text) - (len(text[-1000:]) - len(text[-1000:].rstrip(b"\r\n")))
    ends = text.count(b"\n", 0, end)
    if b"\r" in text:
        ends += text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end)
    return ends + 1


def _short_lines(text: bytes) -> Iterator[str]:
    for number, line in enumerate(lines_of(text), start=1):
        if len(line) > _LONGEST_LINE:
            raise InputError(
                f"line {number:,} is longer than a row within the limit of {MAX_COLUMNS:,} "
                "columns: save fewer columns, with one row on each line."
            )
        yield line


def _sample(text: bytes) -> list[str]:
    sample: list[str] = []
    size = 0
    for line in _short_lines(text):
        if line.strip():
            sample.append(line)
            size += len(line)
        if len(sample) == _SAMPLE_LINES or (size > MEGABYTE / 4 and len(sample) > 5):
            break
    if not sample:
        raise InputError("it is empty: export the table again.")
    return [line for line in sample if not line.startswith(("#", "```"))] or sample


def _with_every_column_named(
    rows: Iterator[tuple[int, list[str]]], header: bool | None, is_tabbed: bool, notes: list[str]
) -> Iterable[tuple[int, list[str]]]:
    """Mends a header that is one name short, as R writes one above its row names."""
    head = list(islice(rows, _SAMPLE_LINES))
    cells = [row for _, row in head]
    width = Counter(map(len, cells[len(cells) // 2 :])).most_common(1)[0][0]
    top = next(at for at, row in enumerate(cells) if len(row) == width)
    names, below = cells[top - 1], [row for row in cells[top:] if len(row) == width]
    if (
        header is False
        or not (top and len(names) == width - 1 > 1 and len(below) > 1)
        or not all(re.search(r"[^\W\d]", name) for name in names)
        # Every row ends with the delimiter, or has a doubled tab.
        or not any(row[-1].strip() for row in below)
        or (is_tabbed and all(row.count("") == 1 for row in below))
        # It is a remark above a full header.
        or (_are_names(below[0]) and any(map(VALUE.fullmatch, below[1])))
    ):
        return chain(head, rows)
    first, last = ([row[end].strip() for row in below] for end in (0, -1))
    if len(set(first)) == len(first) and _likeness_to_names(first):
        names.insert(0, "row_name")
        taken = "their first cell was read as a row name"
    elif _likeness_to_names(first) != _likeness_to_names(last):
        at_start = _likeness_to_names(first) > _likeness_to_names(last)
        names.insert(0 if at_start else width, f"column_{1 if at_start else width}")
        taken = f"the {'first' if at_start else 'last'} column was taken to be the one without"
    else:
        raise InputError(
            f"its header has {width - 1:,} names where line {head[top][0]:,} has {width:,} cells, "
            "and it is not known which column lacks one: add the name, or put quotation marks "
            "around values that hold the delimiter."
        )
    notes.append(f"The header has one cell fewer than the rows, so {taken}.")
    return chain(head, rows)


def _are_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(map(VALUE.fullmatch, cells))


def _likeness_to_names(cells: list[str]) -> int:
    """What is left unnamed is an id or a class: likeliest words, and least likely fractions."""
    if not holds_values(cells):
        return 2
    return 0 if any(re.fullmatch(r"-?\d*[.,]\d+", cell) for cell in cells) else 1


def _without_padding(grid: TextGrid, notes: list[str]) -> TextGrid:
    """Takes out tabs that were doubled to line the columns up.

    That is proved where each row that reaches past the table has just the table's number of cells.
    """
    filled = np.column_stack([pc.binary_length(cells).to_numpy() > 0 for cells in grid.columns])
    counts = filled.sum(axis=1)
    width = counts.max()
    padded = filled[:, width:].any(axis=1)
    if not padded.any() or (counts[padded] < width).any():
        return grid
    # With a column of blanks that all rows share, one whose last cell is blank looks unpadded.
    others = ~padded & (counts > 1)
    if not filled[counts > 1, :width].any(axis=0).all() and (counts[others] < width).any():
        return grid
    places = np.tile(np.arange(width), (len(grid), 1))
    places[padded] = np.nonzero(filled[padded])[1].reshape(-1, width)
    cells = pa.chunked_array(chunk for column in grid.columns for chunk in column.chunks)
    columns = [cells.take(place * len(grid) + np.arange(len(grid))) for place in places.T]
    notes.append(f"Tabs in a row were read as one in {counted(int(padded.sum()), 'line')}.")
    return TextGrid(columns, grid.lines, np.minimum(grid.lengths, width))


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _without_guards(columns: list[pa.ChunkedArray], notes: list[str]) -> list[pa.ChunkedArray]:
    """The reverse of `guarded`."""
    result, example = [], None
    for column in columns:
        marked = column.filter(pc.starts_with(column, "'")).unique().to_pylist()
        guards = [text for text in marked if _FORMULA.match(text[1:])]
        # Where each has a closing apostrophe too, they are quotation marks.
        if not all(text.endswith("'") for text in guards):
            example = example or guards[0][1:]
            bare = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(column, 1))
            column = pc.if_else(pc.is_in(column, pa.array(guards)), bare, column)
        result.append(column)
    if example:
        notes.append(
            f"The apostrophe that keeps text such as {quoted(example)} from being a formula was "
            "taken off."
        )
    return result

"""CSV, TSV and their relatives."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tfs_core.errors import InputError
from tfs_core.files.decoding import lines_of
from tfs_core.files.dialects import DELIMITERS, Dialect, guess_dialect
from tfs_core.files.formulas import without_guards
from tfs_core.files.grid import SPARE_ROWS, Grid
from tfs_core.files.limits import MAX_COLUMNS, MAX_ROWS, MEGABYTE, check_shape

_GUARD = re.compile(rb"'\s*[-=+@\t\r]")
_SAMPLE_LINES = 100
_LONGEST_LINE = 200 * MAX_COLUMNS


def read_delimited(
    text: bytes, notes: list[str], delimiter: str | None, header: bool | None
) -> Grid:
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
    dialect = guess_dialect(sample, delimiter)
    if not delimiter and dialect.delimiter != "," and dialect.delimiter in "".join(sample):
        notes.append(f"Columns are separated by {DELIMITERS[dialect.delimiter]}.")
    if dialect.escape:
        notes.append("A backslash was taken to escape the character after it.")

    grid = regular_grid(text, dialect, line_count, first_line) or Grid.of_rows(
        _with_named_row_names(dialect.split(_short_lines(text), first_line), header, notes)
    )
    columns = without_guards(grid.columns, notes) if _GUARD.search(text) else grid.columns
    return replace(grid, columns=columns, delimiter=dialect.delimiter)


def regular_grid(text: bytes, dialect: Dialect, line_count: int, first_line: int) -> Grid | None:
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
    return Grid(columns, first_line + np.arange(line_count), np.full(line_count, width))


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


def _with_named_row_names(
    rows: Iterator[tuple[int, list[str]]], header: bool | None, notes: list[str]
) -> Iterable[tuple[int, list[str]]]:
    """R writes row names as a first column, and no cell above them in the header."""
    head = list(islice(rows, _SAMPLE_LINES))
    names, *below = (row for _, row in head)
    if (
        header is not False
        and len(names) > 1
        and all(re.search(r"[^\W\d]", name) for name in names)
        and len({row[0] for row in below}) == len(below) > 1
        and all(len(row) == len(names) + 1 for row in below)
        and any(row[-1].strip() for row in below)
    ):
        names.insert(0, "row_name")
        notes.append(
            "The header has one cell fewer than the rows, so their first cell was read as a "
            "row name."
        )
    return chain(head, rows)

"""A file's cells as text, before header or types are known, and transposing them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.arrays import Ints
from tfs_core.errors import InputError
from tfs_core.files.headers import holds_values
from tfs_core.files.limits import MAX_ROWS, check_shape
from tfs_core.wording import counted

SPARE_ROWS = 200
"""Room beyond the row limit for titles, header and footnotes."""
_BLOCK_CELLS = 500_000
_FEATURE = re.compile(
    r"(?i)(gene|probe|protein|feature|variable|otu)s?([\W_]?(id|name|symbol))?|id_ref"
)
_SAMPLE = re.compile(r"(?i)(sample|patient|subject|gsm|tcga)[\W_]*\d.*")
_LOOKED_AT = 50
LOOKS_TRANSPOSED = (
    "The file seems to have a column for each sample and a row for each feature. If so, "
    "transpose it."
)


@dataclass(frozen=True)
class TextGrid:
    columns: list[pa.ChunkedArray]
    """Trimmed text, all of one length. A cell that the file lacks is empty."""
    lines: Ints
    """Each row's line in the file, for messages."""
    lengths: Ints
    """How many cells each row has in the file."""
    delimiter: str | None = None
    """None unless the file is delimited text."""

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[int, Sequence[str]]]) -> TextGrid:
        """From `(line, cells)` pairs, refusing as soon as they pass the limits."""
        lines: list[int] = []
        lengths: list[int] = []
        blocks: list[list[pa.Array]] = []
        cells: list[str] = []
        first = width = 0
        for line, row in rows:
            lines.append(line)
            lengths.append(len(row))
            cells.extend(row)
            if len(row) > width or len(cells) >= _BLOCK_CELLS or len(lines) > MAX_ROWS:
                width = max(width, len(row))
                check_shape(len(lines) - SPARE_ROWS, width)
            if len(cells) >= _BLOCK_CELLS:
                blocks.append(_by_column(cells, lengths[first:], len(lines), width))
                cells, first = [], len(lines)
        if cells:
            blocks.append(_by_column(cells, lengths[first:], len(lines), width))
        # Rows below may be longer than any in an earlier block.
        blanks = [pa.repeat("", len(block[0])) for block in blocks]
        columns = [
            pa.chunked_array(
                block[column] if column < len(block) else blank
                for block, blank in zip(blocks, blanks, strict=True)
            )
            for column in range(width)
        ]
        return cls(columns, np.array(lines, dtype=np.int64), np.array(lengths, dtype=np.int64))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> TextGrid:
        columns = [
            pa.chunked_array([[name], pa.array(column.astype("str"), pa.string()).fill_null("")])
            for name, column in frame.items()
        ]
        return cls(columns, 1 + np.arange(len(frame) + 1), np.full(len(frame) + 1, len(columns)))

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints) -> TextGrid:
        """Copies no text where the rows, which rise, are adjacent."""
        adjacent = len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1
        columns = [c.slice(rows[0], len(rows)) if adjacent else c.take(rows) for c in self.columns]
        return TextGrid(columns, self.lines[rows], self.lengths[rows], self.delimiter)

    def cells(self, rows: Ints) -> list[list[str]]:
        if not len(rows):
            return []
        columns = [column.to_pylist() for column in self.take(rows).columns]
        return [list(row) for row in zip(*columns, strict=True)]

    def filled(self) -> Ints:
        """How many cells of each row hold something."""
        counts = np.zeros(len(self), dtype=np.int64)
        for column in self.columns:
            counts += pc.binary_length(column).to_numpy() > 0
        return counts


def _by_column(
    cells: list[str], lengths: list[int], rows_so_far: int, width: int
) -> list[pa.Array]:
    check_shape(rows_so_far - SPARE_ROWS, width)
    text = pc.utf8_trim_whitespace(pa.array([*cells, ""], pa.string()))
    starts = np.cumsum(lengths) - lengths
    counts = np.array(lengths)
    return [
        text.take(np.where(column < counts, starts + column, len(cells))) for column in range(width)
    ]


def transposed(grid: TextGrid, notes: list[str]) -> TextGrid:
    """Without the titles and footnotes, which would become columns."""
    filled = grid.filled()
    full = np.flatnonzero(filled > 1)
    if not len(full):
        raise InputError("it has only one column, so it cannot be transposed: name the delimiter.")
    rows = full[0] + np.flatnonzero(filled[full[0] : full[-1] + 1])
    if skipped := np.count_nonzero(filled) - len(rows):
        notes.append(f"Skipped {counted(int(skipped), 'row')} above or below the table.")
    width, height = len(rows), len(grid.columns)
    check_shape(height - 1, width)
    if len(short := grid.lines[rows][grid.lengths[rows] < grid.lengths[rows[0]]]):
        raise InputError(
            f"line {short[0]:,} has fewer cells than the first, and it is not known which sample "
            "lacks one: correct that line."
        )
    chunks = [chunk for column in grid.take(rows).columns for chunk in column.chunks]
    cells = pa.concat_arrays(chunks)
    columns = [
        pa.chunked_array([cells.take(np.arange(height) * width + at)]) for at in range(width)
    ]
    notes.append("The table was transposed: each column of the file is now a row.")
    return TextGrid(columns, 1 + np.arange(height), np.full(height, width), grid.delimiter)


def names_features(grid: TextGrid) -> bool:
    """Whether the first row of a transposed grid is names, though most are numbers of genes."""
    [first] = grid.cells(np.arange(1))
    codes = [cell for cell in first[1:] if cell.isdecimal()]
    return len(set(codes)) == len(codes) > len(first) / 2 and not holds_values(first[:1])


def note_if_transposed(names: list[str], body: TextGrid, notes: list[str]) -> None:
    """The first column must name the rows, and something must say that these are features."""
    if len(names) < 5 or len(body) < 2:
        return
    edges = np.unique(np.r_[0:_LOOKED_AT, -_LOOKED_AT:0] % len(body))
    corner = TextGrid(body.columns[:_LOOKED_AT], body.lines, body.lengths).cells(edges)
    numeric = [holds_values(row[1:]) for row in corner]
    if 2 * sum(numeric) < len(corner) or holds_values([row[0] for row in corner]):
        return
    classes = any(
        not is_numeric and all(row) and 2 <= len(set(row[1:])) <= len(row) / 2
        for row, is_numeric in zip(corner, numeric, strict=True)
    )
    samples = 2 * sum(bool(_SAMPLE.fullmatch(name)) for name in names) > len(names)
    labelled = any(row[0].lower() in ("class", "label", "outcome", "y") for row in corner)
    if (classes or samples or labelled or _FEATURE.fullmatch(names[0])) and (
        pc.count_distinct(body.columns[0]).as_py() > 0.8 * len(body)
    ):
        notes.append(LOOKS_TRANSPOSED)

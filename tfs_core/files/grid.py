"""A file's cells as text, before anything is known about header or types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.arrays import Ints
from tfs_core.files.limits import MAX_ROWS, check_shape

SPARE_ROWS = 200
"""Room beyond the row limit for titles, header and footnotes."""
_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class Grid:
    columns: list[pa.ChunkedArray]
    """Trimmed text, all of one length. A cell that the file lacks is empty."""
    lines: Ints
    """Each row's line in the file, for messages."""
    lengths: Ints
    """How many cells each row has in the file."""
    delimiter: str | None = None
    """None unless the file is delimited text."""

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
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
    def of_frame(cls, frame: pd.DataFrame) -> Grid:
        columns = [
            pa.chunked_array([[name], pa.array(column.astype("str"), pa.string()).fill_null("")])
            for name, column in frame.items()
        ]
        return cls(columns, 1 + np.arange(len(frame) + 1), np.full(len(frame) + 1, len(columns)))

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints) -> Grid:
        """Copies no text where the rows, which rise, are adjacent."""
        adjacent = len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1
        columns = [c.slice(rows[0], len(rows)) if adjacent else c.take(rows) for c in self.columns]
        return Grid(columns, self.lines[rows], self.lengths[rows], self.delimiter)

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

"""Tables with a column for each sample, as gene tables come."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfs_core.errors import InputError
from tfs_core.files.grid import Grid
from tfs_core.files.headers import holds_values
from tfs_core.files.limits import check_shape
from tfs_core.wording import counted

_FEATURE = re.compile(
    r"(?i)(gene|probe|protein|feature|variable|otu)s?([\W_]?(id|name|symbol))?|id_ref"
)
_SAMPLE = re.compile(r"(?i)(sample|patient|subject|gsm|tcga)[\W_]*\d.*")
_LOOKED_AT = 50
LOOKS_TRANSPOSED = (
    "The file seems to have a column for each sample and a row for each feature. If so, "
    "transpose it."
)


def transposed(grid: Grid, notes: list[str]) -> Grid:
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
    return Grid(columns, 1 + np.arange(height), np.full(height, width), grid.delimiter)


def names_features(grid: Grid) -> bool:
    """Whether the first row of a transposed grid is names, though most are numbers of genes."""
    [first] = grid.cells(np.arange(1))
    codes = [cell for cell in first[1:] if cell.isdecimal()]
    return len(set(codes)) == len(codes) > len(first) / 2 and not holds_values(first[:1])


def note_if_transposed(names: list[str], body: Grid, notes: list[str]) -> None:
    """The first column must name the rows, and something must say that these are features."""
    if len(names) < 5 or len(body) < 2:
        return
    edges = np.unique(np.r_[0:_LOOKED_AT, -_LOOKED_AT:0] % len(body))
    corner = Grid(body.columns[:_LOOKED_AT], body.lines, body.lengths).cells(edges)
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

"""MATLAB .mat files up to version 7: variables with as many rows, side by side, as one table.

A file is measured before it is loaded, since SciPy allocates whatever an array declares.
"""

import io
import math
import re
import struct
import warnings
import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from tfs_core.errors import InputError
from tfs_core.files.limits import MAX_BYTES, check_bytes, check_cells, check_shape
from tfs_core.files.table import unique_names
from tfs_core.wording import listing, quoted

_VERSION_4 = re.compile(rb"(?s)[\0-\x34]\0\0\0.{8}[\0\1]\0\0\0[\2-\x40]\0\0\0[A-Za-z]")
_VERSION_4_BIG_ENDIAN = re.compile(rb"(?s)\0\0[\3\4].{9}\0\0\0[\0\1]\0\0\0[\2-\x40][A-Za-z]")

Blocks = list[np.ndarray]
"""A variable's matrices: one, or one for each cell of a cell array."""
_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CONTAINERS, _OPAQUE = {1, 2, 3}, 17  # Array classes: cell, struct and object; MATLAB's own types.
_MAX_ARRAYS = 500_000


def is_matlab(content: bytes) -> bool:
    """Version 4 has no signature, but starts with a small type code, a shape and a name."""
    version_4 = _VERSION_4.match(content) or _VERSION_4_BIG_ENDIAN.match(content)
    return bool(version_4) or content[124:128] in (b"\0\1IM", b"\1\0MI", b"\0\2IM")


def matlab_matrices(content: bytes) -> list[str]:
    """The variables that a table can be built around, where there is a choice."""
    variables = _load(content)[0]
    names = [name for name, blocks in variables.items() if min(blocks[0].shape) > 1]
    return names if len(names) > 1 else []


def read_matlab(content: bytes, notes: list[str], matrix: str | None) -> pd.DataFrame:
    variables, left_out = _load(content)
    if not variables:
        raise InputError(
            "it holds no numeric matrix: save a MATLAB table with writetable as CSV, or its "
            "columns as plain arrays."
        )
    main = matrix or max(variables, key=lambda name: sum(b.size for b in variables[name]))
    heights = _heights(main, variables, notes)
    columns: list[tuple[str, np.ndarray]] = []
    for name, blocks in variables.items():
        stacked = _stacked(blocks, heights)
        # A second matrix is another data set if the user chose between them.
        if stacked is None or (matrix and name != matrix and stacked.shape[1] > 1):
            left_out.append(name)
            continue
        check_shape(len(stacked), len(columns) + stacked.shape[1])
        for number, column in enumerate(stacked.T, start=1):
            columns.append((f"{name}_{number}" if stacked.shape[1] > 1 else name, column))
    if not columns:
        raise InputError(f"the cells of {quoted(main)} differ in width: save each to its own file.")
    # Labels go last, as in most tables.
    columns.sort(key=lambda column: column[0] in variables)
    if len(heights) > 1:
        columns.insert(0, ("cell", np.repeat(np.arange(1, len(heights) + 1), heights)))
        notes.append(f"The {len(heights):,} cells were stacked; the column 'cell' numbers them.")
    if left_out:
        notes.append(
            f"Left out {listing(left_out)}, which do not go with the rows of {quoted(main)}."
        )
    names = unique_names([name for name, _ in columns], notes)
    return pd.DataFrame({name: _widened(c) for name, (_, c) in zip(names, columns, strict=True)})


def _load(content: bytes) -> tuple[dict[str, Blocks], list[str]]:
    """The variables that hold matrices, and the names of the others."""
    if content[124:128] == b"\0\2IM":
        raise InputError("it is a MATLAB 7.3 file: save it again with save(..., '-v7').")
    if 0 not in content[:4]:
        _check_size(content)
    with warnings.catch_warnings(action="ignore"):
        loaded = scipy.io.loadmat(io.BytesIO(content))
    found = {
        name: _blocks(value)
        for variable, whole in loaded.items()
        if not variable.startswith("__")
        for name, value in _fields(variable, whole)
    }
    return {n: blocks for n, blocks in found.items() if blocks}, [n for n in found if not found[n]]


def _fields(name: str, value: object) -> Iterator[tuple[str, object]]:
    """A struct's fields, as if they were variables."""
    if type(value) is np.ndarray and value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}.{field}", value[field].item())
    else:
        yield name, value


def _blocks(value: object) -> Blocks:
    if type(value) is np.ndarray and value.dtype.kind == "O" and value.size:
        cells = [_matrix(cell) for cell in value.ravel(order="F")]
        blocks = [cell for cell in cells if cell is not None]
        if len(blocks) < len(cells):
            return []
        if all(block.size <= 1 for block in blocks):  # One label or number in each cell.
            items = [block.item() if block.size else None for block in blocks]
            return [np.array(items, dtype=object).reshape((len(value), -1), order="F")]
        return blocks
    matrix = _matrix(value)
    return [matrix] if matrix is not None and matrix.size else []


def _matrix(value: object) -> np.ndarray | None:
    if isinstance(value, scipy.sparse.spmatrix | scipy.sparse.sparray):
        check_shape(*value.shape)
        sparse = value.tocsc()
        sparse.check_format()
        value = sparse.toarray()
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.kind == "U":
        return np.char.strip(value).reshape(-1, 1).astype(object)
    return value if value.dtype.kind in "biuf" and value.ndim == 2 else None


def _heights(main: str, variables: dict[str, Blocks], notes: list[str]) -> list[int]:
    """Rows per block. Samples run along whichever side of the main matrix the labels match."""
    down, across = ([block.shape[axis] for block in variables[main]] for axis in (0, 1))
    vectors = [
        [block.size for block in blocks]
        for blocks in variables.values()
        if all(min(block.shape) <= 1 for block in blocks)
        # Texts that never repeat are the names of features, not labels.
        and not (blocks[0].dtype.kind == "O" and len(set(blocks[0].flat)) == blocks[0].size)
    ]
    if down in vectors or across not in vectors:
        return down
    if max(down) > 1:
        notes.append(f"{quoted(main)} was transposed, as its columns match the labels.")
    return across


def _stacked(blocks: Blocks, heights: list[int]) -> np.ndarray | None:
    for turned in (blocks, [block.T for block in blocks]):
        filled = [block for block in turned if block.size]
        if [len(b) for b in turned] == heights and len({b.shape[1] for b in filled}) == 1:
            return np.vstack(filled) if len(filled) > 1 else filled[0]
    return None


def _widened(column: np.ndarray) -> np.ndarray | pd.Series:
    """MATLAB stores a matrix in the narrowest type that holds it."""
    if column.dtype.kind == "O":
        return pd.Series(column.tolist())
    return column.astype(np.float64 if column.dtype.kind == "f" else np.int64)


def _check_size(content: bytes) -> None:
    order = "<" if content[126:128] == b"IM" else ">"
    size = cells = arrays = 0
    for kind, data in _elements(memoryview(content)[_HEADER_BYTES:], order):
        variables = [(kind, data)]
        if kind == _COMPRESSED:
            inflated = zlib.decompressobj().decompress(data, MAX_BYTES - size + 1)
            size += len(inflated)
            check_bytes(size)
            variables = list(_elements(memoryview(inflated), order))
        for category, shape in _arrays(iter(variables), order):
            cells += math.prod(shape)
            arrays += math.prod(shape) if category in _CONTAINERS else 0
            check_cells(cells)
            if arrays > _MAX_ARRAYS:
                raise InputError(
                    f"its cell arrays have more than the limit of {_MAX_ARRAYS:,} cells: save the "
                    "data as numeric matrices."
                )


def _arrays(
    elements: Iterator[tuple[int, memoryview]], order: str
) -> Iterator[tuple[int, tuple[int, ...]]]:
    """The class and shape of each array, and of those within it."""
    for kind, data in elements:
        if kind == _MATRIX and len(data):
            parts = _elements(data, order)
            category = struct.unpack_from(f"{order}I", next(parts)[1])[0] & 0xFF
            if category != _OPAQUE:
                sizes = next(parts)[1]
                yield category, struct.unpack(f"{order}{len(sizes) // 4}I", sizes)
            yield from _arrays(parts, order)
        elif kind not in _DATA_TYPES | {_MATRIX}:
            raise ValueError(f"unknown data type {kind}")  # SciPy would crash on it.


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        if kind >> 16:  # A small element shares its eight bytes with its tag.
            yield kind & 0xFFFF, data[position + 4 : position + 4 + (kind >> 16)]
            position += 8
        else:
            yield kind, data[position + 8 : position + 8 + size]
            position += 8 + size + (0 if kind == _COMPRESSED else -size % 8)

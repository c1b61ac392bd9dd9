"""Measure a MATLAB 5 file before it is loaded: SciPy allocates whatever an array declares."""

import math
import struct
import zlib
from collections.abc import Iterator

from tfs_core.errors import InputError
from tfs_core.files.limits import MAX_BYTES, check_bytes, check_cells

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CONTAINERS, _OPAQUE = {1, 2, 3}, 17  # Array classes: cell, struct and object; MATLAB's own types.
_MAX_ARRAYS = 500_000


def check_matlab_size(content: bytes) -> None:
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

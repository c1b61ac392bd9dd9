"""How large a table may be. Readers check what a file declares before they allocate for it."""

from tfs_core.errors import InputError

MEGABYTE = 2**20
MAX_BYTES = 200 * MEGABYTE
"""Of a file, after decompression."""
MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 50_000_000
"""Rows times columns, the zeros that a sparse file leaves out included."""


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"it holds more than the limit of {limit // MEGABYTE:,} MB, counted after "
            "decompression: save a sample of its rows, or fewer columns."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has more than the limit of {MAX_ROWS:,} rows: save a sample of them.")
    if columns > MAX_COLUMNS:
        raise InputError(
            f"it has more than the limit of {MAX_COLUMNS:,} columns: save fewer of them."
        )
    check_cells(rows * columns, max_cells)


def check_cells(cells: int, limit: int = MAX_CELLS) -> None:
    if cells > limit:
        raise InputError(
            f"it has more than the limit of {limit:,} cells (rows × columns): save a sample "
            "of its rows, or fewer columns."
        )

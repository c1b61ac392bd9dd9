"""Bytes in, a `Table` out."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.files.column_types import is_number_type, is_readable, read_numbers
    from tfs_core.files.reading import Table, list_sheets, read_table
else:
    __getattr__ = lazy_face(__name__)

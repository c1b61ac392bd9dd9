"""Columns that no analysis uses pass through to an export as their file spells them."""

import pandas as pd

from tfs_core.domains.domains import Domains
from tfs_core.domains.row_numbers import ROW_NUMBER
from tfs_core.domains.spelling import column_key
from tfs_core.files.table import Table


def unused_as_written(table: Table, d: Domains, also_used: str | None = None) -> pd.DataFrame:
    """The table's frame, in which `NA` and `1.50` stay so wherever `d` has no use for them."""
    options = d.options
    used = [*d.features, d.label, d.group, d.time, also_used, *options["match_columns"]]
    used += [name for columns in options["edits"].values() for name in columns]
    # As text, a row number would no longer be known for one.
    used += [name for name, reason in d.left_out.items() if reason == ROW_NUMBER]
    keys = {column_key(str(name)) for name in used if name is not None}
    return table.as_written(name for name in table.written if column_key(name) not in keys)

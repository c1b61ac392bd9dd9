"""Columns that no analysis uses pass through to an export as their file spells them."""

import pandas as pd
from pandas.api.types import is_string_dtype

from tfs_core.domains.domains import Domains
from tfs_core.domains.identifiers import IDENTIFIER, named_like_identifier
from tfs_core.domains.row_numbers import ROW_NUMBER
from tfs_core.domains.spelling import column_key
from tfs_core.files.column_types import is_readable
from tfs_core.files.table import Table


def unused_as_written(table: Table, d: Domains, also_used: str | None = None) -> pd.DataFrame:
    """The table's frame, in which `NA` and `1.50` stay so wherever `d` has no use for them."""
    options = d.options
    used = [*d.features, d.label, d.group, also_used, *options["match_columns"]]
    used += [name for columns in options["edits"].values() for name in columns]
    # As text, a row number would no longer be known for one.
    used += [name for name, reason in d.left_out.items() if reason == ROW_NUMBER]
    keys = {column_key(str(name)) for name in used if name is not None}
    return table.as_written(name for name in table.written if column_key(name) not in keys)


def id_column(d: Domains, rows: pd.DataFrame) -> str | None:
    """The user's own name for each of these target rows: a column that no model learns from."""
    learned = {column_key(str(name)) for name in (*d.features, d.label)}
    rows = rows.loc[:, ~rows.columns.duplicated()]
    others = [name for name in rows if column_key(str(name)) not in learned]
    others = [name for name in others if is_readable(rows[name]) and rows[name].notna().any()]
    named = [name for name in others if named_like_identifier(str(name))]
    known = [n for n in others if n == d.group or d.left_out.get(n) in (IDENTIFIER, ROW_NUMBER)]
    distinct = [name for name in others if rows[name].is_unique]
    texts = [name for name in distinct if is_string_dtype(rows[name])]
    return min([*named, *known, *texts], key=lambda name: name not in distinct, default=None)

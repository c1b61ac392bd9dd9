"""The user's own ids for target rows: to find a row again, and to name it in a result."""

import pandas as pd
from pandas.api.types import is_string_dtype

from tfs_core.domains.domains import Domains
from tfs_core.domains.identifiers import IDENTIFIER, named_like_identifier
from tfs_core.domains.row_numbers import ROW_NUMBER
from tfs_core.domains.spelling import column_key
from tfs_core.files.column_types import is_readable


def key_columns(d: Domains) -> list[str]:
    """Those that find a target row again. Any will do that tells all rows apart."""
    return [name for name in _candidates(d, d.given_target) if is_key(d.given_target[name])]


def id_column(d: Domains, rows: pd.DataFrame) -> str | None:
    """The one that names these rows to a reader. It may repeat, but is never a measurement."""
    rows, features = rows.loc[:, ~rows.columns.duplicated()], _feature_keys(d)
    others = [name for name in _candidates(d, rows) if column_key(str(name)) not in features]
    named = [name for name in others if named_like_identifier(str(name))]
    known = [n for n in others if n == d.group or d.left_out.get(n) in (IDENTIFIER, ROW_NUMBER)]
    distinct = [name for name in others if rows[name].is_unique]
    texts = [name for name in distinct if is_string_dtype(rows[name])]
    return min([*named, *known, *texts], key=lambda name: name not in distinct, default=None)


def is_key(column: pd.Series) -> bool:
    return is_readable(column) and not column.hasnans and column.is_unique


def _candidates(d: Domains, rows: pd.DataFrame) -> list[str]:
    """Columns named like an id, then the others that no model learns from."""
    features, label = _feature_keys(d), column_key(str(d.label))
    names = [name for name in rows if column_key(str(name)) != label]
    named = [name for name in names if named_like_identifier(str(name))]
    spare = [name for name in names if name not in named and column_key(str(name)) not in features]
    return [name for name in (*named, *spare) if is_readable(rows[name]) and rows[name].count()]


def _feature_keys(d: Domains) -> set[str]:
    return {column_key(str(name)) for name in d.features}

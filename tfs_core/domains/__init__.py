"""Tables in, `Domains` out: matching, column types and advice."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.domains.columns import applicable_options
    from tfs_core.domains.domains import Domains, check_domains
    from tfs_core.domains.features import left_out_notes
    from tfs_core.domains.guessing import (
        guess_date_column,
        guess_label,
        guess_number,
        guess_split_column,
        guess_threshold,
        unchanged_columns,
    )
    from tfs_core.domains.options import TARGET as TARGET_TABLE
    from tfs_core.domains.overview import class_balance, column_table, describe
    from tfs_core.domains.picking import pick_sources, was_picked
    from tfs_core.domains.recipe import Recipe, Sides, arrange, build_domains
    from tfs_core.domains.sheet import add_labels, label_sheet
    from tfs_core.domains.spelling import natural_order, unify, value_key
    from tfs_core.domains.splitting import rows_by_value
else:
    __getattr__ = lazy_face(__name__)

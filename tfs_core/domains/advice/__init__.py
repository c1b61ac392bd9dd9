"""Warnings of what may make a result meaningless, each with its cure where there is one."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from tfs_core.domains.advice import columns, rows
from tfs_core.domains.advice.warning import Advice, shortened

if TYPE_CHECKING:
    from tfs_core.domains.domains import Domains

__all__ = ["Advice", "advise"]

_CHECKS = (
    rows.unlabelled,
    rows.set_aside,
    rows.classes,
    columns.unmatched_columns,
    columns.identifiers,
    columns.giveaways,
    columns.missing_codes,
    columns.other_units,
    columns.unshared_categories,
    columns.letter_case,
    columns.empty_features,
    rows.copies,
)


def advise(d: Domains) -> list[Advice]:
    found = (advice for check in _CHECKS for advice in check(d))
    kinds = groupby(found, lambda advice: advice.kind)
    return [advice for _, of_a_kind in kinds for advice in shortened(list(of_a_kind))]

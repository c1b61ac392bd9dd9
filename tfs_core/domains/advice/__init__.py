"""Warnings of what may make a result meaningless, each with its cure where there is one."""

from itertools import groupby
from typing import TYPE_CHECKING

from tfs_core.domains.advice import amounts, columns, rows
from tfs_core.domains.advice.warning import Advice, shortened
from tfs_core.domains.matched import Matched

__all__ = ["Advice", "advise"]

_OF_THE_LABEL = (
    rows.unlabelled,
    rows.classes,
    amounts.missing_code,
    amounts.other_units,
    amounts.skewed,
    columns.giveaways,
)
_OF_ANY_DATA = (
    rows.set_aside,
    columns.unmatched_columns,
    columns.renamed_in_one_source,
    columns.identifiers,
    columns.missing_codes,
    columns.other_units,
    columns.unshared_categories,
    columns.letter_case,
    columns.empty_features,
    rows.copies,
)


def advise(d: Matched) -> list[Advice]:
    checks = _OF_ANY_DATA if d.label is None else (*_OF_THE_LABEL, *_OF_ANY_DATA)
    found = (advice for check in checks for advice in check(d))
    kinds = groupby(found, lambda advice: advice.kind)
    return [advice for _, of_a_kind in kinds for advice in shortened(list(of_a_kind))]

"""Results by name, as every export takes them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tfs_core.analyses import ANALYSES
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import InputError
from tfs_core.result import Result


def checked_results(domains: Domains, results: Any) -> dict[str, Result]:
    """`{name: result}`, also from a single result or None."""
    check_domains(domains, needs_label=False)
    if not isinstance(results, Mapping):
        results = {} if results is None else {getattr(results, "kind", ""): results}
    for name, result in results.items():
        if not isinstance(result, Result) or getattr(result, "kind", None) not in ANALYSES:
            raise InputError(
                f"A {type(result).__name__} cannot be exported: give what a function such as "
                "select_source or compare returned."
            )
        if not isinstance(name, str):
            raise InputError(f"A result is named {name!r}: name each with a text.")
        if not result.is_of(domains):
            raise InputError(f"The result {name!r} is of other data: give its own domains.")
    return dict(results)


def distinct_results(results: Mapping[str, Result]) -> dict[str, Result]:
    """In the order of `ANALYSES`, without a result that only repeats an earlier one."""
    order = list(ANALYSES)
    distinct: dict[str, Result] = {}
    for name, result in sorted(results.items(), key=lambda item: order.index(item[1].kind)):
        if not any(
            other.kind == result.kind
            and (other.settings, other.summary) == (result.settings, result.summary)
            for other in distinct.values()
        ):
            distinct[name] = result
    return distinct


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """An overview with a named index as a column, and without a column of notes that has none."""
    table = table.reset_index(drop=not any(table.index.names))
    return table.drop(columns="note") if "note" in table and not table["note"].any() else table

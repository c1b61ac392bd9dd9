"""A mend in the user's words and units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.borrowing.mends import Account, Mend, recoded
from tfs_core.borrowing.seams import POSITION, SOURCE, TIME, Part, markers
from tfs_core.problem.problem import BothDomains


class Named(NamedTuple):
    kind: str
    feature: str | None
    rule: str
    action: str
    exception: str
    """To follow "but for"."""


def name_mends(account: Account, problem: BothDomains) -> list[Named]:
    """Each in the terms of the source as the earlier ones left it."""
    return [_name_mend(mend, recoded(problem, account[:n])) for n, mend in enumerate(account)]


def past_in_words(window: Account, problem: BothDomains) -> str:
    """How far back the source is worth using. Empty without a time."""
    if problem.clock is None:
        return ""
    if not window:
        return "All of the source's time is worth using."
    old = window[0].part
    assert old is not None
    share = 1 - window[0].rows(problem).mean()
    return (
        f"The rows {name_part(old.rest, problem)}, {share:.0%} of the source, suit the target "
        "best: auto leans on those."
    )


def _name_mend(mend: Mend, problem: BothDomains) -> Named:
    if mend.action == "divide":
        name, factor = problem.features[mend.feature], max(mend.by, 1 / mend.by)
        size, action = ("large", "divide") if mend.by > 1 else ("small", "multiply")
        rule = f"{name} is {_number(factor)} times too {size}"
        return Named(
            "units", name, rule, f"{action} by {_number(factor)}", f"the rows where {rule}"
        )
    if mend.action == "mirror":
        name, values = problem.features[mend.feature], problem.source.X[:, mend.feature]
        is_yes_or_no = len(np.unique(values[~np.isnan(values)])) == 2
        fault = "is coded the other way" if is_yes_or_no else "is reversed"
        if mend.part is not None:
            fault += f" in {problem.source_names[int(mend.part.high)]}"
        return Named(
            "reversed feature", name, f"{name} {fault}", "mirror", f"{name}, which {fault}"
        )
    assert mend.part is not None
    column, rule = mend.part.column, name_part(mend.part, problem)
    if column in (TIME, POSITION):
        exception = rule if column == POSITION else f"the rows {rule}"
        return Named("run", None, rule, mend.action, exception)
    name = "source" if column == SOURCE else problem.features[column]
    return Named("subgroup", name, rule, mend.action, f"the rows where {rule}")


def name_part(part: Part, problem: BothDomains) -> str:
    values = markers(problem)[:, part.column]
    if part.column == POSITION:
        return _name_run(part, problem, values)
    known = np.unique(values[~np.isnan(values)])
    if part.column == TIME:
        return _name_period(part, problem, known)
    name, categories = "source", problem.source_names
    if part.column != SOURCE and problem.schema.columns is not None:
        name = problem.features[part.column]
        categories = problem.schema.columns[part.column].categories
    is_in = ((known > part.low) & (known <= part.high)) == part.inside
    blank = " or blank" if not part.inside and np.isnan(values).any() else ""

    def spelled(value: float) -> str:
        return categories[int(value)] if categories else _number(value)

    if is_in.sum() == 1:
        return f"{name} is {spelled(known[is_in][0])}{blank}"
    if not is_in.any():
        return f"{name} is blank"
    if categories:
        inner = known[(known > part.low) & (known <= part.high)]
        return f"{name} is {'' if part.inside else 'not '}{' or '.join(map(spelled, inner))}"
    limit = _number(_roundest(part.low, known[known > part.low][0]))
    return f"{name} is {'above' if part.inside else 'at most'} {limit}{blank}"


def _name_run(part: Part, problem: BothDomains, positions: Floats) -> str:
    """Rows count from 0 through all sources, as in every table."""
    is_one_run = part.inside or np.isinf([part.low, part.high]).any()
    between = (positions > part.low) & (positions <= part.high)
    rows = positions[between == (part.inside or not is_one_run)].astype(np.int64)
    run, (first, last) = (
        f"rows {rows.min():,} to {rows.max():,}",
        problem.origin[[rows.min(), rows.max()]],
    )
    if len(problem.source_names) > 1 and first == last:
        run += f", in {problem.source_names[first]}"
    return run if is_one_run else f"all but {run}"


def _name_period(part: Part, problem: BothDomains, times: Floats) -> str:
    assert problem.clock is not None
    start, end = (
        problem.clock.words(times[times > edge][0]) if np.isfinite(edge) else ""
        for edge in (part.low, part.high)
    )
    if start and end:
        return f"from {start} until {end}" if part.inside else f"before {start} and from {end} on"
    return f"from {start or end} on" if bool(start) == part.inside else f"before {start or end}"


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least `low` and under `high`."""
    for digits in range(-15, 16):
        rounded = round(float(np.ceil(low * 10.0**digits) / 10.0**digits), digits)
        if low <= rounded < high:
            return rounded + 0.0
    return low


def _number(value: float) -> str:
    """Years keep their four digits together."""
    return f"{value:,.12g}" if abs(value) >= 10_000 else f"{value:.12g}"

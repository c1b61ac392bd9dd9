"""A mend in the user's words and units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.borrowing.accounts import Weighed
from tfs_core.borrowing.mends import Account, Mend, recoded
from tfs_core.borrowing.seams import POSITION, SOURCE, TIME, Part, markers
from tfs_core.problem.problem import BothDomains, Clock, Column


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


def past_in_words(weighed: Weighed, problem: BothDomains) -> str:
    """How far back the source is worth using. Empty without a time."""
    if problem.clock is None:
        return ""
    if not (window := weighed.window):
        if any(mend.part and mend.part.column == TIME for mend in weighed.found):
            return "The rest of the source's time is worth using."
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
    if part.column == POSITION:
        return _name_run(part, problem)
    values = markers(problem)[:, part.column]
    known = np.unique(values[~np.isnan(values)])
    if part.column == TIME:
        assert problem.clock is not None
        return _name_period(part, problem.clock, known)
    if part.column == SOURCE:
        column = Column("source", problem.source_names)
    else:
        assert problem.schema.columns is not None
        column = problem.schema.columns[part.column]
    has_blanks = bool(np.isnan(values).any())
    return f"{column.name} is {_name_values(part, column, known, has_blanks)}"


def _name_values(part: Part, column: Column, known: Floats, has_blanks: bool) -> str:
    is_between = (known > part.low) & (known <= part.high)
    if is_between.all():
        return "not blank" if part.inside else "blank"
    own, categories = known[is_between == part.inside], column.categories
    blank = " or blank" if has_blanks and not part.inside else ""

    def spelled(value: float) -> str:
        return categories[int(value)] if categories else _number(value)

    if column.is_date and not categories:
        return _name_period(part, Clock(column.name, is_date=True), known) + blank
    if len(own) == 1:
        return spelled(own[0]) + blank
    if categories:
        return f"{'' if part.inside else 'not '}{' or '.join(map(spelled, known[is_between]))}"
    limit = _number(_roundest(part.low, known[is_between][0]))
    return f"{'above' if part.inside else 'at most'} {limit}{blank}"


def _name_run(part: Part, problem: BothDomains) -> str:
    """Rows count from 0 through all sources, as in every table."""
    is_one_run = part.inside or np.isinf([part.low, part.high]).any()
    rows = problem.source.positions[(part if is_one_run else part.rest).holds(markers(problem))]
    run = f"rows {rows.min():,} to {rows.max():,}"
    first, last = problem.origin[[rows.min(), rows.max()]]
    if len(problem.source_names) > 1 and first == last:
        run += f", in {problem.source_names[first]}"
    return run if is_one_run else f"all but {run}"


def _name_period(part: Part, clock: Clock, times: Floats) -> str:
    start, end = (
        clock.words(times[times > edge][0]) if np.isfinite(edge) else ""
        for edge in (part.low, part.high)
    )
    if not (start or end):
        return f"{'with' if part.inside else 'without'} a value for {clock.name}"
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

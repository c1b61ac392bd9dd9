"""Warnings about a label that is a number."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.domains.advice import suspects, units
from tfs_core.domains.advice.warning import Advice
from tfs_core.domains.matched import Matched
from tfs_core.files.column_types import read_numbers
from tfs_core.problem.outcome import rounded
from tfs_core.wording import counted, listing

_SKEWED = 1.0
_LEAST_ROWS = 30


def missing_code(d: Matched) -> Iterator[Advice]:
    """Also in a label that is cut into classes, or whose classes are numbers."""
    missing = d.options["missing"]
    numbers = read_numbers(d.given_labels, missing.get(d.label, []))
    values = numbers.values.to_numpy()
    if not numbers.plausible:
        return
    for codes in suspects.missing_codes(values[:, None]).values():
        rows = counted(int(np.isin(values, codes).sum()), "row")
        yield Advice(
            "missing code",
            d.label,
            f"The label {d.label!r} is {listing(codes)} in {rows}, far from its other values, "
            "which looks like a code for missing.",
            "Treat it as missing",
            {"missing": missing | {d.label: [*missing.get(d.label, []), *codes]}},
        )


def other_units(d: Matched) -> Iterator[Advice]:
    if d.classes:
        return
    target, source = _labels(d)
    rescale, numbers = d.options["rescale"], d.problem.source_numbers
    for number in np.unique(numbers) if len(target) else ():
        name, own = d.source_names[number], source[numbers == number]
        times = d.problem.source.times[numbers == number]
        yield from units.advise([str(d.label)], name, own[:, None], times, target[:, None], rescale)


def skewed(d: Matched) -> Iterator[Advice]:
    if d.classes or d.options["log"]:
        return
    # Rows that are set aside must have a logarithm too.
    values = pd.concat([d.target[d.label], d.source[d.label]]).dropna()
    if len(values) < _LEAST_ROWS or values.min() <= 0:
        return
    skew = values.skew()
    if skew > _SKEWED and abs(np.log(values).skew()) < skew / 2:
        yield Advice(
            "skewed label",
            d.label,
            f"The label {d.label!r} has a long upper tail: half of it is below "
            f"{rounded(values.median())}, and it reaches {rounded(values.max())}. A few large "
            "values then sway a model; its logarithm is more even.",
            "Model its logarithm",
            {"log": True},
        )


def _labels(d: Matched) -> tuple[Floats, Floats]:
    return d.outcome.decode(d.problem.target.y), d.outcome.decode(d.problem.source.y)

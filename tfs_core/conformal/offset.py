"""A source whose numbers are the target's plus a constant: PASS would drop rows that are sound."""

from dataclasses import replace

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.conformal.scoring import RowScorer
from tfs_core.errors import InputError
from tfs_core.learners.protocol import Learner
from tfs_core.problem.outcome import Outcome, rounded
from tfs_core.problem.problem import BothDomains, Prepared

# A smaller source would be moved onto the predictions, and so seem to conform.
_LEAST_FOR_OWN = 20


def check_removable(outcome: Outcome, remove_offset: bool) -> None:
    if remove_offset and outcome.classes:
        raise InputError("Only a number has an offset, and the label is classes: do not remove it.")


def find_offsets(problem: BothDomains, left_out: Floats, beliefs: Floats) -> dict[str, float]:
    """By source, its median residual less the target's, on the label's coded scale."""
    residuals = problem.source.y - beliefs[:, 0] - np.median(problem.target.y - left_out[:, 0])
    offsets, numbers = {}, problem.source_numbers
    for number in np.unique(numbers):
        own = residuals[numbers == number]
        offset = np.median(own if len(own) >= _LEAST_FOR_OWN else residuals)
        offsets[problem.source_names[number]] = float(offset)
    return offsets


def without_offsets(
    prepared: Prepared, learner: Learner, seed: int
) -> tuple[Prepared, dict[str, float]]:
    """The problem with each source's labels moved to the target's level, and by how much."""
    check_removable(prepared.outcome, True)
    scorer, features = RowScorer(prepared, learner, seed), np.arange(len(prepared.features))
    offsets = find_offsets(prepared, scorer.left_out(features), scorer.beliefs(features))
    by_number = np.array([offsets.get(name, 0.0) for name in prepared.source_names])
    source = replace(prepared.source, y=prepared.source.y - by_number[prepared.source_numbers])
    return replace(prepared, source=source), offsets


def describe_offsets(offsets: dict[str, float], log: bool) -> str:
    """`+12.5`, `+3 to +8`, or for a logarithm `-20%`."""

    def amount(offset: float) -> str:
        return f"{np.expm1(offset):+.0%}" if log else "+" * (offset > 0) + rounded(offset)

    ends = min(offsets.values()), max(offsets.values())
    return " to ".join(dict.fromkeys(map(amount, ends)))

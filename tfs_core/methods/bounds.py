"""The bounds that the labels of a number show, which no prediction should cross."""

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.problem.problem import BothDomains

_LEAST_PILE, _LEAST_SHARE = 5, 0.01
_FULL_SCALES, _NEARLY = (1.0, 100.0), 0.98


def label_bounds(problem: BothDomains) -> tuple[float, float]:
    """The least and the most that a label can be, in the user's units. Infinite if none shows."""
    if problem.classes:
        return -np.inf, np.inf
    target, source = (problem.outcome.decode(rows.y) for rows in (problem.target, problem.source))
    return 0.0 - _ceiling(-target, -source), _ceiling(target, source)


def _ceiling(target: Floats, source: Floats) -> float:
    """A highest label on which rows pile up, else zero, else the top of a share or a percentage."""
    values, counts = np.unique(target, return_counts=True)
    # A source that goes further overrules all but the plainest pile: the target's commonest label.
    if len(values) > 2 and counts[-1] >= max(_LEAST_PILE, 2 * counts[:-1].max()):
        return float(values[-1])
    values, counts = np.unique(np.r_[target, source], return_counts=True)
    if len(values) < 2:
        return np.inf
    if counts[-1] >= max(_LEAST_PILE, _LEAST_SHARE * counts.sum()):
        return float(values[-1])
    if values[-1] <= 0:
        return 0.0
    for scale in _FULL_SCALES:
        if values[0] >= 0 and _NEARLY * scale <= values[-1] <= scale:
            return scale
    return np.inf

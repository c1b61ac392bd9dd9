"""Is a source related? Its model's agreement with the target's labels, against a placebo's.

Agreement is the sum over the target's rows of prediction × label, both centred. Chance gives some
in two ways. A model of shuffled source labels is a random function of the features, which may line
up with a real pattern in the target; and any model may line up with a few labels by luck. A placebo
draw shuffles both sides and adds the two, so only a source that beats both is called related.
"""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.source_models import SourceFit
from tfs_core.result import ERROR_RATE

# Opposite sources are rare, so they get only this share of the error rate.
_OPPOSITE_SHARE = 0.2
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Agreement:
    correlation: float
    """Between the source model's predictions and the target's labels."""
    placebo: Floats
    """What chance gives, on the same scale."""
    p: float
    relatedness: float
    """How much of the source's rule holds in the target: 1 is all, and -1 all of its opposite."""
    low: float
    high: float


def agreement(
    source: SourceFit,
    design: Floats,
    labels: Floats,
    groups: Ints,
    carried: Floats,
    draws: int,
    rng: np.random.Generator,
) -> Agreement:
    """`design` and `labels` are the target's, centred; `carried` scales predictions to labels."""
    predicted = design @ source.ridge.weights * carried
    taught, scale = np.sum(predicted**2), np.linalg.norm(predicted) * np.linalg.norm(labels)
    if scale < 1e-12:
        return Agreement(0.0, np.zeros(draws), 1.0, 0.0, -1.0, 1.0)
    influence = source.influence(design.T @ labels * carried)
    placebo = shuffled_sums(influence, source.labels, source.groups, draws, rng)
    placebo += shuffled_sums(predicted, labels, groups, draws, rng)
    found = np.sum(predicted * labels)

    above, below = ((1 + np.sum(side * (placebo - found) >= 0)) / (1 + draws) for side in (1, -1))
    p = min(1.0, above / (1 - _OPPOSITE_SHARE), below / _OPPOSITE_SHARE)
    # The same order statistics as the test, so the interval leaves out 0 just when p < 0.05.
    ordered, tails = np.sort(placebo), ERROR_RATE * np.array([1 - _OPPOSITE_SHARE, _OPPOSITE_SHARE])
    from_top, from_bottom = np.ceil(np.round(tails * (1 + draws), 6)).astype(int) - 1
    low, high = np.clip((found - ordered[[-from_top, from_bottom - 1]]) / taught, -1, 1)
    # Shrunk toward 0 as far as it is noise: a source that teaches nothing has no slope.
    slope = found * taught / (taught**2 + placebo.var())
    estimates = p, np.clip(slope, low, high), low, high
    return Agreement(float(found / scale), placebo / scale, *map(float, estimates))


def shuffled_sums(
    weights: Floats, labels: Floats, groups: Ints, draws: int, rng: np.random.Generator
) -> Floats:
    """Draws of `sum(weights * labels)` with the labels shuffled, a whole group at a time.

    Groups may differ in size, so their mean labels change places, and what varies within a group
    changes sign at random. Without groups this is the plain permutation. `weights` are centred.
    """
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    totals, means = np.zeros((2, len(sizes), labels.shape[1]))
    np.add.at(totals, member, weights)
    np.add.at(means, member, labels / sizes[member, None])
    within = np.bincount(member, np.sum(weights * (labels - means[member]), axis=1))[sizes > 1]
    sums = []
    for batch in np.array_split(np.arange(draws), 1 + draws * means.size // _CELLS_AT_ONCE):
        orders = rng.permuted(np.tile(np.arange(len(sizes)), (len(batch), 1)), axis=1)
        between = means[orders].reshape(len(batch), -1) @ totals.ravel()
        sums.append(between + rng.choice([-1.0, 1.0], (len(batch), len(within))) @ within)
    return np.concatenate(sums)

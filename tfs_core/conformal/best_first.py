"""Best-first search over feature subsets (Algorithm 2 of Zhou et al.), for any score."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tfs_core.arrays import Bools, Ints

# A smaller gain is rounding noise.
_LEAST_GAIN = 1e-9


@dataclass(frozen=True, eq=False)
class Visit:
    """One subset scored."""

    number: int
    step: int
    """Which expansion found it; 0 for the start."""
    parent: int
    """The number of the visit that it was reached from, or -1."""
    change: int
    """The feature dropped or added to reach it, or -1."""
    features: Ints
    score: float
    is_best: bool
    """Whether it beat every subset before it."""


def best_first(
    score_all: Callable[[list[Ints]], Iterable[float]],
    n_features: int,
    direction: str,
    patience: int,
    max_evaluations: int,
    keep: Sequence[int] = (),
) -> Iterator[Visit]:
    """Yield each subset as it is scored, until `patience` expansions in a row find no better one.

    Backward search starts from all features and drops one at a time; forward starts from none,
    or from `keep`, which every subset holds.
    The paper's Algorithm 2 is `patience=1`, and its output is the last visit that `is_best`.
    """
    backward, seen = direction == "backward", set[bytes]()
    visited: list[Visit] = []  # The paper's V.
    unexpanded: list[tuple[float, int]] = []
    best, stale = -np.inf, 0

    # Line 1: the initial set. The empty one cannot be scored, so its neighbours stand for it.
    fixed = np.isin(np.arange(n_features), keep)
    start, step, parent = np.flatnonzero(fixed | backward), 0, -1
    reachable = iter([(-1, start)])
    if not len(start):
        step, reachable = 1, _neighbours(start, fixed, backward, seen)
    while True:
        batch = list(islice(reachable, max_evaluations - len(visited)))
        scores = score_all([features for _, features in batch])  # Line 5.
        stale += 1
        for (change, features), score in zip(batch, scores, strict=True):
            if is_best := score > best + _LEAST_GAIN:  # Line 6.
                best, stale = score, 0
            visited.append(Visit(len(visited), step, parent, change, features, score, is_best))
            heapq.heappush(unexpanded, (-round(score, 9), len(visited) - 1))  # Line 7.
            yield visited[-1]
        if stale >= patience or not unexpanded or len(visited) >= max_evaluations:  # Line 8.
            return
        step, parent = step + 1, heapq.heappop(unexpanded)[1]  # Line 3: C, the best not expanded.
        reachable = _neighbours(visited[parent].features, fixed, backward, seen)  # Line 4: R.


def _neighbours(
    features: Ints, fixed: Bools, backward: bool, seen: set[bytes]
) -> Iterator[tuple[int, Ints]]:
    """The subsets one step on that are not in `seen`, each with the feature that changes."""
    chosen = np.zeros_like(fixed)
    chosen[features] = True
    for change in np.flatnonzero((chosen == backward) & ~fixed):
        chosen[change] = not backward
        if (key := np.packbits(chosen).tobytes()) not in seen and chosen.any():
            seen.add(key)
            yield int(change), np.flatnonzero(chosen)
        chosen[change] = backward

"""Best-first search over feature subsets (Algorithm 2 of Zhou et al.), for any score."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tfs_core.arrays import Ints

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
) -> Iterator[Visit]:
    """Yield each subset as it is scored, until `patience` expansions in a row find no better one.

    Backward search starts from all features and drops one at a time; forward starts from none.
    """
    backward = direction == "backward"
    visits: list[Visit] = []
    unexpanded: list[tuple[float, int]] = []
    seen: set[bytes] = set()
    best, stale = -np.inf, 0

    def neighbours(features: Ints) -> Iterator[tuple[int, Ints]]:
        chosen = np.zeros(n_features, dtype=bool)
        chosen[features] = True
        for change in np.flatnonzero(chosen == backward):
            chosen[change] = not backward
            if (key := np.packbits(chosen).tobytes()) not in seen and chosen.any():
                seen.add(key)
                yield int(change), np.flatnonzero(chosen)
            chosen[change] = backward

    step, parent = (0, -1) if backward else (1, -1)
    candidates = iter([(-1, np.arange(n_features))]) if backward else neighbours(np.arange(0))
    while True:
        batch = list(islice(candidates, max_evaluations - len(visits)))
        stale += 1
        for (change, features), score in zip(batch, score_all([f for _, f in batch]), strict=True):
            if is_best := score > best + _LEAST_GAIN:
                best, stale = score, 0
            visits.append(Visit(len(visits), step, parent, change, features, score, is_best))
            heapq.heappush(unexpanded, (-round(score, 9), len(visits) - 1))
            yield visits[-1]
        if stale >= patience or not unexpanded or len(visits) >= max_evaluations:
            return
        step, parent = step + 1, heapq.heappop(unexpanded)[1]
        candidates = neighbours(visits[parent].features)

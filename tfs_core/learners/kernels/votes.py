"""The votes of each row's nearest neighbours, in all folds at once."""

import math

import numpy as np

from tfs_core.arrays import Floats, Ints
from tfs_core.jit import kernel, kernel_part
from tfs_core.learners.kernels.neighbour_search import (
    Keys,
    Singles,
    keep_nearest,
    list_nearest,
)


@kernel
def vote(
    start: int,
    floors: Singles,
    ranked: Keys,
    seconds: Keys,
    radii: Floats,
    queries: Floats,
    query_folds: Ints,
    X: Floats,
    levels: Ints,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    folds: Ints,
    k: int,
    wanted: int,
    scores: Floats,
) -> None:
    """Score a block of queries. One whose short list runs out of voters measures every row."""
    n = len(y)
    near, voters = np.empty(n + 1, dtype=np.int64), np.empty(n + 1, dtype=np.int64)
    gaps, reach = np.empty(n + 1), np.empty(n + 1)
    for q in range(len(radii)):
        query, at = start + q, np.uint64(start + q)
        listed = list_nearest(floors, ranked, seconds, q, radii[q], near)
        listed = keep_nearest(queries, query, X, levels, listed, wanted, radii[q], near, gaps)
        for repeat in range(len(folds)):
            own, found = query_folds[repeat, query], 0
            for t in range(listed):
                voters[np.uint64(found)], reach[np.uint64(found)] = near[t], gaps[t]
                found += folds[repeat, np.uint64(near[t])] != own
            if found < k and listed < n:
                found = 0
                for row in range(n):
                    voters[found] = row
                    found += folds[repeat, row] != own
                found = keep_nearest(queries, query, X, levels, found, k, math.inf, voters, reach)
            _share_votes(voters, reach, found, k, y, amounts, weights, scores, repeat, at)


@kernel_part
def _share_votes(
    voters: Ints,
    reach: Floats,
    found: int,
    k: int,
    y: Ints,
    amounts: Floats,
    weights: Floats,
    scores: Floats,
    repeat: int,
    query: np.uint64,
) -> None:
    """The weighted mean of the `k` nearest voters' votes; equal shares if there is no voter."""
    places = min(k, found)
    inside, stop = places, places
    while stop < found and reach[stop] == reach[places - 1]:
        stop += 1
    while stop > places and inside and reach[inside - 1] == reach[places - 1]:
        inside -= 1
    # Counting in whole parts of a place keeps equal shares equal to the last bit.
    total, whole = 0.0, max(1, stop - inside)
    for t in range(stop):
        voter = np.uint64(voters[t])
        parts = weights[voter] * (whole if t < inside else places - inside)
        scores[repeat, query, np.uint64(y[voter])] += parts * amounts[voter]
        total += parts
    for label in range(scores.shape[2]):
        share = scores[repeat, query, label] / total
        scores[repeat, query, label] = share if found else 1 / scores.shape[2]

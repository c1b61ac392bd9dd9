"""A dear part of the fitness that scores no subset twice."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tfs_core.arrays import Bools, Floats
from tfs_core.swarm.pso import Fitness

_BYTES = 16 * 2**20
# What a dict spends on an entry beside its key's content.
_ENTRY_BYTES = 130
# Kernels hold one row of sums per subset in the processor's cache.
_BATCH = 128
# A bound that spared little on this many subsets is not asked for so many calls.
_TRIAL, _REST = 150, 30
_FEW = 8


class Remembered:
    """Keeps the values of recent subsets, in bounded memory, and gives the empty one `worst`.

    `part` must give a subset the same value in any company: then neither what is remembered nor
    the number of threads changes a result.
    """

    def __init__(self, part: Fitness, worst: float, n_jobs: int = 1, room: int = _BYTES) -> None:
        self._part, self._worst, self._n_jobs, self._room = part, worst, n_jobs, room
        self._recent: dict[bytes, float] = {}
        self._older: dict[bytes, float] = {}
        self._bound: Fitness | None = getattr(part, "lower_bound", None)
        self._bounded = self._scored = self._rest = 0

    def __call__(self, subsets: Bools) -> Floats:
        if not len(subsets):
            return np.zeros(0)
        self._scored += len(subsets)
        packed = np.packbits(subsets, axis=1)
        if 2 * len(self._recent) * (packed.shape[1] + _ENTRY_BYTES) > self._room:
            self._older, self._recent = self._recent, {}
        known = self._recent
        known[bytes(packed.shape[1])] = self._worst
        keys = [row.tobytes() for row in packed]
        new = {}
        for particle, key in enumerate(keys):
            if key in self._older:
                known[key] = self._older[key]
            elif key not in known:
                new[key] = particle
        if new:
            known.update(zip(new, self._score(subsets[list(new.values())]).tolist(), strict=True))
        return np.array([known[key] for key in keys])

    def lower_bound(self, subsets: Bools) -> Floats:
        """The part's own cheap bound, if it has one, and while that rules subsets out."""
        if self._bounded >= _TRIAL:
            self._rest = _REST if self._scored > 0.7 * self._bounded else 0
            self._bounded = 0
        self._rest -= 1
        if self._bound is None or self._rest >= 0 or len(subsets) < _FEW:
            return np.zeros(len(subsets))
        self._scored *= self._bounded > 0
        self._bounded += len(subsets)
        return self._bound(subsets)

    def _score(self, subsets: Bools) -> Floats:
        n_batches = max(min(self._n_jobs, len(subsets)), -(-len(subsets) // _BATCH))
        if n_batches == 1:
            return self._part(subsets)
        with ThreadPoolExecutor(self._n_jobs) as pool:
            return np.concatenate(list(pool.map(self._part, np.array_split(subsets, n_batches))))

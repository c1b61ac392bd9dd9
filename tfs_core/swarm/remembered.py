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


class Remembered:
    """Keeps the values of recent subsets, in bounded memory, and gives the empty one `worst`.

    `part` must give a subset the same value in any company: then neither what is remembered nor
    the number of threads changes a result.
    """

    def __init__(self, part: Fitness, worst: float, n_jobs: int = 1, room: int = _BYTES) -> None:
        self._part, self._worst, self._n_jobs, self._room = part, worst, n_jobs, room
        self._recent: dict[bytes, float] = {}
        self._older: dict[bytes, float] = {}

    def __call__(self, subsets: Bools) -> Floats:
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

    def _score(self, subsets: Bools) -> Floats:
        n_batches = max(min(self._n_jobs, len(subsets)), -(-len(subsets) // _BATCH))
        if n_batches == 1:
            return self._part(subsets)
        with ThreadPoolExecutor(self._n_jobs) as pool:
            return np.concatenate(list(pool.map(self._part, np.array_split(subsets, n_batches))))

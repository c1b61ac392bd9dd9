"""Random streams that depend on a seed and a purpose, never on global state or on call order."""

import zlib

import numpy as np

from tfs_core.errors import check_count


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """An independent generator for each purpose, such as `stream(seed, "folds", repeat)`."""
    check_count("seed", seed, least=0)
    keys = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=keys))

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tfs_core.shift.mmd import bandwidth


@pytest.mark.parametrize("share_equal", [0, 0.5, 0.9])
def test_it_is_the_median_of_all_distances_or_else_of_those_above_0(share_equal):
    rng = np.random.default_rng(0)
    for size in range(2, 100, 3):
        values = rng.normal(size=size).round(size % 4) * (rng.random(size) >= share_equal)
        distances = np.sort(pdist(values[:, None]))
        apart = distances[distances > 0]
        expected = distances[len(distances) // 2] or (apart[len(apart) // 2] if len(apart) else 1)
        assert bandwidth(np.sort(values)) == pytest.approx(expected)

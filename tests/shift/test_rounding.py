"""A mostly constant column differs by a real step, and not by how a file writes it."""

import numpy as np
import pytest

from tests.domains.frames import with_column
from tfs_core import feature_shift


def shift(theirs, ours):
    """Nine rows in ten hold the first value."""
    source, target = (
        np.where(np.arange(rows) % 10, values[0], values[-1])
        for values, rows in ((theirs, 300), (ours, 80))
    )
    return feature_shift(with_column(source.astype(float), target.astype(float)))


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (np.float32([0.1, 0.7]), [0.1, 0.7]),
        (np.float32([0.1]), [0.1]),
        ([1 / 3, 2 / 3], [0.33, 0.67]),
        ([0.3, 0.7], [1 / 3, 2 / 3]),
        ([0.33], [1 / 3]),
        ([1, 3], [1.001, 3.001]),
        ([0, 3], [0.001, 3.001]),
        ([0], [1e-17]),
        ([250, 500], [250.4, 499.6]),
        ([1.23e-6, 7.65e-6], [1.2345e-6, 7.6543e-6]),
    ],
)
def test_rounding_is_no_shift(theirs, ours):
    found = shift(theirs, ours)
    assert found.shifted == []
    assert found.joint_p > 0.05
    assert "rounding" in found.notes[0]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ([1, 3], [1.1, 3.1]),
        ([0, 1000], [0.5, 1000]),
        ([0.1, 0.7], [0.2, 0.7]),
        ([2020], [2021]),
        ([0], [0.01]),
        ([37, 999], [37.4, 999]),
        ([0.001, 0.007], [0.002, 0.007]),
    ],
)
def test_a_real_step_shows(theirs, ours):
    assert shift(theirs, ours).shifted == ["c"]

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.swarm import plain
from tfs_core import Domains
from tfs_core.swarm.errors import NeighbourError
from tfs_core.swarm.space import scale_to_unit


def sensors(change=lambda X: X, noise=0.05, patients=None):
    """Forty features that follow three hidden ones."""
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    hidden = rng.normal(size=(300, 3)) + y[:, None]
    X = change(hidden @ rng.normal(size=(3, 40)) + rng.normal(scale=noise, size=(300, 40)))
    frame = plain.frame(X, y).assign(patient=np.arange(300) % (patients or 300))
    d = Domains(frame[:200], frame[200:], label="y", group="patient")
    return scale_to_unit(d.problem)[0]


def with_outlier(X):
    X[0] = 1e6
    return X


def plain_errors(space, domain, subsets):
    source, tested = space.source, space.rows(domain)
    for subset in subsets:
        distances = cdist(tested.X[:, subset], source.X[:, subset], "sqeuclidean")
        distances[tested.groups[:, None] == source.groups] = np.inf
        yield np.mean(source.y[distances.argmin(axis=1)] != tested.y)


@pytest.mark.parametrize("domain", ["source", "target"])
@pytest.mark.parametrize(
    ("dials", "shortlisted"),
    [
        ({}, True),
        ({"noise": 0}, True),
        ({"patients": 70}, True),
        ({"change": with_outlier}, False),
        ({"noise": 3}, False),
    ],
)
def test_errors_are_exact_whether_or_not_the_bounds_help(domain, dials, shortlisted):
    space = sensors(**dials)
    # The last ones have fewer features than there are directions.
    subsets = np.vstack([plain.random_subsets(8, 40), np.tri(3, 40, dtype=bool)])
    error = NeighbourError(space, domain, 0)
    assert error(subsets).tolist() == list(plain_errors(space, domain, subsets))
    assert (error._shortlist is not None) == shortlisted


@pytest.mark.parametrize("kept", [[0, 2], [0, 1], [1]])
def test_errors_are_exact_where_the_source_lacks_a_class(kept):
    space = sensors()
    space = replace(
        space, source=replace(space.source, y=np.take(kept, space.source.y, mode="clip"))
    )
    subsets = plain.random_subsets(4, 40)
    error = NeighbourError(space, "target", 0)
    assert error(subsets).tolist() == list(plain_errors(space, "target", subsets))
    assert error._shortlist is not None


def test_among_equally_near_rows_the_first_counts():
    space = sensors(np.sign)
    subsets = np.vstack([plain.random_subsets(3, 40), np.tri(2, 40, dtype=bool)])
    error = NeighbourError(space, "target", 0)
    for subset, expected in zip(subsets, plain_errors(space, "target", subsets), strict=True):
        assert error(subset[None]) == expected

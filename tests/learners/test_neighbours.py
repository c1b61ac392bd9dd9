import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from tests.learners.references import neighbours, table
from tfs_core.errors import InputError
from tfs_core.learners.neighbours import NearestNeighbours
from tfs_core.problem.problem import Schema


@pytest.mark.parametrize("k", [1, 5, 70])
def test_matches_scikit_learn(k):
    X, y, schema = table(0, n=1500, levels=(0,) * 6)
    expected = KNeighborsClassifier(k).fit(X[:900], y[:900]).predict_proba(X)
    assert_allclose(NearestNeighbours(k).fit(X[:900], y[:900], schema).predict_proba(X), expected)


@given(
    seed=st.integers(0, 999),
    n=st.integers(8, 400),
    k=st.sampled_from([1, 2, 5, 40]),
    levels=st.lists(st.sampled_from([0, 0, 2, 5, 40]), min_size=1, max_size=5),
    decimals=st.sampled_from([0, 1, 4]),
    offset=st.sampled_from([0, 2.0**10, 2.0**30]),
    scale=st.sampled_from([1, 2.0**-70, 2.0**70]),
)
def test_the_short_lists_miss_no_neighbour(seed, n, k, levels, decimals, offset, scale):
    X, y, schema = table(seed, n, levels)
    numeric = schema.levels == 0
    # On a binary grid, ties are exact however far off the rows lie.
    X[:, numeric] = np.round(X[:, numeric] * 8**decimals) / 8**decimals
    # Across so wide a gap, distances would agree in more digits than the rule for ties compares.
    offset *= 8 * k <= n
    X[n // 2 :, numeric] += offset
    X[:, numeric] *= scale if numeric.all() else 1
    rows = np.arange(n)
    folds = np.array([rows % 5, rows * 2 // n if not offset else rows % 2])
    scores = NearestNeighbours(k).fit(X, y, schema).out_of_fold(folds)
    for repeat, found in zip(folds, scores, strict=True):
        out = repeat == 0
        expected = neighbours(X[~out], y[~out], schema, np.ones((~out).sum()), X[out], k)
        assert_allclose(found[out], expected, atol=1e-12)


def test_tied_rows_share_the_last_places_in_any_order():
    X = (np.array([[3.0], [2], [2], [4], [4], [9]]) - 0.1) / 0.7
    y, schema = np.array([0, 0, 1, 1, 1, 0]), Schema(np.array([0]), 2)
    for order in (np.arange(6), np.arange(6)[::-1]):
        scores = NearestNeighbours(3).fit(X[order], y[order], schema).predict_proba(X[:1])
        assert_array_equal(scores, [[0.5, 0.5]])


def test_k_is_checked():
    with pytest.raises(InputError, match="k must be a whole number"):
        NearestNeighbours(0)

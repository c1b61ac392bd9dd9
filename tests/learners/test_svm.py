import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from tests.learners.references import REFERENCES, table
from tfs_core.errors import InputError
from tfs_core.learners import svm
from tfs_core.learners.kernels import similarity
from tfs_core.learners.kernels.similarity import Points, Similarity
from tfs_core.learners.kernels.smo import bounds, in_whole_lanes, solve
from tfs_core.learners.registry import get_learner

both_kernels = pytest.mark.parametrize("name", ["svm", "svm_linear"])


def test_the_gaussian_is_right_to_single_precision():
    X = np.linspace(0, 12, 300)[:, None]
    points = Points.of(X, np.array([0]))
    gram = Similarity(0.5).between(points, points)
    assert_allclose(gram, np.exp(-0.5 * cdist(X, X, "sqeuclidean")), rtol=3e-6, atol=1e-17)
    assert_array_equal(gram.diagonal(), 1)


@pytest.mark.parametrize("n", [5, 32, 77])
def test_spare_columns_change_no_bit(n):
    X, y, schema = table(0, n, n_classes=2)
    points, signs = Points.of(X, schema.levels), 2.0 * y - 1
    gram, answers = Similarity(0.2).between(points, points), []
    for matrix in (gram, gram.take(in_whole_lanes(np.arange(n)), axis=1)):
        beta = np.zeros(n)
        intercept = solve(matrix, *bounds(signs, np.ones(n)), beta, signs.copy())
        answers.append([*beta, intercept])
    assert answers[0] == answers[1]
    assert beta.any()


@both_kernels
def test_blocks_give_the_reference_scores_without_the_full_matrix(name, monkeypatch):
    monkeypatch.setattr(svm, "_MATRIX_ROWS", 100)
    monkeypatch.setattr(similarity, "_WORKING_ROWS", 64)
    monkeypatch.setattr(similarity, "_BLOCK_CELLS", 2**12)
    X, y, schema = table(1, 900)
    learner = get_learner(name)
    learner.fit(X[:101], y[:101], schema).predict_proba(X)
    tracemalloc.start()
    scores = learner.fit(X, y, schema).predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(y) ** 2 / 2
    expected = REFERENCES[name].scores(X, y, schema, np.ones(len(y)), X)
    assert_allclose(scores, expected, atol=REFERENCES[name].tolerance)


@both_kernels
def test_each_reweighing_equals_a_fresh_fit(name):
    X, y, schema = table(2)
    learner, rng = get_learner(name), np.random.default_rng(0)
    refit = learner.reweighing(X, y, schema)
    for present in (y >= 0, y > 0, y == 1, y >= 0):
        weights = rng.exponential(size=len(y)) * present
        model, scores = refit(weights)
        expected = learner.fit(X, y, schema, weights).predict_proba(X)
        assert_allclose(scores, expected, atol=2 * REFERENCES[name].tolerance)
        assert_allclose(model.predict_proba(X), scores)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(svm, "MAX_ROWS", 50)
    with pytest.raises(InputError, match="at most 50 rows, and this needs 60"):
        get_learner("svm").fit(*table(3))

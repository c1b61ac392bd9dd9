"""The regressors against scikit-learn's, and their sessions against refitting."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor

from tfs_core import InputError
from tfs_core.learners.registry import LEARNERS, REGRESSORS, get_learner, learner_notes, suited
from tfs_core.learners.ridge import PENALTIES
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Schema


def table(n, n_numbers=4, seed=0):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(n, n_numbers)), rng.integers(3, size=n)])
    y = 50 + 2 * X[:, 0] + np.abs(X[:, 1]) + (X[:, -1] == 1) + rng.normal(0, 0.5, n)
    return X, y, Schema(np.array([0] * n_numbers + [3]), 0)


def regressor(name):
    return get_learner(name, outcome="number")


@pytest.mark.parametrize(("n", "width", "scale"), [(60, 4, 1), (20, 50, 1), (60, 4, 1e7)])
@pytest.mark.parametrize("weighted", [False, True])
def test_linear_is_ridge_with_its_penalty_left_one_out(n, width, scale, weighted):
    X, y, schema = table(2 * n, width)
    X[:, 2] *= scale
    weights = np.linspace(0.2, 1.8, n) if weighted else None
    spread = one_hot(X, schema.levels)
    theirs = RidgeCV(PENALTIES, gcv_mode="svd").fit(spread[:n], y[:n], weights).predict(spread[n:])
    ours = regressor("linear").fit(X[:n], y[:n], schema, weights).predict_proba(X[n:])
    np.testing.assert_allclose(ours[:, 0], theirs, rtol=1e-6)


@pytest.mark.parametrize("n_folds", [3, 25, 40])
@pytest.mark.parametrize("name", ["linear", "knn"])
def test_folds_equal_refitting(name, n_folds):
    X, y, schema = table(40)
    spread, folds = one_hot(X, schema.levels), np.arange(40) % n_folds
    plain = Ridge(RidgeCV(PENALTIES).fit(spread, y).alpha_)
    plain = plain if name == "linear" else KNeighborsRegressor()
    session = regressor(name).session(X, y, schema)
    ours = session.leave_one_out(np.arange(5), np.arange(40), folds)[:, 0]
    for out in folds == np.arange(n_folds)[:, None]:
        np.testing.assert_allclose(ours[out], plain.fit(spread[~out], y[~out]).predict(spread[out]))


def test_the_forest_is_as_good_as_scikit_learns_and_honest_out_of_bag():
    X, y, schema = table(800)
    spread, rows = one_hot(X, schema.levels), np.arange(200)
    plain = RandomForestRegressor(40, max_features=3, random_state=0).fit(spread[rows], y[rows])
    theirs = plain.score(spread[200:], y[200:])
    session = regressor("forest").session(X, y, schema)
    ours = r2_score(y[200:], session.predict(np.arange(5), rows, np.arange(200, 800)))
    assert ours > theirs - 0.02
    left_out = session.leave_one_out(np.arange(5), rows, rows)
    assert r2_score(y[rows], left_out) == pytest.approx(ours, abs=0.05)


@pytest.mark.parametrize("name", [*REGRESSORS, Ridge()])
@pytest.mark.parametrize("n", [1, 6])
def test_equal_labels_are_predicted(name, n):
    X, _, schema = table(n)
    model = regressor(name).fit(X, np.full(n, 7.0), schema)
    np.testing.assert_allclose(model.predict_proba(X), np.full((n, 1), 7.0))
    assert model.predict_proba(X[:0]).shape == (0, 1)


def test_a_name_of_the_other_kind_stands_for_its_nearest():
    assert {suited(name, "number") for name in LEARNERS} == set(REGRESSORS)
    assert "forest" in learner_notes("c45", "number")[0]
    assert suited("linear", "class") == "logistic"
    assert not learner_notes("knn", "number")
    with pytest.raises(InputError, match="not a regressor"):
        regressor(LogisticRegression())
    with pytest.raises(InputError, match="linear, knn, forest"):
        regressor("lasso")

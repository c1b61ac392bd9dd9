"""The blend, and its parts against plain references."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh

from tests.methods.cases import blobs, held_out_auc, planted, prepared
from tfs_core import make_method
from tfs_core.learners.registry import get_learner
from tfs_core.methods.blend import (
    Alignment,
    ClassMeans,
    OneHotColumns,
    candidates,
    discriminant_axes,
    weigh,
)
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Rows, Schema


def class_means(rows):
    return pd.DataFrame(rows.X).groupby(rows.y).mean().to_numpy()


def test_a_profile_equals_the_class_means_of_a_standardised_one_hot_table():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(40, 5)).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:, 4] = 0.1
    y, schema = np.arange(40) % 3, Schema(np.array([3, 0, 4, 0, 0]), 4)
    columns, table = OneHotColumns.of(schema.levels), pd.DataFrame(one_hot(X, schema.levels))
    found = ClassMeans.of(Rows(X, y, np.arange(40), np.arange(40)), schema, columns)

    spread = table.std(ddof=0).round(12)
    standard = ((table - table.mean()) / spread.where(spread > 0)).fillna(0)
    assert_allclose(found.spread, spread, atol=1e-9)
    assert_allclose(found.effects[:3], standard.groupby(y).mean(), atol=1e-9)
    assert not found.effects[3].any()
    assert_array_equal(columns.read(X), table.fillna(0))


def test_rescaling_undoes_other_units_and_is_not_misled_by_another_balance():
    problem = prepared(3000, 1000, source_balance=[1, 3])
    other_units = replace(problem, source=replace(problem.source, X=problem.source.X * 1e3 + 7))
    rescaled = Alignment(other_units).rescaled()
    assert_allclose(rescaled.source.X, Alignment(problem).rescaled().source.X, atol=1e-9)
    assert_allclose(class_means(rescaled.source), class_means(problem.target), atol=0.13)


def test_aligning_repairs_a_mirrored_feature_and_leaves_the_others_nearly_alone():
    problem = prepared(2000, 200, mirrored_features=1)
    alignment = Alignment(problem)
    aligned, rescaled = (class_means(p.source) for p in (alignment.aligned(), alignment.rescaled()))
    assert_allclose(aligned[:, 0], class_means(problem.target)[:, 0], atol=0.03)
    assert np.abs(aligned - rescaled)[:, 0].min() > 0.6
    assert np.abs(aligned - rescaled)[:, 1:].max() < 0.15


def test_the_source_helps_to_find_the_informative_features_and_cannot_hide_them():
    def found(**dials):
        best = [Alignment(prepared(seed=s, **dials)).best_features(1 / 2) for s in range(10)]
        return np.mean(np.array(best) < 4)

    assert found(labels=16) > found(labels=16, shuffled_labels=1.0) + 0.05
    assert found(labels=200, flipped_labels=1.0) == 1


@pytest.mark.parametrize("classes", [2, 4])
def test_the_discriminant_axes_solve_the_generalised_eigenproblem(classes):
    X, y = blobs(50, 0, classes, features=6)
    X -= X.mean(axis=0)
    means = pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
    within = (X - means).T @ (X - means) / 50 + 0.3 * np.eye(6)
    expected = eigh(means.T @ means / 50, within)[1][:, 1 - classes :]
    assert_allclose(np.abs(discriminant_axes(X, y, 0.3)), np.abs(expected), atol=1e-8)


def test_the_weights_by_hand_and_sharper_with_more_labels():
    # 14 rows a class: the best AUC counts as (0.75 · 28 + 1) / 30 = 11/15.
    error = np.sqrt(11 / 15 * 4 / 15 / 3 * 2 / 14)
    few, many = (weigh(np.array([0.75, 0.7]), np.arange(n) % 2) for n in (28, 2800))
    assert few[0] / few[1] == pytest.approx(np.exp(0.05 / (0.7 * error)))
    assert few.sum() == pytest.approx(1)
    assert many[0] > 0.99


def test_the_blend_is_the_weighted_mean_of_its_named_candidates():
    problem, test = planted()
    blend = make_method("blend", "nb").fit_problem(problem)
    weights, models = blend.details_["weights"], candidates(prepared(), get_learner("nb"), 0)
    X = blend.preparation_.apply(test.X)
    expected = sum(weights[name] * model.predict_proba(X) for name, model in models.items())
    assert_allclose(blend.predict_encoded(test.X), expected)
    alone = make_method("target_only", "nb").fit_problem(problem).predict_encoded(test.X)
    assert_array_equal(models["target only"].predict_proba(X), alone)


@pytest.mark.parametrize("classifier", ["nb", "knn", "svm", "c45"])
def test_a_flipped_source_gets_no_weight_and_does_no_harm(classifier):
    task = planted(labels=60, flipped_labels=1.0)
    blend, alone = make_method("blend", classifier), make_method("target_only", classifier)
    assert held_out_auc(blend, *task) > held_out_auc(alone, *task) - 0.02
    assert blend.details_["weights"]["pooled"] < 0.01


def test_a_target_of_one_group_cannot_test_the_source_and_says_so():
    X, y = blobs(20, 0)
    blend = make_method("blend").fit(X, y, source=blobs(40, 1), groups=np.zeros(20))
    alone = make_method("target_only").fit(X, y)
    assert_array_equal(blend.predict_proba(X), alone.predict_proba(X))
    assert "one group" in blend.notes_[0]


def test_a_table_far_wider_than_long():
    task = planted(60, 30, n_features=1000, separation=3.0)
    blend = make_method("blend")
    assert held_out_auc(blend, *task) > 0.95
    assert max(blend.details_["weights"], key=blend.details_["weights"].get) != "target only"

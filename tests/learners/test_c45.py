import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.learners.c45_reference import ReferenceTree
from tfs_core.learners.c45 import C45
from tfs_core.learners.protocol import RefitSession
from tfs_core.problem.problem import Schema


def mixed_table(seed, n_rows=120, gaps=0.0, n_classes=3):
    """Smooth numbers, numbers with ties, and categories, all of some use for a noisy label."""
    rng = np.random.default_rng(seed)
    levels = np.array([0, 3, 0, 2, 0, 6])
    X = rng.normal(size=(n_rows, 6))
    X[:, 2], X[:, 4] = np.round(X[:, 2] * 2), np.round(X[:, 4] * 4)
    X[:, levels > 0] = rng.integers(levels[levels > 0], size=(n_rows, 3))
    signal = X[:, 0] + (X[:, 1] == 1) + X[:, 2] * (X[:, 3] - 0.5) + X[:, 5] % 2
    signal += rng.normal(size=n_rows) * 0.7
    y = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    X[rng.random(X.shape) < gaps] = np.nan
    return X, y, Schema(levels, n_classes)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("gaps", [0.0, 0.15])
def test_scores_are_those_of_the_plain_reference(gaps, weighted):
    raised = 0
    for seed in range(8):
        X, y, schema = mixed_table(seed, 200, gaps, n_classes=2 + seed % 2)
        rng = np.random.default_rng(seed)
        weights = rng.exponential(size=100) * (rng.random(100) > 0.1) if weighted else None
        reference = ReferenceTree(X[:100], y[:100], schema, weights)
        tree = C45().fit(X[:100], y[:100], schema, weights)
        assert_allclose(tree.predict_proba(X), reference.predict_proba(X), atol=1e-9)
        raised += reference.raised
    assert raised or weighted, "no case exercised subtree raising"


def test_the_weather_example_gives_quinlans_tree():
    outlook = [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2]  # sunny, overcast, rain
    warmth = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
    humidity = [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91]
    windy = [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]
    play = np.array([0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0])
    X = np.column_stack([outlook, warmth, humidity, windy]).astype(float)
    tree = C45().fit(X, play, Schema(np.array([3, 0, 0, 2]), 2))
    days = [[0, 70, 75, 0], [0, 70, 76, 0], [1, 70, 99, 1], [2, 70, 70, 0], [2, 70, 70, 1]]
    assert_array_equal(tree.predict_proba(np.array(days))[:, 1], [1, 0, 1, 1, 0])
    # Humid and calm, outlook unknown: the 5 sunny days say no, the other 9 say yes.
    assert_allclose(tree.predict_proba(np.array([[np.nan, 70, 90, 0]])), [[5 / 14, 9 / 14]])


@pytest.mark.parametrize("gaps", [0.0, 0.15])
def test_a_session_answers_as_fresh_fits_do_whatever_it_was_asked_before(gaps):
    X, y, schema = mixed_table(1, gaps=gaps)
    fast, plain = C45().session(X, y, schema), RefitSession(C45(), X, y, schema)
    rng = np.random.default_rng(0)
    rows, groups, folds = (
        np.arange(10, 110),
        np.arange(100) // 2 * 7,
        rng.integers(4, size=(2, 100)),
    )
    for _ in range(8):
        features = np.sort(rng.permutation(6)[: rng.integers(1, 7)])
        for question, last in [
            ("leave_one_out", groups),
            ("cross_validate", folds),
            ("predict", np.arange(120)),
        ]:
            answers = [getattr(each, question)(features, rows, last) for each in (fast, plain)]
            assert_array_equal(*answers)


def test_a_tree_that_outgrows_its_room_is_still_right():
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(150, 3)).astype(float)
    y = (X[:, 0] + (X[:, 1] > 5)).astype(int) % 2
    X[rng.random(X.shape) < 0.3] = np.nan
    schema = Schema(np.array([44, 44, 44]), 2)
    tree = C45().fit(X, y, schema)
    assert len(tree.nodes) > len(y) + 64
    assert_allclose(tree.predict_proba(X), ReferenceTree(X, y, schema).predict_proba(X), atol=1e-9)


def test_scaling_a_feature_or_the_weights_changes_nothing():
    X, y, schema = mixed_table(2, 300)
    scaled = np.where(schema.levels == 0, (X - 0.3) / 7e6, X)
    expected = C45().fit(X[:200], y[:200], schema).predict_proba(X)
    tree = C45().fit(scaled[:200], y[:200], schema, np.full(200, 0.25))
    assert_array_equal(pickle.loads(pickle.dumps(tree)).predict_proba(scaled), expected)


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        (np.empty((0, 1)), [], [1 / 3, 1 / 3, 1 / 3]),
        (np.arange(6.0)[:, None], [2] * 6, [0, 0, 1]),
        (np.full((6, 1), np.nan), [0, 0, 0, 0, 1, 1], [2 / 3, 1 / 3, 0]),
        (np.ones((6, 1)), [0, 0, 0, 0, 1, 1], [2 / 3, 1 / 3, 0]),
    ],
)
def test_with_nothing_to_split_on_it_gives_the_class_shares(X, y, expected):
    tree = C45().fit(X, np.array(y, dtype=int), Schema(np.array([0]), 3))
    assert_allclose(tree.predict_proba(np.array([[1.0], [np.nan]])), [expected] * 2)


@pytest.mark.parametrize(("n_classes", "n_rows"), [(2, 400), (5, 300), (12, 200), (70, 150)])
def test_whole_rows_split_as_weighted_ones_do(n_classes, n_rows):
    """With many classes, the larger nodes' counts no longer fit side by side in a word."""
    X, y, schema = mixed_table(3, n_rows, gaps=0.02, n_classes=n_classes)
    nearly_one = 1 + 1e-12 * (-1.0) ** np.arange(n_rows)
    whole, weighted = (C45().fit(X, y, schema, weights) for weights in (None, nearly_one))
    assert len(whole.nodes) > 20
    assert_allclose(whole.predict_proba(X), weighted.predict_proba(X), atol=1e-9)

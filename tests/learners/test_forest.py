import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from tests.learners.references import table
from tfs_core.learners.kernels.gini_tree import add_votes, grow
from tfs_core.learners.protocol import RefitSession
from tfs_core.learners.registry import get_learner
from tfs_core.problem.class_scores import auc
from tfs_core.problem.preparation import one_hot


def test_a_tree_that_tries_every_column_is_scikit_learns():
    rng = np.random.default_rng(0)
    codes, weights = rng.integers(4, size=(3, 400), dtype=np.uint8), rng.random(400)
    y = (codes[0] + codes[1] * codes[2] + rng.integers(2, size=400)) % 3
    nodes, shares, votes = np.empty((800, 5), dtype=int), np.empty((800, 3)), np.zeros((400, 3))
    size = grow(codes, y, np.ones(400), weights, np.arange(400), 3, 1, nodes, shares)
    add_votes(nodes[:size, :3].astype(np.int32), shares, codes, np.arange(400), votes)
    plain = DecisionTreeClassifier(random_state=0).fit(codes.T, y, weights)
    assert_allclose(votes, plain.predict_proba(codes.T), atol=1e-12)
    assert tuple(nodes[0, :2]) == (plain.tree_.feature[0], int(plain.tree_.threshold[0]))
    assert size == plain.tree_.node_count


def test_it_is_nearly_as_close_to_scikit_learns_forest_as_another_seed_is():
    X, y, schema = table(1, n=700)
    spread = one_hot(X, schema.levels)
    first, second = (
        RandomForestClassifier(random_state=seed).fit(spread[:300], y[:300]) for seed in (0, 1)
    )
    theirs = first.predict_proba(spread[300:])
    ours = get_learner("forest").fit(X[:300], y[:300], schema).predict_proba(X[300:])
    noise = np.abs(theirs - second.predict_proba(spread[300:])).mean()
    assert np.abs(ours - theirs).mean() < 1.3 * noise
    assert abs(auc(y[300:], ours) - auc(y[300:], theirs)) < 0.01


def test_out_of_bag_scores_stand_in_for_refitting():
    X, y, schema = table(2)
    learner, question = get_learner("forest"), (np.arange(5), np.arange(60), np.arange(60))
    quick = learner.session(X, y, schema).leave_one_out(*question)
    refitted = RefitSession(learner, X, y, schema).leave_one_out(*question)
    assert np.abs(quick - refitted).mean() < 0.05


def test_a_row_is_never_scored_by_a_tree_that_saw_its_group():
    X, _, schema = table(3, n=100, n_classes=2)
    y = np.random.default_rng(0).integers(2, size=100)
    X, y, rows = np.repeat(X, 3, axis=0), np.repeat(y, 3), np.arange(300)
    session = get_learner("forest").session(X, y, schema)
    assert auc(y, session.leave_one_out(np.arange(5), rows, rows)) > 0.95
    assert auc(y, session.leave_one_out(np.arange(5), rows, rows // 3)) < 0.65


def test_the_seed_fixes_the_forest():
    X, y, schema = table(4)
    a, b, c = (get_learner("forest", s).fit(X, y, schema).predict_proba(X) for s in (0, 0, 1))
    assert_array_equal(a, b)
    assert not np.array_equal(a, c)

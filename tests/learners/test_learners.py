import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.learners.references import REFERENCES, table
from tfs_core.learners.protocol import RefitSession
from tfs_core.learners.registry import get_learner
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import Schema

each_with_forest = pytest.mark.parametrize("name", [*REFERENCES, "forest"])
each_learner = pytest.mark.parametrize("name", REFERENCES)
TABLES = {
    "mixed": {},
    "numbers": {"levels": (0,) * 9, "n_classes": 2, "n": 150},
    "categories": {"levels": (2, 4, 3), "n_classes": 2},
    "many classes": {"n_classes": 9, "n": 40},
}
each_table = pytest.mark.parametrize("kind", TABLES)


@each_learner
@each_table
@pytest.mark.parametrize("weighted", [False, True])
def test_fit_matches_the_reference(name, kind, weighted):
    X, y, schema = table(0, **TABLES[kind])
    weights = np.random.default_rng(1).exponential(1e-3, len(y) - 15) if weighted else None
    scaled = weights / weights.mean() if weighted else np.ones(len(y) - 15)
    model = pickle.loads(pickle.dumps(get_learner(name).fit(X[15:], y[15:], schema, weights)))
    expected = REFERENCES[name].scores(X[15:], y[15:], schema, scaled, X)
    assert_allclose(model.predict_proba(X), expected, atol=REFERENCES[name].tolerance)


@each_learner
@each_table
def test_session_matches_refitting(name, kind):
    X, y, schema = table(2, **TABLES[kind])
    learner, rng = get_learner(name), np.random.default_rng(3)
    fast, plain = learner.session(X, y, schema), RefitSession(learner, X, y, schema)
    rows = np.flatnonzero(rng.random(len(y)) < 0.8)
    groups = rng.integers(len(rows), size=len(rows)) * 7
    folds = stratified_folds(y[rows], groups, 4, 3, rng)
    for features in (np.arange(X.shape[1]), np.array([1, 2])):
        for question, arguments in [
            ("predict", (rows, np.arange(0, len(y), 2))),
            ("leave_one_out", (rows, groups)),
            ("cross_validate", (rows, folds)),
        ]:
            assert_allclose(
                getattr(fast, question)(features, *arguments),
                getattr(plain, question)(features, *arguments),
                atol=2 * REFERENCES[name].tolerance,
            )


@each_learner
def test_answers_do_not_depend_on_earlier_questions(name):
    X, y, schema = table(4)
    learner, rng = get_learner(name), np.random.default_rng(5)
    rows = np.arange(40)
    folds = stratified_folds(y[rows], rows, 5, 2, rng)

    def answers(session, features):
        return [
            session.predict(features, rows, np.arange(40, 60)),
            session.leave_one_out(features, rows, rows // 2),
            session.cross_validate(features, rows, folds),
        ]

    used = learner.session(X, y, schema)
    for _ in range(8):
        features = np.sort(rng.choice(5, rng.integers(1, 6), replace=False))
        fresh = answers(learner.session(X, y, schema), features)
        for answer, expected in zip(answers(used, features), fresh, strict=True):
            assert_array_equal(answer, expected)
            answer[:] = -1


@each_with_forest
def test_an_absent_class_scores_nothing(name):
    X, y, schema = table(6)
    learner = get_learner(name)
    scores = learner.fit(X[y != 1], y[y != 1], schema).predict_proba(X)
    assert_array_equal(scores[:, 1], 0)
    assert_allclose(scores.sum(axis=1), 1)
    weightless = learner.fit(X, y, schema, (y != 1) * 1.0).predict_proba(X)
    assert_array_equal(weightless[:, 1], 0)


@each_with_forest
def test_one_class_no_rows_and_one_group(name):
    X, y, schema = table(7)
    learner, features, rows = get_learner(name), np.arange(5), np.arange(60)
    assert_array_equal(learner.fit(X[y == 2], y[y == 2], schema).predict_proba(X[:1]), [[0, 0, 1]])
    assert_allclose(learner.fit(X[:0], y[:0], schema).predict_proba(X), 1 / 3)
    assert learner.fit(X, y, schema).predict_proba(X[:0]).shape == (0, 3)
    session = learner.session(X, y, schema)
    assert_allclose(session.leave_one_out(features, rows, rows * 0), 1 / 3)
    assert_allclose(session.predict(features, rows[:0], rows), 1 / 3)
    assert session.predict(features, rows, rows[:0]).shape == (0, 3)
    assert_array_equal(session.leave_one_out(features, rows, y)[rows, y], 0)
    two = np.flatnonzero(y > 0)
    assert_array_equal(session.leave_one_out(features, two, y[two]), np.eye(3)[3 - y[two]])


@pytest.mark.parametrize("name", ["nb", "logistic", "knn", "svm"])
def test_a_wild_value_spoils_no_other_fold(name):
    X, y, _ = table(8, levels=(0, 0))
    X[50, 0] = 1e12
    learner, schema, rows = get_learner(name), Schema(np.zeros(2, dtype=int), 3), np.arange(60)
    question = (np.arange(2), rows, (rows % 5)[None])
    assert_allclose(
        learner.session(X, y, schema).cross_validate(*question),
        RefitSession(learner, X, y, schema).cross_validate(*question),
        atol=2 * REFERENCES[name].tolerance,
    )

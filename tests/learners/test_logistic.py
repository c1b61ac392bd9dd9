import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from tests.learners.references import table
from tfs_core.learners.registry import get_learner
from tfs_core.problem.preparation import one_hot

TABLES = {
    "mixed": {"n": 40, "n_classes": 2},
    "three classes": {"n": 40},
    "wide": {"n": 24, "levels": (0,) * 90, "n_classes": 2},
    "wide, three classes": {"n": 24, "levels": (0,) * 40},
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("unit", [1, 100])
def test_leave_one_out_is_a_scikit_learn_loop(kind, unit):
    X, y, schema = table(0, **TABLES[kind])
    X[len(y) // 2 :, 0] *= unit
    rows = np.arange(len(y))
    groups = np.maximum(rows, 3)
    session = get_learner("logistic").session(X, y, schema)
    expected = cross_val_predict(
        LogisticRegression(solver="newton-cholesky", tol=1e-10),
        one_hot(X, schema.levels),
        y,
        groups=groups,
        cv=LeaveOneGroupOut(),
        method="predict_proba",
    )
    assert_allclose(session.leave_one_out(np.arange(X.shape[1]), rows, groups), expected, atol=2e-4)

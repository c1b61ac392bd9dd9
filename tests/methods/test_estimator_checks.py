"""scikit-learn's own checks. They fit without a source, so all methods share the path they try."""

import pytest
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from tfs_core import make_method
from tfs_core.methods.registry import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("name", "outcome"), [("blend", "class"), ("tradaboost", "number")])
def test_every_check(name, outcome):
    checks = check_estimator(make_method(name, outcome=outcome), on_skip=None, on_fail=None)
    assert len(checks) > 40
    assert not {c["check_name"]: c["exception"] for c in checks if c["status"] == "failed"}


@pytest.mark.parametrize("name", METHODS)
def test_the_checks_of_each_methods_own_constructor_and_state(name):
    for method, check in estimator_checks_generator(make_method(name), legacy=False):
        check(method)

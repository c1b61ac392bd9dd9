"""The methods as regressors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score

from tfs_core import Domains, InputError, load_task, make_method
from tfs_core.methods.registry import METHODS

FOR_NUMBERS = [name for name, method in METHODS.items() if not method.needs_classes]
QUICK = {"swarm": {"max_iterations": 5}}


def rows(n, seed, offset=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, 100 + offset + X @ [3, -2, 1, 0] + rng.normal(size=n)


TARGET, SOURCE, FRESH = rows(30, 0), rows(90, 1), rows(300, 2)


@pytest.mark.parametrize("name", FOR_NUMBERS)
def test_each_is_a_scikit_learn_regressor(name):
    model = clone(make_method(name, outcome="number", **QUICK.get(name, {})))
    assert (is_regressor(model), is_classifier(model)) == (True, False)
    model.fit(*TARGET, source=SOURCE)
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model, "classes_")
    predicted = pickle.loads(pickle.dumps(model)).predict(FRESH[0])
    assert predicted.shape == (300,)
    np.testing.assert_array_equal(predicted, model.predict(FRESH[0]))
    # f-MMD drops features even without a shift.
    assert model.score(*FRESH) > (-0.1 if name == "fmmd" else 0.6)


def test_pooling_with_a_users_regressor_is_that_regressor_on_all_rows():
    model = make_method("pooled", LinearRegression(), outcome="number")
    plain = LinearRegression().fit(*(np.concatenate(p) for p in zip(TARGET, SOURCE, strict=True)))
    np.testing.assert_allclose(
        model.fit(*TARGET, source=SOURCE).predict(FRESH[0]), plain.predict(FRESH[0])
    )
    assert cross_val_score(model, *TARGET, cv=3, params={"source": SOURCE}).min() > 0.8


def test_boosting_recovers_from_a_source_that_is_half_wrong():
    X, y = rows(200, 3)
    source = X, np.where(np.arange(200) % 2, y, 200 - y)
    pooled, boosted = (
        make_method(name, outcome="number").fit(*TARGET, source=source).score(*FRESH)
        for name in ("pooled", "tradaboost")
    )
    assert pooled < 0.5 < 0.85 < boosted


@pytest.mark.parametrize(("offset", "least_gain"), [(0, 0.01), (30, -0.005)])
def test_boosting_does_not_trail_the_target_alone(offset, least_gain):
    def score(name, seed):
        model = make_method(name, outcome="number")
        problem = Domains(*(frame(*part) for part in (rows(90, 1, offset), rows(15, seed)))).problem
        return r2_score(FRESH[1], model.fit_problem(problem).predict_encoded(FRESH[0]))

    gains = [score("tradaboost", seed) - score("target_only", seed) for seed in range(4, 10)]
    assert np.mean(gains) > least_gain


def frame(X, y):
    return pd.DataFrame(X).assign(y=y)


@pytest.mark.parametrize("name", sorted(METHODS.keys() - FOR_NUMBERS))
def test_a_method_for_classes_says_so(name):
    with pytest.raises(InputError, match="only for classes"):
        make_method(name, outcome="number")
    with pytest.raises(InputError, match="only for classes"):
        make_method(name).fit_problem(load_task("progression").problem)


def test_labels_that_are_no_numbers_are_refused_or_set_aside():
    model = make_method("pooled", "c45", outcome="number")
    with pytest.raises(InputError, match="holds 'high'"):
        model.fit(TARGET[0], ["high", *TARGET[1][1:]])
    with pytest.raises(InputError, match="the same label in every row"):
        model.fit(TARGET[0], np.ones(30))
    with pytest.warns(UserWarning, match="2 source rows were set aside"):
        model.fit(*TARGET, source=(SOURCE[0], [None, np.inf, *SOURCE[1][2:]]))
    assert "forest" in model.notes_[0]

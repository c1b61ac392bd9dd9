"""A user's classifier does inside a method what it does in scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from tests.methods.cases import blobs, quick
from tfs_core import Domains, InputError


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


@pytest.mark.parametrize("classes", [(1, 2), ("no", "yes"), (False, True), (-1, 0, 1)])
def test_weights_fall_on_the_users_class_wherever_it_stands(classes):
    X, codes = blobs(60, 0, len(classes))
    y = np.array(classes)[codes]
    own = LogisticRegression(class_weight={classes[0]: 100}, tol=1e-8)
    expected = clone(own).fit(standardised(X), y).predict_proba(standardised(X))
    assert_allclose(quick("target_only", own).fit(X, y).predict_proba(X), expected, atol=1e-5)
    if len(classes) == 2:
        rows = pd.DataFrame(X).add_prefix("x").assign(y=y)
        problem = Domains(rows, rows, positive=classes[0]).problem
        found = quick("target_only", own).fit_problem(problem).predict_encoded(problem.target.X)
        assert_allclose(found[:, ::-1], expected, atol=1e-5)


@pytest.mark.parametrize("name", ["tca", "blend", "cfswit", "tradaboost"])
def test_weights_by_name_reach_every_model(name):
    (X, y), (X_source, y_source), names = blobs(20, 0), blobs(30, 1), np.array(["no", "yes"])
    by_name = quick(name, LogisticRegression(class_weight={"yes": 9, "no": 1}))
    by_code = quick(name, LogisticRegression(class_weight={1: 9, 0: 1}))
    assert_allclose(
        by_name.fit(X, names[y], source=(X_source, names[y_source])).predict_proba(X),
        by_code.fit(X, y, source=(X_source, y_source)).predict_proba(X),
        atol=1e-3,
    )


def test_weights_for_other_classes_are_refused_and_not_taken_for_codes():
    X, y = blobs(20, 0)
    with pytest.raises(InputError, match="class_weight"):
        quick("pooled", LogisticRegression(class_weight={0: 1, 1: 100})).fit(X, y + 1)


class OnlyCodes(LogisticRegression):
    def fit(self, X, y):
        if set(y) != {0, 1}:
            raise ValueError("Invalid classes")
        return super().fit(X, y)


def test_a_classifier_that_takes_only_codes_gets_them():
    X, y = blobs(20, 0)
    found = quick("pooled", OnlyCodes()).fit(X, np.array(["a", "b"])[y]).predict_proba(X)
    assert_array_equal(found, quick("pooled", LogisticRegression()).fit(X, y).predict_proba(X))


@pytest.mark.parametrize("classes", [3, 4])
def test_margins_of_pairs_give_the_classifiers_own_answer(classes):
    X, y = blobs(60, 0, classes)
    own = make_pipeline(SVC(decision_function_shape="ovo"))
    expected = clone(own).fit(standardised(X), y).predict(standardised(X))
    assert_array_equal(quick("pooled", own).fit(X, y).predict(X), expected)


def named_rows(n, seed):
    X, y = blobs(n, seed)
    colour = np.array(["red", "blue", "grey"])[(y + (X[:, 2] > 2)) % 3]
    return pd.DataFrame({"a": X[:, 0], "colour": colour, "b": X[:, 1]}), y


BY_NAME = make_pipeline(
    make_column_transformer(
        (StandardScaler(), ["b"]),
        (OneHotEncoder(categories=[["red"]], handle_unknown="ignore"), ["colour"]),
    ),
    LogisticRegression(tol=1e-8),
)


def test_a_pipeline_that_names_columns_gets_them():
    (X, y), (X_source, y_source) = named_rows(30, 0), named_rows(50, 1)
    expected = clone(BY_NAME).fit(pd.concat([X, X_source]), [*y, *y_source]).predict_proba(X)
    found = quick("pooled", BY_NAME).fit(X, y, source=(X_source, y_source)).predict_proba(X)
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", ["tca", "cfswit"])
def test_a_method_that_takes_the_named_columns_away_says_so(name):
    with pytest.raises(InputError, match="a step that names columns"):
        quick(name, BY_NAME).fit(*named_rows(30, 0), source=named_rows(50, 1))


@pytest.mark.parametrize(
    "own",
    [make_pipeline(StandardScaler(), LogisticRegression()), BaggingClassifier(SVC(), 2)],
    ids=["pipeline", "bag"],
)
def test_boosting_is_the_same_under_metadata_routing(own):
    def scores():
        return quick("tradaboost", own).fit(*blobs(20, 0), source=blobs(30, 1)).predict_proba(X)

    X = blobs(30, 2)[0]
    with config_context(enable_metadata_routing=True):
        routed = scores()
    assert_array_equal(routed, scores())

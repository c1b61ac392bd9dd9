"""What every method in the registry promises."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from tests.methods.cases import ENSEMBLES, blobs, held_out_auc, planted, quick
from tfs_core import Domains, InputError, make_method
from tfs_core.learners.registry import LEARNERS
from tfs_core.methods.registry import METHODS

every_method = pytest.mark.parametrize("name", METHODS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    """A search fits hundreds of forests, and the contract does not depend on their size."""
    monkeypatch.setattr("tfs_core.learners.forest.TREES", 10)


def assert_probabilities(scores, shape):
    assert scores.shape == shape
    assert (scores >= 0).all()
    assert_allclose(scores.sum(axis=1), 1)


def messy(n, seed):
    rng = np.random.default_rng(seed)
    y = np.array(["no", "yes"])[np.arange(n) % 2]
    frame = pd.DataFrame(
        {
            "dose": rng.normal(size=n) + 3 * (y == "yes"),
            "colour": np.where((y == "yes") ^ (rng.random(n) < 0.1), "red", "blue"),
            "size": pd.Categorical(rng.choice(["s", "m", "l"], n)),
            "smoker": pd.array(rng.random(n) < 0.5, dtype="boolean"),
            "constant": 0,
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.08), y


def test_the_registry_holds_the_documented_methods():
    assert set(METHODS) == {
        *("target_only", "source_only", "pooled", "pass", "cfswit", "cdtit", "swarm"),
        *("mmde", "tca", "fmmd", *ENSEMBLES, "reweight", "coral", "blend", "auto"),
    }


@pytest.mark.parametrize(
    ("name", "classifier"),
    # The forest is slow, and two methods bring their own learner.
    [
        (name, classifier)
        for name in METHODS
        for classifier in (["nb"] if name in ("auto", "cdtit") else LEARNERS)
        if classifier != "forest" or name in ("pooled", "pass", "tradaboost", "reweight")
    ],
)
def test_learns_from_a_messy_frame_and_survives_clone_and_pickle(name, classifier):
    (X, y), (X_source, y_source), (X_new, y_new) = messy(30, 0), messy(50, 1), messy(60, 2)
    source = (X_source[X_source.columns[::-1]], y_source)
    X_new.loc[0, "colour"] = "never seen"
    method = quick(name, classifier).fit(X, y, source=source)
    scores = method.predict_proba(X_new)

    assert_probabilities(scores, (60, 2))
    assert roc_auc_score(y_new, scores[:, 1]) > 0.75
    assert list(method.classes_) == ["no", "yes"]
    assert_array_equal(method.predict(X_new), method.classes_[scores.argmax(axis=1)])
    assert json.loads(json.dumps(method.details_)) == method.details_
    assert method.finished_
    assert_array_equal(pickle.loads(pickle.dumps(method)).predict_proba(X_new), scores)
    assert_array_equal(clone(method).fit(X, y, source=source).predict_proba(X_new), scores)
    assert_allclose(method.predict_proba(X_new.iloc[7:8, ::-1]), scores[7:8], atol=1e-6)
    assert method.predict_proba(X_new.iloc[:0]).shape == (0, 2)


@every_method
@pytest.mark.parametrize("last", [LogisticRegression(), KNeighborsClassifier(3)], ids=type)
def test_takes_a_pipeline_with_or_without_row_weights(name, last):
    pipeline = make_pipeline(MinMaxScaler(), last)
    method = quick(name, pipeline).fit(*blobs(12, 0), source=blobs(24, 1))
    X, y = blobs(60, 2)
    assert roc_auc_score(y, method.predict_proba(X)[:, 1]) > 0.75
    assert not hasattr(last, "classes_")


@every_method
def test_cross_val_score_passes_on_a_source_as_long_as_the_target(name):
    X, y = blobs(30, 0)
    source = blobs(30, 1)
    train, test = np.arange(20), np.arange(20, 30)
    options = {"cv": [(train, test)], "scoring": "neg_brier_score", "error_score": "raise"}
    [score] = cross_val_score(quick(name), X, y, params={"source": source}, **options)
    by_hand = quick(name).fit(X[train], y[train], source=source).predict_proba(X[test])
    assert score == pytest.approx(-np.mean((by_hand[:, 1] - y[test]) ** 2))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "auto"])
@pytest.mark.parametrize("classifier", ["nb", "c45"])
def test_without_a_source_it_is_target_only(name, classifier):
    X, y = messy(30, 0)
    plain = make_method("target_only", "c45" if name == "cdtit" else classifier).fit(X, y)
    for source in (None, (X.iloc[:0], y[:0])):
        method = quick(name, classifier).fit(X, y, source=source)
        assert_array_equal(method.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize("classifier", LEARNERS)
def test_target_only_is_identical_whatever_the_source(classifier):
    (X, y), (other, other_y) = messy(30, 0), messy(50, 1)
    other = other.assign(dose=other["dose"] * 1000, colour="azure", constant=np.arange(50))
    method = make_method("target_only", classifier)
    alone = method.fit(X, y).predict_proba(X)
    assert_array_equal(method.fit(X, y, source=(other, other_y)).predict_proba(X), alone)
    encoded = [
        method.fit_problem(problem).predict_encoded(problem.target.X)
        for source in (other.assign(y=other_y), X.assign(y=y[::-1]))
        for problem in [Domains(source, X.assign(y=y)).problem]
    ]
    assert_array_equal(*encoded)


@every_method
@pytest.mark.parametrize("classifier", ["nb", "knn", "svm", "c45"])
def test_odd_sources_and_tiny_targets_leave_a_column_per_class(name, classifier):
    X, y = blobs(13, 0)
    y[-1] = 2
    X_source, y_source = blobs(20, 1)
    cases = [
        (X, y, (X_source, y_source)),
        (X, y, (X, y)),
        (X, y, (X_source[:1], y_source[:1])),
        (X, y, (np.ones((5, 3)), np.zeros(5))),
        (X, y, (X_source * [1e9, 1, np.nan], y_source)),
        (X[-3:], y[-3:], (X_source, y_source)),
        (np.zeros((13, 3)), y, (np.zeros((20, 3)), y_source)),
    ]
    for X_fit, y_fit, source in cases:
        if name == "swarm" and (np.ptp(source[1]) == 0 or np.ptp(X_fit) == 0):
            with pytest.raises(InputError):
                quick(name, classifier).fit(X_fit, y_fit, source=source)
            continue
        scores = quick(name, classifier).fit(X_fit, y_fit, source=source).predict_proba(X)
        assert_probabilities(scores, (13, 3))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "swarm"])
def test_a_fold_that_lost_all_but_one_class_still_fits(name):
    problem, test = planted(40, 12, n_features=3)
    training, _ = problem.hold_out(problem.target.y == 1)
    assert_probabilities(quick(name).fit_problem(training).predict_encoded(test.X), (300, 2))


@pytest.mark.parametrize("name", [*ENSEMBLES, "blend"])
def test_resampling_keeps_a_class_of_one_source_row(name):
    X, y = blobs(12, 0, classes=3)
    labels = np.array(["a", "b", "c"])
    source = (blobs(41, 1)[0], labels[np.append(np.arange(40) % 2, 2)])
    for seed in range(20):
        method = quick(name, ["nb", "knn", "svm", "c45"][seed % 4], seed)
        assert_probabilities(method.fit(X, labels[y], source=source).predict_proba(X), (12, 3))


@every_method
def test_the_order_of_the_source_does_not_matter(name):
    (X, y), (X_source, y_source) = blobs(20, 0), blobs(40, 1)
    order = np.random.default_rng(0).permutation(40)
    scores = [
        quick(name, "knn").fit(X, y, source=(X_source[rows], y_source[rows])).predict_proba(X)
        for rows in (np.arange(40), order)
    ]
    assert_array_equal(*scores)


@every_method
def test_held_out_labels_change_nothing(name):
    (X, y), (X_source, y_source) = blobs(30, 0), blobs(40, 1)
    source, held_out = pd.DataFrame(X_source).add_prefix("x"), np.arange(30) >= 20
    learned = []
    for labels in (y, np.where(held_out, 1 - y, y)):
        d = Domains(source.assign(y=y_source), pd.DataFrame(X).add_prefix("x").assign(y=labels))
        training, test = d.problem.hold_out(held_out)
        method = quick(name).fit_problem(training)
        learned.append((method.details_, method.predict_encoded(test.X).tolist()))
    assert learned[0] == learned[1]


@pytest.mark.parametrize("name", ["cfswit", "swarm", "mmde", "blend", *ENSEMBLES])
def test_long_methods_stop_at_once_with_a_usable_model(name):
    problem, test = planted(60, 30, separation=2.0)
    calls = []
    method = make_method(name).fit_problem(problem, lambda step: calls.append(step) or True)
    assert len(calls) == 1
    assert not method.finished_
    assert_probabilities(method.predict_encoded(test.X), (300, 2))


@pytest.mark.parametrize("name", ["source_only", "pooled", "pass", "blend", "dynamic_tradaboost"])
def test_a_source_from_the_targets_population_helps(name):
    gains = [
        held_out_auc(make_method(name), *task) - held_out_auc(make_method("target_only"), *task)
        for task in (planted(400, 16, seed=seed) for seed in range(4))
    ]
    assert np.mean(gains) > 0.02

"""What `make_method` and `fit` accept, warn of and refuse."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.methods.cases import blobs, planted, quick
from tfs_core import InputError, make_method
from tfs_core.methods import mmd
from tfs_core.problem.folds import sample_rows

pytestmark = pytest.mark.filterwarnings("error")

X, y = blobs(30, 0)
X_source, y_source = blobs(40, 1)
NAMES = ["Dose", "body mass", "age"]


def pooled(X=X, y=y, source=(X_source, y_source), new=X, **more):
    return make_method("pooled").fit(X, y, source=source, **more).predict_proba(new)


def test_every_kind_of_table_gives_the_same_model():
    frame = pd.DataFrame(X, columns=NAMES, index=np.arange(30)[::-1])
    respelled = pd.DataFrame(X_source, columns=["dose ", "Body  Mass", "AGE"]).iloc[:, ::-1]
    for scores in [
        pooled(X.tolist(), y.tolist(), [X_source.tolist(), y_source.tolist()]),
        pooled(X.astype(object), new=frame),
        pooled(pa.table(frame.reset_index(drop=True)), new=pa.table(frame.iloc[:, ::-1])),
        pooled(csr_array(X), y == 1, (csr_array(X_source), y_source == 1)),
        pooled(frame, pd.Series(y, frame.index), (respelled.assign(extra=1), y_source * 1.0)),
        pooled(y=np.array(["No", "Yes"])[y], source=(X_source, np.array([" no", "YES"])[y_source])),
        pooled(source=(X_source, y_source.astype(str)), groups=np.arange(30) // 2),
    ]:
        np.testing.assert_allclose(scores, pooled(), rtol=1e-9)


def test_rows_without_a_label_are_not_a_class():
    labels = np.array(["a", "b", None], dtype=object)[np.where(np.arange(30) < 20, y, 2)]
    method = make_method("target_only").fit(X, labels)
    assert list(method.classes_) == ["a", "b"]
    expected = make_method("target_only").fit(X[:20], y[:20]).predict_proba(X)
    assert_array_equal(method.predict_proba(X), expected)


def test_a_class_that_the_target_lacks_is_set_aside_with_a_warning():
    extended = (np.vstack([X_source, X_source[:3] + 1]), np.append(y_source, [7, 7, 7]))
    with pytest.warns(UserWarning, match="3 source rows were set aside"):
        assert_array_equal(pooled(source=extended), pooled())


def test_a_class_that_few_labels_may_have_missed_is_kept():
    extended = (np.vstack([X_source, X_source[:6] + 9]), np.append(y_source, [7] * 6))
    method = make_method("pooled").fit(X[:10], y[:10], source=extended)
    assert method.predict(X[:3] + 9).tolist() == [7] * 3


def test_warns_of_a_column_in_other_units():
    with pytest.warns(UserWarning, match="far from the target's in 'x1'\\."):
        pooled(source=(X_source * [1, 100, 1], y_source))


def test_warns_of_a_wide_source_column_that_the_target_cannot_scale():
    with pytest.warns(UserWarning, match="far from the target's in 'x1'\\."):
        pooled(X * [1, 0, 1], source=(X_source * [1, 100, 1], y_source))


def coloured(labels, names):
    return pd.DataFrame({"colour": np.array(names)[labels]})


def test_categories_are_matched_across_spellings_or_warned_of():
    ours, theirs = coloured(y, ["red", "blue"]), coloured(y_source, ["red", "blue"])
    expected = pooled(ours, y, (theirs, y_source), ours)
    shouted, later = coloured(y_source, ["RED", "Blue "]), coloured(y, ["Red", "BLUE"])
    assert_array_equal(pooled(ours, y, (shouted, y_source), later), expected)
    with pytest.warns(UserWarning, match="no category in common in 'colour'"):
        pooled(ours, y, (coloured(y_source, ["rot", "blau"]), y_source), ours)


def test_categories_that_differ_only_by_case_stay_apart():
    source = coloured(y_source, ["Aa", "AA"]), y_source
    method = make_method("pooled").fit(coloured(y, ["Aa", "aa"]), y, source=source)
    assert method.encoding_.categories == (("AA", "Aa", "aa"),)


@pytest.mark.parametrize("searched", [False, True])
@pytest.mark.parametrize(
    "given", [{"source": (X_source, y_source)}, {"X_source": X_source, "y_source": y_source}]
)
def test_an_outer_pipeline_that_would_skip_the_source_is_refused(searched, given):
    method = make_method("pooled")
    last = GridSearchCV(method, {"seed": [0]}, cv=2, error_score="raise") if searched else method
    given = {f"last__{name}": value for name, value in given.items()}
    with pytest.raises(InputError, match="transformed the target and not the source"):
        Pipeline([("scale", StandardScaler()), ("last", last)]).fit(X, y, **given)
    Pipeline([("scale", "passthrough"), ("last", last)]).fit(X, y, **given)
    Pipeline([("scale", StandardScaler()), ("last", last)]).fit(X, y)


def test_an_outer_pipeline_can_take_the_source_through_its_steps():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(
            StandardScaler(), make_method("pooled"), transform_input=["X_source"]
        )
        pipeline.fit(3 * X + 5, y, X_source=3 * X_source + 5, y_source=y_source)
        np.testing.assert_allclose(pipeline.predict_proba(3 * X + 5), pooled(), atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": X_source}, "one pair"),
        ({"source": (X_source[:, :2], y_source)}, "2 features, but the method is expecting 3"),
        ({"source": (X_source, y_source[:5])}, "one value a row"),
        ({"source": (X_source, y_source + 5)}, "'0' and '1'.*'5' and '6'.*none in common"),
        ({"source": (np.full((40, 3), "high"), y_source)}, "should hold numbers"),
        ({"X": X[:, 0]}, "shape"),
        ({"X": pd.DataFrame(X, columns=["a", "a", "b"])}, "repeats the column names 'a'"),
        ({"y": np.zeros(30)}, "only one class"),
        ({"y": X[:, 0]}, "continuous"),
        ({"y": [1, "a"] * 15}, "mixes text and numbers"),
        ({"groups": [1, 2]}, "one value a row"),
        ({"new": X[:, :2]}, "2 features"),
        (
            {"X": pd.DataFrame(X, columns=NAMES), "new": pd.DataFrame({"age": [1]})},
            "lacks the target's columns 'Dose' and 'body mass'",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_bad_data_is_refused_by_name(arguments, message):
    with pytest.raises(InputError, match=message):
        pooled(**arguments)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("boost", {}, "Unknown method 'boost'.*tradaboost"),
        ("pooled", {"classifier": "oracle"}, "Unknown classifier"),
        ("pooled", {"classifier": LogisticRegression}, "not a classifier"),
        ("pooled", {"seed": -1}, "seed"),
        ("pooled", {"rounds": 3}, "no option 'rounds': it takes none"),
        ("trbagg", {"round": 3}, "choose among rounds"),
        ("trbagg", {"rounds": 0}, "rounds"),
        ("pass", {"threshold": 2}, "threshold"),
        ("cfswit", {"direction": "up"}, "direction"),
        ("swarm", {"fitness": "f9"}, "fitness"),
        ("tca", {"components": 0}, "components"),
        ("fmmd", {"threshold": "low"}, "threshold"),
    ],
)
def test_bad_options_are_refused_before_any_work(name, options, message):
    with pytest.raises(InputError, match=message):
        make_method(name, **options)


def test_an_unfitted_method_says_so():
    with pytest.raises(NotFittedError):
        make_method("pooled").predict(X)


def test_a_large_source_is_sampled_with_a_note():
    problem, _ = planted(3_100, 20, n_features=2)
    sampled, whole = (quick(name, "knn").fit_problem(problem) for name in ("trbagg", "pooled"))
    assert (sampled.details_["source_rows"], whole.details_["source_rows"]) == (3_000, 3_100)
    assert "3,000 of the 3,100" in sampled.notes_[0]
    assert whole.notes_ == []


def test_a_sample_keeps_the_balance_and_a_rare_class():
    labels = np.repeat([0, 1, 2], [7_500, 2_499, 1])
    rows = sample_rows(labels, 101, np.random.default_rng(0))
    assert np.bincount(labels[rows]).tolist() == [75, 25, 1]


@pytest.mark.parametrize("name", ["mmde", "tca"])
def test_rows_beyond_the_maps_limit_are_placed_in_it(name, monkeypatch):
    monkeypatch.setattr(mmd, "_MOST_ROWS", 30)
    method = make_method(name).fit(X, y, source=(X_source, y_source))
    assert "30 of the 70 rows" in method.notes_[0]
    assert method.score(*blobs(100, 2)) > 0.85


def test_a_backward_wrapper_on_thousands_of_features_names_what_can():
    wide = np.random.default_rng(0).normal(size=(60, 1_200))
    with pytest.raises(InputError, match="forward search or the swarm"):
        make_method("cfswit", exact=True).fit(wide[:30], y, source=(wide[30:], y))

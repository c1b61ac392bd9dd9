"""Predictions of a number, sets and intervals, and targets without labels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import tfs_core as tfs
from tests.methods.cases import QUICK
from tfs_core.methods.registry import METHODS
from tfs_core.prediction.coverage import Nonconformity, class_p_values, units_needed


def table(rows, seed, slope=2.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X.assign(y=10 + slope * X["a"] + rng.normal(size=rows))


def classes(frame):
    return frame.assign(y=np.array(["low", "mid", "top"])[np.digitize(frame["y"], [9, 11])])


SOURCE, TARGET, NEW = table(120, 0), table(40, 1), table(300, 2)


def share_held(result, labels):
    found = result.table
    if "set" in found:
        return np.mean([label in names for label, names in zip(labels, found["set"], strict=True)])
    return np.mean((found["low"] <= labels) & (labels <= found["high"]))


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.95])
def test_the_ranks_are_those_of_the_definitions(coverage):
    rng = np.random.default_rng(0)
    values, new = rng.random(39), rng.random(20)
    copies = np.repeat(np.arange(39), rng.integers(1, 9, 39))
    for scores in (Nonconformity(values, np.arange(39)), Nonconformity(values[copies], copies)):
        assert scores.largest(coverage) == np.sort(values)[round(coverage * 40) - 1]
        assert_allclose(scores.p_values(new), tfs.p_values(values, new))


def test_the_source_has_a_say_only_beyond_a_classs_own_scores():
    own, easy = (
        Nonconformity(np.array([0.0, 1, 1, 2]), np.arange(4)),
        Nonconformity(np.zeros(99), np.arange(99)),
    )
    hard = Nonconformity(np.full(99, 9.0), np.arange(99))
    probabilities = expit(-np.array([[-1], [0.5], [1.75], [3]]))
    assert_allclose(class_p_values([own], [easy], probabilities)[:, 0], [1, 0.7, 0.25, 0.01])
    assert_allclose(class_p_values([own], [hard], probabilities)[:, 0], [1, 0.7, 0.25, 0.2])


def rare(rows, seed):
    frame = table(rows, seed)
    return frame.assign(y=np.where(frame["y"] > 13, "rare", "usual"))


@pytest.mark.parametrize(("method", "learner"), [("auto", "logistic"), ("pooled", "nb")])
def test_a_rare_class_is_held_as_often_as_asked(method, learner):
    target, new = rare(200, 1), rare(2000, 2)
    target = pd.concat([target.query("y == 'usual'")[:55], target.query("y == 'rare'")[:4]])
    result = tfs.predict(tfs.Domains(rare(900, 0), target), new, method, learner, coverage=0.9)
    holds = result.table["set"].map(lambda names: "rare" in names)
    assert holds[new["y"] == "rare"].mean() > 0.82
    assert holds[new["y"] == "usual"].mean() < 0.5


def test_autos_cross_fitted_source_rows_fare_as_new_ones_do():
    def wide(rows, seed):
        X = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 60))).add_prefix("x")
        return X.assign(y=X["x0"] + np.random.default_rng(seed + 9).normal(size=rows))

    d, new = tfs.Domains(wide(200, 0), wide(30, 1)), wide(1000, 2)
    auto = tfs.make_method("auto", outcome="number").fit_problem(d.problem)
    rows = d.problem.source
    crossed = np.std(rows.y - auto.held_out_source(d.problem)[:, 0])
    unseen = np.std(new["y"] - auto.predict_encoded(d.encode(new))[:, 0])
    assert np.std(rows.y - auto.predict_encoded(rows.X)[:, 0]) < 0.9 * crossed
    assert crossed == pytest.approx(unseen, rel=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_a_class_that_the_labels_missed_is_still_held(method):
    source, target, new = (
        frame.assign(y=classes(frame)["y"].mask(frame["y"] > 13, "rare"))
        for frame in (table(300, 0), TARGET, NEW)
    )
    d = tfs.Domains(source, target.query("y != 'rare'")[:16])
    options = QUICK.get(method, {}) | ({"rounds": 3} if "boost" in method else {})
    result = tfs.predict(
        d, new, method, "logistic" if method == "auto" else "nb", coverage=0.8, **options
    )
    assert_allclose(result.probabilities.sum(axis=1), 1)
    holds = result.table["set"].map(lambda names: "rare" in names)
    assert holds[new["y"] == "rare"].mean() > 0.6
    assert "class rare" not in result.held().index


def test_a_class_that_is_rare_in_both_domains_is_in_every_set():
    result = tfs.predict(tfs.Domains(rare(50, 0), rare(60, 1)), NEW, coverage=0.9)
    assert "Every set holds 'rare'" in result.notes[0]
    assert all("rare" in names for names in result.table["set"])
    assert not result.at_coverage(0.5).notes


def test_a_prediction_lies_in_its_set_at_any_threshold():
    result = tfs.predict(tfs.Domains(rare(300, 0), rare(150, 1)), NEW, coverage=0.6)
    for threshold in (0.01, 0.99):
        found = result.decisions(threshold)
        assert all(map(list.__contains__, found["set"], found["predicted"]))


def uneven(rows, seed, growth=0.8):
    frame = table(rows, seed)
    return frame.assign(
        y=frame["a"] + np.exp(growth * frame["b"]) * (frame["y"] - 10 - 2 * frame["a"])
    )


@pytest.mark.parametrize(
    ("labels", "theirs", "ours"), [(100, 0.8, 0.8), (300, 0, 0.8), (100, 0.8, 0), (100, 0, 0)]
)
def test_intervals_widen_where_the_targets_noise_does(labels, theirs, ours):
    new = uneven(2000, 2, ours)
    d = tfs.Domains(uneven(1000, 0, theirs), uneven(labels, 1, ours))
    found = tfs.predict(d, new, coverage=0.9).table
    inside, width = new["y"].between(found["low"], found["high"]), found["high"] - found["low"]
    noisy, calm = new["b"] > 0.84, new["b"] < -0.84
    assert min(inside[noisy].mean(), inside[calm].mean()) > 0.78
    ratio = width[noisy].mean() / width[calm].mean()
    assert ratio > 3 if ours else 0.6 < ratio < 1.7


@pytest.mark.parametrize("corner", ["b < -0.5", "a + b < -0.7", "abs(b) < 0.4"])
def test_labels_from_one_corner_give_no_figure_and_mark_the_rest(corner):
    new = uneven(1000, 2)
    d = tfs.Domains(uneven(300, 0, growth=0), uneven(400, 1).query(corner)[:80])
    result = tfs.predict(d, new, coverage=0.9)
    found = result.table
    assert result.held().empty
    assert "the labelled rows differ from the others in" in result.summary
    assert (new["y"].between(found["low"], found["high"]) | found["unfamiliar"]).mean() > 0.85
    assert found["unfamiliar"][new.eval(corner)].mean() < 0.05


@pytest.mark.parametrize(
    ("squeeze", "bounds"),
    [
        (lambda y: (y - 10).clip(0), [0, np.inf]),
        (lambda y: np.exp(y - 10), [0, np.inf]),
        (lambda y: y.clip(9, 12), [9, 12]),
        (lambda y: 100 * expit(y - 10), [0, 100]),
        (lambda y: y - 10, [-np.inf, np.inf]),
    ],
)
def test_predictions_and_intervals_keep_the_bounds_that_the_labels_show(squeeze, bounds):
    source, target = (frame.assign(y=squeeze(frame["y"])) for frame in (SOURCE, TARGET))
    d = tfs.Domains(source, target, outcome="number", log=False)
    result = tfs.predict(d, NEW.assign(a=1.5 * NEW["a"]), "pooled", coverage=0.9)
    figures = result.table[["low", "predicted", "high"]].to_numpy()
    assert result.bounds.tolist() == bounds
    assert bounds[0] <= figures.min() < figures.max() <= bounds[1]
    assert (np.diff(figures) >= 0).all()


def test_with_a_time_no_figure_learns_from_the_future():
    def figures(last):
        target = table(80, 1).assign(when=np.arange(80) + 200)
        target.loc[75:, "y"] += last
        d = tfs.Domains(SOURCE.assign(when=np.arange(120)), target, "y", time="when")
        result = tfs.predict(d, NEW, "pooled", coverage=0.9)
        return np.c_[result.out_of_fold, result.check["p"]]

    before, after = figures(0), figures(4)
    assert len(before) < 62
    assert_allclose(after[:-8, 0], before[:-8, 0])
    assert_allclose(after[:-8, 1], before[:-8, 1], atol=0.1)
    assert after[-5:, 1].max() < 0.1 < before[-5:, 1].max()


@pytest.mark.parametrize("kind", [classes, pd.DataFrame.copy])
def test_a_bad_source_widens_and_does_not_break(kind):
    target, new = kind(table(200, 1)), kind(NEW)
    good, bad = (
        tfs.predict(tfs.Domains(kind(table(400, 0, s)), target), new, "source_only", coverage=0.9)
        for s in (2, -2)
    )
    for result in (good, bad):
        assert (truth := share_held(result, new["y"])) > 0.84
        assert result.held()["value"].iloc[0] == pytest.approx(truth, abs=0.07)
        assert result.held()["rows"].iloc[1:].sum() == 200
    sizes = [
        t["set"].map(len).mean() if "set" in t else (t["high"] - t["low"]).mean()
        for t in (good.table, bad.table)
    ]
    assert sizes[1] > 1.3 * sizes[0]


def test_a_number_is_autos_own_prediction_and_the_coverage_needs_no_new_fit():
    d = tfs.Domains(SOURCE, TARGET)
    result = tfs.predict(d, NEW, coverage=0.9)
    model = tfs.make_method("auto", outcome="number")
    model.fit(TARGET[d.features], TARGET["y"], source=(SOURCE[d.features], SOURCE["y"]))
    assert_allclose(result.table["predicted"], pickle.loads(pickle.dumps(model)).predict(NEW))
    assert result.settings["method"] == "auto"
    assert 0.7 < result.rmse < 1.3
    assert result.at_coverage(0.6).table.equals(tfs.predict(d, NEW, coverage=0.6).table)
    assert result.at_coverage(None).table.equals(tfs.predict(d, NEW).table)

    part = d.problem.hold_out(np.arange(40) < 8)[0]
    quick = model.refitted(part).predict_encoded(d.encode(NEW))
    assert_allclose(quick, model.fit_problem(part).predict_encoded(d.encode(NEW)))


def test_a_logarithm_comes_back_in_the_users_units():
    plain = tfs.predict(tfs.Domains(SOURCE, TARGET), NEW, "target_only", coverage=0.8)
    prices = (frame.assign(y=np.exp(frame["y"])) for frame in (SOURCE, TARGET))
    logged = tfs.predict(tfs.Domains(*prices, log=True), NEW, "target_only", coverage=0.8)
    figures = ["predicted", "low", "high"]
    assert_allclose(logged.table[figures], np.exp(plain.table[figures]))
    assert_allclose(logged.truth, np.exp(TARGET["y"]))


def test_too_few_labels_or_groups_get_a_sentence():
    assert [units_needed(coverage) for coverage in (0.5, 0.8, 0.9, 0.99)] == [1, 4, 9, 99]
    few = tfs.predict(tfs.Domains(SOURCE, TARGET[:3]), NEW, "pooled", "linear", coverage=0.9)
    assert "takes 9 labelled target rows, and there are 3" in few.notes[0]
    assert "too few for 90% intervals" in few.summary
    assert (few.table[["low", "high"]] == [0, np.inf]).all(axis=None)
    assert np.isfinite(few.at_coverage(0.7).table["high"]).all()
    assert not few.at_coverage(0.7).notes

    wards = classes(SOURCE).assign(ward=-1), classes(TARGET).assign(ward=np.arange(40) % 5)
    grouped = tfs.predict(tfs.Domains(*wards, group="ward"), NEW, "pooled", coverage=0.9)
    assert "groups, and there are 5" in grouped.shortage
    assert grouped.table["set"].tolist() == [["low", "mid", "top"]] * 300


@pytest.mark.parametrize("method", ["auto", "source_only"])
@pytest.mark.parametrize("labels", ["no class", "one class", "no number"])
def test_without_labels_it_predicts_and_says_that_nothing_was_checked(method, labels):
    source, new = (SOURCE, NEW) if labels == "no number" else (classes(SOURCE), classes(NEW))
    shown = (new["y"] == "mid") & (new.index < 12) & (labels == "one class")
    result = tfs.predict(
        tfs.Domains(source, new.assign(y=new["y"].where(shown))), method=method, coverage=0.9
    )
    assert "Nothing could be checked" in result.summary
    assert "Too few labels" in result.notes[0]
    assert_array_equal(result.rows, np.flatnonzero(~shown))
    truth, predicted = new["y"][~shown].to_numpy(), result.table["predicted"]
    assert share_held(result, truth) == 1
    if labels == "no number":
        assert np.std(truth - predicted) < 1.2
    else:
        assert roc_auc_score(truth == "top", result.table["p(top)"]) > 0.85


def test_bad_requests_are_refused():
    d = tfs.Domains(SOURCE, TARGET)
    for options, message in [
        ({"coverage": 90}, "write 90% as 0.9"),
        ({"coverage": 1}, "between 0 and 1"),
        ({"threshold": 0.5}, "the label is a number"),
        ({"method": "blend"}, "only for classes"),
    ]:
        with pytest.raises(tfs.InputError, match=message):
            tfs.predict(d, NEW, **options)


def test_intervals_hold_where_the_features_take_only_a_few_values():
    rng = np.random.default_rng(0)
    belted = rng.random(1_400) < 0.3
    rows = pd.DataFrame({"belted": belted, "y": 2 * rng.normal(size=1_400) - 1.5 * belted})
    new = rows[400:]
    table = tfs.predict(tfs.Domains(rows[:300], rows[300:400]), new, coverage=0.9).table
    held = new["y"].reset_index(drop=True).between(table["low"], table["high"])
    assert held.mean() == pytest.approx(0.9, abs=0.06)

"""Predictions of a number, sets and intervals, and targets without labels."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import tfs_core as tfs
from tfs_core.prediction.coverage import Ranks, units_needed
from tfs_core.prediction.held_out import Refitter, check_coverage_held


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
    scores, folds, by_fold = rng.random(39), np.arange(39) % 4, rng.random((20, 4, 3))
    ranks, rank = Ranks(scores, folds, np.arange(39)), round(coverage * 40)
    low, high = ranks.interval(by_fold, coverage)
    assert_allclose(high, np.sort(by_fold[:, folds, 0] + scores)[:, rank - 1], atol=1e-12)
    assert_allclose(low, np.sort(by_fold[:, folds, 0] - scores)[:, -rank], atol=1e-12)
    p = (1 + np.sum(scores[:, None] >= 1 - by_fold[:, folds], axis=1)) / 40
    p[np.arange(20), by_fold.mean(axis=1).argmax(axis=1)] = 1
    assert_allclose(ranks.class_p_values(by_fold), p)

    copies = np.repeat(np.arange(39), rng.integers(1, 9, 39))
    grouped = Ranks(scores[copies], folds[copies], copies)
    assert_allclose(grouped.interval(by_fold, coverage), (low, high), atol=1e-12)


@pytest.mark.parametrize("kind", [classes, pd.DataFrame.copy])
def test_a_bad_source_widens_and_does_not_break(kind):
    target, new = kind(table(200, 1)), kind(NEW)
    good, bad = (
        tfs.predict(tfs.Domains(kind(table(400, 0, s)), target), new, "source_only", coverage=0.9)
        for s in (2, -2)
    )
    for result in (good, bad):
        assert share_held(result, new["y"]) == pytest.approx(0.9, abs=0.06)
        assert result.held()["value"].iloc[0] == pytest.approx(0.9, abs=0.06)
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


def test_the_check_of_a_row_owes_nothing_to_the_labels_held_out_with_it():
    problem, folds = tfs.Domains(SOURCE, TARGET).problem, np.arange(40) % 10

    def check(y):
        changed = replace(problem, target=replace(problem.target, y=y))
        model = tfs.make_method("pooled", outcome="number").fit_problem(changed)
        return check_coverage_held(Refitter(model, changed, None, 0), folds)["p"].to_numpy()

    moved = (folds % 5 == 0) & (np.arange(40) > 0)
    before, after = check(problem.target.y), check(problem.target.y + 50 * moved)
    assert after[0] == before[0]
    assert_allclose(after[moved], 1 / 33)


def test_too_few_labels_or_groups_get_a_sentence():
    assert [units_needed(coverage) for coverage in (0.5, 0.8, 0.9, 0.99)] == [1, 4, 9, 99]
    few = tfs.predict(tfs.Domains(SOURCE, TARGET[:3]), NEW, "pooled", "linear", coverage=0.9)
    assert "takes 9 labelled target rows, and there are 3" in few.notes[0]
    assert "too few for 90% intervals" in few.summary
    assert np.isinf(few.table[["low", "high"]]).all(axis=None)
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

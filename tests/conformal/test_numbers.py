"""PASS, the wrapper and the shift tests where the label is a number."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import tfs_core as tfs
from tfs_core.conformal.recutting import recut
from tfs_core.export.tables import result_tables
from tfs_core.plots import conformal as plots

FEATURES = ["a", "b", "c", "noise"]


def table(n, seed, offset=0.0, b=-2.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    y = 50 + offset + X @ [3, b, 1, 0] + rng.normal(size=n)
    return pd.DataFrame(X, columns=FEATURES).assign(y=y)


TARGET, SOURCE = table(60, 0), table(300, 1)


@pytest.mark.parametrize("log", [False, True])
def test_scores_are_leave_one_out_residuals(log):
    d = tfs.Domains(SOURCE, TARGET, log=log)
    selection = tfs.select_source(d, LinearRegression(), per_class=False)
    code, decode = (np.log, np.exp) if log else (np.positive, np.positive)
    X, y = TARGET[FEATURES], code(TARGET["y"])
    left_out = cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())
    predicted = LinearRegression().fit(X, y).predict(SOURCE[FEATURES])
    np.testing.assert_allclose(selection.target_rows["predicted"], decode(left_out))
    np.testing.assert_allclose(selection.rows["predicted"], decode(predicted))
    np.testing.assert_array_equal(selection.rows["actual"], SOURCE["y"])
    plain = tfs.pass_cut(abs(y - left_out), abs(code(SOURCE["y"]) - predicted))
    np.testing.assert_array_equal(selection.kept, plain.kept)


def test_wrong_labels_are_dropped_and_described():
    wrong = SOURCE["noise"] > 0.5
    d = tfs.Domains(SOURCE.assign(y=SOURCE["y"] + 12 * wrong), TARGET)
    selection = tfs.select_source(d)
    kept = np.isin(SOURCE.index, selection.kept)
    assert kept[wrong].mean() < 0.3 < 0.9 < kept[~wrong].mean()
    assert selection.shuffled_share < selection.share / 2
    assert not selection.offset_removed
    assert "above their prediction with noise above" in selection.dropped_rule
    assert selection.notes == []
    marks = plots.predicted_against_actual(selection).data[0]
    assert list(marks.customdata) == selection.kept.tolist()
    np.testing.assert_array_equal(marks.y, d.source["y"][selection.kept])


@pytest.mark.parametrize("per_class", [False, True])
def test_a_mere_offset_is_named_and_removed(per_class):
    d = tfs.Domains({"high": table(150, 1, 5), "low": table(150, 2, -4)}, TARGET)
    plain = tfs.select_source(d, "linear", per_class=per_class, remove_offset=False)
    assert plain.offsets == pytest.approx({"high": 5, "low": -4}, abs=0.5)
    assert "offset" not in plain.summary
    assert "offset" in tfs.diagnose(d).summary
    level = tfs.select_source(d, "linear", per_class=per_class)
    assert plain.share < 0.3 < 0.8 < level.share
    assert "was removed first" in level.summary
    pd.testing.assert_frame_equal(recut(plain, remove_offset=True).rows, level.rows)
    pd.testing.assert_frame_equal(recut(level, remove_offset=False).rows, plain.rows)
    assert len(plots.figures(level)) == 4

    model = tfs.make_method("pass", outcome="number", per_class=per_class)
    assert model.fit_problem(d.problem).details_["source_rows"] == len(level.kept)
    training = result_tables(d, level)["training_table"]()
    assert LinearRegression().fit(training[FEATURES], training["y"]).score(
        TARGET[FEATURES], TARGET["y"]
    ) == pytest.approx(0.93, abs=0.04)


def test_a_sound_sources_labels_stay_as_they_are():
    d = tfs.Domains(SOURCE, TARGET)
    for result in (tfs.select_source(d), tfs.run_wrapper(d)):
        assert result.settings["remove_offset"] is False
        assert set(result.tables(d)["training_table"]()["y"]) <= {*SOURCE["y"], *TARGET["y"]}


def test_prices_near_a_million_get_short_labels_that_differ():
    source, target = (rows.assign(y=rows["y"] * 22_000) for rows in (SOURCE, TARGET))
    selection = tfs.select_source(tfs.Domains(source, target, log=True))
    assert not any("…" in name for name in plots.kept_by(selection).layout.yaxis.ticktext)
    ticks = plots.predicted_against_actual(selection).layout.xaxis.ticktext
    for names in (ticks, plots.stratum_labels(selection)):
        assert len(set(names)) == 5
        assert all(name.endswith(("k", "M")) and len(name) < 12 for name in names)


def test_classes_have_no_offset():
    for analysis in (tfs.select_source, tfs.run_wrapper):
        with pytest.raises(tfs.InputError, match="Only a number has an offset"):
            analysis(tfs.load_task("diabetes"), remove_offset=True)


@pytest.mark.parametrize("learner", ["linear", "knn"])
def test_the_wrapper_keeps_the_features_that_matter(learner):
    d = tfs.Domains(table(300, 1, 6), TARGET)
    found = tfs.run_wrapper(d, learner, score_on="target")
    assert {"a", "b"} <= set(found.features)
    assert learner == "linear" or "noise" not in found.features
    assert len(found.kept) > 200
    assert "offset" in found.summary
    assert 0.8 < found.score < 1


def test_shift_tells_the_labels_own_from_a_changed_link():
    moved = tfs.feature_shift(tfs.Domains(table(300, 1, 4), TARGET))
    assert moved.balance_p < 0.01
    assert moved.label_shift["target_median"] == pytest.approx(TARGET["y"].median())
    assert "The label itself differs" in moved.summary
    assert not moved.shifted

    flipped = tfs.feature_shift(tfs.Domains(table(300, 1, b=2), TARGET))
    assert flipped.balance_p > 0.05
    assert flipped.notable_of_kind("within a class") == ["b"]
    rho = TARGET.corr("spearman")["y"][FEATURES].to_numpy()
    plain = (1 - (1 - rho**2) * 59 / 58).clip(0)
    np.testing.assert_allclose(flipped.table["usefulness"], plain)

    same = tfs.feature_shift(tfs.Domains(SOURCE, TARGET))
    assert same.summary.startswith("No difference")
    assert not tfs.feature_shift(tfs.Domains(SOURCE, TARGET[FEATURES])).label_shift

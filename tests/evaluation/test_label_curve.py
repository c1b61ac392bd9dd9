import numpy as np
import pandas as pd
import pytest

from tests.evaluation.spies import Spy
from tfs_core import Domains, InputError, load_task, make_planted
from tfs_core.evaluation.label_curve import gain_by_labels


def test_a_good_source_is_worth_less_as_labels_grow():
    curve = gain_by_labels(make_planted(600, 500)[0], "pooled", sizes=[10, 40, 300], draws=6)
    table = curve.table
    assert table["labels"].tolist() == [10, 40, 300]
    assert table["target_only"].is_monotonic_increasing
    assert table["gain"].is_monotonic_decreasing
    assert table.loc[0, "low"] > 0
    assert curve.enough_labels == 300
    assert "From about 300 labels" in curve.summary


def test_draws_are_nested_stratified_and_keep_groups_whole():
    d = make_planted(20, 60, balance=[2, 1])[0]
    target = d.target.sort_values("y", ignore_index=True)
    target = target.assign(x1=np.arange(60.0), pair=np.arange(60) // 2)
    Spy.calls.clear()
    pairs = Domains(d.source.assign(pair=99), target, "y", group="pair", numeric=["x1"])
    gain_by_labels(pairs, Spy(), sizes=[12, 30], draws=2)
    (few, y_few, _, test), (more, *_) = Spy.calls[:2]
    assert set(few["x1"]) < set(more["x1"])
    assert np.bincount(y_few).tolist() == [8, 4]
    assert set(few["x1"] // 2).isdisjoint(test["x1"] // 2)
    assert len(few) + len(test) == 60


def test_the_settings_replay():
    d = make_planted(50, 40)[0]
    first = gain_by_labels(d, {"method": "pooled"}, draws=2)
    pd.testing.assert_frame_equal(gain_by_labels(d, **first.settings).table, first.table)


@pytest.mark.parametrize(
    ("labels", "arguments", "cause"),
    [(7, {}, "too few labels"), (40, {"sizes": [39]}, "at most 32"), (40, {"sizes": 9}, "list")],
)
def test_impossible_sizes_are_named(labels, arguments, cause):
    with pytest.raises(InputError, match=cause):
        gain_by_labels(make_planted(20, labels)[0], "pooled", **arguments)


def test_the_curve_of_a_shuffled_source_credits_it_with_nothing():
    curve = gain_by_labels(load_task("useless_source"), "pass", "nb", sizes=[20, 60], draws=4)
    assert (curve.table["source_low"] < 0).all()
    assert "still pays" not in curve.summary


def test_every_method_has_the_one_baseline_and_its_learner_alone_beside_it():
    d = make_planted(200, 40)[0]
    auto, pooled = (gain_by_labels(d, m, sizes=[12], draws=2).table for m in ("auto", "pooled"))
    assert auto.loc[0, "target_only"] == pooled.loc[0, "target_only"]
    assert auto["learner_alone"].isna().all()
    assert 0.5 < pooled.loc[0, "learner_alone"] != pooled.loc[0, "target_only"]


def test_auto_is_set_against_itself_without_the_source():
    d = make_planted(200, 40)[0]
    tables = [gain_by_labels(d, "auto", c, sizes=[12], draws=2).table for c in ("nb", "c45")]
    pd.testing.assert_frame_equal(*tables)
    assert tables[0].loc[0, "source_gain"] == tables[0].loc[0, "gain"] > 0

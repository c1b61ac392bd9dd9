"""Sizes and words, the model's reliance, and the rows without relatives."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wasserstein_distance

import tfs_core as tfs
from tfs_core.shift.features import measure_features
from tfs_core.shift.sizes import changes


def change(source, target, levels=None):
    X, n = np.concatenate([source, target]).astype(float)[:, None], len(source)
    return changes(X, np.arange(n), np.arange(n, len(X)), ["x"], [levels]).iloc[0]


def frame(rows, seed, **moves):
    rng = np.random.default_rng(seed)
    made = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["used", "idle", "still"])
    made = made + pd.Series(moves).reindex(made.columns, fill_value=0)
    return made.assign(y=made["used"] + made["still"] + 0.3 * rng.normal(size=rows))


@pytest.mark.parametrize(
    ("rows", "gaps", "within"), [(37, 0, 1e-9), (300, 40, 0.02), (9000, 0, 0.01)]
)
def test_the_size_is_the_wasserstein_distance_in_standard_deviations(rows, gaps, within):
    rng = np.random.default_rng(rows)
    source, target = rng.gamma(3, size=2 * rows + 1), rng.normal(4, 1, size=rows)
    plain = wasserstein_distance(source, target) / np.sqrt((source.var() + target.var()) / 2)
    found = change(np.append(source, [np.nan] * gaps), target)["size"]
    assert found == pytest.approx(plain, rel=within)


def test_two_categories_have_the_size_of_a_0_1_number():
    source, target = [0] * 70 + [1] * 30, [0] * 20 + [1] * 30
    named = change(source, target, ("no", "yes"))
    assert named["size"] == pytest.approx(change(source, target)["size"])
    assert named["change"] == "x is yes in 30% of the source and 60% of the target"


EVEN = np.arange(101.0)


@pytest.mark.parametrize(
    ("source", "target", "direction", "words"),
    [
        (EVEN + 4, EVEN + 11, "higher", "median x is 54 in the source and 61 in the target"),
        ([0] * 48 + [*range(1, 53)], EVEN + 1, "higher", "x is 0 in 48% of the source and none of"),
        (EVEN, 2 * EVEN - 50, "wider", "spans 10 to 90 in the source and -30 to 130 in the target"),
        (EVEN / 1e4 + 7.008, EVEN / 1e4 + 7.006, "lower", "7.013 in the source and 7.011 in"),
        ([3] * 9, [4] * 9, "higher", "x is 3 in all of the source and none of the target"),
        (EVEN, EVEN, "same", "alike"),
        (EVEN, [np.nan] * 3, "", ""),
    ],
)
def test_a_change_is_told_in_the_users_units(source, target, direction, words):
    found = change(source, target)
    assert found["direction"] == direction
    assert words in found["change"]


def test_one_stray_value_does_not_hide_a_shift():
    source = np.random.default_rng(0).normal(size=1000)
    assert change(np.append(source, 1e6), source + 1)["size"] == pytest.approx(1, abs=0.1)


def test_a_twentieth_of_a_deviation_is_negligible_however_sure():
    source = frame(20_000, 0)[["used"]]
    shift = measure_features(tfs.Domains(source, source + 0.05, label=None))
    assert shift.shifted == ["used"]
    assert shift.table["magnitude"].tolist() == ["negligible"]
    assert shift.summary.startswith("1 of 1 feature differs only negligibly")
    assert shift.table["reliance"].isna().all()
    assert not shift.reliance_summary


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("outcome", ["class", "number"])
def test_the_largest_shift_leads_and_only_a_used_one_is_leaned_on(outcome, labelled):
    source, target = frame(400, 0), frame(200, 1, used=0.7, idle=2)
    if outcome == "class":
        source, target = (rows.assign(y=rows["y"] > 0) for rows in (source, target))
    target = target if labelled else target.drop(columns="y")
    shift = measure_features(tfs.Domains(source, target, outcome=outcome), classifier="nb")
    assert shift.ranked["feature"].tolist()[:2] == ["idle", "used"]
    assert shift.leaned_on[0] == "used"
    assert "idle" not in shift.leaned_on
    # Two equal causes: each drives about half.
    assert shift.table["reliance"][0] == pytest.approx(0.5, abs=0.15)


def test_a_flipped_meaning_is_sized_and_told_within_its_class():
    source, target = (f.assign(y=f["used"] > 0) for f in (frame(400, 0), frame(200, 1)))
    shift = measure_features(tfs.Domains(source, target.assign(used=-target["used"])))
    first = shift.ranked.iloc[0]
    assert (first["feature"], first["magnitude"]) == ("used", "large")
    assert first["size"] < 0.3
    assert first["class_size"] == shift.by_class["size"].max()
    assert first["change"].startswith("in class ")


@pytest.mark.parametrize("moved", [60, 200])
def test_target_rows_beyond_the_source_get_a_rule(moved):
    target = frame(200, 1)
    target.loc[: moved - 1, "idle"] += 10
    target.loc[::2, "y"] = np.nan
    shift = tfs.feature_shift(tfs.Domains(frame(400, 0), target))
    assert set(range(moved)) <= set(shift.uncovered)
    assert len(shift.uncovered) <= moved + 8
    assert "mostly those with idle above" in shift.findings[-1]

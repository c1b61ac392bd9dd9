from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import kruskal, permutation_test
from sklearn.metrics.pairwise import rbf_kernel

import tfs_core as tfs
from tfs_core.plots.shift import feature_map
from tfs_core.shift.features import measure_features


def table(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(y=np.resize(["a", "b"], len(frame)))


def noise(rng, n_rows, n_features):
    return table(**{f"x{j}": rng.normal(size=n_rows) for j in range(n_features)})


def shift(source, target, **options):
    return tfs.feature_shift(tfs.Domains(source, target, **options))


def plain_mmd2(a, b):
    a, b = a.reshape(len(a), -1), b.reshape(len(b), -1)
    gamma = 0.5 / np.median(pdist(np.vstack([a, b]))) ** 2
    within = rbf_kernel(a, gamma=gamma).mean() + rbf_kernel(b, gamma=gamma).mean()
    return within - 2 * rbf_kernel(a, b, gamma=gamma).mean()


@pytest.mark.parametrize("draw", ["normal", "lognormal", "standard_cauchy"])
@pytest.mark.parametrize("n_rows", [40, 400])
def test_binned_mmd_is_close_to_the_exact_one(draw, n_rows):
    a, b = getattr(np.random.default_rng(0), draw)(size=(2, n_rows)) + np.array([[0], [1]])
    found = shift(table(x=a), table(x=b)).table["mmd2"][0]
    assert found == pytest.approx(plain_mmd2(a, b), rel=0.03)


def test_p_agrees_with_a_plain_permutation_test():
    rng = np.random.default_rng(2)
    a, b = rng.normal(size=30), rng.normal(0.5, size=20)
    expected = permutation_test((a, b), plain_mmd2, n_resamples=499, alternative="greater", rng=0)
    assert shift(table(x=a), table(x=b)).table["p"][0] == pytest.approx(expected.pvalue, abs=0.05)


def test_categories_use_the_equality_kernel():
    rng = np.random.default_rng(0)
    source = table(c=["u"] * 30 + ["v"] * 10, x=rng.normal(size=40))
    target = table(c=["u"] * 10 + ["v"] * 20 + ["w"] * 10, x=rng.normal(size=40))
    assert shift(source, target).table["mmd2"][0] == pytest.approx(0.5**2 + 0.25**2 + 0.25**2)


def test_without_shift_about_5_percent_have_p_under_005():
    rng = np.random.default_rng(0)
    found = shift(noise(rng, 150, 800), noise(rng, 40, 800))
    assert 0.03 < (found.table["p"] < 0.05).mean() < 0.07
    assert 0.03 < (found.by_class["p"] < 0.05).mean() < 0.07
    assert found.shifted == []


def test_repeated_measures_raise_no_false_alarms_when_grouped():
    rng = np.random.default_rng(0)

    def patients(first):
        frame = noise(rng, 30, 100).assign(patient=range(first, first + 30)).loc[[*range(30)] * 5]
        frame.iloc[:, :100] += rng.normal(0, 0.1, (150, 100))
        return frame

    source, target = patients(0), patients(30)
    assert (
        shift(*(rows.drop(columns="patient") for rows in (source, target))).table["p"] < 0.05
    ).mean() > 0.3
    assert (shift(source, target, group="patient").table["p"] < 0.05).mean() < 0.12


def test_it_recovers_shifted_and_mirrored_features():
    false_alarms = 0
    for seed in range(10):
        d, truth = tfs.make_planted(400, 100, shifted_features=2, mirrored_features=1, seed=seed)
        found = tfs.feature_shift(d)
        assert set(truth.shifted) <= set(found.shifted)
        assert found.table.set_index("feature")["class_q"][truth.mirrored[0]] < 0.05
        assert found.joint_p == 0.001
        false_alarms += len(found.shifted) - 2
    assert false_alarms <= 3


def test_one_shifted_feature_among_many_reaches_a_small_q():
    rng = np.random.default_rng(0)
    source, target = noise(rng, 60, 600), noise(rng, 40, 600)
    source["x7"] += 2
    assert shift(source, target).shifted == ["x7"]


def test_identical_domains_show_nothing():
    frame = noise(np.random.default_rng(0), 700, 3).assign(c=np.resize(list("uvw"), 700))
    found = shift(frame, frame)
    assert found.table["mmd2"].tolist() == [0] * 4
    assert found.table["p"].tolist() == [1] * 4
    assert found.joint_mmd2 == pytest.approx(0, abs=1e-12)
    assert found.joint_p == found.balance_p == 1


def test_far_apart_values_give_a_small_p_that_is_not_0():
    near = np.random.default_rng(0).normal(size=(2, 30))
    assert 0 < shift(table(x=near[0]), table(x=near[1] + 100)).table["p"][0] <= 0.001


def test_a_rounding_difference_is_no_shift():
    doses = np.resize([1.0, 2.0, 3.0], 3000)
    assert shift(table(dose=doses), table(dose=doses + 0.001)).table["p"][0] > 0.5


def test_the_share_missing_is_a_test_of_its_own():
    rng = np.random.default_rng(0)
    source, target = noise(rng, 200, 2), noise(rng, 60, 2)
    target.loc[:29, "x1"] = np.nan
    found = shift(source, target)
    assert found.table["shift"].tolist() == ["none found", "share missing"]
    assert found.table["missing_target"].tolist() == [0, 0.5]


def test_the_joint_test_sees_a_changed_correlation_that_no_feature_shows():
    u, v = np.random.default_rng(0).normal(size=(2, 200))
    source, target = (
        table(u=u, v=u + v / 5),
        table(u=u, v=np.sort(u + v / 5)[np.argsort(np.argsort(-u))]),
    )
    found = shift(source, target)
    assert found.shifted == []
    assert found.joint_p < 0.01
    both = pd.concat([source, target])[["u", "v"]]
    z = ((both - both.mean()) / both.std(ddof=0)).to_numpy()
    assert found.joint_mmd2 == pytest.approx(plain_mmd2(z[:200], z[200:]), rel=1e-3)


def test_shuffling_the_source_changes_nothing():
    d, _ = tfs.make_planted(700, 50, shifted_features=1, shift=0.4)
    first, second = tfs.feature_shift(d), shift(d.source[::-1], d.target)
    pd.testing.assert_frame_equal(first.table, second.table)
    assert first.joint_p == second.joint_p


def test_usefulness_is_the_kruskal_wallis_effect_size():
    d, _ = tfs.make_planted(50, 90, n_classes=3, separation=2)
    h = kruskal(*(rows["x1"] for _, rows in d.target.groupby("y"))).statistic
    assert tfs.feature_shift(d).table["usefulness"][0] == pytest.approx((h - 2) / (90 - 3))


def test_a_target_without_labels_is_tested_overall():
    d, truth = tfs.make_planted(200, 60, shifted_features=2)
    found = shift(d.source, d.target.assign(y=None))
    assert set(found.shifted) == set(truth.shifted)
    assert found.by_class.empty
    assert np.isnan(found.balance_p)


def test_the_map_names_one_of_a_crowd_of_features():
    shift = tfs.feature_shift(tfs.make_planted(n_features=40).domains)
    crowd = np.linspace(0.99, 1, 20)
    places = np.concatenate([crowd, crowd - 0.99])
    table = shift.table.assign(size=places, class_size=0.0, usefulness=places)
    assert len(feature_map(replace(shift, table=table)).layout.annotations) == 1


def test_the_map_always_names_the_largest_shift():
    shift = tfs.feature_shift(tfs.make_planted(n_features=40).domains)
    table = shift.table.assign(size=np.linspace(1, 2, 40), class_size=0.0)
    table["reliance"] = [*np.linspace(0.1, 0.5, 39), 0.0]
    names = feature_map(replace(shift, table=table), up="reliance").layout.annotations
    assert "x40" in [name.text for name in names]


def test_two_draws_of_one_population_seldom_differ_by_any_test():
    def draw(rng, n_rows):
        rows = noise(rng, n_rows, 3).assign(y=rng.choice(["a", "b"], n_rows))
        return rows.assign(x0=rows["x0"].mask(rng.random(n_rows) < 0.2))

    rng = np.random.default_rng(0)
    found = [measure_features(tfs.Domains(draw(rng, 80), draw(rng, 40))) for _ in range(80)]
    alarms = sum(not each.summary.startswith("No difference was found between") for each in found)
    uncorrected = sum(
        min(each.joint_p, each.balance_p, 3 * each.table["p"].min(), 6 * each.by_class["p"].min())
        < 0.05
        for each in found
    )
    assert alarms <= 6 < uncorrected


def test_a_class_balance_that_differs_is_in_the_summary():
    d = tfs.make_planted(300, 100, separation=0, source_balance=(4, 1)).domains
    assert tfs.feature_shift(d).summary.startswith("The class balance differs")


def test_blanks_are_a_finding_even_where_the_values_moved_too():
    rng = np.random.default_rng(0)
    source, target = noise(rng, 200, 2), noise(rng, 100, 2)
    source.loc[:3, "x1"], target.loc[:34, "x1"] = np.nan, np.nan
    found = shift(source, target.assign(x1=target["x1"] + 2))
    assert "x1 is blank in 2% of the source and 35% of the target." in found.findings

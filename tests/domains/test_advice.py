"""Each warning appears where it should, its cure removes it, and clean data gets none."""

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import said, table, with_column
from tfs_core import Domains, feature_shift, make_planted

RNG = np.random.default_rng(0)
SOURCE, TARGET = table(200, 0), table(100, 1)
WEIGHTS, OTHER_WEIGHTS = RNG.normal(75, 12, 200), RNG.normal(75, 12, 100)
HEIGHTS, OTHER_HEIGHTS = 170 + (WEIGHTS - 75) * 0.7, 170 + (OTHER_WEIGHTS - 75) * 0.7


def only_advice(d, kind):
    """The one warning, and the domains after its cure, which must have none."""
    (advice,) = d.advice
    assert advice.kind == kind
    assert advice.text in d.notes
    cured = d.replace(**advice.options)
    assert cured.advice == []
    return cured


def both(change):
    return Domains(change(SOURCE), change(TARGET))


@pytest.mark.parametrize("seed", range(10))
def test_clean_data_gets_no_warning(seed):
    d = make_planted(n_features=20, n_classes=2 + seed % 3, shifted_features=3, seed=seed).domains
    assert d.notes == []


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.assign(n=frame.index + 1),
        lambda frame: frame.assign(n=frame.index[::-1] * 1.0),
        lambda frame: frame.assign(n=frame.index).sample(frac=0.8, random_state=0),
    ],
)
def test_a_running_row_number_is_left_out_unless_it_is_asked_for(change):
    d = both(change)
    assert d.features == ["a", "b"]
    assert said(d, "a running row number: 'n'")
    assert d.replace(numeric=["n"]).features == ["a", "b", "n"]


def test_a_row_number_is_found_after_a_random_split():
    rows = SOURCE.assign(n=SOURCE.index).sample(frac=1, random_state=0)
    assert Domains(rows[:100], rows[100:]).features == ["a", "b"]


def test_whole_numbers_that_never_repeat_may_be_an_identifier():
    d = both(lambda frame: frame.assign(ticket=frame.index * 7919))
    assert only_advice(d, "identifier").features == ["a", "b"]


@pytest.mark.parametrize("name", ["lipid", "acid", "mid_arm", "row_spacing", "index_finger"])
def test_a_measurement_with_id_in_its_name_is_no_identifier(name):
    assert both(lambda frame: frame.assign(**{name: frame["a"] * frame["b"]})).advice == []


def test_too_few_groups():
    only_advice(with_column(["x", "z"] * 50, ["x", "z"] * 20, group="c"), "few groups")


@pytest.mark.parametrize(
    "leak",
    [
        lambda frame: (frame["y"] == "yes") * 10 + frame["a"],
        lambda frame: frame["y"].map({"yes": "treated", "no": "sent home"}),
        lambda frame: frame["a"].where(frame["y"] == "yes"),
    ],
)
def test_a_feature_that_gives_the_label_away(leak):
    d = both(lambda frame: frame.assign(leak=leak))
    assert only_advice(d, "gives the label away").features == ["a", "b"]


def test_a_class_with_one_row():
    d = Domains(table(90, 0, ("no", "yes", "odd")), pd.concat([TARGET, table(1, 2, ["odd"])]))
    assert said(d, "only one row of class 'odd'")


def test_a_label_with_hundreds_of_values_is_offered_a_cut():
    amounts = RNG.permutation(400)
    d = Domains(table(400, 0).assign(y=amounts), table(400, 1).assign(y=amounts), outcome="class")
    assert said(d, "400 values")
    assert only_advice(d, "many classes").classes == ["≤ 199", "≥ 200"]


def test_a_continuous_label_is_refused_with_its_cure():
    with pytest.raises(ValueError, match="cut it into classes"):
        Domains(SOURCE.assign(y=WEIGHTS), TARGET.assign(y=OTHER_WEIGHTS), outcome="class")


def test_a_small_factor_that_alone_fits_is_offered():
    cured = only_advice(with_column(HEIGHTS / 2.54, OTHER_HEIGHTS), "other units")
    np.testing.assert_allclose(cured.source["c"], HEIGHTS)
    assert feature_shift(cured).shifted == []


@pytest.mark.parametrize("factor", [2.20462, 12, 1 / 12, 10, 18, 5])
def test_no_factor_is_offered_where_several_fit(factor):
    (advice,) = with_column(WEIGHTS * factor, OTHER_WEIGHTS).advice
    assert (advice.kind, advice.options) == ("other units", {})


@pytest.mark.parametrize("column", ["c", "y"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ([50, 59, 65, 68, 77, 79, 82], [8, 18, 26, 34, 44, 57, 75]),
        ([19, 19.4, 19.7, 20.1, 21, 25, 27], [25, 36, 46, 56, 70, 81, 90]),
        ([0, 0, 1, 2, 7, 16, 20], [0, 0, 0, 0, 1, 2, 3]),
    ],
    ids=["stronger and no wider", "one cheap tariff", "more zeros"],
)
def test_a_real_difference_is_not_taken_for_units(source, target, column):
    levels = [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]
    frames = (
        frame.assign(**{column: np.interp(np.linspace(0, 1, len(frame)), levels, quantiles)})
        for frame, quantiles in ((SOURCE, source), (TARGET, target))
    )
    assert "other units" not in [advice.kind for advice in Domains(*frames).advice]


def test_a_factor_that_no_longer_fits_can_be_taken_back():
    d = with_column(WEIGHTS, OTHER_WEIGHTS, rescale={"source": {"c": 1000}})
    np.testing.assert_allclose(only_advice(d, "wrong factor").source["c"], WEIGHTS)


def test_a_zero_apart_from_the_rest_may_be_a_code():
    d = with_column(np.where(np.arange(200) < 15, 0, WEIGHTS), OTHER_WEIGHTS)
    assert said(d, "'c' is 0 in 15 rows")
    assert d.source["c"].notna().all()
    assert only_advice(d, "possible code").source["c"].isna().sum() == 15


def test_a_date_that_orders_the_tables_is_offered_as_the_time():
    days = pd.date_range("2020-01-01", periods=300)
    assert only_advice(with_column(days[:200], days[200:]), "time").time == "c"


def test_a_renamed_class_can_be_matched():
    d = Domains(table(90, 0, ("a", "b", "sev")), table(60, 1, ("a", "b", "grave")))
    (advice,) = [each for each in d.advice if each.kind == "renamed class"]
    assert (len(d.set_aside), d.replace(**advice.options).advice) == (30, [])


@pytest.mark.parametrize(
    "values", [RNG.poisson(3, 200), RNG.exponential(50, 200).round(), RNG.integers(-9, 100, 200)]
)
def test_an_honest_zero_or_99_is_no_code(values):
    assert with_column(values, values[:100]).advice == []


def test_columns_of_nearly_one_name():
    d = Domains(SOURCE.assign(weight_kg=WEIGHTS), TARGET.assign(weight=OTHER_WEIGHTS))
    assert only_advice(d, "unmatched column").features == ["a", "b", "weight"]


def test_a_label_under_another_name():
    d = Domains(SOURCE, TARGET.rename(columns={"y": "Outcome"}))
    assert len(only_advice(d, "unlabelled").problem.target) == 100


def test_categories_with_no_value_in_common():
    only_advice(with_column(["m", "f"] * 50, ["male", "female"] * 20), "no value in common")


def test_one_of_several_sources_with_categories_of_its_own():
    sources = {"n": SOURCE.assign(c=["m", "f"] * 100), "s": table(50, 2, c=["man", "woman"] * 25)}
    (advice,) = Domains(sources, TARGET.assign(c=["m", "f"] * 50)).advice
    assert (advice.kind, advice.source) == ("no value in common", "s")


def test_a_word_that_becomes_a_gap_among_numbers_is_named():
    d = with_column(["1", "2", "3", "none"] * 10, ["1", "2", "3", " "] * 5)
    assert said(d, "a gap for 10 cells holding 'none'.")


def test_constant_and_infinite_values():
    assert said(with_column([0] * 40, [0.0] * 20), "of no use: 'c'")
    d = with_column([np.inf, -1.79e308, *WEIGHTS[2:]], OTHER_WEIGHTS)
    assert said(d, "2 infinite values")
    assert np.isnan(d.problem.source.X).sum() == 2


def test_identical_domains_show_no_shift():
    table = feature_shift(Domains(SOURCE, SOURCE)).table
    assert (table["q"] > 0.5).all()
    assert (table["mmd2"] >= 0).all()


def test_many_warnings_of_a_kind_are_summed_up():
    heavy = {f"w{n}": np.roll(WEIGHTS, n) * 1000 for n in range(9)}
    d = Domains(SOURCE.assign(**heavy), TARGET.assign(**dict.fromkeys(heavy, OTHER_WEIGHTS)))
    assert len(d.advice) == 4
    assert "'w8'" in d.advice[-1].text
    assert d.source["w8"].mean() == pytest.approx(WEIGHTS.mean())
    assert d.replace(**d.advice[-1].options).source["w8"].min() > 1000

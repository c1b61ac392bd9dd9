"""Source, target and later rows, each saved in its own way, come out on one scale."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tfs_core as tfs

SIZES = 20 + np.random.default_rng(0).permutation(60) * 1.25
ROWS = pd.DataFrame({"a": SIZES, "b": SIZES % 7, "y": np.where(SIZES > 55, "up", "down")})
FORMS = {
    "bare": lambda size: size,
    "fraction": lambda size: size / 100,
    "%": "{}%".format,
    "kg": "{} kg".format,
    "lb": lambda size: f"{size / 0.45359237:.6f} lbs",
    "°C": "{} °C".format,
    "°F": lambda size: f"{size * 1.8 + 32:.2f}°F",
    "K": lambda size: f"{size + 273.15:.2f} K",
    "thousands": lambda size: f"{size / 1000} K",
    "min": "{} min".format,
    "h:mm:ss": lambda size: f"{int(size) // 60}:{int(size) % 60:02}:{int(size % 1 * 60):02}",
    "mm:ss": lambda size: f"{int(size)}:{int(size % 1 * 60):02}",
    "$": "${}".format,
    "€": "{} €".format,
}


def written(form, column="a"):
    return ROWS.assign(**{column: [FORMS[form](size) for size in SIZES]})


def saved(frame):
    return tfs.read_table(frame.to_csv(index=False).encode()).frame


@pytest.mark.parametrize("given", [saved, pd.DataFrame.copy])
@pytest.mark.parametrize(
    ("target", "other", "factor"),
    [
        ("kg", "lb", 1),
        ("kg", "bare", 1),
        ("°C", "°F", 1),
        ("°C", "K", 1),
        ("bare", "thousands", 1),
        ("%", "fraction", 1),
        ("%", "bare", 1),
        ("fraction", "%", 0.01),
        ("bare", "%", 1),
        ("min", "h:mm:ss", 1),
        ("h:mm:ss", "mm:ss", 60),
    ],
)
def test_sources_and_later_rows_take_the_targets_unit(given, target, other, factor):
    ours, theirs = given(written(target)), given(written(other))
    d = tfs.Domains({"one": ours, "two": theirs}, ours)
    np.testing.assert_allclose(d.source["a"], np.tile(SIZES * factor, 2), rtol=1e-6)
    for rows in (theirs, theirs[:1]):
        later, _ = tfs.Domains(ours, ours).match(rows)
        np.testing.assert_allclose(later["a"], SIZES[: len(rows)] * factor, rtol=1e-6)


def test_a_conversion_is_told_and_survives_a_project():
    d = tfs.Domains(saved(written("lb")), saved(written("kg")))
    assert "In the source, 'a' was converted from lb to kg." in d.notes
    tfs.save_project(file := io.BytesIO(), d)
    opened = tfs.open_project(file).domains
    np.testing.assert_array_equal(opened.source["a"], d.source["a"])
    np.testing.assert_allclose(opened.match(saved(written("lb")))[0]["a"], SIZES, rtol=1e-6)


def test_a_row_of_units_counts_too():
    def with_units_row(frame, unit):
        return tfs.read_table(frame.to_csv(index=False).replace("\n", f"\n{unit},,\n", 1).encode())

    d = tfs.Domains(with_units_row(ROWS.assign(a=SIZES * 10), "mm"), with_units_row(ROWS, "[cm]"))
    np.testing.assert_allclose(d.source["a"], SIZES)


@pytest.mark.parametrize(
    ("ours", "theirs", "factor", "is_matched"),
    [
        ("Weight (kg)", "weight_lb", 1 / 0.45359237, True),
        ("age in years", "Age [months]", 12, True),
        ("visits_day", "visits_week", 7, False),
        ("price_usd", "price_eur", 0.9, False),
    ],
)
def test_units_in_the_names_are_converted_where_the_values_agree(ours, theirs, factor, is_matched):
    source = ROWS.assign(a=SIZES * factor).rename(columns={"a": theirs})
    d = tfs.Domains(source, ROWS.rename(columns={"a": ours}))
    assert (ours in d.features) == is_matched
    if is_matched:
        np.testing.assert_allclose(d.source[ours], SIZES)
        np.testing.assert_allclose(d.match(source)[0][ours], SIZES)


@pytest.mark.parametrize("form", ["%b-%y", "%m/%Y", "%B %Y", "%Y/%m"])
def test_months_without_a_day_are_dates_on_request(form):
    months = pd.date_range("2019-01-01", periods=60, freq="MS")
    rows = saved(ROWS.assign(month=months.strftime(form)))
    days = tfs.Domains(rows, rows, numeric=["month"]).target["month"]
    assert days.tolist() == (months - pd.Timestamp(0)).days.tolist()


def test_the_label_and_its_sheet_are_converted():
    target = written("kg", "y").assign(y=lambda rows: rows["y"].where(rows.index < 40))
    d = tfs.Domains(saved(written("lb", "y")), saved(target))
    np.testing.assert_allclose(d.source["y"], SIZES, rtol=1e-6)
    sheet = tfs.label_sheet(d, [50, 51]).assign(y=written("lb")["a"][50:52].tolist())
    more = tfs.add_labels(d, saved(sheet))
    np.testing.assert_allclose(more.target["y"][[0, 50, 51]], SIZES[[0, 50, 51]], rtol=1e-6)


def test_what_the_user_converted_is_not_converted_again():
    source, target = saved(written("lb")), saved(written("kg"))
    by_option = tfs.Domains(source, target, rescale={"source": {"a": 0.45359237}})
    by_hand = tfs.Domains(source.assign(a=source["a"] * 0.45359237), target)
    for d in (by_option, by_hand):
        np.testing.assert_allclose(d.source["a"], SIZES, rtol=1e-6)


def test_a_unit_outlasts_filled_gaps_but_no_conversion_within_the_range():
    grams = saved(ROWS.assign(a=[None, *(f"{n * n} g" for n in range(59))]))
    target = saved(ROWS.assign(a=[f"{n * n / 1000} kg" for n in range(60)]))
    for column in grams["a"].fillna(grams["a"].mean()), grams["a"] / 1000:
        d = tfs.Domains(grams.assign(a=column), target, as_is=True)
        assert d.source["a"][11] == pytest.approx(0.1)


@pytest.mark.parametrize(("delimiter", "mark"), [(";", "."), (";", ","), ("\t", ","), ("\t", ".")])
@pytest.mark.parametrize("factor", [1, 1000])
def test_the_other_table_tells_whether_a_mark_groups_thousands(delimiter, mark, factor):
    plain = ROWS.assign(a=SIZES * factor, b=ROWS.index % 7)
    text = plain.assign(a=[f"{size:.3f}".replace(".", mark) for size in SIZES])
    vague = tfs.read_table(text.to_csv(index=False, sep=delimiter).encode()).frame
    for d in tfs.Domains(vague, plain), tfs.Domains(plain, vague):
        for frame in d.source, d.target, d.match(vague)[0]:
            np.testing.assert_allclose(frame["a"], plain["a"])
    alone = tfs.Domains(vague, vague)
    for frame in alone.source, alone.target, alone.match(vague)[0], alone.match(vague[:1])[0]:
        np.testing.assert_allclose(frame["a"], vague["a"][: len(frame)])


def test_a_real_difference_in_one_unit_stays():
    heavier = ROWS.assign(a=[f"{size * 2.20462:.2f} kg" for size in SIZES])
    d = tfs.Domains(saved(heavier), saved(written("kg")))
    np.testing.assert_allclose(d.source["a"], SIZES * 2.20462, atol=0.01)


def test_a_code_is_found_behind_its_unit():
    source = saved(written("lb").assign(a=lambda rows: rows["a"].mask(rows.index == 3, "77")))
    for options in {"missing": {"a": [77]}}, {"edits": {"source": {"a": {"missing": [77]}}}}:
        d = tfs.Domains(source, saved(written("kg")), **options)
        assert d.source["a"].isna().tolist() == [row == 3 for row in range(60)]


def test_what_no_factor_settles_is_refused():
    with pytest.raises(tfs.InputError, match=r"'a' is in € in the source and in \$"):
        tfs.Domains(saved(written("€")), saved(written("$")))
    d = tfs.Domains(written("€"), written("$"), rescale={"source": {"a": 2}})
    np.testing.assert_allclose(d.source["a"], 2 * SIZES)
    with pytest.raises(tfs.InputError, match="which of the factors"):
        tfs.Domains(ROWS.assign(a=SIZES / 10), written("%"))


@pytest.mark.filterwarnings("ignore:.*'a'")
def test_an_estimator_converts_as_domains_do():
    def predicted(target, source, later):
        model = tfs.make_method("pooled", "logistic")
        model.fit(target[["a", "b"]], target["y"], source=(source[["a", "b"]], source["y"]))
        return model.predict_proba(later[["a", "b"]])

    kg, lb = saved(written("kg")), saved(written("lb"))
    np.testing.assert_allclose(predicted(kg, lb, lb), predicted(ROWS, ROWS, ROWS), atol=1e-5)


def marked(yes, no=None):
    return saved(ROWS.assign(a=np.where(SIZES > 60, yes, no)))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (["x"], ["X"]),
        (["✓"], ["x"]),
        ([1], [1]),
        (["Yes"], ["yes"]),
        (["yes", "no"], ["x"]),
        (["smoker"], ["Smoker"]),
    ],
)
def test_a_tick_or_a_blank_is_a_yes_or_no(source, target):
    d = tfs.Domains(marked(*source), marked(*target))
    for frame in (d.source, d.target, d.match(marked(*target))[0]):
        assert frame["a"].tolist() == (SIZES > 60).tolist()
    assert d.match(saved(ROWS.assign(a=None)))[0]["a"].eq(0).all()


@pytest.mark.parametrize("source", [["yes", "no"], ["x", "y"], ["yes", "maybe"]])
def test_blanks_beside_other_answers_stay_gaps(source):
    assert tfs.Domains(marked(*source), marked(source[0].replace("x", "y"))).target["a"].hasnans


def test_a_tick_and_a_cross_are_two_answers():
    rows = saved(ROWS.assign(a=["✓", "×", None] * 20))
    assert tfs.Domains(rows, rows).encoding.categories[0] == ("×", "✓")


def test_blank_labels_and_columns_left_as_they_are_keep_their_gaps():
    assert tfs.Domains(marked("x"), marked("x"), as_is=["a"]).target["a"].hasnans
    d = tfs.Domains(ROWS.assign(y=SIZES > 55), ROWS.assign(y=np.where(SIZES > 55, True, None)))
    assert d.target["y"].hasnans


@pytest.mark.parametrize(
    ("other", "first"), [("13/04/2024", "2024-02-01"), ("04/13/2024", "2024-01-02")]
)
def test_a_dates_order_is_proved_by_some_table_or_refused(other, first):
    vague, clear = (ROWS.assign(day=["01/02/2024", day] * 30) for day in ("03/04/2024", other))
    d = tfs.Domains(clear, vague, numeric=["day"])
    days = (pd.Timestamp(first) - pd.Timestamp(0)).days
    assert d.target["day"][0] == d.match(vague[:1])[0]["day"][0] == days
    for options in {"numeric": ["day"]}, {"time": "day"}:
        with pytest.raises(tfs.InputError, match="day first or month first"):
            tfs.Domains(vague, vague, **options)


class Foreign:
    """Like a polars frame, it offers its rows only as an Arrow stream, with texts as views."""

    def __init__(self, frame):
        table = pa.table(frame)
        kinds = [pa.string_view() if f.type == pa.large_string() else f.type for f in table.schema]
        self.schema = pa.schema(zip(table.column_names, kinds, strict=True))
        self.__arrow_c_stream__ = table.cast(self.schema).__arrow_c_stream__


@pytest.mark.parametrize("given", [pa.table, pa.record_batch, Foreign])
def test_other_frames_are_taken_wherever_a_dataframe_is(given):
    target = ROWS.assign(y=ROWS["y"].where(ROWS.index < 40))
    d, plain = tfs.Domains({"one": given(ROWS)}, given(target)), tfs.Domains({"one": ROWS}, target)
    assert d.digest == plain.digest
    pd.testing.assert_frame_equal(
        tfs.predict(d, given(ROWS), "pooled").table, tfs.predict(d, ROWS, "pooled").table
    )
    assert tfs.add_labels(d, given(tfs.label_sheet(d, [50]).assign(y="up"))).target["y"][50] == "up"
    X, y = ROWS[["a", "b"]], ROWS["y"]
    model = tfs.make_method("pooled").fit(given(X), y, source=(given(X[["b", "a"]]), y))
    expected = tfs.make_method("pooled").fit(X, y, source=(X, y)).predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(given(X[["b", "a"]])), expected)

"""A column has one type, whichever way it comes in."""

import datetime

import numpy as np
import pandas as pd
import pytest

import tfs_core as tfs
from tfs_core.files import read_numbers
from tfs_core.files.units import conversions, unit_name

VALUES = 1000 + 7.5 * np.random.default_rng(0).permutation(40)
CLEAN = pd.DataFrame({"a": VALUES, "b": VALUES % 11, "y": np.where(VALUES > 1140, "up", "down")})


def typed(form, word, every):
    return CLEAN.assign(a=CLEAN["a"].map(form.format).mask(CLEAN.index % every == 0, word))


def predictions(target, source, later):
    model = tfs.make_method("pooled").fit(
        target[["a", "b"]], target["y"], source=(source[["a", "b"]], source["y"])
    )
    return model.predict_proba(later[["a", "b"]])


@pytest.mark.filterwarnings("ignore:.*'a'")
@pytest.mark.parametrize(
    ("form", "word", "every"),
    [("{}", "unknown", 3), ("{}", " N/A", 3), ("{}", "pending", 20), ("{:,} mg", "Missing", 4)],
)
def test_numbers_with_a_word_are_numbers_everywhere(form, word, every):
    frame = typed(form, word, every)
    right = CLEAN.assign(a=CLEAN["a"].mask(CLEAN.index % every == 0))
    for given in (frame, tfs.read_table(frame.to_csv(index=False).encode()).frame):
        d = tfs.Domains(given, given)
        np.testing.assert_array_equal(d.source["a"], right["a"])
        np.testing.assert_array_equal(d.match(given)[0]["a"], right["a"])
        np.testing.assert_allclose(
            predictions(given, given, given), predictions(right, right, right)
        )
        np.testing.assert_allclose(
            predictions(CLEAN, given, given), predictions(CLEAN, right, right)
        )


def test_fit_warns_of_the_gaps_and_refuses_a_column_of_words():
    with pytest.warns(UserWarning, match="14 cells holding 'unknown'"):
        predictions(CLEAN, typed("{}", "unknown", 3), CLEAN)
    with pytest.raises(tfs.InputError, match="'a' should hold numbers, and holds 'high'"):
        predictions(CLEAN, CLEAN, CLEAN.assign(a="high"))


def test_words_for_gaps_alone_are_categories():
    frame = CLEAN.assign(a=["none", "unknown"] * 20)
    assert tfs.Domains(frame, frame).encoding.categories[0] == ("none", "unknown")


NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1 kg", "2.5 KG", "500 g", "1 lbs"], [1, 2.5, 0.5, 0.45359237], "kg"),
        (["37 °C", "38°C", "212 °F"], [37, 38, 100], "°C"),
        (["90 mg/dL", "95 mg/dl", "1 g/L"], [90, 95, 100], "mg/dl"),
        (["5 mg", "6 mg", "1 g", "7", "0"], [5, 6, 1000, NAN, 0], "mg"),
        (["$5", "6 USD", "€7"], [5, 6, NAN], "$"),
        (["12%", "15 %", "0.2"], [12, 15, 20], "%"),
        (["12%", "15 %", "20"], [12, 15, 20], "%"),
        (["850k", "1.2M", "1.5m", "2B", "900"], [85e4, 12e5, 15e5, 2e9, 900], ""),
        (["1.2M", "3 million"], [12e5, 3e6], ""),
        (["$1.2m", "-$3bn", "$40"], [12e5, -3e9, 40], "$"),
        (["1,5 Mio. €", "200 €"], [15e5, 200], "€"),
        (["12k km", "500 km"], [12e3, 500], "km"),
        (["CHF 5", "6 chf", "-CHF 7"], [5, 6, -7], "chf"),
        (["1 piece", "2 pieces", "3 pieces"], [1, 2, 3], "pieces"),
        (["37 C", "38℃", "212F"], [37, 38, 100], "°C"),
        (["2y 3m", "1y 0m"], [27, 12], "month"),
        (["~20", "over 70", "5"], [20, 70, 5], ""),
        (["1.75m", "1.8 m"], [1.75, 1.8], "m"),
        (["1.75 M", "180 CM", "160 CM"], [175, 180, 160], "cm"),
        (["45m", "2h", "3h"], [0.75, 2, 3], "h"),
        ([">100", "<0.1", "≥ 7", "10+", "5"], [100, 0.1, 7, 10, 5], ""),
        (["1:02:03", "26:00:00", "-0:00:30", "59:30"], [3723, 93600, -30, 3570], "s"),
        (["1 day, 2:00:00", "0 days 00:00:01.5", "4:05.5"], [93600, 1.5, 245.5], "s"),
        (["08:30", "14:45"], [8.5, 14.75], "00:00"),
        (["1h 30m", "PT2H5M", "1 hour 5 min", "45m", "20 min"], [90, 125, 65, 45, 20], "min"),
        (["5'11\"", "6 ft 2 in", "70 in"], [71, 74, 70], "in"),
        (["2 MPa", "3 MPa", "500 kPa"], [2, 3, 0.5], "MPa"),
        (["1 A", "2 A", "500 mA"], [1, 2, 0.5], "A"),
        (["US$5", "6 dollars", "$7"], [5, 6, 7], "$"),
        (["11st 4lb", "150 lb"], [158, 150], "lb"),
        (["70 or more", "5*", "6 ± 0.5", "<LOD"], [70, 5, 6, 0], ""),
        (["12:30 AM", "2:45 pm", "3 pm"], [0.5, 14.75, 15], "00:00"),
        ([datetime.time(1, 0, 5)], [3605], "s"),
        ([pd.Timedelta(hours=1), "0:30:00"], [3600, 1800], "s"),
    ],
)
def test_no_part_of_a_value_is_lost(cells, values, unit):
    numbers = read_numbers(pd.Series(cells))
    np.testing.assert_allclose(numbers.values, values)
    assert numbers.unit == unit


@pytest.mark.parametrize(
    "cells",
    [
        ["<=50K", ">50K"],
        ["0", "1+", "2+", "3+"],
        ["<18", "18-25", "26-65", ">65"],
        ["1", "2", "3", ">3"],
        ["12A", "12B", "14C"],
        ["1B", "2B", "3B"],
        ["45M", "32F", "61M"],
        ["1st", "2nd", "3rd"],
        ["2:1", "16:9", "4:3"],
        ["500 g", "1 l"],
        ["2x4", "4x4"],
        ["0 healthy", "1 sick"],
        ["shop 1", "shop 2"],
        ["Under 18", "Over 65"],
    ],
)
def test_names_with_digits_stay_categories(cells):
    column = pd.Series(cells * 5)
    assert not read_numbers(column).plausible
    text = pd.DataFrame({"n": range(len(column)), "x": column}).to_csv(index=False)
    assert tfs.read_table(text.encode()).frame["x"].tolist() == cells * 5


def test_a_code_for_missing_is_known_before_its_unit_is_converted():
    numbers = read_numbers(pd.Series(["1 kg", "2 kg", "-999 lb"]), missing=[-999])
    np.testing.assert_array_equal(numbers.values, [1, 2, NAN])


@pytest.mark.parametrize(
    ("cells", "is_name"),
    [
        (["NA", "EU", "APAC", "LATAM"], True),
        (["NA", "ZA", "BW", "MW"], True),
        (["NA", "KL", "MG", "CA", ""], True),
        (["NA", "ALL", "AML", "CML"], False),
        (["NA", "YES", "NO", ""], False),
        (["NA", "red", "green", "blue", ""], False),
        (["NA", "1", "2", ""], False),
    ],
)
def test_na_is_a_name_only_among_its_like(cells, is_name):
    text = "n,x\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells * 3))
    assert tfs.read_table(text.encode()).frame["x"].notna()[0] == is_name


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d/%m/%Y", "%d-%m-%y", "%m.%d.%Y"])
@pytest.mark.parametrize(("step", "count"), [("MS", 24), ("MS", 12), ("QS", 4), ("QS", 9)])
def test_monthly_dates_are_months(form, step, count):
    dates = pd.date_range("2023-01-01", periods=count, freq=step)
    text = pd.DataFrame({"n": range(count), "month": dates.strftime(form)}).to_csv(index=False)
    assert tfs.read_table(text.encode()).frame["month"].tolist() == dates.tolist()


def test_long_integers_of_either_sign_keep_their_digits():
    text = "n,x\n" + "".join(f"{n},{n - 2**60 if n else ''}\n" for n in range(9))
    assert tfs.read_table(text.encode()).frame["x"].nunique() == 8


def test_ten_days_of_january_are_not_taken_for_months():
    text = "n,day\n" + "".join(f"{n},01/{n:02}/2023\n" for n in range(1, 11))
    assert tfs.read_table(text.encode()).frame["day"].dtype == "str"
    days = tfs.read_table(text.encode(), day_first=False).frame["day"]
    assert days.tolist() == pd.date_range("2023-01-01", periods=10).tolist()


@pytest.mark.parametrize(
    "spellings",
    [
        "kg KGS kilos g grams mg µg mcg lb lbs pounds oz stone tonnes",
        "m km cm mm μm metres meters ft feet in inches yd mi miles",
        "l mL dl cc litres gal m3",
        "s ms secs seconds mins minutes h hrs hours d days wk weeks mo months y yrs years",
        "°C degC F celsius fahrenheit",
        "kJ kcal Wh kWh",
        "mmHg kPa hPa bar psi",
        "km/h mph kph m/s",
        "m2 ha acres sqft",
        "U/L IU/L mIU/mL",
        "kB MB GB TB",
    ],
)
def test_the_library_knows_each_spelling(spellings):
    first, *others = map(unit_name, spellings.split())
    assert [unit for unit in others if not conversions(unit, first)] == []

"""Files of the statistics programs."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tfs_core import InputError, read_table

CODED = pd.DataFrame(
    {"AGE": [61.0, 99, 55, 38], "WARD": ["a", "", "b", "a"], "SICK": [1.0, 2, 9, 1]}
)
LABELS = {"SICK": {1: "yes", 2: "no", 9: "not asked"}, "AGE": {99: "refused"}}


def written(tmp_path, kind, frame=CODED, **options):
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "table", **options)
    return (tmp_path / "table").read_bytes()


@pytest.mark.parametrize("kind", ["dta", "sav", "por", "xport"])
def test_each_format_is_known_by_its_content(tmp_path, kind):
    frame = read_table(written(tmp_path, kind)).frame
    assert frame["AGE"].tolist() == [61, 99, 55, 38]
    assert frame["WARD"].isna().tolist() == [False, True, False, False]


@pytest.mark.parametrize("packing", [{}, {"compress": True}, {"row_compress": True}])
def test_spss_labels_and_declared_missing_values(tmp_path, packing):
    options = {"variable_value_labels": LABELS, "missing_ranges": {"SICK": [9]}, **packing}
    table = read_table(written(tmp_path, "sav", **options))
    assert table.frame["SICK"].cat.codes.tolist() == [0, 1, -1, 0]
    assert table.frame["SICK"].cat.categories.tolist() == ["yes", "no"]
    assert table.frame["AGE"].tolist() == pytest.approx([61, np.nan, 55, 38], nan_ok=True)
    assert "declared missing in 'SICK'" in table.notes[0]
    assert "AGE: 99 = refused" in table.notes[2]


def test_statas_lettered_missing_values(tmp_path):
    frame = pd.DataFrame({"dose": [1.5, "a", 2.5]})
    content = written(tmp_path, "dta", frame, missing_user_values={"dose": ["a"]})
    np.testing.assert_array_equal(read_table(content).frame["dose"], [1.5, np.nan, 2.5])


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_as_pandas_writes_it(version):
    frame = pd.DataFrame(
        {
            "y": pd.Categorical(["no", "süß", None]),
            "day": pd.to_datetime(["2024-01-05", None, "1950-03-01"]),
        }
    )
    frame.to_stata(file := io.BytesIO(), write_index=False, version=version)
    read = read_table(file.getvalue()).frame
    pd.testing.assert_frame_equal(read, frame, check_dtype=False, check_categorical=False)
    assert read["day"].dtype.kind == "M"


def test_a_sas_table_in_a_zip_with_its_catalogue():
    frame = read_table(Path(__file__).with_name("wards_sas.zip")).frame
    assert frame.to_dict("list") == {"AGE": [61, 47, 55], "SICK": ["yes", "no", "yes"]}


def test_a_sas_format_without_its_catalogue_is_named(tmp_path):
    content = written(tmp_path, "xport", variable_format={"SICK": "YESNO", "AGE": "BEST12"})
    assert "value labels of 'SICK' in a .sas7bcat" in read_table(content).notes[0]


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, kind):
    content = written(tmp_path, kind, pd.concat([CODED] * 200))
    with pytest.raises(InputError, match="damaged"):
        read_table(content[: len(content) // 2])


@pytest.mark.parametrize("kind", ["dta", "xport"])
def test_too_many_rows_are_refused_whether_declared_or_not(tmp_path, monkeypatch, kind):
    for module in ("limits", "stata_spss_sas"):
        monkeypatch.setattr(f"tfs_core.files.{module}.MAX_ROWS", 3)
    with pytest.raises(InputError, match="limit of 3 rows"):
        read_table(written(tmp_path, kind))


GRADES = {1: "low", 2: "middle", 3: "high"}


@pytest.mark.parametrize("kind", ["dta", "sav"])
@pytest.mark.parametrize(
    ("codes", "book", "values"),
    [
        ([3, 1, 1], GRADES, ["high", "low", "low"]),
        ([3, 1, 9], GRADES, ["high", "low", "9"]),
        ([3, 1, 9], GRADES | {9: "Refused"}, ["high", "low", -1]),
        ([1, 2], {1: "Approved", 2: "Refused"}, ["Approved", "Refused"]),
        ([1, 3, 5], {1: "low", 5: "high"}, [1, 3, 5]),
        ([40, 90, 60], {90: "90 or older"}, [40, 90, 60]),
        ([40, 98, 99], {98: "Don't know", 99: "Refused"}, [40, -1, -1]),
        ([0, 1, 2, 3, 7], {0: "none", 1: "one"}, [0, 1, 2, 3, 7]),
    ],
)
def test_labels_name_categories_or_mark_points_of_a_scale(tmp_path, kind, codes, book, values):
    content = written(tmp_path, kind, pd.DataFrame({"a": codes}), variable_value_labels={"a": book})
    column = read_table(content).frame["a"]
    assert column.astype(object).fillna(-1).tolist() == values
    if book is GRADES:
        assert column.cat.categories[:3].tolist() == ["low", "middle", "high"]


def test_spss_says_which_labels_are_ordered(tmp_path):
    options = {"variable_value_labels": {"a": GRADES, "b": GRADES}}
    options["variable_measure"] = {"a": "ordinal", "b": "nominal"}
    frame = read_table(
        written(tmp_path, "sav", pd.DataFrame({"a": [1], "b": [1]}), **options)
    ).frame
    assert (frame["a"].cat.ordered, frame["b"].cat.ordered) == (True, False)


@pytest.mark.parametrize(
    ("kind", "form", "stored", "meant"),
    [
        ("sav", "TIME8", 108_000, pd.Timedelta(hours=30)),
        ("sav", "DTIME11", 108_000, pd.Timedelta(hours=30)),
        ("sav", "MOYR8", 13_923_446_400, pd.Timestamp("2024-01-01")),
        ("sav", "EDATE10", 13_923_446_400, pd.Timestamp("2024-01-01")),
        ("dta", "%tm", 769, pd.Timestamp("2024-02-01")),
        ("dta", "%tq", 257, pd.Timestamp("2024-04-01")),
        ("dta", "%tw", 64 * 52 + 1, pd.Timestamp("2024-01-08")),
        ("dta", "%tdDD/NN/CCYY", 23_376, pd.Timestamp("2024-01-01")),
        ("dta", "%tc", 23_376 * 86_400_000 + 1000, pd.Timestamp("2024-01-01 00:00:01")),
        ("dta", "%tcHH:MM:SS", 108_000_000, pd.Timedelta(hours=30)),
        ("xport", "TIME8", 108_000, pd.Timedelta(hours=30)),
        ("xport", "MMDDYY10", 23_376, pd.Timestamp("2024-01-01")),
        ("xport", "DATETIME20", 23_376 * 86_400, pd.Timestamp("2024-01-01")),
    ],
)
def test_dates_and_durations(tmp_path, kind, form, stored, meant):
    frame = pd.DataFrame({"T": [stored, np.nan], "N": [1, 2]})
    column = read_table(written(tmp_path, kind, frame, variable_format={"T": form})).frame["T"]
    assert column[0] == meant
    assert column.isna()[1]

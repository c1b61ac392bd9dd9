"""Exported tables, read back by other programs."""

import csv
import datetime
import errno
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import tfs_core as tfs
from tests.export.analyses import LABEL, awkward_domains, every_result
from tfs_core.export.project import project_bytes
from tfs_core.export.tables import all_tables, csv_bytes, write_tables, xlsx_bytes


def sheets_of(content):
    return {sheet.title: list(sheet.rows) for sheet in openpyxl.load_workbook(io.BytesIO(content))}


def cells_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("name", ["pass", "wrapper"])
def test_kept_and_dropped_rows_are_the_users_own_with_scores(name):
    d, result = awkward_domains(), every_result()[name]
    tables = all_tables(d, result)
    kept, dropped = tables["kept_rows"], tables["dropped_rows"]
    assert kept["id"].tolist() == [f"S-secret-{n}" for n in result.kept]
    assert set(kept["status"]) == {"kept"}
    assert set(dropped["status"]) == {"dropped", "set aside"}

    rows, given = pd.concat([kept, dropped]).sort_values("row"), pd.concat(d.given_sources.values())
    # The user's column `p` keeps its name.
    pd.testing.assert_frame_equal(rows[given.columns], given.reset_index(drop=True))
    assert rows["source"].tolist() == ["<u>a</u>"] * 50 + ["b"] * 30
    cut = tfs.select_source(d, features=result.features, seed=result.settings["seed"])
    np.testing.assert_array_equal(rows[["score", "tfs_p"]], cut.rows[["score", "p"]])
    assert rows["reason"].iloc[3] == "no label"
    assert tables["features"]["feature"].tolist() == result.features


def test_a_wrapper_with_a_users_classifier_exports_its_rows_without_scores():
    result = tfs.run_wrapper(awkward_domains(), GaussianNB(), max_evaluations=1)
    kept = all_tables(awkward_domains(), result)["kept_rows"]
    assert kept["row"].tolist() == result.kept.tolist()
    assert "score" not in kept


@pytest.mark.parametrize("name", ["wrapper", "swarm"])
def test_the_training_table_has_labelled_rows_and_chosen_features(name):
    d, result = awkward_domains(), every_result()[name]
    table, columns = all_tables(d, result)["training_table"], [*result.features, LABEL]
    assert len(result.features) < len(d.features)
    assert list(table.columns) == [*columns, "domain"]
    source = d.source.iloc[result.kept] if name == "wrapper" else d.source.drop(index=3)
    for domain, rows in (("target", d.target.drop(index=3)), ("source", source)):
        np.testing.assert_array_equal(table.loc[table["domain"] == domain, columns], rows[columns])


def test_predictions_stand_beside_their_rows():
    d, result = awkward_domains(), every_result()["predict"]
    table = all_tables(d, result)["predictions"]
    assert table["id"].tolist() == ["T-secret-3"]
    np.testing.assert_array_equal(table[[f"p({c})" for c in d.classes]], result.probabilities)


def test_predictions_for_a_later_file_stand_beside_its_rows():
    d = awkward_domains()
    later = d.given_sources["b"].iloc[[7, 2]].drop(columns=LABEL)
    result = tfs.predict(d, later, "pooled", threshold=0.0)
    saved = tfs.open_project(project_bytes(d, result)).results
    table = all_tables(d, saved)["predictions"]
    assert table["id"].tolist() == ["S-secret-57", "S-secret-52"]
    assert table["predicted"].tolist() == [d.positive] * 2


def test_every_result_reaches_a_workbook_and_a_folder(tmp_path):
    d, results = awkward_domains(), every_result()
    assert all(all_tables(d, result) for result in results.values())
    tables = all_tables(d, results)
    files = write_tables(tmp_path / "out", d, results)
    [book] = write_tables(tmp_path / "all.XLSX", d, results)
    sheets = sheets_of(book.read_bytes())
    assert [file.stem for file in files] == list(sheets) == list(tables)
    for file in files:
        assert len(pd.read_csv(file)) == len(sheets[file.stem]) - 1 == len(tables[file.stem])
    assert {cell.data_type for rows in sheets.values() for r in rows for cell in r} <= set("snb")

    ours = results["compare"].table
    frames = pd.read_excel(book, ["comparison", "swarm_survey_frequency"], engine="openpyxl")
    for theirs in (pd.read_csv(tmp_path / "out/comparison.csv"), frames["comparison"]):
        assert theirs[["method", "verdict"]].values.tolist() == list(
            map(list, ours.verdict.items())
        )
        np.testing.assert_allclose(theirs[["auc", "gain", "low"]], ours[["auc", "gain", "low"]])
    assert frames["swarm_survey_frequency"]["feature"].nunique() == 4


def test_one_csv_file_gets_the_main_table(tmp_path):
    d, result = awkward_domains(), every_result()["pass"]
    [path] = write_tables(tmp_path / "kept.csv", d, result)
    assert tfs.read_table(path).frame["row"].tolist() == result.kept.tolist()
    for place, results, cause in (
        (path / "inside", result, "Cannot write"),
        (tmp_path / "kept.parquet", result, r"\.csv or \.xlsx"),
        (path, {}, "no result"),
    ):
        with pytest.raises(tfs.InputError, match=cause):
            write_tables(place, d, results)


def test_results_of_one_kind_go_by_their_names():
    shift = every_result()["shift"]
    names = all_tables(awkward_domains(), {"../First": shift, "../first": shift})
    assert list(names) == ["_first", "_first_by_class", "_first_", "_first_by_class_"]


RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "{=1+1}", '=HYPERLINK("a","b")']
HARMLESS = ["-5", "+1.5e3", "-", "a=b", "mailto:x", "007", 'a,"b"\nc', "Süd"]


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_text_stays_text(dtype):
    frame = pd.DataFrame({"=name": pd.Series(RISKY + HARMLESS, dtype=dtype), "n": -1.5})
    [rows] = sheets_of(xlsx_bytes({"t": frame})).values()
    assert [(a.value, a.data_type, a.hyperlink) for a, _ in rows] == [
        (text, "s", None) for text in ["=name", *RISKY, *HARMLESS]
    ]
    assert {b.value for _, b in rows[1:]} == {-1.5}
    marked = [text if text.startswith("{") else f"'{text}" for text in RISKY]
    assert cells_of(csv_bytes(frame)) == [["'=name", "n"]] + [
        [t, "-1.5"] for t in marked + HARMLESS
    ]


def test_csv_keeps_every_digit_and_leaves_gaps_empty():
    frame = pd.DataFrame(
        {
            "x": [0.1 + 0.2, np.nan, -np.inf],
            "n": pd.array([2**62 + 1, None, -1], dtype="Int64"),
            "day": pd.to_datetime(["2024-01-05", None, "2024-02-01"]),
            "ok": pd.array([True, None, False], dtype="boolean"),
            "mixed": [["a", "b"], None, -2.5],
        },
        index=pd.Index(list("abc"), name="x"),
    )
    assert cells_of(csv_bytes(frame)) == [
        ["x", "x", "n", "day", "ok", "mixed"],
        ["a", "0.30000000000000004", str(2**62 + 1), "2024-01-05", "True", "a, b"],
        ["b", "", "", "", "", ""],
        ["c", "-inf", "-1", "2024-02-01", "False", "-2.5"],
    ]
    assert cells_of(csv_bytes(frame.head(0))) == [["x", "x", "n", "day", "ok", "mixed"]]


def test_cells_that_a_workbook_would_spoil():
    day = datetime.datetime(2024, 1, 5, 9, 30)
    cells = [day, pd.NaT, np.nan, np.inf, 2**62 + 1, True, ["=a", "b"], "<r>x</r>", "a\x01"]
    frame = pd.DataFrame({"x": pd.Series(cells, dtype=object), "n": 1})
    sheets = sheets_of(xlsx_bytes({"a/b": frame, "A?B": frame, "x" * 40: frame}))
    assert list(sheets) == ["a b", "A B 2", "x" * 31]
    assert [row[0].value for row in sheets["a b"][1:-1]] == [
        *(day, None, None, "inf", str(2**62 + 1), True, "=a, b", "<r>x</r> ")
    ]
    with pytest.raises(tfs.InputError, match="export it as CSV"):
        xlsx_bytes({"wide": pd.DataFrame(np.zeros((1, 17_000)))})


def test_what_a_workbook_cannot_hold_whole_is_refused():
    long = "a" * 32_767
    assert sheets_of(xlsx_bytes({"t": pd.DataFrame({"x": [long]})}))["t"][1][0].value == long
    for frame in (pd.DataFrame({"x": [long + "a"]}), pd.DataFrame(np.zeros((60_000, 100), bool))):
        with pytest.raises(tfs.InputError, match="as CSV"):
            xlsx_bytes({"t": frame})


def test_a_workbook_needs_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "no such folder"))
    [path] = write_tables(tmp_path / "a.xlsx", awkward_domains(), every_result()["pass"])
    assert list(tmp_path.iterdir()) == [path]
    assert "kept_rows" in sheets_of(path.read_bytes())


def test_a_full_disk_gives_a_sentence_and_leaves_the_earlier_file_alone(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "a.xlsx").write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(tfs.InputError, match="No space left"):
        write_tables(path, awkward_domains(), every_result()["pass"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]

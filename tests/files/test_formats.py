"""Workbooks, Parquet, ARFF, libsvm and MATLAB files, beside independent readers."""

import datetime
import decimal
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.io.arff
import scipy.sparse
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_svmlight_file

from tfs_core import InputError, read_table
from tfs_core.files.reading import list_sheets
from tfs_core.locations import SAMPLE_DATA


def workbook(merge=None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if merge:
                sheet.merge_range(merge, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def matlab(options=None, **variables):
    file = io.BytesIO()
    scipy.io.savemat(file, variables, **(options or {}))
    return file.getvalue()


def cells(*items):
    array = np.empty((1, len(items)), dtype=object)
    for position, item in enumerate(items):
        array[0, position] = item
    return array


def test_a_workbook_with_notes_a_title_and_typed_cells():
    day = datetime.datetime(2024, 1, 5)
    rows = [
        ["Report"],
        [],
        [None, "x", "when", "ok"],
        [None, 1.125, day, True],
        [None, "2,5", day, False],
    ]
    content = workbook(About=[["Read me"]], Data=rows, Empty=[])
    table = read_table(content)
    assert table.frame.to_dict("list") == {
        "x": [1.125, 2.5],
        "when": [day] * 2,
        "ok": [True, False],
    }
    assert "'Data'" in table.notes[0]
    assert list_sheets(content) == ["About", "Data", "Empty"]
    for sheet in ("Data", "data", 1):
        assert read_table(content, sheet=sheet).frame.equals(table.frame)
    for sheet, cause in (("Empty", "is empty"), ("Other", "choose among 'About'"), (3, "no sheet")):
        with pytest.raises(InputError, match=cause):
            read_table(content, sheet=sheet)


def test_a_merged_cell_fills_its_rows():
    content = workbook("A2:A3", S=[["ward", "n"], ["north", 1], [None, 2], ["south", 3]])
    assert read_table(content).frame["ward"].tolist() == ["north", "north", "south"]


def test_parquet_keeps_its_types():
    frame = pd.DataFrame(
        {
            "n": np.array([1, 2], dtype=np.int16),
            "kind": pd.Categorical(["b", "a"], categories=["b", "a"]),
            "word": ["NA", None],
            "ok": pd.array([True, None], dtype="boolean"),
        }
    )
    stored = frame.assign(price=[decimal.Decimal("0.1")] * 2, tags=[[1], [2]]).set_axis([7, 3])
    table = read_table(stored.to_parquet())
    pd.testing.assert_frame_equal(table.frame, frame.assign(price=0.1))
    assert "'tags'" in table.notes[0]


ARFF = """% A comment
@RELATION 'a b'
@attribute 'the size'\tREAL % inches
@attribute kind{ small , 'very, big', "it's", 5%}
@attribute note string
@attribute day date "dd/MM/yyyy"
@data
1.5, 'very, big', 'a \\'b\\' % c', 02/01/2024 % a remark
?,5%,plain,?,{2}
{1 "it's", 2 'x y'}
{}
"""


def test_arff_with_quotes_dates_weights_and_sparse_rows():
    table = read_table(ARFF.encode())
    frame = table.frame
    np.testing.assert_array_equal(frame["the size"], [1.5, np.nan, 0, 0])
    assert frame["kind"].tolist() == ["very, big", "5%", "it's", "small"]
    assert frame["note"].tolist()[:3] == ["a 'b' % c", "plain", "x y"]
    assert frame["day"][0] == pd.Timestamp("2024-01-02")
    assert "weights" in table.notes[0]


def test_arff_below_a_line_that_is_no_comment():
    table = read_table(f"Copied from the wiki, May\n{ARFF}".encode())
    pd.testing.assert_frame_equal(table.frame, read_table(ARFF.encode()).frame)
    assert "'Copied from the wiki, May'" in table.notes[0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,huge,a,?", "'huge' on line 12"),
        ("x,small,a,?", "'x' on line 12"),
        ("1,small", "line 12"),
        ("{9 1}", "line 12"),
    ],
)
def test_a_wrong_arff_row_is_named(line, cause):
    with pytest.raises(InputError, match=cause):
        read_table(f"{ARFF}{line}\n".encode())


def test_libsvm_with_a_concentration_beside_the_label():
    frame = read_table(b"1;10.000000 1:0.5 3:2\n2;50.000000 2:-1e2 \n").frame
    assert list(frame.columns) == ["feature_1", "feature_2", "feature_3", "concentration", "label"]
    assert frame.to_numpy().tolist() == [[0.5, 0, 2, 10, 1], [0, -100, 0, 50, 2]]
    with pytest.raises(InputError, match="line 3"):
        read_table(b"1 1:2\n1 1:3\n1 1:2 1:3\n")


X = np.arange(12.0).reshape(4, 3)
Y = np.array([1, 2, 1, 2], dtype=np.uint8)


@pytest.mark.parametrize(
    "content",
    [
        matlab(Y=Y, X=X),
        matlab({"do_compression": True}, X=X, Y=Y[:, None], about="a text", k=3),
        matlab({"format": "4"}, X=X, Y=Y),
        matlab(X=X.T, Y=Y),
        matlab(X=scipy.sparse.csc_matrix(X), Y=Y),
        matlab(X=X, Y=Y, names=cells("a", "b", "c")),
    ],
    ids=["plain", "compressed", "version 4", "transposed", "sparse", "feature names"],
)
def test_matlab_matrix_and_labels(content):
    frame = read_table(content).frame
    assert list(frame.columns) == ["X_1", "X_2", "X_3", "Y"]
    np.testing.assert_array_equal(frame, np.column_stack([X, Y]))


def test_matlab_cells_structs_and_a_choice_of_matrix():
    frame = read_table(matlab(x=cells(X[:1], X[1:]), y=cells(Y[:1], Y[1:]))).frame
    np.testing.assert_array_equal(frame, np.column_stack([[1, 2, 2, 2], X, Y]))
    frame = read_table(matlab(s={"x": X, "y": cells("a", "bb", "a", "bb")})).frame
    assert frame["s.y"].tolist() == ["a", "bb", "a", "bb"]
    both = matlab(Xs=X, Ys=Y, Xt=X[:2], Yt=Y[:2])
    assert list_sheets(both) == ["Xs", "Xt"]
    assert "'Xt' and 'Yt'" in read_table(both).notes[0]
    assert list(read_table(both, sheet="Xt").frame.columns) == ["Xt_1", "Xt_2", "Xt_3", "Yt"]


BINARY_FILES = [
    workbook(S=[["a", "b"], [1, 2]]),
    matlab({"do_compression": True}, X=X),
    pd.DataFrame(X).rename(columns=str).to_parquet(),
]


@given(st.sampled_from(BINARY_FILES), st.floats(0.7, 0.95))
def test_a_file_that_was_cut_short_is_refused(content, share):
    with pytest.raises(InputError, match=r"'cut\.bin'"):
        read_table(content[: int(share * len(content))], name="cut.bin")


def test_the_samples_read_as_pandas_reads_them():
    paths = sorted(SAMPLE_DATA.rglob("*.csv"))
    assert paths
    for path in paths:
        theirs = pd.read_csv(path).dropna(how="all", ignore_index=True)
        pd.testing.assert_frame_equal(read_table(path).frame, theirs, check_dtype=False)


def test_the_papers_files(data_dir):
    def frame(name):
        return read_table(data_dir / name).frame

    for name in ("wine_quality/winequality-red.csv", "student_performance/student-mat.csv"):
        pd.testing.assert_frame_equal(frame(name), pd.read_csv(data_dir / name, sep=";"))
    for path in data_dir.glob("heart_disease/*.data"):
        np.testing.assert_array_equal(frame(path), pd.read_csv(path, header=None, na_values="?"))
    X, y = load_svmlight_file(str(data_dir / "gas_drift/batch4.dat"))
    np.testing.assert_array_equal(frame("gas_drift/batch4.dat"), np.column_stack([X.toarray(), y]))
    tox = scipy.io.loadmat(data_dir / "tox171/TOX-171.mat")
    np.testing.assert_array_equal(frame("tox171/TOX-171.mat"), np.hstack([tox["X"], tox["Y"]]))
    fields = scipy.io.loadmat(data_dir / "landmine/LandmineData.mat")
    last = frame("landmine/LandmineData.mat").query("cell == 29").drop(columns="cell")
    np.testing.assert_array_equal(
        last, np.hstack([fields["feature"][0, 28], fields["label"][0, 28]])
    )


PUBLIC_FILES = {
    "csv/airedale.csv": ((53, 8), "Amount", 0, 43774.58),
    "csv/comma_in_quotes.csv": ((1, 5), "city", 0, "Anytown, WW"),
    "csv/dummy.tsv": ((1, 3), "c", 0, 3),
    "csv/escaped_quotes.csv": ((2, 2), "b", 0, 'ha "ha" ha'),
    "csv/imdb.csv": ((100, 44), "imdbRating", 0, 8.4),
    "csv/mac_newlines.csv": ((2, 3), "a", 1, "Once upon\na time"),
    "csv/quotes_and_newlines.csv": ((2, 2), "b", 0, 'ha \n"ha" \nha'),
    "csv/test_latin1.csv": ((2, 3), "c", 1, "©"),
    "csv/test_locale.csv": ((1, 3), "b", 0, 200_000_000),
    "csv/test_utf16_little.csv": ((2, 3), "c", 1, "ʤ"),
    "csv/test_utf8_bom.csv": ((2, 3), "foo", 1, 4),
    "arff/australian_sparse.arff": ((85, 15), "X4", 0, 0),
    "arff/quoted_nominal_spaces.arff": ((6, 2), "smoker", 1, "yes"),
    "arff/test7.arff": ((6, 5), "attr_month", 5, pd.Timestamp("1631-10-01")),
    "libsvm/heart_scale": ((270, 14), "label", 1, -1),
    "libsvm/svmlight_classification.txt": ((6, 22), "feature_11", 0, -5.2),
    "libsvm/svmlight_multilabel.txt": ((4, 21), "label", 0, "1,0"),
    "xlsx/datasets.xlsx": ((32, 11), "wt", 1, 2.875),
    "xlsx/deaths.xlsx": ((10, 6), "Name", 9, "George Michael"),
    "xlsx/test.xlsx": ((5, 8), "float", 2, 41800000.01),
}


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_public_files(formats_dir, name):
    shape, column, row, value = PUBLIC_FILES[name]
    frame = read_table(formats_dir / name).frame
    assert (frame.shape, frame[column][row]) == (shape, value)


@pytest.mark.parametrize("name", ["labor", "breast-cancer", "weather.numeric"])
def test_wekas_files_read_as_scipy_reads_them(formats_dir, name):
    path = formats_dir / "arff" / f"{name}.arff"
    theirs = pd.DataFrame(scipy.io.arff.loadarff(path)[0])
    theirs = theirs.map(lambda v: v.decode().strip("'") if isinstance(v, bytes) else v)
    theirs = theirs.astype(object).fillna("?")
    assert (
        read_table(path).frame.astype(object).fillna("?").to_numpy().tolist()
        == theirs.to_numpy().tolist()
    )


def ods(rows):
    """A sheet of the given rows, with the empty ones that LibreOffice adds."""
    padding = '<table:table-cell table:number-columns-repeated="1024"/>'
    rows += f'<table:table-row table:number-rows-repeated="1048000">{padding}</table:table-row>'
    sheet = f'<table:table table:name="Data">{rows}</table:table>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    return file.getvalue()


def ods_row(*values, rows=1, columns=1):
    cells = "".join(
        f'<table:table-cell table:number-columns-repeated="{columns}" '
        + (
            f'office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
            if isinstance(value, str)
            else f'office:value-type="float" office:value="{value}"/>'
        )
        for value in values
    )
    return f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>'


def test_ods_with_repeated_rows():
    content = ods(ods_row("x", "y") + ods_row(1.125, "a", rows=2) + ods_row(2, "b"))
    assert list_sheets(content) == ["Data"]
    assert read_table(content).frame.to_dict("list") == {"x": [1.125, 1.125, 2], "y": [*"aab"]}


@pytest.mark.parametrize(
    ("row", "unit"),
    [(ods_row(1, rows=900_000, columns=900), "cells"), (ods_row("x" * 999, rows=900_000), "MB")],
    ids=["cells", "text"],
)
def test_ods_is_measured_before_it_is_loaded(row, unit):
    with pytest.raises(InputError, match=unit):
        read_table(ods(row))


def test_xls_with_a_title_dates_an_error_and_a_merged_cell():
    table = read_table(Path(__file__).with_name("wards.xls"))
    assert table.frame.fillna({"dose": -1}).to_dict("list") == {
        "ward": ["Süd", "Süd", "Nord"],
        "dose": [1.125, -1, 3],
        "day": [pd.Timestamp("2024-01-05")] * 3,
        "sick": [True, False, True],
    }
    assert "also has 'About'" in table.notes[0]


def test_a_quoted_question_mark_is_a_value_in_arff():
    head = "@relation r\n@attribute k {x,'?'}\n@attribute s string\n@data\n"
    frame = read_table(f"""{head}'?',"?"\n?, ?\n{{0 '?', 1 ?}}\n""".encode()).frame
    assert frame.isna().to_numpy().tolist() == [[False, False], [True, True], [False, True]]


def parquet(options=None, **columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **(options or {}))
    return file.getvalue()


@pytest.mark.parametrize("dictionary", [True, False])
def test_parquet_views_are_text(dictionary):
    views = {
        "a": pa.array(["x", None], pa.string_view()),
        "b": pa.array([b"y"] * 2, pa.binary_view()),
    }
    frame = read_table(parquet({"use_dictionary": dictionary}, **views)).frame
    assert frame.fillna("").to_dict("list") == {"a": ["x", ""], "b": ["y", "y"]}


def test_an_int96_date_is_right_however_far_away():
    def spark(year):
        days = pa.array([datetime.datetime(year, 12, 31)], pa.timestamp("us"))
        return parquet({"use_deprecated_int96_timestamps": True, "store_schema": False}, end=days)

    for year in 2024, 9999:
        assert read_table(spark(year)).frame["end"][0] == datetime.datetime(year, 12, 31)


def test_matlab_4_from_a_big_endian_machine():
    content = struct.pack(">5i", 1000, 4, 3, 0, 2) + b"X\0" + X.astype(">f8").tobytes("F")
    np.testing.assert_array_equal(read_table(content).frame, X)


@pytest.mark.parametrize(
    ("index", "kept"),
    [
        (pd.Index(["P1", "P2"], name="patient"), "patient"),
        (pd.Index(["P1", "P2"]), "index"),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), "index"),
        (pd.RangeIndex(7, 9, name="visit"), "visit"),
        (pd.Index([9, 4]), None),
    ],
)
def test_a_parquet_index_is_a_column_unless_it_is_leftover_row_numbers(index, kept):
    frame = read_table(pd.DataFrame({"a": [1, 2]}, index).to_parquet()).frame
    assert frame.to_dict("list") == {"a": [1, 2]} | ({kept: index.tolist()} if kept else {})


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(20, 0)])
def test_long_integers_beside_gaps_keep_their_digits(kind):
    pq.write_table(pa.table({"a": pa.array([2**60 + 1, None], kind)}), file := io.BytesIO())
    assert int(read_table(file.getvalue()).frame["a"][0]) == 2**60 + 1

"""Delimited text, as people, Windows and spreadsheets save it."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfs_core import InputError, read_table
from tfs_core.files.decoding import lines_of
from tfs_core.files.delimited import Dialect, regular_grid
from tfs_core.files.grid import TextGrid

CLEAN = "age,dose,ward,sick\n61,1250.5,Süd,yes\n47,,Nord,no\n55,-0.25,Süd,no\n38,3.0,Nord,yes\n"
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {
        "age": [61, 47, 55, 38],
        "dose": [1250.5, np.nan, -0.25, 3.0],
        "ward": ["Süd", "Nord", "Süd", "Nord"],
        "sick": ["yes", "no", "no", "yes"],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def read(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, **options)


# Each with a word that the notes must hold, where something was guessed or skipped.
VARIATIONS = {
    "semicolons": (CLEAN.replace(",", ";"), "semicolons"),
    "tabs": (CLEAN.replace(",", "\t"), "tabs"),
    "bars": (CLEAN.replace(",", "|"), "bars"),
    "spaces": (CLEAN.replace(",,", ",?,").replace(",", "   "), "spaces"),
    "spaces and decimal commas": (EUROPEAN.replace(";;", ";?;").replace(";", " "), "spaces"),
    "space after comma": (CLEAN.replace(",", ", "), ""),
    "decimal comma": (EUROPEAN, "decimal comma"),
    "thousands points": (EUROPEAN.replace("1250", "1.250"), "1250.5"),
    "thousands spaces": (EUROPEAN.replace("1250", "1\u00a0250"), "1250.5"),
    "thousands apostrophes": (CLEAN.replace("1250", "1'250"), "1250.5"),
    "thousands commas": (CLEAN.replace("1250.5", '"1,250.5"'), "1250.5"),
    "typographic minus": (CLEAN.replace("-", "−"), ""),
    "accountant's minus": (CLEAN.replace("-0.25", "(0.25)"), "-0.25"),
    "trailing minus": (CLEAN.replace("-0.25", "0.25-"), "-0.25"),
    "units in cells": (CLEAN.replace("5,", "5 mg,").replace("55 mg", "55"), "'mg'"),
    "utf-8 mark": (CLEAN.encode("utf-8-sig"), ""),
    "utf-16": (CLEAN.encode("utf-16"), "UTF-16"),
    "utf-16 without mark": (CLEAN.encode("utf-16-be"), "utf-16"),
    "windows-1252": (CLEAN.encode("cp1252"), "Windows-1252, which is a guess. Check 'Süd'"),
    "decomposed accents": (CLEAN.replace("ü", "u\u0308", 1), ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "doubled cr": (CLEAN.replace("\n", "\r\r\n"), ""),
    "no last line end": (CLEAN.rstrip(), ""),
    "title": (f"Ward report, May\n\n{CLEAN}", "Ward report"),
    "padded title": (f"Ward report,,,\n,,,\n{CLEAN}", "Ward report"),
    "export details": (f"Exported:,2024-05-01\nRows:,4\n\n{CLEAN}", "2 rows above"),
    "comments": (f"# one, two, three, four, five\n# six\n{CLEAN}", "2 rows above"),
    "comment among the data": (CLEAN.replace("55,", "# checked\n55,"), "comment"),
    "header as a comment": (f"# {CLEAN}", "comment mark"),
    "group names": (f"Patient,Patient,Stay,Stay\n{CLEAN}", "Patient"),
    "units row": (f"{HEADER}\nyears,mg,,\n{BODY}", "units"),
    "totals": (f"{CLEAN}Total,1253.25,,\n", "Total"),
    "footnote": (f"{CLEAN}\nSource: the ward\n", "Source"),
    "empty rows": (CLEAN.replace("55,", ",,,\n\n55,"), "1 empty row"),
    "repeated header": (CLEAN.replace("55,", f"{HEADER}\n55,"), "repeated header"),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), ""),
    "trailing delimiter in the data": (f"{HEADER}\n" + BODY.replace("\n", ",\n"), ""),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";"), ""),
    "all quoted": ('"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1], ""),
    "single quotes": ("'" + CLEAN.replace(",", "','").replace("\n", "'\n'")[:-1], ""),
    "code fence": (f"```csv\n{CLEAN}```\n", ""),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 2), ""),
    "full-width digits": (CLEAN.replace("61", "６１"), ""),
    "exponents": (CLEAN.replace("1250.5", "1.2505E+03"), ""),
    "gzip": (gzip.compress(CLEAN.encode()), ""),
    "bzip2": (bz2.compress(CLEAN.encode()), ""),
    "xz": (lzma.compress(CLEAN.encode()), ""),
    "zip": (zipped(ward=CLEAN), "archive"),
    **{
        f"{word} as missing": (CLEAN.replace(",,", f",{word},"), word)
        for word in ("?", "NA", "n/a", "#DIV/0!", "-", "None")
    },
}


def test_a_clean_file_needs_no_note():
    table = read(CLEAN)
    pd.testing.assert_frame_equal(table.frame, EXPECTED)
    assert table.notes == []


@pytest.mark.parametrize(("content", "noted"), VARIATIONS.values(), ids=VARIATIONS)
def test_a_variation_gives_the_clean_table(content, noted):
    table = read(content)
    pd.testing.assert_frame_equal(table.frame, EXPECTED)
    assert noted in " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ["column_1", "column_2", "column_3", "column_4"], 4),
        ("?,1,a\n2,3,b\n4,5,a\n", ["column_1", "column_2", "column_3"], 3),
        ("1,,3\n4,,6\n", ["column_1", "column_2", "column_3"], 2),
        ("1,5;2,5\n3,5;4,5\n", ["column_1", "column_2"], 2),
        ("p,x\ne,x\np,b\ne,b\n", ["column_1", "column_2"], 4),
        ("Ann,3,4\nBob,5,1\nCy,2,2\n", ["column_1", "column_2", "column_3"], 3),
        ("colour,size\nred,big\nred,small\n", ["colour", "size"], 2),
        ("land,2019,2020\nFR,3.5,4.1\nDE,2.5,1.1\n", ["land", "2019", "2020"], 2),
        ("0,1,2,3\n.5,.1,.7,1\n.2,.9,.3,0\n", ["0", "1", "2", "3"], 2),
        ("0,1,y\n.5,.1,1\n.2,.9,0\n", ["0", "1", "y"], 2),
        ("410,425,kind\n" + ".5,.1,a\n.2,.9,b\n" * 8, ["410", "425", "kind"], 16),
        (",a,b\n0,1,2\n1,3,4\n", ["column_1", "a", "b"], 2),
        (",y\n0,a\n1,b\n", ["column_1", "y"], 2),
        ("a,a,a_2\n1,2,3\n", ["a", "a_3", "a_2"], 1),
        ('"a" "b"\n"r1" 1 2\n"r2" 3 4\n', ["row_name", "a", "b"], 2),
        ("#,a\n1,2\n2,5\n", ["#", "a"], 2),
        ("Na,K\n1,2\n2,5\n", ["Na", "K"], 2),
        ("x\n1,5\n2,5\n", ["x"], 2),
        ("name\nAnn Lee\nBo Ek\n", ["name"], 2),
        ("id,tags\n1,a;b\n2,c;d\n", ["id", "tags"], 2),
        ("m,g,s\n1,2,3\n4,5,6\n", ["m", "g", "s"], 2),
        ("a,b,y\n,,no\n1,2,yes\n3,4,no\n,,yes\n", ["a", "b", "y"], 4),
        ("a,b,y\n-,-,\n1,2,yes\n3,4,no\n5,6,no\n", ["a", "b", "y"], 3),
        ("kind,n\nPartial,1\nTotal,2\nPartial,3\nTotal,4\n", ["kind", "n"], 4),
        ("x,y\nlow,a\n1,b\n2,a\n3,b\n4,a\n5,b\n", ["x", "y"], 6),
    ],
)
def test_the_header_is_found_and_no_row_is_lost(text, names, rows):
    frame = read(text).frame
    assert (list(frame.columns), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    ("cells", "values", "noted"),
    [
        (["None", "Mild", "none"], ["None", "Mild", "none"], ""),
        (["TRUE", "false"], [True, False], ""),
        (["08123", "10115"], ["08123", "10115"], "codes"),
        (["9007199254740993", "1"], ["9007199254740993", "1"], "codes"),
        (["0x1F", "12"], ["0x1F", "12"], ""),
        (["1.5", "<0.1", "2.5"], ["1.5", "<0.1", "2.5"], "'<0.1'"),
        (["1,5", "about 2", "2,5"], ["1.5", "about 2", "2.5"], "'about 2'"),
        (["1 kg", "500 g"], ["1 kg", "500 g"], "left as text"),
        (["$5", "-$7.5"], [5, -7.5], "'$'"),
        (["1.5", "2,5"], [1.5, 2.5], "2.5"),
        (["1,234", "5,678"], [1234, 5678], "two ways"),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"], "day first or month first"),
        (["01/02/2024", "13/04/2024"], pd.to_datetime(["2024-02-01", "2024-04-13"]), "day first"),
        (["1/2/2024", "4/13/2024"], pd.to_datetime(["2024-01-02", "2024-04-13"]), "month first"),
        (
            ["01.02.2024", "3.4.2024 09:30"],
            pd.to_datetime(["2024-02-01T00:00", "2024-04-03T09:30"]),
            "",
        ),
        (["5 Jan 2024", "6 March 2024"], pd.to_datetime(["2024-01-05", "2024-03-06"]), ""),
        (["2024-01-05T01:00+01:00"] * 2, pd.to_datetime(["2024-01-05"] * 2), "UTC"),
        (["2024-02-30", "2024-01-01"], ["2024-02-30", "2024-01-01"], ""),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], ""),
        (["two\nlines, and more", 'a "b"'], ["two\nlines, and more", 'a "b"'], ""),
    ],
)
def test_a_column_keeps_its_meaning(cells, values, noted):
    table = read(pd.DataFrame({"n": range(len(cells)), "x": cells}).to_csv(index=False))
    assert table.frame["x"].tolist() == list(values)
    assert noted in " ".join(table.notes)


def test_day_numbers_are_dates_only_under_a_name_that_says_so():
    frame = read("visit date,candidates\n45296,45296\n45297,45297\n").frame
    assert frame.iloc[0].tolist() == [pd.Timestamp("2024-01-05"), 45296]


def test_overrides_settle_what_is_ambiguous():
    text = "a;b\n1.234;7\n5.678;8\n"
    assert "two ways" in " ".join(read(text).notes)
    assert read(text, decimal=",").frame["a"].tolist() == [1234, 5678]
    assert read(text, header=False).frame.shape == (3, 2)
    assert list(read("7,3\n4,5\n", header=True).frame.columns) == ["7", "3"]
    assert read("a:b\n1:2\n", delimiter=":").frame.shape == (1, 2)
    assert read("a,b\nłódź,1\n".encode("cp1250"), encoding="cp1250").frame["a"][0] == "łódź"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Больница", "здоровый пациент"]),
        ("gbk", ["北京医院", "健康的病人"]),
        ("cp932", ["東京の病院", "健康な患者"]),
        ("cp949", ["서울 병원", "건강한 환자"]),
    ],
)
def test_another_script_is_quoted_for_checking_and_read_once_named(encoding, words):
    content = ("n,word\n" + "".join(f"{n},{w}\n" for n, w in enumerate(words * 5))).encode(encoding)
    assert "name the encoding" in read(content).notes[0]
    assert read(content, encoding=encoding).frame["word"].tolist() == words * 5


@pytest.mark.parametrize("word", ["Größe", "año", "m²", "ƒ 12", "‚Süd‘", "Ísafjörður", "prix €"])
def test_one_western_word_among_numbers(word):
    text = f"{word},y\n" + "".join(f"{n * 1.5},{n % 2}\n" for n in range(40))
    assert read(text.encode("cp1252")).frame.columns[0] == word


def test_empty_last_columns_without_a_header_are_named():
    table = read("1,2,\n3,5,\n")
    assert table.frame.shape == (2, 2)
    assert "1 empty column" in table.notes[-1]


def test_a_short_row_is_padded_and_named():
    table = read(CLEAN + "70,2.5")
    assert table.frame["age"].tolist()[-1] == 70
    assert "line 6" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (" \n,,\n", {}, "empty"),
        (HEADER, {}, "no data rows"),
        (CLEAN.replace("-0.25", "-0,25"), {}, "line 4 has 5 cells"),
        (CLEAN.replace(",Nord,no", ',"Nord,no'), {}, "line 3 is not closed"),
        (CLEAN.replace("Nord", '"Nord'), {}, "line 3 is not closed"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n", {}, "line 3 has fewer"),
        ('[{"a": 1}]', {}, "JSON"),
        (bytes(range(256)) * 4, {}, "known format"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), {}, "xls"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), {}, "-v7"),
        (zipped(**{"[Content_Types].xml": "", "xl/workbook.bin": ""}), {}, "save it as xlsx"),
        (zipped(a=CLEAN, b=CLEAN), {}, "several files"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "damaged"),
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        (CLEAN, {"encoding": "ascii"}, "not valid ascii"),
        (CLEAN, {"delimiter": "::"}, "one character"),
        (CLEAN, {"decimal": ";"}, "decimal mark"),
        (CLEAN, {"header": 0}, "True, False or None"),
    ],
)
def test_a_refusal_names_its_cause(content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_paths_and_open_files(tmp_path):
    path = tmp_path / "wärd (1).XLSX"
    path.write_text(CLEAN, encoding="utf-8")
    with path.open("rb") as file:
        for given_as in (path, str(path), file, file):
            table = read_table(given_as)
            assert (table.name, table.frame.shape) == (path.name, (4, 4))
    for wrong in (tmp_path, tmp_path / "absent.csv", io.StringIO(CLEAN), None):
        with pytest.raises(InputError):
            read_table(wrong)


def test_an_upload_is_never_taken_for_a_path(tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text(CLEAN, encoding="utf-8")
    assert read_table(b"a,b\n1,2\n", name=str(secret)).frame.shape == (1, 2)
    assert read_table(str(secret).encode(), header=False).frame.to_numpy().tolist() == [
        [str(secret)]
    ]
    with pytest.raises(InputError, match="web address"):
        read_table(secret.as_uri())


WORDS = st.text('abcé ,;"\n|', min_size=1, max_size=8).map(lambda text: f"w{text}z")
NUMBERS = st.floats(-1e9, 1e9).map(lambda number: number + 0.03125) | st.just(np.nan)


@given(
    rows=st.lists(st.tuples(st.integers(-999, 999), NUMBERS, WORDS), min_size=2, max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_is_written_is_read_back(rows, delimiter, decimal, encoding, line_end, quoting):
    frame = pd.DataFrame([(1, 0.5, "first"), *rows], columns=["count", "level", "remark"])
    text = frame.to_csv(
        index=False, sep=delimiter, decimal=decimal, lineterminator=line_end, quoting=quoting
    )
    pd.testing.assert_frame_equal(read(text.encode(encoding)).frame, frame)


@given(st.lists(st.lists(st.text('a1 ,"', max_size=4), min_size=3, max_size=3), min_size=1))
def test_the_fast_parser_agrees_with_the_plain_one(rows):
    file = io.StringIO()
    csv.writer(file).writerows([cell.strip() for cell in row] for row in rows)
    text, dialect = file.getvalue().encode(), Dialect(",")
    fast = regular_grid(text, dialect, len(rows), 1)
    plain = TextGrid.of_rows(dialect.split(lines_of(text)))
    if b' "' not in text:
        assert [c.to_pylist() for c in fast.columns] == [c.to_pylist() for c in plain.columns]


@given(
    st.lists(
        st.sampled_from(["1.5", "-2", "", "NaN", "0012", "45296.5", "x"]), min_size=8, max_size=8
    ),
    st.sampled_from(".,"),
)
def test_wide_tables_read_the_same_in_blocks_as_column_by_column(cells, decimal):
    rows = [
        "a;date;b;c;d",
        "0.5;45297.0;1;1.0;3.5",
        *(";".join([*cells[n::2], "1"]) for n in (0, 1)),
    ]
    text = "\n".join(rows).replace(".", decimal)
    plain = read(text, header=True, decimal=decimal)
    with mock.patch("tfs_core.files.column_types._WIDE_COLUMNS", 2):
        fast = read(text, header=True, decimal=decimal)
    pd.testing.assert_frame_equal(fast.frame, plain.frame)
    assert fast.notes == plain.notes


@given(st.lists(st.sampled_from([*'a1,;.\t "\n\n\r#?-:\\é', "2024-01-01", "Total", "sep=;\n"])))
def test_any_text_gives_a_table_or_a_reason(pieces):
    try:
        frame = read("".join(pieces)).frame
    except InputError as error:
        refusal = error
    else:
        assert frame.columns.is_unique
        return
    assert refusal.__cause__ is None


def test_an_accent_far_down_a_file_counts():
    text = "n,ward\n" + "1,Nord\n" * 40_000 + "2,Süd\n"
    for encoding in ("utf-8", "cp1252"):
        assert read(text.encode(encoding)).frame["ward"].iloc[-1] == "Süd"


def test_the_note_shows_a_file_in_two_encodings():
    [note] = read(CLEAN.encode().replace("ü".encode(), b"\xfc", 1)).notes
    assert "'SÃ¼d'" in note


def test_a_number_sign_that_starts_a_name_stays():
    assert read_table(b"# of kids,a\n1,2\n3,4\n").frame.columns.tolist() == ["# of kids", "a"]


@pytest.mark.parametrize("doubled", [[0], [2], [1, 3], [1, 2, 3, 4], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("at", [1, 2, 3])
def test_doubled_tabs(doubled, at):
    rows = [line.split(",") for line in CLEAN.replace(",,", ",?,").splitlines()]
    for row in doubled:
        rows[row].insert(at, "")
    pd.testing.assert_frame_equal(read("\n".join(map("\t".join, rows))).frame, EXPECTED)


def test_a_blank_between_tabs_stays_a_gap():
    text = CLEAN.replace(",", "\t")
    pd.testing.assert_frame_equal(read(text.replace("55\t", "55\t\t\t")).frame, EXPECTED)
    with pytest.raises(InputError, match="line 3 has 5 cells"):
        read(text.replace("47\t", "47\t\t"))


@pytest.mark.parametrize("title", ["", "Field study\n\n", "Study, May\nBy us\n"])
@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ("no,1.5,2.5\nyes,3.5,4.5\nno,5.5,6.5\n", ["column_1", "a", "b"]),
        ("0,1.5,2.5\n1,3.5,4.5\n0,5.5,6.5\n", ["column_1", "a", "b"]),
        ("1.5,2.5,no\n3.5,4.5,yes\n5.5,6.5,no\n", ["a", "b", "column_3"]),
        ("r1,2.5,no\nr2,4.5,yes\nr3,6.5,no\n", ["row_name", "a", "b"]),
    ],
)
def test_a_header_one_name_short(title, rows, names):
    frame = read(f"{title}a,b\n{rows}").frame
    assert (list(frame), len(frame)) == (names, 3)


def test_a_short_header_that_fits_either_end_is_refused():
    with pytest.raises(InputError, match="not known which column"):
        read("a,b\n1.5,2.5,3.5\n2.5,3.5,1.5\n")


def test_a_short_row_whose_cells_have_moved_is_refused():
    with pytest.raises(InputError, match="line 3 lacks a cell"):
        read("a,b,y\n1,2,no\n3,yes\n5,6,yes\n7,8,no\n9,1,no\n")


@pytest.mark.parametrize("mark", ".,")
def test_hundreds_beside_them_show_that_marks_group_thousands(mark):
    text = "a;b\n850;1\n1.234;2\n12.500;3\n2.004;4\n".replace(".", mark)
    assert read(text).frame["a"].tolist() == [850, 1234, 12500, 2004]


def test_limits_and_units_keep_the_files_decimal_mark():
    frame = read("a;b\n1,250 kg;0,5\n>2,500 kg;1,5\n300 g;2,5\n").frame
    assert frame["a"].tolist() == ["1.25 kg", ">2.5 kg", "300 g"]

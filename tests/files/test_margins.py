"""Rows at a table's edges, Orange's header, and tables with a column for each sample."""

import numpy as np
import pandas as pd
import pytest

from tfs_core import InputError, read_table
from tfs_core.domains import Recipe, build_domains

HEADER = "id,glucose,weight,y\n"
BODY = "".join(f"P{n},{90 + n},{60 + n * n / 2},{('no', 'yes')[n % 2]}\n" for n in range(1, 9))


def read(text, **options):
    return read_table(text.encode(), **options)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ",mg/dl,kg,\n" + BODY,
        HEADER + "Unit,[mg/dl],[kg],-\n" + BODY,
        HEADER + BODY + "Total,756,582,\n",
        HEADER + BODY + "Total,1756,1582,\n",
        HEADER + BODY + "Average,94.5,72.8,\n",
        HEADER + BODY + "Sum,756,582.0,\nMean,94.50,72.75,\n\nSource: the ward\n",
    ],
)
def test_a_row_that_its_values_prove_to_be_no_data_goes(text):
    table = read(text)
    pd.testing.assert_frame_equal(table.frame, read(HEADER + BODY).frame)
    assert (table.doubtful, table.notes[0][:7]) == ([], "Skipped")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (HEADER + "P0,pending,refused,\n" + BODY, 2),
        (HEADER + "P0,(pending),(refused),\n" + BODY, 2),
        (HEADER + ",fasting,barefoot,\n" + BODY, 2),
        (HEADER + BODY + "Average,91,70,\n", 10),
        (HEADER + BODY + "Total,756,70,no\n", 10),
        (HEADER + BODY + "Mean,94,,\n", 10),
    ],
)
def test_a_row_that_only_looks_so_stays_until_the_user_says(text, line):
    table = read(text)
    assert (len(table.frame), table.doubtful) == (9, [line])
    assert f"Line {line} " in table.notes[0]
    dropped = read(text, drop_doubtful=True)
    pd.testing.assert_frame_equal(dropped.frame, read(HEADER + BODY).frame)


@pytest.mark.parametrize("last", ["P9,pending,,", "Average,,,yes", ",pending,,yes", "Total,,,"])
def test_a_last_row_that_is_nearly_empty_is_no_footnote(last):
    assert len(read(f"{HEADER}{BODY}{last}\n").frame) == 9


@pytest.mark.parametrize(
    "lines",
    [
        "string\tcontinuous\tdiscrete\tno yes\nmeta\t\t\tclass\n",
        "s\tc\td\td\nm\t\t\tc\n",
        "s\tc\td\td\n\t\t\t\n",
        "s\tc\td\td\n\n",
    ],
)
def test_oranges_three_lines(lines):
    body = "Ann\t1.5\t1\tno\nBo\t2.5\t2\tyes\nCy\t?\t1\tno\nDi\t0.5\t2\tno\n"
    table = read(f"name\tdose\tward\ty\n{lines}{body}")
    assert table.frame["name"].tolist() == ["Ann", "Bo", "Cy", "Di"]
    np.testing.assert_array_equal(table.frame["dose"], [1.5, 2.5, np.nan, 0.5])
    assert table.frame["ward"].cat.categories.tolist() == [1, 2]
    assert "Orange" in table.notes[1]


def test_a_column_that_orange_ignores_is_left_out():
    assert list(read("a\tb\ty\nc\tc\td\n\ti\tc\n1\t2\tno\n3\t4\tyes\n").frame) == ["a", "y"]


def test_subtotals_go_only_where_they_add_up():
    text = "area,n,m\nEast,1,2\nEast,3,4\nEast Total,4,6\nWest,5,6\nWest,7,9\nWest Total,12,15\n"
    assert read(text + "Grand Total,16,21\n").frame["n"].tolist() == [1, 3, 5, 7]
    assert len(read(text.replace("4,6", "5,7")).frame) == 6


def test_letters_that_orange_also_uses_are_data():
    assert len(read("a,b\nc,d\nm,c\nd,s\nm,c\n").frame) == 4


SAMPLES = pd.DataFrame(
    {"y": ["ill", "well"] * 4, **{f"g{n}": np.arange(8) * 1.25 + n for n in range(12)}},
    index=[f"a{letter}" for letter in "bcdefghi"],
)


@pytest.mark.parametrize(
    "content",
    [
        SAMPLES.T.to_csv(),
        SAMPLES.T.iloc[::-1].to_csv(),
        SAMPLES.T.to_csv(index_label=False, sep="\t"),
        "Expression, May\n\n" + SAMPLES.T.to_csv(sep=";").replace(".", ",") + "\nSource: us\n",
    ],
)
def test_a_column_for_each_sample(content):
    table = read(content, transpose=True)
    assert table.frame.iloc[:, 0].tolist() == SAMPLES.index.tolist()
    pd.testing.assert_frame_equal(table.frame[SAMPLES.columns], SAMPLES.reset_index(drop=True))
    assert "transpose it" in " ".join(read(content).notes)


def test_genes_may_be_named_by_numbers():
    text = "gene,s1,s2,s3\n7157,1.5,2.5,3.1\n672,1.1,2.2,3.3\n99,5.5,2.1,3.3\ny,a,b,a\n"
    assert read(text, transpose=True).frame.columns.tolist() == ["gene", "7157", "672", "99", "y"]


def test_a_row_of_words_does_not_replace_a_header_with_a_blank():
    frame = read("id,glucose,,y\nP0,high,low,maybe\n" + BODY).frame
    assert (frame.columns[1], len(frame)) == ("glucose", 9)


def test_a_typed_format_can_be_transposed():
    content = SAMPLES.drop(columns="y").T.reset_index(names="gene").to_parquet()
    assert read_table(content, transpose=True).frame["g3"].tolist() == SAMPLES["g3"].tolist()


def test_only_a_sign_of_features_in_rows_brings_the_note():
    numbers = SAMPLES.drop(columns="y")
    assert "transpose it" in " ".join(read(numbers.T.to_csv(index_label="Gene ID")).notes)
    for usual in (SAMPLES, numbers):
        assert read(usual.to_csv(index_label="id")).notes == []


def test_a_refusal_of_the_domains_passes_the_note_on():
    with pytest.raises(InputError, match=r"genes: .* transpose it"):
        build_domains({"genes": read(SAMPLES.T.to_csv())}, Recipe(options={"label": "y"}))


def test_a_short_row_cannot_be_transposed():
    with pytest.raises(InputError, match="line 3 has fewer"):
        read("gene,a,b,c\ng1,1,2,3\ng2,1,2\n", transpose=True)

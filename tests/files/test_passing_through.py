"""From a file, through an export, and back."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfs_core as tfs
from tfs_core.domains import Recipe, build_domains
from tfs_core.export.tables import csv_bytes, result_tables

UNUSED = {
    "Country": ["NA", "DE", "", "FR"],
    "price": ["1.50", "2", "n/a", "1,250.00"],
    "seen": ["13/01/2024", "01/02/2024", "", "28/02/2024"],
    "paid": ["TRUE", "FALSE", "TRUE", "TRUE"],
    "code": ["007", "12", "1e3", "+4"],
}
ROWS = pd.DataFrame(
    {name: cells * 10 for name, cells in UNUSED.items()}
    | {"x": [n * 7 % 40 / 8 + n % 2 for n in range(40)], "y": ["-ve", "+ve"] * 20}
)


def table(frame):
    return tfs.read_table(frame.to_csv(index=False).encode())


def exported(d, result, name):
    text = csv_bytes(result_tables(d, result)[name]()).decode("utf-8-sig")
    return pd.DataFrame(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def d():
    target = ROWS[["Country", "x", "y"]].rename(columns=str.lower).assign(x=ROWS["x"] + 0.3)
    tables = {"source": table(ROWS), "target": table(target)}
    return build_domains(tables, Recipe(options={"label": "y", "drop": ["country"]}))


def test_unused_columns_of_kept_rows_are_unchanged_also_from_a_project(d):
    result = tfs.select_source(d)
    tfs.save_project(file := io.BytesIO(), d)
    for domains in (d, tfs.open_project(file).domains):
        rows = exported(domains, result, "kept_rows")
        assert rows[[*UNUSED]].to_dict("list") == ROWS.loc[result.kept, [*UNUSED]].to_dict("list")


def test_unused_columns_of_later_rows_are_unchanged(d):
    rows = exported(d, tfs.predict(d, table(ROWS), "pooled"), "predictions")
    assert rows[[*UNUSED]].to_dict("list") == ROWS[[*UNUSED]].to_dict("list")


@given(st.lists(st.text("'+-=@ ", max_size=3).map("{}ve".format), min_size=2, max_size=6))
def test_the_guard_of_a_formula_is_taken_off_again(texts):
    texts = [text.strip() for text in texts]
    frame = pd.DataFrame({"n": range(len(texts)), "=name": texts})
    assert tfs.read_table(csv_bytes(frame)).frame.to_dict("list") == frame.to_dict("list")


def test_an_apostrophe_that_guards_nothing_stays():
    frame = tfs.read_table(b"n,a,b\n1,'t Hooft,'-5 to 5'\n2,x,\"y\"\n").frame
    assert frame.iloc[0].tolist() == [1, "'t Hooft", "'-5 to 5'"]

import numpy as np
import pandas as pd
import pytest

import tfs_core as tfs
from tfs_core.prediction.familiarity import Marks, mark_beyond_labels


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    columns = {
        "age": rng.uniform(30, 80, rows).round(1),
        "bill": rng.lognormal(6, 0.4, rows),
        "ward": rng.choice(["east", "west"], rows),
    }
    return pd.DataFrame(columns).assign(y=rng.integers(0, 2, rows))


SOURCE, TARGET, NEW = patients(200, 0), patients(40, 1), patients(30, 2).drop(columns="y")


def marked(rows, source=SOURCE, target=TARGET):
    result = tfs.predict(tfs.Domains(source, target), rows, "target_only")
    table = result.table
    assert table["unfamiliar"].dtype == bool
    return table.loc[table["unfamiliar"], "unfamiliar_column"].to_dict(), result


def test_each_odd_row_is_marked_with_its_column():
    rows = NEW.copy()
    rows.loc[1, "age"], rows.loc[2], rows.loc[3, "ward"], rows.loc[4, "bill"] = 550, None, "x", 4
    rows.loc[5, "age"], rows.loc[6, "ward"], rows.loc[7, "age"] = None, " East", 91
    found, result = marked(rows)
    assert found == {1: "age", 2: "age", 3: "ward", 4: "bill"}
    assert result.table["unfamiliar_why"][1:3].tolist() == [
        "550 is far above every value seen",
        "3 of 3 features are blank",
    ]
    assert "4 rows are unfamiliar (see 'age'" in result.summary
    assert marked(None, target=pd.concat([TARGET, rows]))[0] == found


@pytest.mark.parametrize("factor", [100, 0.01, np.nan])
def test_a_column_in_other_units_marks_the_whole_file(factor):
    rows = NEW.assign(bill=NEW["bill"] * factor)
    for source in (SOURCE, SOURCE.assign(bill=SOURCE["bill"] * 100)):
        found, result = marked(rows, source)
        assert found == dict.fromkeys(range(30), "bill")
        assert "'bill'" in result.notes[0]


def test_a_wild_training_row_does_not_excuse_other_columns():
    source = SOURCE.assign(bill=SOURCE["bill"].mask(SOURCE.index == 0, 1e9))
    assert marked(NEW[:1].assign(age=550), source)[0] == {0: "age"}


@pytest.mark.parametrize("width", [3, 300])
def test_ordinary_rows_with_heavy_tails_and_gaps_are_rarely_marked(width):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((700, width)) < 0.05, np.nan, rng.lognormal(0, 2, (700, width)))
    rows = pd.DataFrame(X).add_prefix("x").assign(y=np.arange(700) % 2)
    assert len(marked(rows[200:], rows[:160], rows[160:200])[0]) <= 15


def test_the_users_own_id_names_the_rows():
    result = marked(NEW.assign(remark="fine", ticket=[f"T{n}" for n in range(30)]))[1]
    assert result.table_with_ids.columns[:2].tolist() == ["ticket", "predicted"]
    assert result.table_with_ids["ticket"][7] == "T7"
    assert marked(NEW)[1].table_with_ids.columns[0] == "row"


def test_a_code_for_missing_is_marked_in_a_column_that_was_always_positive():
    rows = NEW[:4].assign(age=[0, -9, 25, 50], bill=[400, 400, 400, 0])
    assert marked(rows)[0] == {0: "age", 1: "age", 3: "bill"}


def normal(rows, seed):
    a, b, c = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": a + 0.3 * b, "c": c, "y": np.arange(rows) % 2})


@pytest.mark.parametrize("source_rows", [300, 10_000])
@pytest.mark.parametrize("move", [{"c": 9}, {"a": -8, "b": -8}, {"a": 1.5, "b": -1.5}])
def test_far_rows_are_marked_also_where_each_value_is_ordinary(source_rows, move):
    rows, far = normal(500, 2), np.arange(500) < 50
    rows = rows.assign(**{name: rows[name] + step * far for name, step in move.items()})
    result = marked(rows, normal(source_rows, 0), normal(60, 1))[1]
    assert result.table["unfamiliar"][far].mean() > 0.9
    assert result.table["unfamiliar"][~far].mean() < 0.01
    assert not result.unlike_labels


def test_a_fair_sample_of_labels_is_taken_for_one():
    for seed in range(40):
        problem = tfs.Domains(SOURCE, patients(30, 10 + seed).assign(y=[0, 1] * 15)).problem
        X = tfs.Domains(SOURCE, TARGET).encode(patients(300, 100 + seed))
        assert not mark_beyond_labels(problem, X, Marks(300))


def test_a_word_in_a_number_column_is_marked_and_a_blank_is_not():
    rows = NEW.assign(age=["old", "n/a", None, *NEW["age"][3:]])
    found, result = marked(rows)
    assert found == {0: "age"}
    assert result.table["unfamiliar_why"][0] == "the cell holds no number"

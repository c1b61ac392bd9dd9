"""Which columns become features, and of which type."""

import pickle

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import assert_same_problem, said, table, with_column
from tfs_core import Domains, InputError, feature_shift, run_wrapper

SOURCE, TARGET = table(60, 0), table(30, 1)


def kind(d, name="c"):
    if name in d.left_out:
        return d.left_out[name]
    return "category" if d.encoding.levels[d.features.index(name)] else "number"


def test_order_case_and_spacing_of_columns_are_matched_with_a_note():
    names = {"a": "Blood pressure", "b": "age (years)"}
    theirs = {"a": "blood_pressure", "b": " AGE(years)", "y": "Y"}
    target = TARGET.rename(columns=names)
    d = Domains(SOURCE[["y", "b", "a"]].rename(columns=theirs), target)
    assert_same_problem(d, Domains(SOURCE.rename(columns=names), target))
    assert said(d, "'blood_pressure' as 'Blood pressure'")


@pytest.mark.parametrize(("ours", "theirs"), [("f1.1", "f11"), ("x-1", "x1_"), ("Na+", "Na-")])
def test_names_that_may_differ_are_listed_and_not_matched(ours, theirs):
    d = Domains(SOURCE.assign(**{theirs: 1.0}), TARGET.assign(**{ours: 2.0}))
    assert d.features == ["a", "b"]
    assert said(d, f"only in the target: {ours!r}")
    assert said(d, f"only in the source: {theirs!r}")


def test_a_name_with_two_candidates_is_not_guessed():
    d = Domains(SOURCE.assign(Dose=1.0, DOSE=2.0), TARGET.assign(dose=3.0))
    assert set(d.left_out) == {"Dose", "DOSE", "dose"}
    assert set(d.replace(match_columns={"DOSE": "dose"}).source["dose"]) == {2.0}


def test_columns_can_be_swapped_by_hand():
    swapped = SOURCE.rename(columns={"a": "b", "b": "a"})
    d = Domains(swapped, TARGET, match_columns={"a": "b", "b": "a"})
    assert_same_problem(d, Domains(SOURCE, TARGET))


def test_options_may_name_a_column_in_either_spelling():
    source, target = SOURCE.rename(columns={"a": "first", "y": "Y"}), TARGET
    d = Domains(source, target, label="Y", drop="first", match_columns={"first": "a"})
    assert (d.label, d.features) == ("y", ["b"])


def test_each_of_several_sources_is_matched_alone():
    sources = {"one": SOURCE.rename(columns=str.upper), "two": SOURCE.drop(columns="b")[:20]}
    d = Domains(sources, TARGET)
    assert list(d.origin) == ["one"] * 60 + ["two"] * 20
    assert d.source["b"].isna().tolist() == [False] * 60 + [True] * 20
    assert said(d, "two has no values for 'b'")
    assert_same_problem(d.with_sources(["one"]), Domains(SOURCE, TARGET))


def test_text_with_55_values_in_60_rows_is_an_identifier_unless_overruled():
    names = [f"case {number % 55}" for number in range(60)]
    d = with_column(names, names)
    assert said(d, "an identifier or free text: 'c'")
    assert d.features == ["a", "b"]
    assert kind(d.replace(categorical=["c"])) == "category"


def test_three_doses_that_differ_by_a_thousandth_are_numbers_without_shift():
    d = with_column([1.0, 2.0, 3.0] * 40, [1.001, 2.001, 3.001] * 20)
    assert kind(d) == "number"
    assert "c" not in feature_shift(d).shifted


def test_a_column_blank_in_the_source_is_skipped_and_the_rest_analysed():
    d = with_column([np.nan] * 60, np.arange(30) / 7)
    assert said(d, "blank in every source row: 'c'")
    assert list(feature_shift(d).table["feature"]) == ["a", "b"]


def test_blanks_in_unused_columns_cost_no_row():
    d = with_column([np.nan, 1.0] * 30, [np.nan, 2.0] * 15, drop=["c"])
    assert (len(d.problem.source), len(d.problem.target), d.set_aside) == (60, 30, {})


def test_a_category_keeps_its_name_when_an_earlier_column_is_dropped():
    def coloured(frame):
        colour = frame["y"].map({"no": "red", "yes": "green"})
        return pd.DataFrame({"id": range(len(frame)), "b": frame["b"], "colour": colour}).assign(
            y=frame["y"]
        )

    d = Domains(coloured(SOURCE), coloured(TARGET), drop=["id"])
    assert d.features == ["b", "colour"]
    assert "colour" in run_wrapper(d).features


DAYS = pd.date_range("2024-01-01", periods=30)
MEASURED = list(np.arange(30) / 4)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (DAYS, "a date"),
        (DAYS.tz_localize("Europe/Paris"), "a date"),
        (DAYS.strftime("%d/%m/%Y"), "a date"),
        (DAYS.strftime("%b %d, %Y"), "a date"),
        (DAYS.date, "a date"),
        (DAYS.to_period("D"), "a date"),
        (DAYS - DAYS[0], "number"),
        ([str(value) for value in MEASURED], "number"),
        (pd.array([*range(29), None], dtype="Int64"), "number"),
        (pd.array([*MEASURED[:29], None], dtype="float64[pyarrow]"), "number"),
        (pd.arrays.SparseArray([0.0] * 25 + MEASURED[1:6]), "number"),
        ([True, False] * 15, "category"),
        (pd.array([True, False, None] * 10, dtype="boolean"), "category"),
        (pd.Categorical([1, 2, 3] * 10), "category"),
        (pd.cut(MEASURED, 3), "category"),
        (["1", "2", "3+"] * 10, "category"),
        ([b"x", b"\xff"] * 15, "category"),
        ([[1], [2]] * 15, "neither numbers nor text"),
        ([1j, 2j] * 15, "neither numbers nor text"),
        (["?", " "] * 15, "blank in every source row"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_type_of_a_column(values, expected):
    d = with_column(values, values)
    assert kind(d) == expected
    assert d.digest == d.replace().digest
    assert all(isinstance(note, str) for note in d.notes)
    np.testing.assert_array_equal(d.encode(d.given_target), d.problem.target.X)


def test_a_stray_word_among_numbers_is_a_gap_with_a_note():
    d = with_column([*MEASURED[:29], "trace"], MEASURED)
    assert kind(d) == "number"
    assert said(d, "a gap for 1 cell holding 'trace'")


def test_a_date_can_be_used_as_a_number_of_days():
    d = with_column(DAYS.strftime("%d.%m.%Y"), DAYS.strftime("%Y-%m-%d"), numeric=["c"])
    assert d.source["c"].tolist() == d.target["c"].tolist()
    assert set(np.diff(d.target["c"])) == {1}


def test_dates_written_in_two_ways_are_each_read_in_their_own():
    d = with_column(DAYS.strftime("%m/%d/%Y"), DAYS.strftime("%d/%m/%Y"), numeric=["c"])
    assert d.source["c"].tolist() == d.target["c"].tolist()


def test_spellings_of_a_category_are_matched_unless_exact():
    d = with_column([" red", "GREEN"] * 15, ["Red", "Green"] * 15)
    assert set(d.source["c"]) == {"Red", "Green"}
    assert said(d, "'GREEN' as 'Green'")
    assert d.replace(exact=["c"]).encoding.levels[-1] == 4


def test_truth_values_match_ones_and_zeros():
    d = with_column([True, False] * 15, [1, 0] * 15)
    assert d.encoding.levels[-1] == 2
    assert d.source["c"].tolist() == d.target["c"].tolist()


def test_later_rows_are_matched_as_the_domains_were():
    d = with_column(["red", "green"] * 15, ["red", "green"] * 15, missing={"a": [-9]})
    later = pd.DataFrame({"C": ["RED ", "blue"], "B": ["1.5", "2"], "a": [-9, 3], "other": 0})
    np.testing.assert_array_equal(d.encode(later), [[np.nan, 1.5, 1], [3, 2, np.nan]])
    assert any("never seen" in note and "'blue'" in note for note in d.match(later)[1])
    with pytest.raises(InputError, match="lacks 'a'"):
        d.match(later.drop(columns="a"))
    with pytest.raises(InputError, match="'b' should hold numbers"):
        d.match(later.assign(B="high"))


def test_the_given_frames_are_unchanged_and_their_index_is_ignored():
    source = SOURCE.assign(y=SOURCE["y"].str.upper()).set_axis([7] * 60)
    before = source.copy()
    d = Domains(source, TARGET[::-1], rescale={"source": {"a": 2}}, missing={"b": [0]})
    pd.testing.assert_frame_equal(source, before)
    assert d.source["a"].tolist() == (2 * SOURCE["a"]).tolist()


def test_numbered_columns_can_be_named_by_number():
    d = Domains(*(frame.set_axis(range(3), axis=1) for frame in (SOURCE, TARGET)), 2, drop=[0])
    assert (d.label, d.features) == ("2", ["1"])


def test_the_digest_sees_one_cell_of_a_large_table_and_every_option():
    source = table(5000, 0, c="x")
    d = Domains(source, TARGET)
    assert pickle.loads(pickle.dumps(d)).digest == Domains(source.copy(), TARGET).digest
    others = [d.replace(drop=["a"]), d.replace(positive="no"), d.replace(target=TARGET[1:])]
    for column, value in (("a", 0.5), ("c", "z")):
        edited = source.copy()
        edited.loc[4321, column] = value
        others.append(d.replace(source=edited))
    assert len({each.digest for each in (d, *others)}) == 6


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"source": SOURCE.to_numpy()}, "give a DataFrame"),
        ({"source": {}}, "at least one source"),
        ({"source": SOURCE[:0]}, "no rows"),
        ({"source": SOURCE.drop(columns="y")}, "source has no column 'y'"),
        ({"target": TARGET[["a", "a", "y"]]}, "more than one column named 'a'"),
        ({"target": TARGET.add_prefix("t_").assign(y="no")}, "No column can serve"),
        ({"label": "yy"}, "did you mean 'y'"),
        ({"label": None, "cuts": [1]}, "No label"),
        ({"drop": ["y"]}, "is the label"),
        ({"drop": ["a", "b"]}, "dropped on request"),
        ({"group": "patient"}, "no column 'patient' for the group"),
        ({"numeric": ["a"], "categorical": ["a"]}, "both numeric and categorical"),
        ({"match_columns": {"a": "b"}}, "both be named 'b'"),
        ({"match_columns": {"z": "b"}}, "no source has"),
        ({"missing": [0]}, "takes a dict"),
        ({"rescale": {"other": {"a": 2}}}, "names the source 'other'"),
        ({"rescale": {"source": {"a": 0}}}, "A factor of 0"),
        ({"rescale": {"source": {"y": 2}}}, "not a numeric feature"),
        ({"cuts": [np.nan]}, "finite"),
        ({"colour": 1}, "Unknown option 'colour'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(changes, words):
    with pytest.raises(InputError, match=words):
        Domains(SOURCE, TARGET).replace(**changes)

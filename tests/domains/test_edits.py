"""Corrections to one column of one table give what the clean table gives."""

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import assert_same_problem, said, table
from tfs_core import Domains, InputError, open_project, save_project

NORTH, SOUTH = (table(60, seed, sex=["f", "m"] * 30) for seed in (0, 1))
TARGET = table(40, 2, sex=["f", "m"] * 20)
CLEAN = Domains({"north": NORTH, "south": SOUTH}, TARGET)


def with_south(south, target=TARGET, **options):
    return Domains({"north": NORTH, "south": south}, target, **options)


@pytest.mark.parametrize(
    ("south", "edits"),
    [
        (SOUTH.rename(columns={"y": "ill"}), {"ill": {"name": "y"}}),
        (SOUTH.rename(columns={"a": "b", "b": "a"}), {"a": {"name": "b"}, "b": {"name": "a"}}),
        (SOUTH.assign(sex=[2, 1] * 30), {"Sex": {"values": {2: "f", "1.0": "m"}}}),
        (SOUTH.assign(sex=["m", "f"] * 30), {"sex": {"values": {"m": "f", "f": "m"}}}),
        (SOUTH.assign(sex=["M", "m"] * 30), {"sex": {"values": {"M": "f", "m": "m"}}}),
        (SOUTH.assign(sex=pd.Categorical(["w", "m"] * 30)), {"sex": {"values": {"W": "f"}}}),
        (SOUTH.assign(y=SOUTH.y == "yes"), {"y": {"values": {True: "yes", False: "no"}}}),
    ],
)
def test_an_edit_mends_its_source_and_no_other(south, edits, tmp_path):
    d = with_south(south, edits={"south": edits})
    assert_same_problem(d, CLEAN)
    assert said(d, "In south, ")
    assert_same_problem(d.with_sources(["south"]), CLEAN.with_sources(["south"]))
    assert d.with_sources(["north"]).options["edits"] == {}
    save_project(tmp_path / "p.tfs", d)
    assert open_project(tmp_path / "p.tfs").domains.digest == d.digest


def test_a_code_is_missing_in_one_table_and_before_its_factor():
    sources = {"north": NORTH.assign(c=[0, 5] * 30), "south": SOUTH.assign(mass=[0, 5000] * 30)}
    d = Domains(
        sources,
        TARGET.assign(c=[0, 5] * 20),
        edits={"south": {"mass": {"name": "c", "missing": ["0"]}}},
        rescale={"south": {"c": 0.001}},
    )
    np.testing.assert_array_equal(d.source["c"], [0, 5] * 30 + [np.nan, 5] * 30)
    assert said(d, "where it is 0 (30 rows)")


def test_the_targets_edits_reach_later_rows():
    target = TARGET.assign(sex=["f", "m", "woman", "x"] * 10)
    edits = {"target": {"sex": {"values": {"woman": "f"}, "missing": ["x"]}, "y": {"missing": [9]}}}
    d = with_south(SOUTH, target, edits=edits)
    np.testing.assert_array_equal(d.problem.target.X[:4, 2], [0, 1, 0, np.nan])
    np.testing.assert_array_equal(d.encode(target.drop(columns="y")), d.problem.target.X)


@pytest.mark.parametrize(("old", "new"), [("y", "relapsed"), ("sex", "gender")])
def test_a_column_renamed_in_one_source_is_offered_its_match(old, new):
    d = with_south(SOUTH.rename(columns={old: new}))
    (advice,) = [each for each in d.advice if each.cure]
    assert_same_problem(d.replace(**advice.options), CLEAN)


def test_finer_grades_in_the_source_are_offered_a_merge():
    d = Domains(table(100, 0, range(5)), table(40, 1, (0, 1)))
    (advice,) = [each for each in d.advice if each.kind == "set aside"]
    assert np.bincount(d.replace(**advice.options).problem.source.y).tolist() == [20, 80]


def test_a_code_for_missing_is_found_in_a_label_that_is_cut():
    priced = [f.assign(y=(200 + 20 * f.a).where(f.index % 10 > 0, -999)) for f in (NORTH, TARGET)]
    assert len(Domains(*priced, cuts=[200]).problem.target) == 36


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ({"west": {"a": {"name": "b"}}}, "no table 'west'"),
        ({"south": {"sexx": {"name": "b"}}}, "did you mean 'sex'"),
        ({"south": {"a": {"name": "b"}}}, "both be named 'b'"),
        ({"south": {"a": {"factor": 2}}}, "factor"),
        ({"south": {"a": "b"}}, "takes a dict"),
        ({"target": {"a": {"name": "c"}}}, "keep their names"),
    ],
)
def test_a_bad_edit_names_its_cause(edits, words):
    with pytest.raises(InputError, match=words):
        with_south(SOUTH, edits=edits)


def test_a_label_is_rescaled_before_it_is_cut():
    north, target = (f.assign(y=(200 + 20 * f.a).round() * 1000) for f in (NORTH, TARGET))
    d = Domains(north.assign(y=north.y / 1000), target, cuts=[2e5], rescale={"source": {"y": 1000}})
    assert_same_problem(d, Domains(north, target, cuts=[2e5]))

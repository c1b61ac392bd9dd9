"""From files to domains: roles, splits and guesses."""

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import assert_same_problem, said, table
from tfs_core import InputError, Table
from tfs_core.domains.guessing import guess_label, guess_number, guess_threshold
from tfs_core.domains.recipe import Recipe, build_domains

ALL = table(
    120,
    0,
    ("no", "no", "yes"),
    site=["North", "south", " north", "East"] * 30,
    day=pd.date_range("2024-01-01", periods=120).strftime("%d/%m/%Y"),
    patient=np.arange(120) // 4,
)


def build(frames, **recipe):
    frames = frames if isinstance(frames, dict) else {"all.csv": frames}
    return build_domains({n: Table(f, [], n) for n, f in frames.items()}, Recipe(**recipe))


def test_the_last_file_is_the_target_unless_named():
    files = {name: table(20 + 2 * n, n) for n, name in enumerate("pqr")}
    d = build(files)
    assert (d.source_names, d.target_name, d.label) == (["p", "q"], "r", "y")
    assert said(d, "'y' was guessed")
    stacked = build(files | {"q": files["q"].rename(columns=str.upper)}, target=["p", "q"])
    assert (stacked.source_names, stacked.target.shape) == (["r"], (42, 3))


def test_a_split_by_value_matches_spellings_and_uses_the_column_up():
    d = build(ALL, split_by="Site", target=["NORTH"])
    assert (d.source_names, len(d.target)) == (["site East", "site south"], 60)
    assert "site" not in d.target
    assert build(ALL, split_by="site", sources=["south"]).source_names == ["site south"]


def test_blanks_in_the_splitting_column_are_never_the_default_target():
    d = build(ALL.assign(site=ALL["site"].mask(ALL.index < 4)), split_by="site")
    assert (d.target_name, d.source_names[0]) == ("site south", "site (blank)")


@pytest.mark.parametrize(
    ("column", "at", "n_target"),
    [("day", "2024-04-01", 29), ("day", "01/04/2024", 29), ("patient", 25, 20)],
)
def test_a_split_at_a_date_or_number(column, at, n_target):
    d = build(ALL, split_by=column, split_at=at)
    assert d.target["a"].tolist() == ALL["a"][-n_target:].tolist()
    assert len(d.source) == 120 - n_target


def test_a_typed_date_is_read_as_the_file_writes_them():
    american = ALL.assign(day=pd.date_range("2024-01-01", periods=120).strftime("%m/%d/%Y"))
    assert len(build(american, split_by="day", split_at="04/01/2024").target) == 29


def test_the_guessed_threshold_leaves_a_quarter():
    assert len(build(ALL, split_by="day", split_at=guess_threshold(ALL["day"])).target) == 31


def test_a_random_split_is_seeded_stratified_and_keeps_groups_whole():
    plain = ALL.drop(columns="patient")
    d = build(plain, target_share=0.25)
    assert d.target["y"].value_counts().to_dict() == {"no": 20, "yes": 10}
    assert d.digest == build(plain, target_share=0.25).digest
    assert not d.target.equals(build(plain, target_share=0.25, seed=1).target)
    grouped = build(ALL)
    assert not set(grouped.source["patient"]) & set(grouped.target["patient"])


def test_a_file_without_a_header_is_matched_by_position():
    source, target = table(40, 0), table(20, 1)
    numbered = source.set_axis(["column_1", "column_2", "column_3"], axis=1)
    d = build({"s": numbered, "t": target})
    assert_same_problem(d, build({"s": source, "t": target}))
    assert said(d, "matched by position")
    assert build({"t": target, "s": numbered}).features == ["column_1", "column_2"]


@pytest.mark.parametrize(
    ("names", "in_target", "label"),
    [
        (["Outcome", "x", "sex"], None, "Outcome"),
        (["x", "sex", "ill"], None, "ill"),
        (["ill", "x", "x2"], None, "ill"),
        (["x", "sex", "ill"], ["x", "sex"], "ill"),
        (["x", "ill", "patient_id"], None, "ill"),
        (["x", "x2", "y"], None, "y"),
        (["visits", "x", "ill"], ["visits", "x"], "ill"),
        (["visits", "x", "x2"], None, None),
        (["x", "sex", "x2"], None, None),
        (["ill", "x", "visits"], ["x", "visits"], None),
    ],
)
def test_the_guessed_label(names, in_target, label):
    frame = pd.DataFrame({n: np.arange(60) / 7 if n[0] == "x" else [0, 1] * 30 for n in names})
    frame = frame.assign(**{n: np.arange(60) % 4 for n in names if n == "visits"})
    assert guess_label([frame, frame[in_target or names]]) == label


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ({"split_by": "sight"}, "did you mean 'site'"),
        ({"split_by": "site", "target": ["West"]}, "no site 'West'"),
        ({"split_by": "site", "target": ["East"], "sources": ["east"]}, "both a source and"),
        ({"split_by": "y", "options": {"label": "y"}}, "both split the table and be the label"),
        ({"split_by": "day", "split_at": "soon"}, "give a date"),
        ({"split_by": "day", "split_at": "2030-01-01"}, "leaves one side empty"),
        ({"split_by": "site", "split_at": 3}, "neither dates nor numbers"),
        ({"split_at": 3}, "needs a column"),
        ({"target_share": 0.001}, "leaves one side empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_split_names_its_cause(recipe, words):
    with pytest.raises(InputError, match=words):
        build(ALL, **recipe)


@pytest.mark.parametrize(
    ("typed", "high", "number"),
    [
        *(
            (typed, 9e5, 180_000)
            for typed in ("180,000", "180.000", "180 000", "1,80,000", "1.8e5")
        ),
        ("1,200,000.5", 9e6, 1_200_000.5),
        ("1.200,5", 9e6, 1200.5),
        ("6,5", 10, 6.5),
        ("1,500", 10, 1.5),
        ("0,125", 10, 0.125),
    ],
)
def test_a_typed_number_is_read_by_the_labels_range(typed, high, number):
    assert guess_number(typed, high / 1000, high) == number


@pytest.mark.parametrize(("typed", "words"), [("1,500", "1.5 or 1500"), ("1,2,3", "no number")])
def test_a_doubtful_number_is_refused(typed, words):
    with pytest.raises(InputError, match=words):
        guess_number(typed, 0, 2000)

"""The record of a visitor's files and choices: what each mend and step belongs to."""

import io

import pandas as pd
import pytest

from pages.server.inputs import AS_SOURCE, AS_TARGET, BY_VALUE, UNUSED, Inputs, Step
from pages.server.own_data import OwnData
from tests.domains.frames import table
from tfs_core import Domains, InputError
from tfs_core.domains import add_labels, label_sheet, pick_sources

FLIP = {"0": 1, "1": 0}


def ward(rows, seed):
    return table(rows, seed, sex=([0, 0, 1] * rows)[:rows]).round(3)


def change(data, method, *arguments):
    return data.with_inputs(method(data.inputs, *arguments))


def upload(data, role, **frames):
    files = [(name, frame.to_csv(index=False).encode()) for name, frame in frames.items()]
    return change(data, Inputs.with_files, role, files)


@pytest.fixture
def mended():
    data = upload(OwnData(), AS_SOURCE, s=ward(60, 0), u=ward(50, 2))
    data = upload(data, AS_TARGET, t=ward(30, 1))
    data = change(data, Inputs.with_edit, "s", "sex", "values", FLIP)
    return change(data, Inputs.with_line, "s", "a", 0, 2.0)


@pytest.mark.parametrize("role", [UNUSED, AS_TARGET])
def test_mends_wait_while_their_file_has_another_role(mended, role):
    data = change(mended, Inputs.with_role, "s", role)
    assert not data.domains.options["rescale"]
    data = change(data, Inputs.with_edit, "target", "sex", "missing", ["9"])
    data = change(data, Inputs.with_edit, "target", "sex", "missing", [])
    data = change(change(data, Inputs.with_role, "t", AS_TARGET), Inputs.with_role, "s", AS_SOURCE)
    pd.testing.assert_frame_equal(data.domains.source, mended.domains.source)
    assert data.domains.source["a"][0] == 2 * ward(60, 0)["a"][0]


def test_a_name_and_a_match_outlast_changes_made_while_they_were_dormant():
    other = ward(50, 2).rename(columns={"a": "x", "b": "z"})
    data = upload(upload(OwnData(), AS_SOURCE, s=ward(60, 0), u=other), AS_TARGET, t=ward(30, 1))
    data = change(data, Inputs.with_name, "u", "x", "a")
    before = data = change(data, Inputs.with_options, {"match_columns": {"z": "b"}})
    data = change(data, Inputs.with_role, "u", UNUSED)
    data = change(data, Inputs.with_options, {"match_columns": {}, "edits": {"s": {}}})
    assert change(data, Inputs.with_role, "u", AS_SOURCE).domains.digest == before.domains.digest


def test_the_targets_mends_go_to_its_correction_but_not_to_another_hospital(mended):
    data = change(mended, Inputs.with_edit, "target", "sex", "values", FLIP)
    corrected = upload(data, AS_TARGET, t=ward(30, 1).assign(b=0.5 * ward(30, 1)["b"]))
    assert corrected.domains.target["sex"].tolist()[:3] == [1, 1, 0]
    another = upload(data, AS_TARGET, t=ward(33, 7))
    assert another.domains.target["sex"].tolist()[:3] == [0, 0, 1]
    assert "none of its mends" in another.inputs.notices[0]


def test_mends_stay_with_their_sheet_and_their_part_of_a_split():
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        for seed, name in enumerate(("one", "two")):
            sites = ward(90, seed).assign(site=sorted("pqr" * 30))
            sites.to_excel(writer, sheet_name=name, index=False)
    data = change(OwnData(), Inputs.with_files, AS_SOURCE, [("book", book.getvalue())])
    data = change(data, Inputs.with_split, BY_VALUE, "site")
    before = data = change(data, Inputs.with_edit, "site p", "sex", "values", FLIP)
    data = change(data, Inputs.with_split_detail, "target", ["p"])
    assert data.domains.options["edits"] == {"target": {"sex": {"values": FLIP}}}
    data = change(data, Inputs.with_reading, "book", "sheet", "two")
    assert not data.domains.options["edits"]
    data = change(data, Inputs.with_reading, "book", "sheet", "one")
    pd.testing.assert_frame_equal(data.domains.source, before.domains.source)


def test_a_project_keeps_its_mends_and_its_mark_through_a_change(mended):
    saved = pick_sources(mended.domains, ["s"])
    data = change(OwnData.of(saved), Inputs.with_options, {"drop": ["b"]})
    assert data.domains.digest == saved.replace(drop=["b"]).digest
    assert not upload(data, AS_TARGET, t=ward(33, 7)).domains.picked


def test_steps_follow_changes_and_are_taken_back_one_by_one(mended):
    target = ward(30, 1)
    unlabelled = target.assign(y=target["y"].mask(target.index >= 20))
    data = upload(mended, AS_TARGET, t=unlabelled)
    sheet = label_sheet(data.domains, [25, 26]).assign(y=["yes", "no"])
    data = data.with_step(Step("pick", lambda d: pick_sources(d, ["u"])))
    data = data.with_step(Step("sheet", lambda d: add_labels(d, sheet)))
    data = change(data, Inputs.with_options, {"positive": "no"})
    data = upload(data, AS_TARGET, t=unlabelled.assign(a=[9.0, *target["a"][1:]]))
    assert (data.domains.source_names, data.domains.picked) == (["u"], ["sources"])
    assert (len(data.domains.problem.target), data.domains.target["a"][0]) == (22, 9)
    data = data.without_steps("pick")
    assert (len(data.domains.problem.target), data.domains.picked) == (22, [])
    pd.testing.assert_frame_equal(data.domains.source, mended.domains.source)
    assert not upload(data, AS_TARGET, t=ward(33, 7)).steps


def needs_b(d: Domains) -> Domains:
    if "b" not in d.features:
        raise InputError("No b.")
    return d.picked_by_labels("source rows")


def test_a_step_that_no_longer_fits_says_why_and_returns_when_it_does(mended):
    data = change(mended.with_step(Step("mend", needs_b)), Inputs.with_options, {"drop": ["b"]})
    assert (list(data.skipped.values()), data.domains.picked) == (["No b."], [])
    assert change(data, Inputs.with_options, {"drop": []}).domains.picked == ["source rows"]

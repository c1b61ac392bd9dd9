"""Project files give back what was saved, and refuse what they cannot."""

import dataclasses
import datetime
import decimal
import io
import json
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import tfs_core as tfs
from tests.export.analyses import awkward_domains, every_result, number_prediction
from tests.files.capped import outcomes_under_caps
from tfs_core.analyses import ANALYSES
from tfs_core.export import upgrades
from tfs_core.export.encoding import from_json, to_json
from tfs_core.export.project import project_bytes
from tfs_core.result import Result, result_class


def assert_same(found, saved):
    assert type(found) is type(saved) or isinstance(saved, np.generic)
    if isinstance(saved, tfs.Domains):
        assert found.digest == saved.digest
    elif isinstance(saved, Result):
        for field in dataclasses.fields(saved):
            assert_same(getattr(found, field.name), getattr(saved, field.name))
    elif isinstance(saved, pd.DataFrame):
        pd.testing.assert_frame_equal(found, saved, check_exact=True)
    elif isinstance(saved, np.ndarray):
        np.testing.assert_array_equal(found, saved, strict=True)
    elif isinstance(saved, dict):
        assert list(found) == list(saved)
        assert_same(list(found.values()), list(saved.values()))
    elif isinstance(saved, list | tuple):
        for one, other in zip(found, saved, strict=True):
            assert_same(one, other)
    else:
        assert found == saved or (found != found and saved != saved)


def small_project():
    return project_bytes(awkward_domains(), {"pass": every_result()["pass"]})


def edited(content, change):
    """`change(manifest, members)` works in place."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop("project.json"))
    change(manifest, members)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in {"project.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, member)
    return file.getvalue()


def saved_pass(manifest):
    return manifest["results"]["pass"]


def test_every_class_of_result_has_a_kind_and_an_example():
    code = "".join(p.read_text("utf-8") for p in Path(tfs.__file__).parent.rglob("*.py"))
    classes = set(re.findall(r"class (\w+)\((?:Result|Predicted)\)", code)) - {"Predicted"}
    assert classes == {result_class(k).__name__ for k in ANALYSES}, "see tfs_core/analyses.py"
    examples = {
        type(result).__name__ for result in (*every_result().values(), number_prediction()[1])
    }
    assert classes == examples, "see tests/export/analyses.py"


def test_every_kind_of_result_comes_back_whole(tmp_path):
    d, results = awkward_domains(), every_result()
    tfs.save_project(tmp_path / "new" / "a.tfs", d, results, {"mine": {"k": [1, 2.5]}})
    project = tfs.open_project(tmp_path / "new" / "a.tfs")
    assert_same(project.results, results)
    assert_same(project.domains.given_sources, d.given_sources)
    assert (project.domains.digest, project.domains.notes) == (d.digest, d.notes)
    assert (project.settings, project.notes) == ({"mine": {"k": [1, 2.5]}}, [])


def test_the_archive_holds_only_strict_json_and_plain_parquet():
    with zipfile.ZipFile(io.BytesIO(project_bytes(awkward_domains(), every_result()))) as archive:
        manifest = json.loads(archive.read("project.json"), parse_constant=pytest.fail)
        tables = {n: pq.read_table(archive.open(n)) for n in archive.namelist()[:-1]}
    assert "tfs_core" not in json.dumps(manifest)
    target = tables[manifest["domains"]["target"]["file"]].to_pandas()
    assert target["*a*"].tolist() == awkward_domains().target["*a*"].tolist()


def test_columns_of_any_type_and_all_options_come_back():
    def frame(start):
        n = np.arange(start, start + 6)
        return pd.DataFrame(
            {
                "small": n.astype(np.float32),
                "gappy": pd.array([1, None, 3, 4, 5, -9], dtype="Int16"),
                "truth": pd.array([True, None, False] * 2, dtype="boolean"),
                "kind": pd.Categorical(list("bab") * 2, list("bac"), ordered=True),
                "mixed": pd.Series([1, "1", 2.5, None, True, np.inf], dtype=object).to_numpy(),
                "when": pd.to_datetime(n, unit="D", utc=True).tz_convert("Europe/Paris"),
                "day": [datetime.date(2024, 1, 1 + k) for k in n],
                "wait": pd.to_timedelta(n, unit="s"),
                "month": pd.period_range("2024-01", periods=6, freq="M"),
                "band": pd.cut(n, [-1, 3, 99]),
                "price": [decimal.Decimal(int(k)) / 10 for k in n],
                "tags": [["a", 1], [], ("b",), {"$": 1}, b"b", "$"],
                "": ["NA", "", " ", None, "=1", "é"],
                "patient": n // 2,
                "grade": [1.5, 7, 2, 8, 3, 9],
            },
        ).set_axis(pd.Index(list("uvwxyz"), name="small"))

    d = tfs.Domains(
        {"one": frame(0), "two": frame(6)},
        frame(12),
        "grade",
        ["tags", "mixed", "month", "price"],
        ["gappy"],
        "patient",
        cuts=[5],
        missing={"gappy": [-9]},
        rescale={"two": {"small": [2, 1]}},
        target_name="ward",
        notes=["From the clinic."],
    )
    found = tfs.open_project(project_bytes(d)).domains
    assert_same(found.given_sources, d.given_sources)
    assert_same(found.given_target, d.given_target)
    assert (found.digest, found.options) == (d.digest, d.options)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary() | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(st.sampled_from(["$", "value", "a", 1, None]), inner)
    ),
    max_leaves=6,
)


@given(VALUES)
def test_any_plain_setting_comes_back(value):
    text = json.dumps(to_json(value, pytest.fail), allow_nan=False)
    assert_same(from_json(json.loads(text), pytest.fail), value)


def test_unfinished_results_come_back_unfinished():
    d, stop = awkward_domains(), {"progress": lambda _: True}
    results = {
        "compare": tfs.compare(d, ["pooled"], folds=3, repeats=1, **stop),
        "wrapper": tfs.run_wrapper(d, **stop),
        "swarm": tfs.run_swarm(d, "f1", **stop),
        "held out": tfs.evaluate_swarm(d, "f1", **stop),
        "rank": tfs.rank_sources(d, **stop),
        "predict": tfs.predict(d, method="pooled", **stop),
    }
    assert not any(result.finished for result in results.values())
    assert_same(tfs.open_project(project_bytes(d, results)).results, results)


def test_a_users_classifier_is_only_described():
    result = tfs.select_source(awkward_domains(), LogisticRegression(C=3))
    found = tfs.open_project(project_bytes(awkward_domains(), result)).results["selection"]
    assert found.settings["classifier"] == "LogisticRegression(C=3)"


def test_fields_that_were_gained_or_lost_since_do_not_matter():
    def as_another_release_saved_it(manifest, _):
        saved_pass(manifest)["fields"]["since_removed"] = [1, 2]
        del saved_pass(manifest)["fields"]["seconds"]

    found = tfs.open_project(edited(small_project(), as_another_release_saved_it)).results["pass"]
    assert (found.seconds, found.kept.tolist()) == (0, every_result()["pass"].kept.tolist())


def test_a_renamed_field_is_upgraded_in_older_files_only(monkeypatch):
    def with_an_old_name(manifest, _):
        fields = saved_pass(manifest)["fields"]
        fields["chosen"] = fields.pop("kept")

    def rename(kind, fields):
        if kind == "selection":
            fields["kept"] = fields.pop("chosen")

    old, versions = edited(small_project(), with_an_old_name), upgrades._versions()
    monkeypatch.setattr(upgrades, "_versions", lambda: [*versions, versions[-1]])
    monkeypatch.setitem(upgrades.UPGRADES, len(versions) + 1, rename)
    new = small_project()
    for content in (old, new):
        assert_same(tfs.open_project(content).results["pass"], every_result()["pass"])
    monkeypatch.undo()
    with pytest.raises(tfs.InputError, match="newer release"):
        tfs.open_project(new)


def test_data_that_is_now_understood_otherwise_gets_a_note():
    content = edited(small_project(), lambda m, _: m["understood"]["features"].append("id"))
    [note] = tfs.open_project(content).notes
    assert "other features" in note


def test_the_saved_features_stay_whichever_this_release_would_choose():
    def as_another_release_chose(manifest, _):
        manifest["domains"]["options"]["drop"] = []
        manifest["understood"]["features"] = features

    features = [*awkward_domains().features[1:], "id"]
    assert "id" not in awkward_domains().replace(drop=[]).features
    project = tfs.open_project(edited(project_bytes(awkward_domains()), as_another_release_chose))
    assert (project.domains.features, project.notes) == (features, [])


FAULTS = {
    "a later version": (lambda m, _: m.update(version=99), "newer release"),
    "a later kind": (lambda m, _: saved_pass(m).update(kind="oracle"), "newer release"),
    "a later option": (lambda m, _: m["domains"]["options"].update(new=1), "newer release"),
    "no version": (lambda m, _: m.update(version=0), "damaged"),
    "another format": (lambda m, _: m.update(format="other"), "not a tfs project"),
    "a lost field": (lambda m, _: saved_pass(m)["fields"].pop("kept"), "damaged"),
    "a wrong field": (lambda m, _: saved_pass(m)["fields"].update(by_class=3), "damaged"),
    "a lost table": (lambda _, members: members.popitem(), "damaged"),
    "a spoilt table": (lambda _, members: members.update({"tables/0.parquet": b"x"}), "damaged"),
}


@pytest.mark.parametrize(("change", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_file_is_refused_by_name_with_the_cause(change, cause):
    with pytest.raises(tfs.InputError, match=rf"^Cannot read 'mine\.tfs': .*{cause}"):
        tfs.open_project(edited(small_project(), change), name="mine.tfs")


def test_other_files_are_no_projects(tmp_path):
    for content in (b"", b"a,b\n1,2\n"):
        with pytest.raises(tfs.InputError, match="not a tfs project"):
            tfs.open_project(content)
    with pytest.raises(tfs.InputError, match=r"'absent\.tfs'.*check the path"):
        tfs.open_project(tmp_path / "absent.tfs")
    with pytest.raises(tfs.InputError, match="is a tfs project"):
        tfs.read_table(small_project())


def test_a_cut_or_a_changed_byte_is_refused_or_harmless():
    content, refused = small_project(), 0
    for place in range(5, len(content), len(content) // 40):
        with pytest.raises(tfs.InputError):
            tfs.open_project(content[:place])
        try:
            found = tfs.open_project(
                content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]
            )
        except tfs.InputError:
            refused += 1
        else:
            assert found.domains.digest == awkward_domains().digest
            assert_same(found.results["pass"], every_result()["pass"])
    assert refused > 30


def test_a_project_that_inflates_is_refused_under_caps(tmp_path):
    files = {
        "manifest.tfs": edited(small_project(), lambda m, _: m.update(padding=" " * 50_000_000)),
        "rows.tfs": edited(
            small_project(), lambda m, _: m["domains"]["target"].update(rows=10**10)
        ),
    }
    for outcome in outcomes_under_caps("open_project", files, tmp_path).values():
        assert "limit of 800 MB" in outcome


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    d, path = awkward_domains(), tmp_path / "a.tfs"
    tfs.save_project(path, d)
    path.chmod(0o600)
    tfs.save_project(path, d)
    before = path.read_bytes()
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(tfs.InputError, match="cannot be saved"):
        tfs.save_project(path, d, settings={"model": LogisticRegression()})
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(tfs.InputError, match="No space left"):
        tfs.save_project(path, d, every_result())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_what_is_no_result_of_these_domains_is_refused():
    d, result = awkward_domains(), every_result()["pass"]
    for domains, results, cause in (
        (d.with_sources(["b"]), {"pass": result}, "other data"),
        (d, {"pass": result.rows}, "DataFrame cannot be exported"),
        (d, {1: result}, "name each with a text"),
        (d.source, None, "no Domains"),
    ):
        with pytest.raises(tfs.InputError, match=cause):
            tfs.save_project(io.BytesIO(), domains, results)


def test_a_numeric_label_that_was_saved_as_classes_stays_so():
    def as_version_1(manifest, _):
        options = manifest["domains"]["options"]
        manifest["version"] = 1
        manifest["domains"]["options"] = {n: options[n] for n in upgrades.saved_names(1)["options"]}

    grades = pd.DataFrame({"x": np.arange(120) % 7, "y": np.arange(120) % 30 * 100})
    assert not tfs.Domains(grades, grades).classes
    saved = tfs.Domains(grades, grades, outcome="class")
    for change in (as_version_1, lambda m, _: m["domains"]["options"].update(outcome=None)):
        project = tfs.open_project(edited(project_bytes(saved), change))
        assert (project.domains.classes, project.notes) == (list(range(0, 3000, 100)), [])

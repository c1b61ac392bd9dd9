"""Projects that earlier releases saved. If this fails, see `tfs_core/export/upgrades.py`."""

import io
import json
import zipfile
from functools import cache

import pytest

import tfs_core as tfs
from tests.export.released import FOLDER, SETTINGS, noted_numbers, noted_values
from tfs_core.export import all_tables, make_report, make_script, project_bytes

every_file = pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.tfs")))


@cache
def opened(name):
    return tfs.open_project(FOLDER / f"{name}.tfs")


def values(name, project):
    note = noted_numbers if name.endswith("number") else noted_values
    return json.dumps(note(project.domains, project.results), indent=0)


@every_file
def test_it_gives_the_values_that_were_saved(name):
    with zipfile.ZipFile(FOLDER / f"{name}.tfs") as archive:
        assert json.loads(archive.read("project.json"))["version"] == int(name.split("_")[1])
    saved = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    project = opened(name)
    assert values(name, project) == json.dumps(saved, indent=0)
    assert (project.settings, project.notes) == (SETTINGS, [])


@every_file
def test_its_results_can_still_be_drawn_and_exported(name):
    d, results = opened(name).domains, opened(name).results
    report = make_report(d, results, rows=True)
    assert "Which source rows conform?" in report
    assert all(" nan" not in result.summary for result in results.values())
    kept = all_tables(d, results)["selection_kept_rows"]
    assert kept["row"].tolist() == list(results["pass"].kept)


@every_file
def test_its_script_runs(name, monkeypatch):
    """Figures may differ, as the methods do. But every saved setting must still be taken."""
    d, results = opened(name).domains, opened(name).results
    monkeypatch.setattr("sys.argv", ["script.py", str(FOLDER / f"{name}.tfs")])
    names = {}
    exec(make_script(d, results), names)
    assert names["d"].digest == d.digest
    assert set(names["results"]) == {
        n for n, r in results.items() if r.call and not r.missing_input
    }


@every_file
def test_saved_again_it_is_of_todays_format(name):
    project = opened(name)
    again = tfs.open_project(io.BytesIO(project_bytes(project.domains, project.results)))
    assert values(name, again) == values(name, project)
    assert [r.summary for r in again.results.values()] == [
        r.summary for r in project.results.values()
    ]


def test_version_1_gets_the_sizes_and_reasons_that_it_lacked():
    project = opened("version_1")
    d, shift, cut = project.domains, project.results["shift"], project.results["pass"]
    assert shift.table["size"].tolist() == tfs.feature_shift(d).table["size"].tolist()
    assert "standard deviations" in shift.summary
    today = tfs.select_source(d, **cut.call.keywords)
    assert cut.rows["reason"].tolist() == today.rows["reason"].tolist()
    assert {result.data_digest for result in project.results.values()} == {d.digest}

"""A project that the first release saved. If this fails, see `tfs_core/export/upgrades.py`."""

import json
import zipfile

import pytest

import tfs_core as tfs
from tests.export.make_version_1 import PROJECT, VALUES, noted_values
from tfs_core.export.report import make_report
from tfs_core.export.script import make_script
from tfs_core.export.tables import all_tables


@pytest.fixture(scope="module")
def project():
    return tfs.open_project(PROJECT)


def test_it_gives_the_values_that_were_saved(project):
    with zipfile.ZipFile(PROJECT) as archive:
        assert json.loads(archive.read("project.json"))["version"] == 1
    saved = json.loads(VALUES.read_text(encoding="utf-8"))
    assert noted_values(project.domains, project.results) == saved
    assert project.settings == {"controls": [["pass", "threshold", 0.55]]}
    assert project.notes == []


def test_its_results_can_still_be_drawn_exported_and_repeated(project):
    d, results = project.domains, project.results
    assert "Which features carry over?" in make_report(d, results, rows=True)
    assert all_tables(d, results)["selection_kept_rows"]["row"].tolist() == list(
        results["pass"].kept
    )
    assert "tfs.run_wrapper(" in make_script(d, results)

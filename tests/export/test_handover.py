from dataclasses import replace

import pytest

import tfs_core as tfs
from tests.export.analyses import awkward_domains, number_prediction
from tfs_core.export import make_report, make_script, project_bytes
from tfs_core.export.project import prediction_settings


def reopened(d, results=None, settings=None):
    return tfs.open_project(project_bytes(d, results, settings))


def test_a_numbers_prediction_is_saved_reported_and_repeated():
    d, result = number_prediction()
    project = reopened(d, result)
    (saved,) = project.results.values()
    assert saved.table_with_ids.equals(result.table_with_ids)
    assert saved.held().equals(result.held())
    again = tfs.predict(project.domains, saved.later, **prediction_settings(project))
    assert again.table.equals(result.table)
    assert "coverage=0.8" in make_script(d, result)
    report = make_report(d, result)
    assert "How often the intervals held" in report
    assert "secret" not in report


def test_without_a_prediction_the_controls_decide_and_typed_options_win():
    controls = [["", "seed", 4], ["predict", "threshold", 0.2], ["pass", "threshold", 0.7]]
    project = reopened(awkward_domains(), settings={"controls": controls})
    expected = {"method": "auto", "seed": 4, "coverage": 0.9, "threshold": 0.2}
    assert prediction_settings(project) == expected
    assert prediction_settings(project, method="pass") == expected | {"method": "pass"}
    assert prediction_settings(reopened(awkward_domains())) == {}


def test_an_estimator_of_the_authors_own_is_not_replaced_in_silence():
    d, result = number_prediction()
    project = reopened(d, replace(result, settings=result.settings | {"classifier": "SVR()"}))
    with pytest.raises(tfs.InputError, match="only describes"):
        prediction_settings(project)
    assert prediction_settings(project, classifier="knn")["classifier"] == "knn"

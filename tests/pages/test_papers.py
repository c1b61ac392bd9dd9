"""The Papers page."""

import json

import pytest

from pages.ui import navigation
from tests.pages.harness import address_of, data_menu, open_page, settle, words, workspace_of
from tfs_core.papers.findings import PAPERS, findings_of
from tfs_core.papers.titles import MEASURES
from tfs_core.plots import papers as plots


def select(app, table, task, method):
    shown = app.dataframe[0].value.reset_index(drop=True)
    rows = shown.index[(shown["Task"] == task) & (shown["Method"] == method)].tolist()
    app.session_state[table] = {"selection": {"rows": rows, "columns": [], "cells": []}}
    return app.run()


@pytest.fixture
def opened(monkeypatch):
    """Where the page sends its visitor. A browser test follows them there."""
    calls = []

    def go(page, **settings):
        calls.append((page, settings))
        navigation.st.stop()

    monkeypatch.setattr(navigation, "go", go)
    return calls


@pytest.mark.parametrize("paper", PAPERS)
def test_it_shows_the_claims_and_every_stored_cell(paper):
    found, app = findings_of(paper), open_page("papers", paper=paper)
    assert found.summary in words(app)
    for claim in found.claims:
        assert claim.evidence in words(app)
    values = []
    for measure in MEASURES[paper]:
        app.button_group(key="table").set_value(measure).run()
        values += app.dataframe[0].value["Reproduced"].tolist()
    for table in app.dataframe:
        titles = json.loads(table.proto.columns)
        assert not any("_" in titles.get(name, {}).get("label", name) for name in table.value)
    assert sorted(values) == sorted(found.reproduction.table["value"])


def test_a_row_opens_its_task_and_method_with_the_papers_settings(data_dir, opened):
    app = select(open_page("papers", table="svm"), "conformal_svm", "Student 2", "CFSWIT")
    select(app.run(), "conformal_svm", "Student 2", "TrBagg")
    select(app.run(), "conformal_svm", "Student 2", "Target only")
    data = {"task": "student2", "target": None, "seed": 0, "classifier": "svm"}
    the_papers_cut = {"ties": "paper", "per_class": False}
    assert opened == [
        ("compare", data | {"methods": methods, "sent": sent, "cell": f"student2.svm.{method}"})
        for method, methods, sent in [
            ("cfswit", [], {"cfswit": {"patience": 1, "exact": True} | the_papers_cut}),
            ("trbagg", [], {"trbagg": {"voting": "hard"}}),
            ("target_only", ["pooled"], {}),
        ]
    ]


def test_a_cell_shows_its_figures_and_its_method_stays_with_its_task(data_dir):
    link = {"methods": "", "sent": '{"cfswit":{"patience":1}}', "cell": "student1.nb.cfswit"}
    app = open_page("compare", task="student1", folds=2, **link)
    (cell,) = (
        findings_of("conformal")
        .cells.query("task == 'student1' and classifier == 'nb' and method == 'cfswit'")
        .itertuples()
    )
    assert f"published {cell.published:g}, reproduced {cell.value:.3f}" in words(app)
    assert "so its figure will differ" in words(app)
    settle(data_menu(app).select("penguins").run())
    assert address_of(app) == {"task": "penguins", "folds": "2"}
    assert "Sent here" not in words(app)


def test_a_baseline_cell_opens_the_baseline_alone(data_dir):
    link = {"methods": "pooled", "classifier": "nb", "cell": "student1.nb.target_only"}
    app = open_page("compare", task="student1", folds=2, **link)
    assert "nb alone" in workspace_of(app).runs["comparison"].result.table.index
    app = open_page("swarm", task="tox171", cell="tox171.knn.all_features")
    assert "swarm" not in workspace_of(app).runs
    assert app.metric[0].label == "1-NN accuracy"


def test_a_swarm_row_opens_its_fitness_with_the_papers_preset(data_dir, opened):
    select(open_page("papers", paper="swarm"), "swarm_knn", "TOX-171", "F2 fitness")
    ((page, settings),) = opened
    assert (page, settings["fitness"], settings["preset"]) == ("swarm", "f2", "tox171")


def test_without_the_data_it_says_how_to_get_it(opened, tmp_path, monkeypatch):
    monkeypatch.setenv("TFS_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("tfs_core.catalogue.downloads.cache_folder", lambda: tmp_path)
    app = select(open_page("papers"), "conformal_c45", "Landmine", "CDTIT")
    assert not opened
    assert any("LandmineData.mat" in m.value and "TFS_DATA_DIR" in m.value for m in app.markdown)


def test_a_mark_stands_at_its_cells_figures_and_names_that_cell():
    cells = findings_of("conformal").cells
    own = cells.query("task == 'wine' and classifier == 'nb'")
    ours, theirs = plots.cells_of_task(own, "AUC", cells).data
    named = cells.loc[list(ours.customdata)]
    assert list(ours.x) == named["value"].tolist()
    assert list(ours.error_x.array) == (named["high"] - named["value"]).tolist()
    assert theirs.x[0] == 0.72
    for marks in plots.agreement(cells, "conformal").data[1:]:
        named = cells.loc[list(marks.customdata)]
        assert list(marks.x) == named["published"].tolist()
        assert list(marks.y) == named["value"].tolist()

"""The Export page, and what the other pages show of an opened project."""

import pytest

from pages.server.runs import Run
from tests.export.analyses import awkward_domains, every_result
from tests.pages.harness import data_menu, open_page, sent, settle, turn_to, words, workspace_of
from tfs_core import compare, find_conflicts, load_task, predict, select_source
from tfs_core.export.project import project_bytes


def opened(content, app=None):
    app = app or open_page("export")
    return settle(app.file_uploader[0].set_value(("mine.tfs", content, "application/zip")).run())


def test_with_no_result_it_says_so_and_the_script_loads_the_sample():
    app = open_page("export", task="penguins", target="Gentoo", seed=3)
    assert "Nothing has been run" in words(app)
    assert "tfs.load_task('penguins', target='Gentoo', seed=3)" in app.code[0].value


def test_every_result_of_a_project_has_its_table():
    app = opened(project_bytes(awkward_domains(), every_result()))
    assert " results on this data, with a verdict" in words(app)
    assert "holds all rows of your data" in words(app)
    kept = [f"S-secret-{row}" for row in every_result()["wrapper"].kept]
    assert app.dataframe[0].value["id"].tolist() == kept
    for run in workspace_of(app).runs:
        settle(app.selectbox("analysis").set_value(run).run())
        assert len(app.dataframe[0].value) or run == "conflicts"


@pytest.mark.parametrize(
    ("page", "name"), [("pass", "pass"), ("wrapper", "wrapper"), ("compare", "compare")]
)
def test_a_programs_project_shows_on_the_pages_whatever_its_names(page, name):
    result = every_result()[name]
    app = opened(
        project_bytes(awkward_domains(), {"mine": result, page: every_result()["diagnosis"]})
    )
    text = words(turn_to(app, page))
    assert result.summary in text
    assert "Stale" not in text


def test_a_project_replaces_settings_and_results_and_a_bad_file_nothing():
    app, d = open_page("export", seed=7), awkward_domains()
    space = workspace_of(app)
    space.record("shift", Run(every_result()["shift"], d, {}), "another tab")
    space.settings["compare", "sent"] = {"pass": {"threshold": 0.9}}
    old = {"method": "cfswit", "options": {"patience": 2}}
    settings = {"controls": [["", "classifier", "knn"]], "proposals": {"cfswit": old}}
    content = project_bytes(d, {"pass": every_result()["pass"]}, settings)

    opened(content[:-40], app)
    assert "Cannot read 'mine.tfs': it is damaged" in words(app)
    assert (space.own, list(space.runs), app.number_input("seed").value) == (None, ["shift"], 7)

    opened(content, app)
    assert (space.own.digest, list(space.runs)) == (d.digest, ["pass"])
    assert sent(app) == {"cfswit": {"patience": 2}}
    assert app.number_input("seed").value == every_result()["pass"].settings["seed"]
    learner = every_result()["pass"].settings["classifier"]
    assert turn_to(app, "pass").selectbox("classifier").value == learner


def test_an_opened_project_ends_the_notice_about_the_example_and_shows_its_conflicts():
    d, app = load_task("flipped_feature"), open_page("export", task="own")
    assert "The example is shown" in words(app)
    assert "The example is shown" not in words(opened(project_bytes(d, find_conflicts(d)), app))
    assert "x1 is reversed" in words(turn_to(app, "conflicts"))
    assert list(workspace_of(app).runs) == ["conflicts"]


def test_a_table_too_wide_for_a_workbook_is_offered_as_csv(monkeypatch):
    monkeypatch.setattr("tfs_core.export.tables._SHEET_COLUMNS", 5)
    app = opened(project_bytes(awkward_domains(), every_result()["pass"]))
    disabled = {b.proto.label for b in app.get("download_button") if b.proto.disabled}
    assert disabled == {"xlsx", "Every table in one workbook"}


def test_a_projects_results_outlast_a_look_at_a_sample():
    saved = every_result()["wrapper"]
    app = turn_to(opened(project_bytes(awkward_domains(), saved)), "wrapper")
    assert saved.summary not in words(settle(data_menu(app).select("penguins").run()))
    data_menu(turn_to(app, "export")).select("own").run()
    assert saved.summary in words(app)
    assert saved.summary in words(turn_to(app, "wrapper"))


def test_a_result_of_another_seed_is_marked_stale():
    app = turn_to(open_page("pass", task="penguins"), "export")
    assert "Stale" not in words(app)
    assert "seed 0" in app.number_input("seed").set_value(1).run().warning[0].value


def test_a_stopped_comparison_is_no_verdict():
    d = awkward_domains()
    stopped = compare(d, ["pooled"], progress=lambda step: step.done >= 2)
    assert "1 result on this data, but no verdict" in words(
        app := opened(project_bytes(d, stopped))
    )
    assert set(app.dataframe[0].value["tfs_unfinished"]) == {stopped.shortfall}


def test_each_browser_tab_exports_its_own_cut():
    first = open_page("pass", threshold=0.7)
    second = open_page("pass", beside=first, threshold=0.6)
    for app, threshold in ((first, 0.7), (second, 0.6)):
        kept = select_source(load_task("tour"), threshold=threshold).kept
        text = words(turn_to(app, "export"))
        assert f"PASS keeps {len(kept)} of" in text
        assert f"threshold {threshold}" in text
        assert f"Showing 100 of {len(kept)} rows" in text
        assert "unmended" in text


def test_a_later_files_predictions_return_to_their_page():
    d = load_task("tour")
    saved = predict(d, d.source[:7], "pooled", "knn")
    text = words(turn_to(opened(project_bytes(d, saved)), "predict"))
    assert "Predicted 7 rows" in text
    assert "Stale" not in text


def test_a_stale_wrapper_has_no_held_out_test_under_the_new_settings():
    app = turn_to(opened(project_bytes(awkward_domains(), every_result()["wrapper"])), "wrapper")
    assert "Stale" in words(app.slider("patience").set_value(17).run())
    assert "On held-out rows" not in words(app)
    assert "help_cfswit" not in [button.key for button in app.button]

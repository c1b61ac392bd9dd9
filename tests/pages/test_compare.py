import pandas as pd
import pytest

from pages.server.workspace import Proposal
from tests.pages.harness import open_page, settle, words, workspace_of
from tfs_core import Domains, compare, load_task, make_planted
from tfs_core.evaluation.titles import method_title
from tfs_core.methods.registry import METHODS


def shown(app, name="comparison"):
    return workspace_of(app).runs[name].result


def charts(app):
    return [chart.proto.id.split("-", 2)[-1] for chart in app.get("plotly_chart")]


def test_it_opens_on_the_quick_comparison_with_every_picture():
    app = open_page("compare")
    result = shown(app)
    assert result.table.index.tolist() == ["target_only", "pooled", "pass", "cfswit", "blend"]
    assert result.finished
    assert result.summary in words(app)
    assert charts(app) == ["compare_gains", "compare_folds"]
    every = [method_title(name) for name in METHODS if name != "target_only"]
    assert app.multiselect("methods").options == every
    for view in ("roc", "weights"):
        assert f"compare_{view}" in charts(settle(app.button_group("view").set_value(view).run()))
    assert shown(app) is result


def test_the_full_run_is_one_click_after_its_estimate_and_is_the_librarys():
    app = open_page("compare", methods="pooled", folds=3)
    assert "about" in app.button("full").label
    settle(app.button("full").click().run())
    pd.testing.assert_frame_equal(shown(app).table, compare(load_task("tour"), ["pooled"]).table)
    assert shown(settle(app.button("quick").click().run())).settings["repeats"] == 1


def test_the_label_curve_follows_the_headline_method():
    app = open_page("compare", methods="pooled", view="labels")
    assert shown(app, "label_curve").settings["method"] == "pooled"
    assert shown(app, "label_curve").summary in words(app)
    assert {"gain_by_labels", "auc_by_labels"} <= set(charts(app))


@pytest.mark.parametrize(
    ("page", "method", "query"),
    [
        ("pass", "pass", {"threshold": 0.7}),
        ("wrapper", "cfswit", {"max_evaluations": 4}),
        ("swarm", "swarm", {"max_iterations": 10}),
    ],
)
def test_does_it_help_sends_settings_and_never_a_selection(page, method, query):
    sender = open_page(page, **query)
    sender.button(f"help_{method}").click().run()
    app = open_page("compare", methods="pooled", folds=2)
    workspace_of(app).proposals.update(workspace_of(sender).proposals)
    settle(app.run())
    label = f"{method} (your settings)"
    assert shown(app).settings["methods"][label] == {"method": method, **query}
    assert shown(app).table.loc[label, "verdict"] in ("helps", "hurts", "unclear")
    assert f"{label} " in words(app)
    assert label not in shown(settle(app.button(f"remove_{method}").click().run())).table.index


def test_a_proposal_without_changes_is_the_plain_method():
    app = open_page("compare", methods="pass", folds=2)
    workspace_of(app).proposals["pass"] = Proposal("pass", {"threshold": 0.5})
    assert shown(settle(app.run())).table.index.tolist() == ["target_only", "pass"]


def test_a_method_that_fails_is_explained_beside_the_others():
    wide = make_planted(30, 20, n_features=3000)[0]
    app = open_page("compare", wide, methods="cfswit,pooled", folds=2)
    assert "CFSWIT failed" in app.warning[0].value
    assert shown(app).table.loc["pooled", "verdict"] != "failed"


def test_a_long_run_waits_with_an_estimate_and_a_cheaper_choice(monkeypatch):
    monkeypatch.setattr("pages.compare_parts.settings.seconds", lambda *_: 600)
    app = open_page("compare", methods="pooled,pass", seed=41)
    assert "about 10 minutes" in words(app)
    assert not workspace_of(app).attempts
    next(button for button in app.button if button.label.startswith("Without")).click().run()
    assert len(app.multiselect("methods").value) == 1


def test_it_says_what_it_lacks():
    d = make_planted(40, 20)[0]
    unlabelled = Domains(d.source, d.target.drop(columns="y"), "y")
    assert "label some" in words(open_page("compare", unlabelled))
    one_class = Domains(d.source, d.target.assign(y=d.target["y"].where(d.target["y"] == 1)), "y")
    assert "label a few rows of each class" in words(open_page("compare", one_class))
    assert "at least one method" in words(open_page("compare", methods=""))


def test_a_browser_that_missed_the_first_run_still_gets_the_links_settings():
    app = open_page("compare", task="penguins", methods="pooled", folds=3, view="roc").run()
    assert app.selectbox("task").proto.default == app.selectbox("task").index != 0
    assert app.multiselect("methods").proto.default == [1]
    assert app.number_input("folds").proto.default == 3
    assert app.button_group("view").proto.default == [1]


@pytest.mark.parametrize("view", ["folds", "roc", "weights"])
def test_a_run_stopped_after_a_fold_is_shown_without_a_verdict(monkeypatch, view):
    def stopped(d, progress, **settings):
        return compare(d, **settings, progress=lambda step: step.done >= 2)

    monkeypatch.setattr("tfs_core.evaluation.comparison.compare", stopped)
    app = open_page("compare", make_planted(40, 30)[0], methods="pooled", view=view)
    assert "No verdict on pooled yet" in words(app)
    assert "Stopped early" in words(app)

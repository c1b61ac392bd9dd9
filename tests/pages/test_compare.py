import json

import pandas as pd
import pytest

from tests.pages.harness import (
    address_of,
    charts,
    data_menu,
    open_page,
    sent,
    settle,
    words,
    workspace_of,
)
from tfs_core import Domains, compare, load_task, make_planted
from tfs_core.evaluation.titles import method_in_words, method_title
from tfs_core.methods.registry import METHODS


def shown(app, name="comparison"):
    return workspace_of(app).runs[name].result


def test_it_opens_on_the_quick_comparison_with_every_picture():
    app = open_page("compare")
    result = shown(app)
    assert result.table.index.tolist() == compare(load_task("tour")).table.index.tolist()
    assert result.finished
    assert result.summary in words(app)
    assert list(charts(app)) == ["compare_gains", "compare_folds"]
    every = [method_title(name) for name in METHODS if name != "target_only"]
    assert app.multiselect("methods").options == every
    assert "compare_roc" in charts(settle(app.button_group("view").set_value("roc").run()))
    assert shown(app) is result
    assert "Predict with Auto" in [link.proto.label for link in app.main.get("page_link")]
    assert "compare_weights" in charts(
        open_page("compare", methods="blend", folds=2, view="weights")
    )


def test_a_number_is_compared_by_r2_with_the_methods_that_take_one():
    app = open_page("compare", task="progression", methods="auto,pooled", folds=3, view="labels")
    assert "the R² on held-out target rows" in words(app)
    assert "Blend" not in app.multiselect("methods").options
    assert {"r2", "rmse"} <= set(app.dataframe[-1].proto.column_order)


def test_the_full_run_is_one_click_after_its_estimate_and_is_the_librarys():
    app = open_page("compare", methods="pooled", folds=3)
    assert "about" in app.button("full").label
    settle(app.button("full").click().run())
    pd.testing.assert_frame_equal(
        shown(app).table, compare(load_task("tour"), ["pooled"], repeats=10).table
    )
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
        ("swarm", "swarm", {"max_iterations": 10, "preset": "with_mmd"}),
    ],
)
def test_does_it_help_sends_settings_and_never_a_selection(page, method, query):
    sender = open_page(page, **query)
    sender.button(f"help_{method}").click().run()
    app = open_page("compare", methods="pooled", folds=2, sent=json.dumps(sent(sender)))
    assert json.loads(address_of(app)["sent"]) == {method: query}
    label = f"{method} (your settings)"
    assert shown(app).settings["methods"][label] == {"method": method, **query}
    assert shown(app).table.loc[label, "verdict"] in ("helps", "hurts", "unclear")
    assert f"{method_in_words(label)} " in words(app)
    assert label not in shown(settle(app.button(f"remove_{method}").click().run())).table.index


def test_a_proposal_without_changes_is_the_plain_method():
    app = open_page("compare", methods="pass", folds=2, sent='{"pass": {"threshold": 0.5}}')
    assert shown(app).table.index.tolist() == ["target_only", "pass", "logistic alone"]


@pytest.mark.parametrize(
    "text",
    ["pass", "[]", '{"nope": {}}', '{"pass": {"colour": 1}}', '{"swarm": {"particles": 1e9}}'],
)
def test_bad_settings_in_a_link_fall_back_with_a_note(text):
    app = open_page("compare", methods="", sent=text)
    assert "The link asks for sent=" in app.toast[0].value
    assert "sent" not in address_of(app)


def test_a_method_that_fails_is_explained_beside_the_others():
    wide = make_planted(30, 20, n_features=3000)[0]
    app = open_page("compare", wide, methods="pooled", sent='{"cfswit":{"exact":true}}', folds=2)
    assert "(your settings) failed" in app.warning[0].value
    assert shown(app).table.loc["pooled", "verdict"] != "failed"


def test_a_long_run_waits_with_an_estimate_and_a_cheaper_choice(monkeypatch):
    monkeypatch.setattr("pages.compare_parts.settings.seconds", lambda *_: 600)
    times = {"pass": 2, "pooled": 1}
    monkeypatch.setattr("pages.compare_parts.settings.method_seconds", lambda *_: times)
    app = open_page("compare", methods="pooled,pass", seed=41)
    assert "about 10 minutes" in words(app)
    assert not workspace_of(app).attempts
    next(button for button in app.button if button.label.startswith("Without")).click().run()
    assert app.multiselect("methods").value == ["pooled"]


def test_it_says_what_it_lacks():
    d = make_planted(40, 20)[0]
    unlabelled = Domains(d.source, d.target.drop(columns="y"), "y")
    assert "has no labelled rows" in words(open_page("compare", unlabelled))
    one_class = Domains(d.source, d.target.assign(y=d.target["y"].where(d.target["y"] == 1)), "y")
    assert "label a few rows of each class" in words(open_page("compare", one_class))
    assert "at least one method" in words(open_page("compare", methods=""))


def test_a_browser_that_missed_the_first_run_still_gets_the_links_settings():
    app = open_page("compare", task="penguins", methods="pooled", folds=3, view="roc").run()
    assert data_menu(app).proto.default == data_menu(app).index != 0
    assert app.multiselect("methods").proto.default == [1]
    assert app.number_input("folds").proto.default == 3
    assert app.button_group("view").proto.default == [1]


@pytest.mark.parametrize("view", ["folds", "roc", "weights"])
def test_a_stopped_run_says_how_far_it_came_and_has_no_verdict_anywhere(monkeypatch, view):
    def stopped(d, progress, **settings):
        return compare(d, **settings, progress=lambda step: step.done >= 12)

    monkeypatch.setattr("tfs_core.evaluation.compare", stopped)
    monkeypatch.setattr("pages.compare_parts.settings.seconds", lambda *_: 1)
    own = make_planted(40, 30)[0]
    app = open_page("compare", own, methods="pooled", view=view, folds=5, repeats=20)
    part = "12 of 200 steps done (6%)"
    assert "No verdict on pooled yet" in words(app)
    assert f"{part}. These gains are from that part of the 20×5" in words(app)
    assert app.dataframe[-1].value["verdict"].tolist() == ["baseline", "unfinished", "unfinished"]

    app.button("pin_comparison").click().run()
    monkeypatch.setattr("pages.compare_parts.settings.seconds", lambda *_: 600)
    app.number_input("repeats").set_value(19).run()
    stale = next(line for line in words(app).splitlines() if "Stale" in line)
    assert "with 20 repeats" in stale
    assert part in stale

    settle(app.number_input("repeats").set_value(1).run().button("run_comparison").click().run())
    pinned = words(app).partition("**Pinned** · 20 repeats")[2].partition("**Current**")[0]
    assert part in pinned


def test_a_stopped_run_carries_on_from_where_it_stopped(monkeypatch):
    starts = []

    def seven_more(d, progress, **settings):
        seen = []
        result = compare(
            d, **settings, progress=lambda s: seen.append(s.done) or s.done >= seen[0] + 7
        )
        starts.append(seen[0])
        return result

    monkeypatch.setattr("tfs_core.evaluation.compare", seven_more)
    monkeypatch.setattr("pages.compare_parts.settings.seconds", lambda *_: 1)
    app = open_page("compare", make_planted(40, 30)[0], methods="pooled", classifier="nb")
    assert "7 of 20 steps" in words(app)
    assert "14 of 20 steps" in words(settle(app.button("run_comparison").click().run()))
    assert starts == [0, 7]

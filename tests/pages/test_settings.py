"""What a page shows belongs to the settings that it shows."""

import math
from dataclasses import replace

import pytest

from pages.ui.navigation import PAGES
from tests.pages.harness import open_page, settle, turn_to, words, workspace_of
from tfs_core import make_planted

QUICK = {
    "wrapper": {"classifier": "nb", "max_evaluations": 6},
    "swarm": {"max_iterations": 3, "particles": 4},
    "compare": {"classifier": "nb", "methods": "pooled", "folds": 2},
}


@pytest.fixture(scope="module")
def own():
    return make_planted(80, 40, n_features=5).domains


def in_view(app, own):
    runs = workspace_of(app).runs.shown(own, app.session_state["_tab"].id)
    return {name: (run.result.settings, run.result.summary) for name, run in runs.items()}


def optional(app):
    """The key of each control that starts empty, at 0 or off, with a value to give it."""
    yield from ((each.key, each.options[1:2]) for each in app.main.multiselect if not each.value)
    yield from ((each.key, 50) for each in app.main.number_input if each.value == 0)
    yield from ((each.key, True) for each in app.main.toggle if not each.value)


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"domains", "export", "papers", "learn"}))
def test_an_optional_setting_that_is_cleared_leaves_no_trace(page, own, monkeypatch):
    monkeypatch.setattr("pages.ui.analysis.AUTO_SECONDS", math.inf)
    app = open_page(page, own, **QUICK.get(page, {}))
    fresh, changed = in_view(app, own), set()
    assert fresh
    for key, value in list(optional(app)):
        empty = app.get_by_key(key).value
        settle(app.get_by_key(key).set_value(value).run())
        if in_view(app, own) != fresh:
            changed.add(key)
        settle(app.get_by_key(key).set_value(empty).run())
        assert in_view(app, own).items() >= fresh.items(), key
    assert "keep" in changed or page not in ("wrapper", "swarm")


def test_a_result_that_outstays_its_settings_is_marked_wherever_it_goes(own, monkeypatch):
    app = open_page("swarm", own, **QUICK["swarm"])
    settle(app.multiselect("keep").set_value(["x2"]).run())
    workspace_of(app).runs.drop_unseen()
    assert "Run the swarm" not in str(
        [a.proto.label for a in turn_to(app, "shift").get("page_link")]
    )
    monkeypatch.setattr("pages.ui.analysis.AUTO_SECONDS", -1)
    settle(turn_to(app, "swarm").multiselect("keep").set_value([]).run())
    assert "Made with other settings" in words(app)
    assert "Stale: this was made with keeping 'x2'." in words(app)
    assert "keeping 'x2'" in turn_to(app, "export").warning[0].value
    assert "Run the swarm" in str([a.proto.label for a in turn_to(app, "shift").get("page_link")])


def test_a_quick_run_spares_the_next_its_trial_unless_far_more_is_asked(own, monkeypatch):
    app = open_page("swarm", own, **QUICK["swarm"])
    runs, tab = workspace_of(app).runs, app.session_state["_tab"].id
    run = runs["swarm"]
    runs.show("swarm", replace(run, result=replace(run.result, seconds=0.1)), tab)
    monkeypatch.setattr("pages.ui.analysis.estimate_seconds", lambda *_, **__: 3600)
    assert "should take about" in words(app.number_input("max_iterations").set_value(9000).run())
    assert runs["swarm"].result.settings["max_iterations"] == 3
    app.number_input("max_iterations").set_value(3)
    settle(app.segmented_control("fitness").set_value("f1").run())
    assert runs["swarm"].result.settings["fitness"] == "f1"

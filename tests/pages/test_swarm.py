import json

import pytest

from tests.pages.harness import (
    address_of,
    animated_parts,
    charts,
    open_page,
    sent,
    settle,
    slide,
    words,
    workspace_of,
)
from tfs_core import Domains, evaluate_swarm, load_task, run_swarm
from tfs_core.catalogue.planted import make_planted

SHORT = {"max_iterations": 12, "particles": 10}


def result_of(app, name="swarm"):
    return workspace_of(app).runs[name].result


def test_it_opens_on_a_finished_search_with_the_truth_and_both_controls():
    app = open_page("swarm")
    d, text = load_task("tour"), words(app)
    assert run_swarm(d).summary in text
    assert evaluate_swarm(d, runs=5).summary in text
    assert "x1" not in result_of(app).features
    assert "4 features were informative and unchanged" in text
    names = [
        [trace["name"] for trace in chart["data"] if "name" in trace]
        for chart in charts(app).values()
    ]
    assert ["Mean", "Best", "Diversity"] in names
    assert ["0.5 × source", "0.5 × target", "0.25 × MMD", "0.5 × prior"] in names
    assert ["Swarm", "All features", "Random subset"] in names


def test_scrubbing_the_replay_shows_that_moments_subset():
    app = open_page("swarm", view="replay", **SHORT)
    result = result_of(app)
    for frame in (0, -1):
        iteration = int(result.replay_iterations[frame])
        slide(app, "iteration", iteration)
        line = next(line for line in words(app).splitlines() if "Best by iteration" in line)
        assert f"iteration {iteration} " in line
        assert all(feature in line for feature in result.features_at(frame))
    assert address_of(app)["iteration"] == str(iteration)
    settle(app.segmented_control("fitness").set_value("f1").run())
    assert "Best by iteration 1 " in words(app)


def test_features_are_drawn_against_their_shift_with_what_was_planted():
    app = open_page("swarm", view="shift", **SHORT)
    selected, left_out = charts(app)["swarm_against_shift"]["data"]
    assert {text.split()[0] for text in selected["text"]} == set(result_of(app).features)
    assert {"x1 (flipped)", "x2 (shifted)"} <= {*selected["text"], *left_out["text"]}


def test_fitnesses_and_seeds_stand_side_by_side():
    app = open_page("swarm", view="survey", fitnesses="f2,nb", seeds=2, **SHORT)
    frequency, times = list(charts(app).values())[:2]
    assert frequency["data"][0]["x"] == [trace["name"] for trace in times["data"]]
    assert frequency["data"][0]["x"] == ["F2", "Naive Bayes"]
    assert "in 4 searches" in words(app)


def test_a_pinned_run_stands_beside_the_next():
    app = open_page("swarm", preset="gas", **SHORT)
    pinned = result_of(app)
    app.button("pin_swarm").click().run()
    settle(app.segmented_control("fitness").set_value("f1").run())
    text = words(app)
    assert "**Pinned** · 1-NN fitness" in text
    assert pinned.summary in text
    assert "see only the best single feature" in text


def test_does_it_help_sends_the_settings_and_no_selection():
    app = open_page("swarm", fitness="nb", **SHORT)
    app.button("help_swarm").click().run()
    assert sent(app)["swarm"].items() >= (SHORT | {"fitness": "nb"}).items()
    assert "features" not in sent(app)["swarm"]


def test_the_papers_weights_are_one_click_away_and_say_what_they_lack():
    app = open_page("swarm", **SHORT)
    settle(app.segmented_control("preset").set_value("gas").run())
    assert result_of(app).terms == {"source": 0.1, "target": 0.9}
    assert "no MMD" in words(app)


@pytest.mark.parametrize(("page", "method"), [("swarm", "swarm"), ("wrapper", "cfswit")])
def test_kept_features_reach_the_comparison_but_not_the_address(page, method):
    d = make_planted(60, 40, n_features=4).domains
    own = Domains(*(frame.rename(columns={"x4": "secret"}) for frame in (d.source, d.target)))
    app = open_page(page, own=own, **SHORT if page == "swarm" else {"patience": 1})
    settle(app.multiselect("keep").set_value(["secret"]).run())
    assert "secret" in result_of(app, page).features
    app.button(f"help_{method}").click().run()
    assert "secret" not in json.dumps([address_of(app), sent(app)])
    compared = open_page("compare", own=own, methods="", sent=json.dumps(sent(app)))
    assert "keeping 'secret'" in words(compared)


def test_without_target_labels_it_searches_and_says_what_the_test_needs():
    d = make_planted(80, 80, shifted_features=2).domains
    hostile = {"x3": "<b>x</b>", "x4": "*a*"}
    source, target = (frame.rename(columns=hostile) for frame in (d.source, d.target))
    blind = Domains(source, target.drop(columns="y"), label="y")
    app = open_page("swarm", own=blind, preset="own", min_features=0.75, patience=20, view="replay")
    assert result_of(app).settings["weights"][1] == 0
    assert set(result_of(app).features) == set(blind.features) - {"x1", "x2"}
    assert "needs labelled target rows" in words(app)
    assert "<b>" not in json.dumps(
        [charts(app), json.loads(animated_parts(app, "figure")[0]["animation"])]
    )
    assert "help_swarm" not in [button.key for button in app.button]


def test_a_long_search_waits_with_an_estimate():
    d = make_planted(1500, 1500, n_features=100).domains
    app = open_page("swarm", own=d, fitness="svm", preset="gas")
    assert "should take about" in words(app)
    assert not workspace_of(app).attempts


def test_weights_of_0_get_a_question():
    app = open_page("swarm", preset="own", source_weight=0, target_weight=0, mmd_weight=0)
    assert "Which should count" in words(app)
    assert not app.error


@pytest.mark.parametrize("task", ["gas", "tox171"])
def test_it_runs_on_the_papers_data(data_dir, task):
    app = open_page("swarm", task=task, view="replay", max_iterations=2, particles=4)
    assert result_of(app).settings["preset"] == task
    assert result_of(app, "swarm_held_out").summary in words(app)
    wanted = load_task(task).features[-1]
    app.text_input("swarm_find").set_value(wanted).run()
    assert app.dataframe[-1].value["feature"].tolist() == [wanted]

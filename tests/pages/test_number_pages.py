"""The pages of diagnosis, selection and export, for a label that is a number."""

import pytest

from tests.pages.harness import (
    animated_parts,
    open_page,
    sent,
    settle,
    turn_to,
    words,
    workspace_of,
)
from tfs_core import load_task, select_source


@pytest.fixture(scope="module")
def offset():
    d = load_task("progression")
    source = d.source[:120].assign(**{d.label: d.source[d.label] + 200})
    return d.replace(source=source, target=d.given_target[:60], drop=d.features[4:])


def result_of(app, name):
    return workspace_of(app).runs[name].result


def test_pass_draws_predicted_against_actual_and_removes_an_offset(offset):
    app = open_page("pass", offset, classifier="svm_linear", row=5, remove_offset="false")
    learner = app.selectbox("classifier")
    assert (learner.label, learner.value) == ("Regressor", "linear")
    assert learner.options == ["Linear", "5-NN", "Forest"]
    assert "was removed" not in words(app)
    assert "The target's model predicts" in words(app)
    assert any("Predicted by a model" in str(figure) for figure in animated_parts(app, "figure"))
    before = len(result_of(app, "pass").kept)

    settle(app.segmented_control("remove_offset").set_value(True).run())
    expected = select_source(offset, "linear", remove_offset=True).kept
    assert result_of(app, "pass").kept.tolist() == expected.tolist()
    assert len(expected) > 2 * before
    assert "without the offset" in words(app)
    app.button("help_pass").click().run()
    assert sent(app) == {"pass": {"remove_offset": True}}


def test_the_searches_run_and_export(offset):
    app = open_page("wrapper", offset, remove_offset="true")
    found = result_of(app, "wrapper")
    assert found.settings["remove_offset"]
    assert app.metric[1].value == f"{len(found.kept)} of 120"
    assert app.metric[2].value == f"{found.score:.3f}"

    app = open_page("swarm", offset, beside=app, fitness="f1", max_iterations=3, view="survey")
    assert result_of(app, "swarm").settings["fitness"] == "c1"
    assert {*result_of(app, "swarm_survey").table["fitness"]} == {"c1", "c2", "knn", "linear"}
    assert "A regressor then learns" in words(app)
    assert "R²" in words(app)

    app = turn_to(app, "export")
    assert not app.warning
    assert "fitness='c1'" in app.code[0].value
    assert len(app.dataframe[0].value)


def test_pinned_runs_of_a_number_use_its_words(offset):
    app = open_page("pass", offset)
    assert "was removed first" in words(app)
    app.button("pin_pass").click().run()
    app.selectbox("classifier").set_value("knn")
    settle(app.toggle("per_class").set_value(False).run())
    assert "**Pinned** · Linear, a cut per band" in words(app)

    app = open_page("swarm", offset, fitness="c1", max_iterations=3)
    app.button("pin_swarm").click().run()
    settle(app.segmented_control("fitness").set_value("linear").run())
    assert "**Pinned** · C1 fitness" in words(app)
    assert "**Current** · Ridge fitness" in words(app)


def test_shift_tells_of_the_label_itself(offset):
    app = open_page("shift", offset)
    assert result_of(app, "shift").label_summary in words(app)
    assert " wide in the source and " in words(app)
    assert "The label itself" in [metric.label for metric in app.metric]
    assert "class" not in words(app).lower()

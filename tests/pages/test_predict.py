import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pages.server.cache import SHARED
from tests.pages.harness import (
    animated_parts,
    charts,
    open_page,
    settle,
    slide,
    words,
    workspace_of,
)
from tfs_core import Domains, load_task, make_planted, predict, save_project
from tfs_core.cli import tfs as commands


@pytest.fixture(scope="module")
def domains():
    d = make_planted(100, 90)[0]
    return Domains(d.source, d.target.assign(y=d.target["y"].where(d.target.index < 60)), "y")


def shown(app, name="prediction"):
    return workspace_of(app).runs[name].result


def upload(app, frame):
    content = frame.to_csv(index=False).encode()
    return settle(app.file_uploader[0].set_value(("later.csv", content, "text/csv")).run())


def test_the_threshold_moves_the_calls_and_the_rates_without_a_new_fit(domains):
    app = open_page("predict", domains, method="pooled")
    before = shown(app)
    assert before.rows.tolist() == list(range(60, 90))
    slide(app, "threshold", 0.1)
    assert shown(app).probabilities is before.probabilities
    calls = app.dataframe[0].value["predicted"]
    assert calls.tolist() == (before.probabilities[:, 1] >= 0.1).tolist()
    assert calls.sum() > before.table["predicted"].sum()
    assert shown(app).table["predicted"].tolist() == calls.tolist()
    flagged, positive = before.out_of_fold[:, 1] >= 0.1, before.truth == 1
    assert [metric.value for metric in app.metric[:2]] == [
        f"{flagged[positive].mean():.0%}",
        f"{1 - flagged[~positive].mean():.0%}",
    ]


def test_a_later_file_is_predicted_and_stays_out_of_the_shared_cache():
    d = load_task("tour")
    app = open_page("predict", task="tour", method="pooled")
    assert "give a later table" in words(app)
    later = d.source[d.features[::-1]][:7]
    assert "lacks 'x1'" in upload(app, later.drop(columns="x1")).error[0].value
    shared = SHARED.weight
    found = shown(upload(app, later), "later_prediction")
    np.testing.assert_allclose(found.probabilities, predict(d, later, "pooled").probabilities)
    assert "Predicted 7 rows" in words(app)
    assert SHARED.weight == shared
    settle(app.button("predict_remove").click().run())
    assert "later_prediction" not in workspace_of(app).runs
    assert "give a later table" in words(app)


def test_any_of_several_classes_can_be_looked_at_and_none_has_a_threshold():
    app = open_page("predict", make_planted(90, 60, n_classes=3)[0], method="pooled")
    settle(app.selectbox("positive").set_value("0").run())
    assert "probability of “0”" in json.dumps(charts(app)["reliability"], ensure_ascii=False)
    assert [slider["key"] for slider in animated_parts(app, "slider")] == ["coverage"]


def test_without_labels_it_predicts_and_says_that_nothing_was_checked(domains):
    app = open_page("predict", domains.replace(target=domains.target.drop(columns="y")))
    assert "Predicted 90 rows" in words(app)
    assert "Nothing could be checked" in words(app)
    assert "Source only" in app.selectbox("method").options
    assert "Blend" not in app.selectbox("method").options


def test_a_colleague_gets_the_pages_intervals_from_the_project(tmp_path):
    d = load_task("progression").replace(log=True)
    app = open_page("predict", d, method="pooled", classifier="knn", seed=3)
    later = d.source[d.features][:6].assign(patient=[f"00{n}" for n in range(6)])
    later.loc[4, "age"] = 550
    before = shown(upload(app, later), "later_prediction")
    slide(app, "coverage", 0.8)
    result = shown(app, "later_prediction")
    assert result.values is before.values
    assert (result.table["high"] < before.table["high"]).all()
    assert "80% intervals are typically" in words(app)
    assert "holds the training rows" in words(app)
    first = app.dataframe[0].value.iloc[0]
    assert first[["patient", "unfamiliar_column"]].tolist() == ["004", "age"]

    project, rows, out = (str(tmp_path / name) for name in ("a.tfs", "new.csv", "out.csv"))
    save_project(project, d, {"earlier": shown(app), "later": result})
    later.to_csv(rows, index=False)
    given = ["predict", "--project", project, "--rows", rows]
    ran = CliRunner().invoke(commands, [*given, "--out", out])
    assert "holds the training rows" in ran.stderr, ran.output
    assert "004" in ran.stdout
    figures = ["predicted", "low", "high"]
    np.testing.assert_allclose(pd.read_csv(out)[figures], result.table[figures])
    assert "--drop" in str(CliRunner().invoke(commands, [*given, "--drop", "age"]).exception)


def test_a_threshold_does_not_carry_over_to_other_data():
    app = open_page("predict", task="tour", method="pooled", threshold=0.2)
    assert animated_parts(app, "slider")[-1]["value"] == 0.2
    settle(app.sidebar.selectbox[0].select("penguins").run())
    assert animated_parts(app, "slider")[-1]["value"] == 0.5

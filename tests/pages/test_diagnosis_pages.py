"""The Shift, PASS cut and Wrapper pages show what the core finds."""

import re

import numpy as np
import pytest

import tfs_core as tfs
from tests.pages.harness import address_of, data_menu, open_page, settle, slide, words, workspace_of
from tfs_core.conformal.wrapper import search_score


@pytest.fixture(scope="module")
def tour():
    return tfs.load_task("tour")


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def test_shift(tour):
    app = open_page("shift")
    assert tfs.feature_shift(tour).summary in words(app)
    assert "recall 100%" in words(app)
    assert sorted(app.dataframe[0].value["feature"]) == sorted(tour.features)


def test_the_cut_follows_its_controls_without_refitting(tour):
    app = open_page("pass")
    attempt = workspace_of(app).attempts.get("pass")
    slide(app, "threshold", 0.7)
    settle(app.toggle("per_class").set_value(False).run())
    assert tfs.select_source(tour, threshold=0.7, per_class=False).summary in words(app)
    assert workspace_of(app).attempts.get("pass") in (attempt, None)


@pytest.mark.parametrize("threshold", [0.0, 1.0])
def test_a_cut_that_keeps_all_or_nothing(threshold):
    app = open_page("pass", threshold=threshold, correction=bool(threshold))
    assert len(workspace_of(app).runs["pass"].result.kept) == (0 if threshold else 500)
    assert ("No row was dropped" in words(app)) == (not threshold)


def test_features_are_switched_by_hand(tour):
    app = open_page("wrapper", patience=1)
    assert tfs.run_wrapper(tour, patience=1).summary in words(app)
    app.pills("features").set_value(["x3", "x4"]).run()
    score, kept = search_score(tour, ["x3", "x4"])
    assert metrics(app)["Search score"] == f"{score:.3f}"
    assert metrics(app)["Source rows kept"] == f"{kept} of 500"
    app.pills("features").set_value([]).run()
    assert "at least one feature" in words(app)


def test_a_subset_switched_by_hand_is_what_is_pinned_and_linked(tour):
    app = open_page("wrapper", patience=1, view="table")
    searched = workspace_of(app).runs["wrapper"].result
    app.pills("features").set_value(["x3", "x4"]).run().button("pin_wrapper").click().run()
    link = address_of(app)
    assert link == {"task": "tour", "patience": "1", "view": "table", "features": "x3,x4"}
    assert workspace_of(app).runs["wrapper"].result is searched

    pinned = words(app.button("wrapper_back").click().run()).partition("**Pinned**")[2]
    score, kept = search_score(tour, ["x3", "x4"])
    assert f"{kept} source rows kept and a search score of {score:.3f}" in pinned
    assert app.main.caption[-3].value == "'x3' and 'x4'"

    other = open_page("wrapper", **link)
    assert other.pills("features").value == ["x3", "x4"]
    assert len(other.dataframe[0].value) == len(searched.history)
    settle(other.slider("patience").set_value(2).run())
    assert other.pills("features").value == workspace_of(other).runs["wrapper"].result.features


def test_a_link_carries_the_picked_row_until_the_data_changes():
    app = open_page("pass", row=17, threshold=0.555)
    assert "Source row 17 is" in words(app)
    assert workspace_of(app).runs["pass"].result.settings["threshold"] == 0.555
    settle(data_menu(app).select("penguins").run())
    assert "Source row 17" not in words(app)
    assert "row" not in address_of(app)


def test_without_target_labels_shift_works_and_the_others_say_what_they_need(tour):
    own = tfs.Domains(tour.source, tour.target.assign(y=np.nan))
    assert tfs.feature_shift(own).summary in words(open_page("shift", own))
    for page in ("pass", "wrapper"):
        assert "has no labelled rows" in words(open_page(page, own))


def test_a_wide_table_is_not_searched_backward():
    own = tfs.make_planted(30, 20, n_features=1001).domains
    app = open_page("wrapper", own, exact="true")
    assert "Backward search cannot take 1,001 features" in words(app)


@pytest.mark.parametrize(("per_class", "peers"), [(False, 80), (True, 40)])
def test_a_rows_explanation_counts_the_rows_that_its_p_value_counts(per_class, peers):
    text = words(open_page("pass", row=17, per_class=per_class))
    assert re.search(r"gives class \d a chance of \d+% and class \d a chance of \d+%", text)
    told = re.search(r"with (\d+) target rows.*: (\d+) stranger, so p = (\d\.\d+)", text)
    assert int(told[1]) == peers
    assert float(told[3]) == pytest.approx((int(told[2]) + 1) / (peers + 1), abs=5e-4)


@pytest.mark.parametrize(
    ("page", "method", "options"),
    [
        ("pass", "pass", {"threshold": 0.7}),
        ("wrapper", "cfswit", {"patience": 1}),
        ("swarm", "swarm", {"max_iterations": 5}),
    ],
)
def test_a_selection_stands_beside_keeping_everything_and_auto(tour, page, method, options):
    app = open_page(page, task="tour", classifier="nb", **options)
    for offer in [button for button in app.button if button.key == f"run_{method}_beside"]:
        settle(offer.click().run())
    methods = {"chosen": {"method": method, **options}, "pooled": "pooled", "auto": "auto"}
    expected = tfs.compare(tour, methods, "nb", placebo=False)
    titles = ["Selection, Naive Bayes", "Everything, Naive Bayes", "auto"]
    for title, label in zip(titles, methods, strict=True):
        assert metrics(app)[title] == f"{expected.table.loc[label, 'auc']:.3f}"
    assert f"{expected.difference('chosen', 'auto')[0]:+.3f} against auto" in words(app)


def test_one_planted_feature_is_singular():
    text = words(open_page("shift", task="flipped_feature"))
    assert "1 feature was changed ('x1'). Of the 1 flagged, 1 is among them" in text

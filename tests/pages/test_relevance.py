import pytest

from tests.pages.harness import charts, data_menu, open_page, settle, turn_to, words, workspace_of
from tfs_core import Domains, make_planted


@pytest.fixture(autouse=True)
def short_curve(monkeypatch):
    monkeypatch.setattr("pages.relevance_parts.views._CURVE_DRAWS", 2)


@pytest.fixture(scope="module")
def domains():
    sources = {
        "*flipped*": make_planted(200, seed=1, flipped_labels=1.0)[0].source,
        "<b>same</b>": make_planted(200, seed=2)[0].source,
        "shuffled": make_planted(100, seed=3, shuffled_labels=1.0)[0].source,
    }
    return Domains(sources, make_planted(n_target=60)[0].target, "y")


def on_compare(app, **query):
    """The same visitor's Compare page."""
    return open_page("compare", beside=app, task="own", methods="pooled", folds=3, **query)


def test_picked_sources_get_no_verdict_until_the_picking_is_tested_too(domains):
    app = open_page("relevance", domains)
    assert "<b>same</b> is related; *flipped* is opposite" in words(app)
    settle(app.multiselect("ranking_choice").set_value(["<b>same</b>"]).run())
    settle(app.button("ranking_use").click().run())
    assert workspace_of(app).own.source_names == ["<b>same</b>"]

    compared = on_compare(app)
    runs = workspace_of(compared).runs
    assert runs["comparison"].result.table.loc["pooled", "verdict"] == "optimistic"
    settle(compared.button("ranking_test").click().run())
    assert workspace_of(compared).own is domains
    assert runs["comparison"].result.settings["best_sources"] == 1
    assert runs["comparison"].result.table.loc["pooled", "verdict"] != "optimistic"
    assert "Which sources were picked" in words(compared)


def test_picking_among_a_samples_sources_loses_no_own_data(domains):
    app = open_page("relevance", domains, task="penguins")
    settle(app.multiselect("ranking_choice").set_value(["Gentoo"]).run())
    settle(app.button("ranking_use").click().run())
    assert workspace_of(app).own.source_names == ["Gentoo"]
    settle(app.button("ranking_all").click().run())
    assert workspace_of(app).own is domains
    assert data_menu(app).value == "penguins"


def test_without_labels_it_says_why_it_cannot_tell(domains):
    app = open_page("relevance", domains.replace(target=domains.target.drop(columns="y")))
    assert "unclear, as the target has no labelled rows" in words(app)


def test_one_source_gets_every_picture_and_its_answer_leads_the_overview():
    app = open_page("relevance", task="useless_source")
    assert list(charts(app)) == [
        f"relevance_{name}" for name in ("placebo", "scores", "effects", "curve")
    ]
    assert [metric.value for metric in app.metric] == ["Unrelated", "Unclear", "None"]
    summary = workspace_of(app).runs["relevance"].result.summary
    overview = words(turn_to(app, "domains"))
    assert overview.index(summary) < overview.index("The class balance")


def test_a_choice_of_sources_lapses_with_its_ranking(domains):
    app = open_page("relevance", domains)
    settle(app.multiselect("ranking_choice").set_value(["shuffled"]).run())
    workspace_of(app).own = domains.replace(target=domains.target.assign(y=1 - domains.target["y"]))
    assert "shuffled" not in settle(app.run()).multiselect("ranking_choice").value
    assert workspace_of(app).runs["relevance"].result.table.index[0] == "*flipped*"


def test_with_a_time_it_draws_the_past_and_says_how_much_of_it_to_use():
    source = make_planted(400, seed=1)[0].source.assign(when=range(400))
    target = make_planted(n_target=60)[0].target.assign(when=400)
    app = open_page("relevance", Domains(source, target, "y", time="when"))
    runs = workspace_of(app).runs
    assert "relevance_time" in charts(app)
    assert runs["relevance"].result.past == runs["conflicts"].result.past
    assert "All of the source's time is worth using." in runs["relevance"].result.summary

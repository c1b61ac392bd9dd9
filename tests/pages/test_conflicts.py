"""The Conflicts page, and its finding on the pages beside it."""

import pytest

from tests.borrowing.test_conflicts import SOURCE, reversed_in, table
from tests.pages.harness import charts, open_page, settle, turn_to, words, workspace_of
from tfs_core import Domains


def scores(app):
    return {metric.label: float(metric.value) for metric in app.metric}


def test_the_first_screen_names_and_draws_the_real_samples_conflict():
    app = open_page("domains", task=None)
    assert "miscoded by us" in words(app)
    assert "rows where smoker is yes mislead" in words(app)
    assert "Borrowing helps" in words(app)
    assert len(charts(app)) == 3


def test_the_score_follows_the_switches_and_the_mended_source_reaches_other_pages():
    source = reversed_in(SOURCE, SOURCE["colour"] == "red").assign(b=lambda rows: -rows["b"])
    app = open_page("conflicts", Domains(source, table(60, 1)))
    both = scores(app)
    assert both["As switched"] > both["Source as given"]
    assert "PASS drops" in words(app)
    for switch in app.toggle:
        switch.set_value(not switch.label.startswith("Mirror"))
    assert scores(settle(app.run()))["As switched"] < both["As switched"]

    settle(app.button(key="conflicts_use").click().run())
    mended = workspace_of(app).own
    assert "red" not in set(mended.source["colour"])
    assert "b is reversed" in words(app)
    assert "optimistic" in words(turn_to(app, "relevance"))
    settle(turn_to(app, "conflicts").button(key="conflicts_undo").click().run())
    assert len(workspace_of(app).own.source) == len(source)


def test_the_pass_page_sets_its_cut_beside_the_finding():
    app = open_page("pass", Domains(reversed_in(SOURCE, SOURCE["frontal"] == 0), table(60, 1)))
    assert "rows where frontal is 0 mislead" in words(app)
    assert "rows that mislead, and" in words(app)


@pytest.mark.parametrize(
    ("own", "sentence"),
    [
        (Domains(SOURCE, table(60, 1)), "No part of the source was found"),
        (Domains(SOURCE, table(60, 1).drop(columns="y")), "With no target labels"),
        (Domains(SOURCE[:10], table(60, 1)), "too few to look for"),
        (Domains(SOURCE, table(60, 1), label=None), "loaded without one"),
    ],
)
def test_nothing_to_mend_is_said_in_a_sentence(own, sentence):
    app = open_page("conflicts", own)
    assert sentence in words(app)
    assert not app.toggle


def test_the_mended_source_outlasts_a_change_and_waits_while_it_does_not_fit():
    source = reversed_in(SOURCE, SOURCE["colour"] == "red").assign(b=lambda rows: -rows["b"])
    app = open_page("conflicts", Domains(source, table(60, 1)))
    settle(app.button(key="conflicts_use").click().run())
    data = workspace_of(app).data

    def after(**options):
        return data.with_inputs(data.inputs.with_options(options))

    without = after(drop=["frontal"]).domains
    assert without.source["b"].equals(data.domains.source["b"])
    assert (len(without.source) < len(source), without.picked) == (True, ["mends of the source"])

    # A visitor who mirrors the column themselves must not have it mirrored back.
    by_hand = after(rescale={"source": {"b": [-1.0, 0.0]}})
    assert "'b' has changed" in next(iter(by_hand.skipped.values()))
    assert (len(by_hand.domains.source), by_hand.domains.picked) == (len(source), [])
    undone = by_hand.with_inputs(by_hand.inputs.with_options({"rescale": {"source": {}}}))
    assert undone.domains.source.equals(data.domains.source)

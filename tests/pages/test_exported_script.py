"""The script that the Export page offers says what the pages said, caveats and all."""

import runpy

import pytest

from tests.pages.harness import open_page, settle, turn_to, words, workspace_of
from tfs_core import Domains, make_planted, save_project


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    """Runs the page's script beside its project, and checks it against the visitor's results."""

    def run(app):
        space, path = workspace_of(app), tmp_path / "analysis.py"
        shown = [each.result for each in space.runs.values()]
        path.write_text(turn_to(app, "export").code[0].value, encoding="utf-8")
        save_project(tmp_path / "project.tfs", next(iter(space.runs.values())).domains)
        monkeypatch.setattr("sys.argv", [str(path)])
        again = runpy.run_path(str(path))["results"].values()
        assert {r.kind: r.summary for r in again} == {r.kind: r.summary for r in shown}
        text = capsys.readouterr().out
        assert all(note in text for result in shown for note in result.notes)
        return text

    return run


def test_it_repeats_the_pages_summaries(printed):
    app = open_page("relevance", task="penguins", target="Gentoo", seed=2)
    said = words(app) + "".join(words(turn_to(app, page)) for page in ("shift", "pass"))
    text = printed(app)
    for name in ("shift", "pass"):
        summary = workspace_of(app).runs[name].result.summary
        assert summary in said
        assert f"{name}: {summary}" in text


def test_sources_picked_by_their_labels_get_no_verdict_there_either(printed):
    planted = make_planted(600, 30, n_features=12).domains
    noise = planted.source.assign(y=planted.source["y"].to_numpy()[::-1])
    app = open_page("relevance", Domains({"same": planted.source, "noise": noise}, planted.target))
    before = workspace_of(app).runs["relevance"].result
    assert before.table.loc["same", "verdict"] == "helps"

    settle(app.multiselect("ranking_choice").set_value(["same"]).run())
    settle(app.button("ranking_use").click().run())
    assert "optimistic" in words(app)
    text = printed(app)
    assert "optimistic" in text
    assert "Borrowing helps" not in text


def test_a_mended_source_gets_no_verdict_there_either(printed):
    app = open_page("conflicts", task="flipped_feature")
    settle(app.button("conflicts_use").click().run())
    space = workspace_of(app)
    space.discard()
    assert "optimistic" in words(turn_to(app, "relevance"))
    text = printed(app)
    assert "optimistic" in text
    assert "Borrowing helps" not in text

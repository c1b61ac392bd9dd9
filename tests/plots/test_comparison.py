"""The pictures show the results' own numbers, whatever state a result is in."""

import numpy as np
import pytest

from tests.evaluation.spies import Broken
from tfs_core import Domains, compare, gain_by_labels, make_planted, predict, rank_sources
from tfs_core.plots import comparison, relevance

MARKUP = "<b>x</b>"


@pytest.fixture(scope="module")
def domains():
    d, flipped = make_planted(80, 40)[0], make_planted(200, flipped_labels=1.0)[0]
    names = {0: "no", 1: MARKUP}
    frames = [
        frame.assign(y=frame["y"].map(names)) for frame in (d.source, flipped.source, d.target)
    ]
    return Domains({MARKUP: frames[0], "flipped": frames[1]}, frames[2], "y", positive=MARKUP)


def marks(figure):
    """By row name: each mark's value and the two ends of its line."""
    names = figure.layout.yaxis.ticktext
    return {
        names[row]: pytest.approx([x, x - below, x + above])
        for trace in figure.data
        if trace.type == "scatter" and trace.mode == "markers"
        for row, x, below, above in zip(
            trace.y, trace.x, trace.error_x.arrayminus, trace.error_x.array, strict=True
        )
    }


def test_each_interval_stands_beside_its_name_and_verdict(domains):
    methods = {"broken": Broken(), "pooled": "pooled", "blend": "blend"}
    result = compare(domains, methods, "nb", folds=2, repeats=1)
    figure, table = comparison.gains(result), result.table[["gain", "low", "high"]]
    assert marks(figure) == {
        "<b>Blend</b>": table.loc["blend"].tolist(),
        "Pooled": table.loc["pooled"].tolist(),
        "Naive Bayes alone": table.loc["nb alone"].tolist(),
    }
    beside = dict(zip(figure.layout.yaxis.ticktext, figure.layout.yaxis2.ticktext, strict=True))
    assert beside["broken"] == "failed"
    assert beside["Pooled"].endswith(result.table.loc["pooled", "verdict"])
    assert sum(comparison.weights(result).data[0].x) == pytest.approx(1)
    dots = np.concatenate([trace.x for trace in comparison.folds(result).data])
    assert sorted(dots) == sorted(result.folds.query("method != 'target_only'")["gain"])


def test_the_area_under_a_drawn_roc_is_the_auc(domains):
    result = compare(domains, ["pooled"], folds=4, repeats=1)
    areas = [np.trapezoid(trace.y, trace.x) for trace in comparison.roc(result).data]
    assert areas == pytest.approx(result.table["auc"].tolist(), abs=0.005)


def test_a_ranking_is_drawn_best_first(domains):
    ranking = rank_sources(domains, "nb")
    glance, figure = relevance.ranking_figures(ranking).values()
    ends = ["relatedness", "relatedness_low", "relatedness_high"]
    assert marks(glance)["flipped"] == ranking.table.loc[1, ends].tolist()
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;x&lt;/b&gt;", "flipped")
    assert marks(figure)["flipped"] == ranking.table.loc[1, ["gain", "low", "high"]].tolist()


@pytest.mark.parametrize("stop", [True, False])
def test_every_figure_is_drawn_also_of_stopped_work_and_keeps_names_as_text(domains, stop):
    quick = {"folds": 2, "repeats": 1, "progress": lambda _: stop}
    results = [
        (compare(domains, {MARKUP: "pooled"}, best_sources=1, **quick)),
        (gain_by_labels(domains, "pooled", draws=2, progress=quick["progress"])),
        rank_sources(domains, progress=quick["progress"]),
        (predict(domains, method="pooled", progress=quick["progress"])),
    ]
    drawn = [figure for result in results for figure in result.figures(domains).values()]
    assert len(drawn) == (6 if stop else 10)
    for figure in drawn:
        assert figure.layout.xaxis.title.text
        assert MARKUP not in str(figure.to_dict())


def test_files_of_one_family_are_told_apart_by_what_differs(domains):
    names = ["processed.cleveland.data", "processed.va.data"]
    renamed = domains.replace(source=dict(zip(names, domains.given_sources.values(), strict=True)))
    ranking = rank_sources(renamed, "nb")
    figure = ranking.figures(renamed)["Each source at a glance"]
    assert figure.layout.yaxis.ticktext == ("cleveland", "va")
    assert list(figure.data[-1].x) == [80, 200]

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tfs_core import (
    Domains,
    InputError,
    compare,
    gain_by_labels,
    make_planted,
    rank_sources,
    relevance,
    select_source,
)
from tfs_core.domains.domains import pick_sources
from tfs_core.evaluation.cross_validation import plan_folds
from tfs_core.evaluation.sources import _order_sources

QUICK = {"classifier": "nb", "folds": 5}


@pytest.fixture(scope="module")
def domains():
    def source(seed, **dials):
        return make_planted(200, seed=seed, n_features=20, **dials)[0].source

    sources = {
        "flipped": source(1, flipped_labels=1.0),
        "target_only": source(2),
        "moved": source(3, shifted_features=4, shift=4),
    }
    return Domains(sources, make_planted(n_features=20)[0].target, "y")


@pytest.fixture(scope="module")
def ranking(domains):
    return rank_sources(domains, "nb")


def test_the_ranking_finds_what_was_planted(ranking):
    table = ranking.table.set_index("source")
    assert table.index.tolist() == ["target_only", "moved", "flipped"]
    assert table.loc["flipped", "relation"] == "opposite"
    assert table["mmd2"].idxmax() == "moved"
    assert ranking.summary.startswith("target_only comes first")


def test_it_has_the_order_and_figures_of_relevance(domains, ranking):
    table, answer = ranking.table.set_index("source"), relevance(domains)
    same = ["relation", "relatedness", "gain", "verdict", "rows", "mmd2"]
    pd.testing.assert_frame_equal(table[same], answer.table[same])
    assert table["low"].tolist() == answer.table["gain_low"].tolist()
    assert ranking.summary.endswith(answer.advice)
    alone = domains.with_sources(["moved"])
    assert table.loc["moved", "share_kept"] == select_source(alone, "nb").share


def test_the_ranking_replays_and_can_be_stopped(domains, ranking):
    again = rank_sources(domains, **json.loads(json.dumps(ranking.settings)))
    pd.testing.assert_frame_equal(again.table, ranking.table)
    stopped = rank_sources(domains, progress=lambda step: step.done > 1)
    assert not stopped.finished
    assert set(stopped.table["verdict"]) == {"unfinished"}


def test_the_best_source_is_picked_in_every_fold_and_gets_a_verdict(domains):
    best = compare(
        domains.with_sources(["flipped", "target_only"]), "pooled", best_sources=1, **QUICK
    )
    assert best.source_shares == {"target_only": 1.0}
    alone = compare(domains.with_sources(["target_only"]), ["pooled"], **QUICK)
    pd.testing.assert_frame_equal(best.table, alone.table)
    assert not compare(domains, ["pooled"], best_sources=1, progress=lambda _: True).finished
    with pytest.raises(InputError, match="best_sources"):
        compare(domains, best_sources=0)


def test_held_out_labels_do_not_pick_the_sources(domains):
    problem, target = domains.problem, domains.problem.target
    held_out = plan_folds(problem, 2, 1, seed=0).numbers[0] == 0

    def order(flipped, hidden=held_out):
        changed = replace(target, y=np.where(flipped, 1 - target.y, target.y))
        shared = replace(problem, target=changed), domains.encoding
        return _order_sources(0, hidden, False, shared, None)["order"]

    assert order(held_out) == order(False) != order(~held_out)
    every = order(False, np.zeros(len(target), dtype=bool))
    assert [domains.source_names[n] for n in every] == relevance(domains).table.index.tolist()


def test_sources_picked_from_the_ranking_stay_optimistic_also_when_rebuilt(domains):
    picked = pick_sources(domains, ["target_only"])
    rebuilt = Domains(picked.given_sources, picked.given_target, **picked.options)
    assert compare(rebuilt, ["pooled"], **QUICK).table.loc["pooled", "verdict"] == "optimistic"
    assert "optimistic" in gain_by_labels(rebuilt, "pooled", sizes=[20], draws=2).notes[0]

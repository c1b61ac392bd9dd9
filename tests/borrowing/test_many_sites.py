"""Dozens of small sources, whose rules are turned away from the target's by known angles."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from benchmarks.sites import planted_sites
from tfs_core import relevance
from tfs_core.borrowing.agreement import Rules
from tfs_core.borrowing.examination import _better_left_out, assess
from tfs_core.borrowing.source_models import fit_sources
from tfs_core.plots.relevance import at_a_glance


def relatedness(d):
    rules = Rules.of(d.problem, fit_sources(d.problem, 0))
    return rules.relatedness(rules.sources.each).sort_index()


@pytest.mark.parametrize("kind", ["class", "number"])
def test_the_order_and_the_intervals_follow_the_truth(kind):
    truth, correlations, held = np.linspace(0, 1, 24), [], []
    for seed in range(3):
        table = relatedness(planted_sites(truth, (30, 120), kind, seed))
        correlations.append(spearmanr(table["relatedness"], truth).statistic)
        held.append(np.mean((table["low"] <= truth + 0.01) & (truth - 0.01 <= table["high"])))
    assert np.mean(correlations) > 0.7
    assert np.mean(held) > 0.85


def test_small_alike_sites_steady_one_another_and_an_opposite_one_still_stands_out():
    d = planted_sites([0.7] * 30 + [-1.0], (15, 25), "number", 0)
    pooled = relatedness(d)["relatedness"]
    singly = [relatedness(d.with_sources([name])).iloc[0, 0] for name in d.source_names[:12]]
    assert pooled[:12].std() < 0.7 * np.std(singly)
    assert pooled[:30].between(0, 0.97).all()
    assert pooled[:30].median() == pytest.approx(0.7, abs=0.2)
    assert pooled[30] < -0.5


def test_sound_sites_are_all_kept_and_all_drawn():
    result = relevance(planted_sites(np.linspace(0.6, 1, 8), (20, 60), "number", 1))
    assert not result.leave_out
    assert "Keep them all" in result.advice
    assert result.table["relatedness"].is_monotonic_decreasing
    many = result.table.loc[result.table.index.repeat(25)]
    assert sum(len(trace.y) for trace in at_a_glance(many).data if trace.type == "scatter") == 200


def test_far_sources_are_left_out_only_if_that_beats_keeping_all():
    found = assess(planted_sites([1.0, -1.0], (300, 301), "number", 0), 0)
    without = found.validation.held_out([0])
    assert _better_left_out(replace(found, helped=without)) == []
    worse = replace(without, predictions=without.predictions / 3, scored=without.scored / 3)
    assert _better_left_out(replace(found, helped=worse)) == [1]


def test_a_site_of_one_row_is_unclear_and_not_unrelated():
    d = planted_sites([1.0] * 6, (40, 60), "class", 0)
    sources = d.given_sources | {"tiny": planted_sites([1.0], (5, 6), "class", 1).source[:1]}
    assert relevance(d.replace(source=sources)).table.loc["tiny", "relation"] == "unclear"

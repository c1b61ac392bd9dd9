from itertools import count
from types import SimpleNamespace

import pytest

import tfs_core as tfs
from tfs_core.conformal import pace
from tfs_core.learners.registry import LEARNERS


@pytest.fixture
def a_millisecond_a_subset(monkeypatch):
    ticks = count()
    monkeypatch.setattr(pace, "time", SimpleNamespace(thread_time=lambda: next(ticks) / 1000))


@pytest.mark.parametrize("classifier", LEARNERS)
@pytest.mark.parametrize("n_features", [1, 4])
def test_a_small_table_is_timed_as_it_is(a_millisecond_a_subset, classifier, n_features):
    d = tfs.make_planted(60, 30, n_features=4).domains
    assert pace.seconds_per_subset(d, classifier, n_features) == pytest.approx(0.001)


def test_a_large_table_is_carried_forward_from_a_trial(a_millisecond_a_subset):
    d = tfs.make_planted(15_000, 5_000, n_features=2).domains
    assert pace.seconds_per_subset(d, "nb", 2) == pytest.approx(0.001 * 10**0.9)


def test_a_search_scores_no_more_subsets_than_there_are_or_its_limit():
    assert pace.usual_evaluations(3, 5, 5000) == 8
    assert pace.usual_evaluations(100, 5, 200) == 200

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from pages.server import cache
from pages.server.memory import MIB, Store, weigh
from pages.server.runs import Run
from pages.server.workspace import Visitors, Workspace
from tfs_core.catalogue.planted import make_planted


def test_a_store_forgets_the_least_recently_used():
    store = Store(budget=10)
    store.put("a", "A", 4)
    store.put("b", "B", 4)
    store.get("a")
    store.put("c", "C", 4)
    assert [store.get(key) for key in "abc"] == ["A", None, "C"]
    assert store.weight == 8


def test_weighing_follows_the_size_of_the_data_and_counts_it_once():
    domains = make_planted(20_000, 100, n_features=10).domains
    cells = 8 * 20_000 * 11
    assert cells < weigh(domains) < 6 * cells
    assert weigh([domains, domains]) < 1.01 * weigh(domains)


@pytest.mark.parametrize("dtype", ["str", object])
def test_text_weighs_what_it_takes_and_shared_text_counts_once(dtype):
    notes = pd.DataFrame({"note": [f"{n:06}" * 40 for n in range(5000)]}, dtype=dtype)
    taken = notes.memory_usage(deep=True).sum()
    assert weigh(notes) == pytest.approx(taken, rel=0.15)
    assert weigh([notes, notes.assign(number=0)]) < 1.25 * taken


def test_only_an_expired_workspace_is_erased():
    visitors = Visitors(expiry=60, budget=100 * MIB)
    old, recent = visitors.visit("old"), visitors.visit("recent")
    old.stash["upload"] = recent.stash["upload"] = b"rows"
    old.last_seen -= 61
    visitors.sweep()
    assert not old.stash
    assert not visitors.visit("old").stash
    assert visitors.visit("recent").stash == {"upload": b"rows"}


def test_past_the_budget_caches_go_first_then_the_longest_away():
    visitors = Visitors(expiry=60, budget=5 * MIB)
    for name in "ab":
        visitors.visit(name).stash["upload"] = np.zeros(2 * MIB, dtype=np.uint8)
    visitors.visit("b").cache.put("result", 1, 3 * MIB)
    visitors.sweep()
    assert len(visitors) == 2
    assert visitors.visit("b").cache.get("result") is None
    visitors.visit("c").stash["upload"] = np.zeros(2 * MIB, dtype=np.uint8)
    visitors.sweep()
    assert [bool(visitors.visit(name).stash) for name in "abc"] == [False, True, True]


def count_rows(domains):
    return [len(domains.source)]


def test_only_what_comes_from_samples_is_shared_between_visitors(monkeypatch):
    sample, own = (make_planted(30, 10, seed=seed).domains for seed in (71, 72))
    cache.mark_public(sample)
    answers = []
    for visitor in (Workspace(), Workspace()):
        monkeypatch.setattr(cache, "workspace", lambda visitor=visitor: visitor)
        answers.append((cache.cached(count_rows, sample), cache.cached(count_rows, own)))
    assert answers[0][0] is answers[1][0]
    assert answers[0][1] is not answers[1][1]
    assert cache.cached(count_rows, make_planted(30, 10, seed=72).domains) is answers[1][1]


def first_rows(domains):
    return domains.source.head(), "a note"


def widths(*frames):
    return [frame.shape[1] for frame in frames]


def test_what_is_made_from_a_shared_result_is_shared_unless_own_data_joins_it(monkeypatch):
    sample, own = (make_planted(30, 10, seed=seed).domains for seed in (71, 72))
    cache.mark_public(sample)
    monkeypatch.setattr(cache, "workspace", Workspace)
    public, answers = cache.cached(first_rows, sample)[0], []
    for visitor in (Workspace(), Workspace()):
        monkeypatch.setattr(cache, "workspace", lambda visitor=visitor: visitor)
        given = [(public,), (public, own.source), (own.source,)]
        answers.append([cache.cached(widths, *frames) for frames in given])
    assert [one is other for one, other in zip(*answers, strict=True)] == [True, False, False]


def test_a_figure_neither_weighs_nor_outlives_its_result(monkeypatch):
    visitor = Workspace()
    monkeypatch.setattr(cache, "workspace", lambda: visitor)
    for width in range(1, 20):
        # Each is freed at once, so the next tends to get its id.
        assert cache.cached(widths, pd.DataFrame(np.zeros((100_000, width)))) == [width]
    assert visitor.cache.weight < MIB


def test_the_cache_has_room_for_what_is_made_of_a_large_result():
    visitor, domains = Workspace(), make_planted(30, 10).domains
    visitor.record("pass", Run(np.empty(50 * MIB, dtype=np.uint8), domains, {}), "tab")
    for key in ("sweep", "cut"):
        visitor.cache.put(key, key, 60 * MIB)
    assert visitor.cache.get("sweep") == "sweep"


def slowly_made(name):
    time.sleep(0.05)
    return [name]


def test_visitors_who_ask_at_once_get_one_answer():
    with ThreadPoolExecutor(4) as visitors:
        answers = list(visitors.map(lambda _: cache.shared(slowly_made, "figure"), range(4)))
    assert len({id(answer) for answer in answers}) == 1


def test_one_changed_cell_is_another_key():
    values = np.zeros(1_000_000)
    assert cache.shared(np.max, values) == 0
    values[777_777] = 1
    assert cache.shared(np.max, values) == 1


def test_a_closure_is_refused_because_its_inputs_are_hidden():
    hidden = 1
    with pytest.raises(TypeError, match="plain function"):
        cache.shared(lambda: hidden)

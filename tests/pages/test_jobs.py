import threading
import time

import pytest

from pages.server import jobs
from pages.server.jobs import Pool
from pages.server.workspace import Workspace
from tfs_core.errors import InputError
from tfs_core.progress import should_stop


@pytest.fixture
def pool(monkeypatch):
    """One worker, whose turn ends at every step."""
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    made = Pool(workers=1, patience=60)
    yield made
    for job in made.jobs:
        made.stop(job)


def endless(on_step=lambda: None):
    def work(progress):
        steps = 0
        while not should_stop(progress, "Working", steps, None, lambda: "so far"):
            on_step()
            steps += 1
            time.sleep(0.001)
        return steps

    return work


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_stop_keeps_the_best_so_far(pool):
    job = pool.submit(Workspace(), endless())
    until(lambda: job.done >= 3)
    assert job.snapshot == "so far"
    pool.stop(job)
    assert job.ended.wait(30)
    assert job.result >= 3
    assert not pool.jobs


def test_a_short_job_does_not_wait_for_a_long_one(pool):
    long = pool.submit(Workspace(), endless())
    until(lambda: long.done)
    short = pool.submit(Workspace(), lambda progress: "done")
    assert short.ended.wait(30)
    assert (short.result, long.active) == ("done", True)


def test_visitors_get_equal_turns_however_many_jobs_they_have(pool):
    turns, greedy, modest = [], Workspace(), Workspace()
    started = [pool.submit(greedy, endless(lambda: turns.append("greedy"))) for _ in range(2)]
    started.append(pool.submit(modest, endless(lambda: turns.append("modest"))))
    until(lambda: all(job.done for job in started))
    first, before = len(turns), [job.done for job in started]
    until(lambda: len(turns) > first + 100)
    assert turns[first : first + 100].count("modest") == 50
    assert all(job.done > done + 10 for job, done in zip(started, before, strict=True))


def test_no_more_compute_than_there_are_workers_and_few_begin(pool):
    alone, clashes = threading.Lock(), []

    def step():
        if alone.acquire(blocking=False):
            time.sleep(0.001)
            alone.release()
        else:
            clashes.append(True)

    submitted = [pool.submit(Workspace(), endless(step)) for _ in range(pool.max_started + 2)]
    until(lambda: sum(job.done for job in submitted) > 100)
    assert not clashes
    begun = [job for job in submitted if job.started]
    assert len(begun) == pool.max_started
    assert pool.submit(Workspace(), lambda progress: 1, brief=True).ended.wait(30)
    for job in begun:
        pool.stop(job)
    until(lambda: all(job.done for job in submitted if job not in begun))


def test_an_abandoned_job_ends(pool):
    gone, here = Workspace(), Workspace()
    left, watched = pool.submit(gone, endless()), pool.submit(here, endless())
    until(lambda: left.done)
    gone.last_seen -= 61
    assert left.ended.wait(30)
    assert left.abandoned
    assert left.result > 0
    assert watched.active


def test_a_visitor_has_only_so_many_jobs(pool):
    visitor = Workspace()
    for _ in range(jobs.JOBS_PER_VISITOR):
        pool.submit(visitor, endless())
    with pytest.raises(InputError, match="stop one"):
        pool.submit(visitor, endless())


@pytest.mark.parametrize(
    ("error", "sentence"),
    [(InputError("Too few rows."), "Too few rows."), (KeyError("secret"), "fault of ours")],
)
def test_a_failure_is_a_sentence_and_frees_the_worker(pool, error, sentence):
    def fail(progress):
        raise error

    job = pool.submit(Workspace(), fail)
    assert job.ended.wait(30)
    assert sentence in job.error
    assert "secret" not in job.error
    assert pool.submit(Workspace(), lambda progress: 1).ended.wait(30)


def rests(job):
    """Wait until the job makes no more steps."""
    done = None
    while done != job.done:
        done = job.done
        assert done < 2000, "it goes on"
        time.sleep(0.05)
    return done


def test_a_job_stands_aside_for_a_page_but_does_not_starve(pool, monkeypatch):
    monkeypatch.setattr(jobs, "STARVED_SECONDS", 60)
    job = pool.submit(Workspace(), endless())
    until(lambda: job.done)
    with pool.drawing():
        with pool.drawing():
            rests(job)
        done = rests(job)
        monkeypatch.setattr(jobs, "STARVED_SECONDS", 0.01)
        until(lambda: job.done > done)
        monkeypatch.setattr(jobs, "STARVED_SECONDS", 60)
        done = rests(job)
    until(lambda: job.done > done + 10)


def test_long_work_stands_aside_for_brief_and_that_for_what_a_page_awaits(pool, monkeypatch):
    monkeypatch.setattr(jobs, "STARVED_SECONDS", 60)
    long = pool.submit(Workspace(), endless())
    until(lambda: long.done)
    brief = pool.submit(Workspace(), endless(), brief=True)
    until(lambda: brief.done)
    done, seen = long.done, set()

    def work(progress):
        for step in range(20):
            should_stop(progress, "Working", step, None)
            seen.add(brief.done)

    with pool.drawing():
        awaited = pool.submit(Workspace(), work, brief=True)
        pool.wait(awaited, 30)
    assert (awaited.active, len(seen), long.done) == (False, 1, done)
    pool.stop(brief)
    until(lambda: long.done > done)


def test_of_jobs_that_are_the_same_one_works_at_a_time(pool):
    first = pool.submit(Workspace(), endless(), same_as="cut")
    until(lambda: first.done)
    twin, other = (pool.submit(Workspace(), endless(), same_as=key) for key in ("cut", "shift"))
    until(lambda: other.done > 10)
    assert not twin.started
    pool.stop(first)
    until(lambda: twin.done)

"""The same table from one process, several, a cluster, and a run that was killed."""

import socket
import subprocess
import sys
import warnings

import distributed
import pandas as pd
import psutil
import pytest

from tfs_core import InputError, compare, make_planted

SETTINGS = {"methods": ["pooled", "source_only"], "folds": 5, "repeats": 4}


@pytest.fixture(scope="module")
def domains():
    return make_planted(80, 40, flipped_labels=0.2)[0]


@pytest.fixture(scope="module")
def expected(domains):
    return compare(domains, **SETTINGS).table


def assert_same(result, expected):
    pd.testing.assert_frame_equal(result.table, expected, check_exact=True)


def test_two_processes_give_the_same_table_and_can_be_stopped(domains, expected):
    assert_same(compare(domains, n_jobs=2, **SETTINGS), expected)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        stopped = compare(domains, n_jobs=2, progress=lambda step: step.done >= 2, **SETTINGS)
    assert not stopped.finished


def test_a_cluster_gives_the_same_table_also_when_a_worker_dies(domains, expected):
    local = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with local:
        address = local.scheduler_address
        assert_same(compare(domains, scheduler=address, **SETTINGS), expected)

        killed = []

        def kill_the_worker_with_the_data(step):
            if step.done and not killed:
                workers = local.scheduler.workers.values()
                name = max(workers, key=lambda worker: worker.nbytes).name
                killed.append(psutil.Process(local.workers[name].pid))
                killed[0].kill()

        longer = SETTINGS | {"repeats": 10}
        result = compare(
            domains, scheduler=address, progress=kill_the_worker_with_the_data, **longer
        )
        killed[0].wait(10)
    assert_same(result, compare(domains, **longer).table)


def test_a_scheduler_that_does_not_answer_is_named(domains, monkeypatch):
    monkeypatch.setattr("tfs_core.running.runner._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            compare(domains, scheduler=f"127.0.0.1:{deaf.getsockname()[1]}", **SETTINGS)


def test_a_killed_run_goes_on_from_its_finished_folds(domains, expected, tmp_path):
    script = f"""
import psutil, tfs_core as tfs
domains = tfs.make_planted(80, 40, flipped_labels=0.2)[0]
die = lambda step: step.done == 25 and psutil.Process().kill()
tfs.compare(domains, resume={str(tmp_path)!r}, progress=die, **{SETTINGS!r})
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode != 0
    steps = []
    result = compare(domains, resume=tmp_path, progress=steps.append, **SETTINGS)
    assert steps[0].done == 25
    assert_same(result, expected)

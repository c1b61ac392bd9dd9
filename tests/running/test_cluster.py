"""Clusters that lack workers or lose them, on this machine's loopback."""

import os
from functools import partial

import dask
import distributed
import pytest

from tfs_core import InputError
from tfs_core.running.runner import Runner
from tfs_core.running.units import Unit

LOCAL = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


def test_a_scheduler_without_workers_says_so(monkeypatch):
    with distributed.LocalCluster(n_workers=0, **LOCAL) as local:
        monkeypatch.setattr("tfs_core.running.runner._CONNECT_SECONDS", 2)
        with pytest.raises(InputError, match="has no workers"):
            Runner(scheduler=local.scheduler_address).run([Unit(0, lambda *_: {})], None, "Test")


def test_only_the_unit_that_kills_its_worker_is_blamed():
    def work(number, shared, progress):
        return {"number": number} if number else os._exit(1)

    units = [Unit(number, partial(work, number)) for number in range(4)]
    scheduler = {"allowed-failures": 0, "worker-saturation": "inf"}
    with (
        dask.config.set({f"distributed.scheduler.{k}": v for k, v in scheduler.items()}),
        distributed.LocalCluster(n_workers=1, **LOCAL) as local,
    ):
        killer, *others = Runner(scheduler=local.scheduler_address).run(units, None, "Test")
    assert "died" in killer.error
    assert [attempt.record for attempt in others] == [{"number": n} for n in (1, 2, 3)]

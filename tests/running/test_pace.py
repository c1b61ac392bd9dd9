"""On a clock that the work itself advances."""

import runpy
import sys
import time

import numba
import pytest

from tfs_core.progress import should_stop
from tfs_core.running import pace


@pytest.mark.parametrize("total", [100, None])
def test_a_short_trial_is_carried_forward_without_the_compiling(monkeypatch, total):
    now = [0.0]
    monkeypatch.setattr(pace, "clock", lambda: now[0])

    def work(progress):
        now[0] += 3 if now[0] else 63
        for step in range(1, 101):
            now[0] += 1
            if should_stop(progress, "", step, total):
                return

    assert pace.measure_pace(work) == pace.Pace(fixed=3, step=1, steps=total)
    assert now[0] == 60 + 2 * 5


def test_windows_gets_a_clock_that_sees_a_millisecond(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert runpy.run_path(pace.__file__)["clock"] is time.perf_counter


def test_a_try_that_compiles_does_not_count(monkeypatch):
    now, tries = [0.0], iter([(9.0, False), (5.0, True), (0.5, False)])
    monkeypatch.setattr(pace, "clock", lambda: now[0])

    def work(_):
        seconds, compiles = next(tries)
        now[0] += seconds
        if compiles:
            numba.njit(lambda: 0)()

    assert pace.measure_pace(work).seconds(1) == 0.5

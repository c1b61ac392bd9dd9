"""Time estimates, on a clock that the work itself advances."""

from types import SimpleNamespace

import pytest

from tests.evaluation.spies import Broken
from tfs_core import make_planted
from tfs_core.evaluation import planning
from tfs_core.methods.baselines import Pooled

CLOCK = [0.0]


class Slow(Pooled):
    """A hundred steps of a second each, after a minute of compiling the first time."""

    def _transfer(self, prepared, learner, progress):
        CLOCK[0] += 0 if CLOCK[0] else 60
        for step in range(1, 101):
            CLOCK[0] += 1
            if progress(SimpleNamespace(done=step, total=100)):
                break
        return super()._transfer(prepared, learner, progress)


def test_a_short_trial_is_carried_forward_without_the_compiling(monkeypatch):
    monkeypatch.setattr(planning, "time", SimpleNamespace(thread_time=lambda: CLOCK[0]))
    methods = {"slow": Slow(), "broken": Broken()}
    found = planning.estimate_seconds(make_planted(40, 30)[0], methods, folds=5, repeats=3)
    assert found.loc["slow", "seconds"] == pytest.approx(100 * 15)
    assert CLOCK[0] == 60 + 2 * 2
    assert found.loc["broken"].tolist() == [0, "RuntimeError: out of luck"]

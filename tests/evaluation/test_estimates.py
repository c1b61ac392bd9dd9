"""Estimates, with every trial's pace fixed so that nothing is timed."""

import gc
import subprocess
import sys

import pytest

import tfs_core as tfs
from tests.evaluation.spies import Broken
from tfs_core.cli import main
from tfs_core.evaluation import estimates
from tfs_core.evaluation.estimates import estimate_seconds
from tfs_core.running.pace import Pace


def planted(n_source, n_target, width):
    return tfs.make_planted(n_source, n_target, n_features=width).domains


def paced(monkeypatch, step_seconds, steps=1):
    """Every trial takes `step_seconds(its rows)` a step. Returns the rows of the trials made."""
    trials = []

    def pace(work):
        problem = work.args[0].problem
        trials.append(len(problem.source) + len(problem.target))
        return Pace(0.0, step_seconds(trials[-1]), steps)

    monkeypatch.setattr(estimates, "measure_pace", pace)
    return trials


def test_a_small_table_is_tried_whole_and_once(monkeypatch):
    trials, d = paced(monkeypatch, lambda _: 0.5, steps=200), planted(60, 30, 3)
    assert [estimate_seconds(tfs.run_wrapper, d) for _ in range(2)] == [100, 100]
    assert trials == [90]


@pytest.mark.parametrize("power", [0, 1, 1.9])
def test_the_growth_between_two_samples_is_carried_on_to_all_rows(monkeypatch, power):
    trials = paced(monkeypatch, lambda rows: (rows / 1000) ** power)
    seconds = estimate_seconds(tfs.run_wrapper, planted(15_000, 5_000, 2))
    assert seconds == pytest.approx(20**power)
    assert trials == [1000, 4000]


def test_a_comparison_fits_each_method_but_auto_in_every_fold(monkeypatch):
    paced(monkeypatch, lambda _: 100.0)
    seconds = estimate_seconds(tfs.compare, planted(60, 30, 3), folds=5, repeats=3)
    assert seconds == pytest.approx(3 * 15 * 100 * 1.5, abs=1), "half as much again, for placebos"


class TestCommands:
    @pytest.fixture
    def told(self, tmp_path, capsys, monkeypatch):
        """What a command on a tall table has said when its search begins."""
        d = planted(6000, 100, 20)
        paced(monkeypatch, lambda _: 1.0, steps=7200)
        d.source.to_csv(source := tmp_path / "old.csv", index=False)
        d.target.to_csv(target := tmp_path / "new.csv", index=False)

        def refuse(*_):
            raise tfs.InputError("It began.")

        def run(*arguments):
            with pytest.raises(SystemExit):
                main([*arguments, "--source", str(source), "--target", str(target), "--label", "y"])
            before, began, _ = capsys.readouterr().err.partition("tfs: It began")
            assert began
            return before

        monkeypatch.setattr("tfs_core.conformal.wrapper.check_domains", refuse)
        monkeypatch.chdir(tmp_path)
        return run

    def test_past_an_hour_a_quicker_choice_is_named(self, told):
        thresholds = gc.get_threshold()
        start, whole, quicker = told(
            "wrapper", "--classifier", "svm", "--patience", "20", "--exact-search"
        ).splitlines()
        assert "Reading and timing a trial: about 3 seconds" in start
        assert "about 2 hours on one core" in whole
        assert "--classifier nb" in quicker
        assert gc.get_threshold() == thresholds

    def test_a_terminal_loses_the_opening_line_before_the_estimate(self, told, monkeypatch):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        _, opening, blank, estimate = told("wrapper").split("\r")[:4]
        assert opening.startswith("Reading and timing")
        assert blank == " " * len(opening)
        assert estimate.startswith("Note: This should take")


def test_an_estimate_does_not_wait_for_scikit_learn():
    code = (
        "import sys, tfs_core.evaluation.estimates, tfs_core.shift.features\n"
        "assert not {'sklearn', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_real_trials_give_a_time_and_a_failing_method_none():
    d = planted(60, 30, 4)
    for analysis in (tfs.select_source, tfs.run_wrapper, tfs.run_swarm, tfs.predict):
        assert estimate_seconds(analysis, d) > 0
    seconds = estimates.method_seconds(d, {"pooled": "pooled", "broken": Broken()}, "nb")
    assert seconds["pooled"] > seconds["broken"] == 0

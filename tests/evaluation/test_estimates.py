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


@pytest.fixture
def a_second_a_step(monkeypatch):
    monkeypatch.setattr(estimates, "measure_pace", lambda _: Pace(0.0, 1.0, 1))


@pytest.mark.usefixtures("a_second_a_step")
class TestCarryingForward:
    def test_a_search_scores_no_more_subsets_than_there_are_or_its_limit(self):
        assert estimate_seconds(tfs.run_wrapper, planted(60, 30, 3)) == 8
        assert estimate_seconds(tfs.run_wrapper, planted(60, 30, 40), max_evaluations=200) == 200

    def test_rows_count_by_the_learners_growth_and_a_sample_by_its_own(self):
        d, settings = planted(15_000, 5_000, 2), {"classifier": "svm", "max_evaluations": 1}
        settings["exact"] = True
        assert estimate_seconds(tfs.run_wrapper, d, **settings) == pytest.approx(4 * 10**1.9)
        half = estimate_seconds(tfs.run_wrapper, d, max_rows=10_000, **settings)
        assert half == pytest.approx(5**1.9), "the folds still share a kernel matrix"
        assert estimate_seconds(tfs.run_wrapper, d, max_rows=2000, **settings) == 1

    def test_a_comparison_fits_each_method_and_the_baseline_in_every_fold(self):
        seconds = estimate_seconds(tfs.compare, planted(60, 30, 3), folds=5, repeats=3)
        assert seconds == 3 * 15 * 1.5, "half as much again, for placebos"


@pytest.mark.usefixtures("a_second_a_step")
class TestCommands:
    @pytest.fixture
    def told(self, tmp_path, capsys, monkeypatch):
        """What a command on a tall table has said when its search begins."""
        d = planted(6000, 100, 20)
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
        assert "With --" in quicker
        assert gc.get_threshold() == thresholds

    def test_a_terminal_loses_the_opening_line_before_the_estimate(self, told, monkeypatch):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        _, opening, blank, estimate = told("wrapper").split("\r")[:4]
        assert opening.startswith("Reading and timing")
        assert blank == " " * len(opening)
        assert estimate.startswith("Note: This should take")


def test_an_estimate_does_not_wait_for_scikit_learn():
    code = (
        "import sys, tfs_core.evaluation.shortcuts, tfs_core.shift.features\n"
        "assert not {'sklearn', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_real_trials_give_a_time_and_a_failing_method_none():
    d = planted(60, 30, 4)
    for analysis in (tfs.select_source, tfs.run_wrapper, tfs.run_swarm, tfs.predict):
        assert estimate_seconds(analysis, d) > 0
    assert estimates.fit_seconds(d, "pooled", "nb") > 0
    assert estimates.fit_seconds(d, Broken(), "nb") == 0

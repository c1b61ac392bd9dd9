"""Estimates, with every trial's pace fixed so that nothing is timed."""

import threading

import pytest

import tfs_core as tfs
from tests.evaluation.spies import Broken
from tfs_core.cli import main, terminal
from tfs_core.cli.terminal import tell
from tfs_core.evaluation import estimates
from tfs_core.evaluation.estimates import estimate_seconds
from tfs_core.evaluation.shortcuts import swarm_start, wrapper_start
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
        assert estimate_seconds(tfs.run_wrapper, d, **settings) == pytest.approx(10**1.9)
        assert estimate_seconds(tfs.run_wrapper, d, max_rows=2000, **settings) == 1

    def test_a_comparison_fits_each_method_and_the_baseline_in_every_fold(self):
        seconds = estimate_seconds(tfs.compare, planted(60, 30, 3), folds=5, repeats=3)
        assert seconds == 3 * 15 * 1.5, "half as much again, for placebos"

    def test_past_an_hour_a_command_names_a_quicker_choice(self, tmp_path, capsys, monkeypatch):
        d = planted(6000, 100, 20)
        d.source.to_csv(source := tmp_path / "old.csv", index=False)
        d.target.to_csv(target := tmp_path / "new.csv", index=False)

        said = threading.Event()
        monkeypatch.setattr(terminal, "tell", lambda notes: (tell(notes), said.set()))

        def refuse(*_):
            assert said.wait(60)
            raise tfs.InputError("It began.")

        monkeypatch.setattr("tfs_core.conformal.wrapper.check_domains", refuse)
        files = ["--source", str(source), "--target", str(target), "--label", "y"]
        with pytest.raises(SystemExit):
            main(["wrapper", *files, "--classifier", "svm", "--patience", "20"])
        told = capsys.readouterr().err
        assert told.index("about 2 hours on one core") < told.index("It began")
        assert "With --max-rows 3000" in told


def test_real_trials_give_a_time_and_a_failing_method_none():
    d = planted(60, 30, 4)
    for analysis in (tfs.select_source, tfs.run_wrapper, tfs.run_swarm, tfs.predict):
        assert estimate_seconds(analysis, d) > 0
    assert estimates.fit_seconds(d, "pooled", "nb") > 0
    assert estimates.fit_seconds(d, Broken(), "nb") == 0


def test_only_large_tables_start_from_other_settings():
    usual, tall, wide = planted(1500, 150, 20), planted(4000, 150, 20), planted(1500, 150, 200)
    assert wrapper_start(usual, "svm") == swarm_start(usual) == wrapper_start(tall, "nb") == {}
    assert wrapper_start(tall, "svm") == {"max_rows": 3000}
    assert wrapper_start(wide, "nb")["direction"] == "forward"
    assert swarm_start(wide) == {"max_rows": 500}

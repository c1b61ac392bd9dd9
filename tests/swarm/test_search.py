import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.swarm import plain
from tfs_core import Domains, InputError, run_swarm, survey_swarms, swarm_fitness
from tfs_core.catalogue.planted import make_planted
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.registry import FITNESSES
from tfs_core.swarm.search import search_swarm

D = plain.clouds()[0]
SHORT = {"max_iterations": 15, "particles": 10}


@pytest.mark.parametrize("name", FITNESSES)
def test_on_few_features_it_finds_the_best_of_all_subsets(name):
    d = plain.clouds(n_features=6)[0]
    subsets = np.array([bits for bits in product([False, True], repeat=6) if any(bits)])
    values = swarm_fitness(d, name)(subsets)
    result = run_swarm(d, name, patience=40)
    assert result.fitness == values.min()
    assert swarm_fitness(d, name)([np.isin(d.features, result.features)]) == result.fitness


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["knn", "nb", "svm"])
def test_a_classifier_drops_the_flipped_feature_and_keeps_the_sound_ones(name, seed):
    d, truth = make_planted(150, 300, n_features=6, separation=2, mirrored_features=1, seed=seed)
    chosen = set(run_swarm(d, name, seed=seed, patience=20).features)
    assert chosen & set(truth.informative) == set(truth.informative) - set(truth.mirrored)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["f1", "f2", "f3"])
def test_a_measure_drops_the_shifted_features_without_any_target_label(name, seed):
    d, truth = make_planted(100, 100, shifted_features=2, seed=seed)
    blind = Domains(d.source, d.target.assign(y=np.nan), label="y")
    chosen = set(run_swarm(blind, name, (0.1, 0, 0.9), 0.75, seed=seed, patience=20).features)
    assert chosen == set(d.features) - set(truth.shifted)


@pytest.mark.parametrize("name", FITNESSES)
def test_a_target_weight_of_0_reads_no_target_label_and_any_other_needs_them(name):
    blind = Domains(D.source, D.target.drop(columns="y"), label="y")
    first, second = (run_swarm(d, name, (0.5, 0, 0.5), **SHORT) for d in (D, blind))
    assert first.features == second.features
    assert first.fitness == pytest.approx(second.fitness, abs=1e-6)
    with pytest.raises(InputError, match="weight of 0"):
        run_swarm(blind, name, preset="gas")
    assert "target" not in run_swarm(blind, name, **SHORT).terms


def test_the_history_and_the_replay_tell_one_story():
    result = run_swarm(D, "nb", (0.2, 0.5, 0.3), max_iterations=400, patience=400, particles=6)
    history, fitness = result.history, swarm_fitness(D, "nb", (0.2, 0.5, 0.3))
    assert list(history["iteration"]) == list(range(1, 401))
    assert history["best"].is_monotonic_decreasing
    assert history[["source", "target", "mmd"]].sum(axis=1).tolist() == pytest.approx(
        history["best"].tolist()
    )
    assert len(result.replay_iterations) <= 100
    assert result.replay_iterations[[0, -1]].tolist() == [1, 400]
    for frame, iteration in enumerate(result.replay_iterations):
        then = history.iloc[iteration - 1]
        assert fitness(result.particles_at(frame)).mean() == then["mean"]
        assert fitness([result.best_at(frame)]) == then["best"]
        assert len(result.features_at(frame)) == then["n_features"]
    assert result.table.query("selected")["feature"].tolist() == result.features
    assert "limit of 400" in result.summary


def test_the_settings_alone_decide_the_result():
    first = run_swarm(D, "knn", (1, 1, 1), seed=3, mmd_rows=40, **SHORT)
    settings = json.loads(json.dumps(first.settings))
    shuffled = Domains(D.source.sample(frac=1, random_state=0), D.target)
    for again in (run_swarm(D, **settings, n_jobs=2), run_swarm(shuffled, **settings)):
        pd.testing.assert_frame_equal(again.history, first.history)
    assert not run_swarm(D, **settings | {"seed": 4}).history.equals(first.history)


@pytest.mark.parametrize("name", ["f2", "knn"])
def test_a_pruned_search_takes_the_same_path(name):
    d = make_planted(100, 400, n_features=30, separation=2.5, shifted_features=9).domains
    options = SwarmOptions.of(
        d.problem, name, weights=(0.3, 0.6, 0.1), max_iterations=30, particles=20
    )
    full, pruned = (search_swarm(d.problem, options, pruned=way) for way in (False, True))
    assert np.array_equal(full.replay_bits, pruned.replay_bits)
    assert full.history["best"].equals(pruned.history["best"])
    assert pruned.history["mean"].sum() < full.history["mean"].sum()


def test_a_stop_keeps_the_best_so_far():
    snapshots = []

    def stop_at_five(step):
        snapshots.append(step.snapshot())
        return step.done == 5

    stopped, whole = run_swarm(D, "nb", progress=stop_at_five), run_swarm(D, "nb", max_iterations=5)
    assert (stopped.finished, whole.finished) == (False, True)
    assert stopped.features == whole.features
    assert [len(snapshot.history) for snapshot in snapshots] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(("share", "size"), [(0, 1), (0.25, 3), (0.7, 9), (1, 12)])
def test_the_floor_holds_and_a_constant_feature_is_never_selected(share, size):
    d = Domains(D.source.assign(flat=0.1), D.target.assign(flat=0.1), label="y")
    result = run_swarm(d, "f2", (1, 1, 0), share, patience=30)
    assert len(result.features) == size
    assert "flat" not in result.candidates


def test_the_presets_are_the_papers():
    for arguments, weights, floor in (
        ({"fitness": "f3", "preset": "gas"}, [0.05, 0.15, 0.6], 0.25),
        ({"fitness": "svm", "preset": "gas"}, [0.1, 0.9, 0], 0.25),
        ({"fitness": "f2", "preset": "tox171"}, [0.025, 0.025, 0.95], 0.2),
    ):
        settings = run_swarm(D, **arguments, **SHORT).settings
        assert (settings["weights"], settings["min_features"]) == (weights, floor)
        assert (settings["pulls"], settings["max_rows"]) == ([0.1154, 0.4423, 0.4423], 4000)


@pytest.mark.parametrize("name", ["knn", "nb", "f1"])
def test_by_default_it_finds_the_few_sound_features_of_a_wide_table(name):
    d, truth = make_planted(600, 150, n_features=150, flipped_labels=0.1, mirrored_features=1)
    chosen = set(run_swarm(d, name, patience=10).features)
    assert chosen & set(truth.informative) == set(truth.informative) - set(truth.mirrored)
    assert len(chosen) <= 6


def test_a_clear_gain_overrules_the_prior():
    X = np.random.default_rng(0).normal(size=(600, 6))
    rows = pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] * X[:, 1] > 0)
    assert run_swarm(Domains(rows[:400], rows[400:], label="y")).features == ["x0", "x1"]


@pytest.mark.parametrize(
    "bad",
    [
        {"fitness": "f4"},
        {"weights": (1, 1)},
        {"weights": (0, 0, 0)},
        {"weights": (1, -1, 1)},
        {"weights": (1, np.nan, 1)},
        {"min_features": 25},
        {"gamma": 0},
        {"mmd_rows": 1},
        {"preset": "wine"},
        {"seed": -1},
        {"n_jobs": 0},
    ],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        run_swarm(D, **bad)


def test_a_survey_counts_what_the_single_searches_select():
    survey = survey_swarms(D, ["nb", "f1"], runs=2, seed=5, **SHORT)
    for name in ("nb", "f1"):
        picks = [np.isin(D.features, run_swarm(D, name, seed=s, **SHORT).features) for s in (5, 6)]
        assert survey.frequency.loc[list(D.features), name].tolist() == list(np.mean(picks, axis=0))
    assert survey_swarms(D, **survey.settings).frequency.equals(survey.frequency)


@pytest.mark.parametrize("kept", [0, 1])
def test_a_stopped_survey_keeps_its_finished_searches(kept):
    survey = survey_swarms(D, ["nb"], progress=lambda step: step.done == kept, **SHORT)
    assert (len(survey.table), survey.finished) == (kept, False)
    assert ["Stopped before", "in 1 search."][kept] in survey.summary


def test_f2_keeps_the_useful_features_however_many_labels_there_are():
    d, truth = make_planted(1500, 1500, n_features=20, flipped_labels=0.2)
    assert run_swarm(d, "f2").features == list(truth.informative)

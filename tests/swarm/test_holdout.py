from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from tests.swarm import plain
from tfs_core import Domains, InputError, evaluate_swarm, load_task
from tfs_core.catalogue.planted import make_planted
from tfs_core.swarm import experiments
from tfs_core.swarm.experiments import hold_out_once, run_seed, split_domains
from tfs_core.swarm.options import SwarmOptions

D = plain.clouds(120, 90)[0]
SHORT = {"max_iterations": 10, "particles": 10}


def test_each_domain_is_split_70_30_by_class():
    selecting, train, test, _ = split_domains(D.problem, 0)
    for seen, unseen, each in ((selecting.source, train, 40), (selecting.target, test, 30)):
        assert np.bincount(unseen.y).tolist() == [0.3 * each] * 3
        assert sorted([*seen.positions, *unseen.positions]) == list(range(3 * each))


def test_no_group_is_on_two_sides():
    d = Domains(
        D.source.assign(patient=np.arange(120) // 3 + 20),
        D.target.assign(patient=np.arange(90) // 3),
        label="y",
        group="patient",
    )
    selecting, train, test, _ = split_domains(d.problem, 0)
    assert not set(test.groups) & {
        *selecting.source.groups,
        *selecting.target.groups,
        *train.groups,
    }
    assert not set(train.groups) & set(selecting.source.groups)


def test_with_a_time_nothing_is_learned_from_the_future():
    shuffled = (rows.sample(frac=1, random_state=0) for rows in (D.source, D.target))
    d = Domains(*(rows.assign(day=range(len(rows))) for rows in shuffled), "y", time="day")
    selecting, train, test, _ = split_domains(d.problem, 0)
    seen = np.concatenate([selecting.source.times, selecting.target.times, train.times])
    assert seen.max() <= test.times.min()
    assert "latest target rows by 'day'" in evaluate_swarm(d, "nb", **SHORT).notes[0]


def test_the_accuracies_match_scikit_learn():
    result = evaluate_swarm(D, "nb", seed=2, **SHORT)
    selecting, train, test, _ = split_domains(D.problem, run_seed(2, 0))
    span = np.ptp(np.vstack([selecting.source.X, selecting.target.X]), axis=0)
    for subset, names in (("swarm", result.selections[0]), ("all features", D.features)):
        kept = np.isin(D.features, names)
        assert result.table.loc[subset, "share_of_features"] == kept.mean()
        for name, model in (("knn", KNeighborsClassifier(1)), ("svm", SVC(kernel="linear"))):
            model.fit((train.X / span)[:, kept], train.y)
            right = model.score((test.X / span)[:, kept], test.y)
            assert result.table.loc[subset, name] == pytest.approx(right)
    shares = result.table["share_of_features"]
    assert shares["random subset"] == pytest.approx(shares["swarm"])


@pytest.mark.parametrize("name", ["f2", "knn"])
def test_held_out_rows_change_nothing_that_is_selected(name, monkeypatch):
    options = SwarmOptions.of(D.problem, name, **SHORT)
    honest = hold_out_once(D.problem, options, 0)
    target = D.problem.target
    hidden = np.isin(target.positions, split_domains(D.problem, 0)[2].positions)
    share = experiments.stratified_share
    # The split follows the labels, so it is held fixed while they change.
    monkeypatch.setattr(
        experiments,
        "stratified_share",
        lambda y, *rest: hidden if len(y) == 90 else share(y, *rest),
    )
    X, y = np.where(hidden[:, None], 50 * target.X, target.X), np.where(hidden, 0, target.y)
    spoilt = hold_out_once(replace(D.problem, target=replace(target, X=X, y=y)), options, 0)
    assert spoilt.features == honest.features
    assert not spoilt.table["knn"].equals(honest.table["knn"])


def test_on_flipped_features_the_swarm_beats_both_controls():
    d = make_planted(200, 200, separation=2, mirrored_features=2).domains
    result = evaluate_swarm(d, runs=2, patience=15)
    swarm, *controls = result.table["knn"]
    assert swarm > 0.8 > max(controls) + 0.15
    assert f"right {swarm:.0%} of the time" in result.summary
    assert evaluate_swarm(d, **result.settings).table.equals(result.table)


@pytest.mark.parametrize("kept", [0, 1])
def test_a_stop_keeps_the_finished_runs(kept):
    result = evaluate_swarm(D, runs=3, progress=lambda step: step.done > 10 * kept + 2, **SHORT)
    assert (len(result.selections), len(result.runs), result.finished) == (kept, 3 * kept, False)
    assert ["Stopped before", "one run"][kept] in result.summary


def test_what_cannot_be_tested_is_refused():
    with pytest.raises(InputError, match="label a few rows"):
        evaluate_swarm(Domains(D.source, D.target.drop(columns="y"), label="y"), weights=(1, 0, 1))
    with pytest.raises(InputError, match="too few rows"):
        evaluate_swarm(Domains(D.source[:3], D.target))
    with pytest.raises(InputError, match="swarm option 'iterations'"):
        evaluate_swarm(D, iterations=5)


@pytest.mark.parametrize(("task", "n_features"), [("gas", 128), ("tox171", 5748)])
def test_it_runs_on_the_papers_data(data_dir, task, n_features):
    result = evaluate_swarm(load_task(task), preset=task, **SHORT | {"max_iterations": 2})
    assert 0.25 < len(result.selections[0]) / n_features < 0.75
    assert result.table.to_numpy().min() > 0.25

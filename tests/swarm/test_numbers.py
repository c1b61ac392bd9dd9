"""The swarm where the label is a number."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsRegressor

import tfs_core as tfs
from tfs_core.plots import swarm as plots
from tfs_core.swarm.registry import NUMBER_FITNESSES


def table(n, seed, width=6, sign=1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, width))
    y = 20 + 3 * X[:, 0] + 2 * X[:, 1] + 2 * sign * X[:, 2] + rng.normal(size=n)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


D = tfs.Domains(table(200, 1, sign=-1), table(100, 0))


@pytest.mark.parametrize("name", NUMBER_FITNESSES)
@pytest.mark.parametrize("width", [6, 60])
def test_the_target_penalty_is_the_plain_one(name, width):
    source, target = table(40, 1, width), table(30, 0, width)
    d = tfs.Domains(source, target)
    both = pd.concat([source, target])[d.features].to_numpy()
    both = both / np.ptp(both, axis=0)
    X, X_target = np.split(both / np.sqrt(both.var(axis=0).mean()), [40])
    subsets = np.random.default_rng(0).random((4, width)) < 0.7
    expected = []
    for subset in subsets:
        rho = [abs(spearmanr(column, target["y"])[0]) for column in X_target.T[subset]]
        model = (Ridge() if name == "linear" else KNeighborsRegressor()).fit(X[:, subset], source.y)
        error = 1 - r2_score(target["y"], model.predict(X_target[:, subset]))
        expected.append({"c1": 1 - max(rho), "c2": 1 - np.mean(rho)}.get(name, error / (1 + error)))
    np.testing.assert_allclose(tfs.swarm_fitness(d, name, (0, 1, 0))(subsets), expected)


@pytest.mark.parametrize("name", ["knn", "linear"])
def test_a_regressor_drops_the_feature_whose_meaning_flipped(name):
    found = tfs.run_swarm(D, name, max_iterations=15)
    assert {"x0", "x1"} <= set(found.features) - {"x2"} == set(found.features)
    held_out = tfs.evaluate_swarm(D, name, max_iterations=15)
    assert list(held_out.table) == ["knn", "linear", "share_of_features"]
    assert held_out.table.loc["swarm", name] > held_out.table.loc["all features", name]
    assert "R²" in held_out.summary
    assert list(plots.figures(held_out)) == ["Held-out R²"]


def test_a_fitness_for_classes_stands_for_its_counterpart():
    asked, meant = (tfs.run_swarm(D, name, max_iterations=5) for name in ("f2", "c2"))
    assert (asked.features, asked.fitness) == (meant.features, meant.fitness)
    assert "c2" in asked.notes[0]
    survey = tfs.survey_swarms(D, runs=1, max_iterations=5)
    assert list(survey.frequency) == ["c1", "c2", "knn"]
    assert plots.figures(survey)


def test_the_measures_of_a_table():
    X, y = [[1, "a"], [2, "b"], [3, "a"], [4, "b"]], [0.5, 7.0, 8.0, 90.0]
    assert tfs.complexity(X, y, "c1") == pytest.approx(0)
    assert tfs.complexity(X, y, "c2") == pytest.approx((1 - 0.2**0.5) / 2)
    with pytest.raises(tfs.InputError, match="numbers that differ"):
        tfs.complexity(X, list("abab"), "c1")

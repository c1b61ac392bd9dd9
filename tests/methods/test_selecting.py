"""The methods that select train on exactly what the public analyses select."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from tfs_core import Domains, make_method, make_planted, run_swarm, run_wrapper, select_source
from tfs_core.methods.mmd import variant_weights
from tfs_core.problem.preparation import prepare


@pytest.fixture(scope="module")
def d():
    return make_planted(120, 40, n_features=5, flipped_labels=0.3, mirrored_features=1).domains


def fitted(method, d, features=None, kept=slice(None)):
    """Its probabilities for the target's rows, from some features and some source rows."""
    features, source = features or d.features, d.source.iloc[kept]
    method.fit(d.target[features], d.target["y"], source=(source[features], source["y"]))
    return method.predict_proba(d.target[features])


@pytest.mark.parametrize("name", ["target_only", "source_only", "pooled"])
def test_the_baselines_are_the_classifier_on_their_rows_in_the_targets_scale(d, name):
    rows = {"target_only": d.target, "source_only": d.source}.get(name)
    rows = pd.concat([d.target, d.source]) if rows is None else rows
    target = d.target[d.features]

    def scaled(frame):
        return (frame[d.features] - target.mean()) / target.std(ddof=0)

    expected = LogisticRegression().fit(scaled(rows), rows["y"]).predict_proba(scaled(target))
    assert_allclose(fitted(make_method(name, LogisticRegression()), d), expected, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"threshold": 0.7, "per_class": True, "features": ["x2", "x3"]}]
)
def test_pass_pools_the_rows_of_select_source(d, options):
    selection = select_source(d, "knn", seed=3, **options)
    assert 0 < len(selection.kept) < 120
    expected = fitted(make_method("pooled", "knn"), d, selection.features, selection.kept)
    assert_allclose(fitted(make_method("pass", "knn", 3, **options), d), expected)


@pytest.mark.parametrize("options", [{"patience": 1, "ties": "paper"}, {"direction": "forward"}])
def test_cfswit_pools_the_features_and_rows_of_run_wrapper(d, options):
    found = run_wrapper(d, "nb", seed=3, **options)
    method = make_method("cfswit", "nb", seed=3, **options)
    assert_allclose(
        fitted(method, d), fitted(make_method("pooled", "nb"), d, found.features, found.kept)
    )
    assert method.details_["features"] == found.features


def test_swarm_pools_the_features_of_run_swarm(d):
    found = run_swarm(d, "nb", max_iterations=20, seed=3)
    assert "x1" not in found.features
    method = make_method("swarm", seed=3, fitness="nb", max_iterations=20)
    assert_allclose(fitted(method, d), fitted(make_method("pooled"), d, found.features))


def test_fmmd_by_hand():
    base = np.array([-1.0, 1, -1, 1] * 3)
    target = pd.DataFrame({"a": 10 * base, "b": base, "c": base, "kind": list("uuvv") * 3})
    source = target.assign(a=target["a"] + 20, b=base + 0.5, kind=list("uuuv") * 3)
    y = [0, 1, 1, 0] * 3
    weights = variant_weights(prepare(Domains(source.assign(y=y), target.assign(y=y)).problem)[0])
    g = np.array([2**2, 0.5**2, 0, 2 * 0.25**2])
    assert_allclose(weights, g / np.linalg.norm(g))

    def kept(columns, source):
        method = make_method("fmmd").fit(target[columns], y, source=(source[columns], y))
        return method.details_["features"]

    assert kept(["a", "b", "c", "kind"], source) == ["b", "c", "kind"]
    assert kept(["b", "kind"], source) == ["kind"], "both weigh more than 0.1, and one must stay"
    assert kept(["a", "b", "c", "kind"], target) == ["a", "b", "c", "kind"]

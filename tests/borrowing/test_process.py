"""The closed forms, against plain refits and against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge

from tfs_core import make_planted
from tfs_core.borrowing.agreement import shuffled_sums
from tfs_core.borrowing.basis import Basis
from tfs_core.borrowing.likelihoods import Bernoulli, Gaussian
from tfs_core.borrowing.model import borrow
from tfs_core.borrowing.process import fit_process, leave_out
from tfs_core.borrowing.ridges import RATIOS
from tfs_core.borrowing.source_models import fit_sources

X = np.random.default_rng(0).normal(size=(40, 3))
NUMBERS = X[:, 0] + np.random.default_rng(1).normal(0, 0.7, 40)
KERNEL, ZERO = RBF(2.0), np.zeros(40)
CASES = {
    "number": (Gaussian(np.zeros(1), 1.0), NUMBERS, 0.5),
    "classes": (Bernoulli(np.zeros(1), 1.0), (NUMBERS > 0) * 1.0, 0.0),
}


def fitted(kind, rows=slice(None)):
    likelihood, y, noise = CASES[kind]
    return fit_process(ZERO[rows], KERNEL(X[rows]), y[rows], likelihood, noise, ZERO[rows])


def test_a_number_is_scikit_learns_gaussian_process():
    theirs = GaussianProcessRegressor(KERNEL, alpha=0.5, optimizer=None).fit(X, NUMBERS)
    assert_allclose(fitted("number").latent, theirs.predict(X))
    constant = len(X) * np.log(2 * np.pi) / 2
    assert fitted("number").evidence == pytest.approx(theirs.log_marginal_likelihood() + constant)


def test_classes_are_scikit_learns_laplace_approximation():
    theirs = GaussianProcessClassifier(KERNEL, optimizer=None).fit(X, NUMBERS > 0)
    assert_allclose(fitted("classes").latent, theirs.base_estimator_.f_cached, atol=2e-3)
    assert fitted("classes").evidence == pytest.approx(theirs.log_marginal_likelihood(), abs=0.02)


@pytest.mark.parametrize(("kind", "tolerance"), [("number", 1e-9), ("classes", 0.05)])
def test_leaving_a_group_out_is_refitting_without_it(kind, tolerance):
    groups, whole = np.minimum(np.arange(40), 20 + np.arange(40) // 4 - 5), fitted(kind)
    found = leave_out(whole, groups)
    for group in np.unique(groups):
        out = groups == group
        rest = fitted(kind, ~out)
        assert_allclose(found.latent[out], KERNEL(X[out], X[~out]) @ rest.dual, atol=tolerance)
        assert_allclose(found.evidence[out], rest.evidence - whole.evidence, atol=2 * tolerance)
        assert_allclose(found.dual_sum[out], rest.dual.sum() - whole.dual.sum(), atol=tolerance)


def test_the_models_held_out_predictions_are_near_those_of_refits():
    problem = make_planted(200, 30, mirrored_features=1)[0].problem
    sources = fit_sources(problem, 0).models
    whole, refits = borrow(problem, sources, 0), []
    for row in range(0, 30, 3):
        rest = replace(problem, target=problem.target.take(np.arange(30) != row))
        refits.append(borrow(rest, sources, 0).model.predict_proba(problem.target.X[[row]])[0])
    assert_allclose(whole.model.predict_proba(problem.target.X), whole.in_sample, atol=1e-3)
    error = np.abs(whole.left_out()[0][::3] - refits).mean()
    assert error < 0.02
    assert error < np.abs(whole.in_sample[::3] - refits).mean() / 3


@pytest.mark.parametrize("features", [8, 400])
def test_a_sources_model_is_the_mean_of_two_ridges_and_linear_in_its_labels(features):
    fit = fit_sources(make_planted(300, n_features=features)[0].problem, 0).together
    ours = fit.ridge
    for side, width in ((1, fit.design.shape[1]), (-1, features)):
        weights = (ours.weights + side * ours.bent / 2).ravel()
        ridges = (Ridge(1 / ratio, fit_intercept=False) for ratio in RATIOS[10:32])
        theirs = [ridge.fit(fit.design[:, :width], fit.labels).coef_.ravel() for ridge in ridges]
        assert np.abs(np.array(theirs) - weights[:width]).max(axis=1).min() < 1e-8
        assert_allclose(weights[width:], 0, atol=1e-12)
    wanted = np.random.default_rng(0).normal(size=fit.ridge.weights.shape)
    expected = np.sum(wanted * fit.ridge.weights)
    assert np.sum(fit.influence(wanted) * fit.labels) == pytest.approx(expected)


def test_the_bends_are_an_exponential_kernel():
    basis = Basis.of(X, np.zeros(3, dtype=int), 1.0, np.random.default_rng(0))
    lines, bends = basis.expand(X)
    distances = cdist(lines, lines, "cityblock")
    centring = np.eye(40) - 1 / 40
    kernel = centring @ np.exp(-distances / distances.mean()) @ centring
    assert_allclose(bends @ bends.T, kernel / kernel.diagonal().mean(), atol=1e-9)


def test_shuffled_sums_are_plain_permutations_and_copies_add_nothing():
    rng, weights, labels = np.random.default_rng(0), X[:, :1] - X[:, 0].mean(), NUMBERS[:, None]
    plain = [np.sum(weights * rng.permutation(labels)) for _ in range(4000)]
    ours = shuffled_sums(weights, labels, np.arange(40), 4000, np.random.default_rng(1))
    assert ours.std() == pytest.approx(np.std(plain), rel=0.05)
    thrice = np.repeat(np.arange(40), 3)
    copied = shuffled_sums(weights[thrice], labels[thrice], thrice, 4000, np.random.default_rng(1))
    assert copied.std() == pytest.approx(3 * np.std(plain), rel=0.05)

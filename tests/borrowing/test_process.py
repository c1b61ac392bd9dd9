"""The closed forms, against plain refits and against scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge

from tfs_core import Domains, make_planted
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


def tables(rows, features):
    rng = np.random.default_rng(0)
    for size in rows:
        table = pd.DataFrame(rng.normal(size=(size, features))).add_prefix("x")
        yield table.assign(y=table.x0 + table.x1 * table.x2 + rng.normal(0, 0.5, size))


@pytest.mark.parametrize("features", [4, 40])
def test_a_numbers_hypotheses_are_weighed_by_their_normal_density(features):
    problem = Domains(*tables((300, 20), features), "y").problem
    found = borrow(problem, fit_sources(problem, 0).models, 0)
    [blocks], likelihood = found.blocks, found.terms.likelihood
    assert {h.stance.name for h in found.hypotheses} >= {"feature by feature", "ignore the source"}
    assert any(h.offset for h in found.hypotheses)
    plain = []
    for h in found.hypotheses:
        covariance = h.noise * np.eye(20)
        for name, size in h.variances(found.terms.level_variance).items():
            covariance += size * blocks[name] @ blocks[name].T
        mean = likelihood.level + (h.offset or 0) + h.stance.rho * blocks["together", 0][:, 0]
        density = multivariate_normal.logpdf(found.rows.y / likelihood.unit, mean, covariance)
        plain.append(density + 10 * np.log(2 * np.pi))
    assert_allclose(found.log_weights - [h.log_prior for h in found.hypotheses], plain, atol=1e-8)
    for count in (3, 1, None):
        assert_allclose([p.evidence for [p] in found.posteriors(count)], plain[:count], atol=1e-8)


def test_trees_say_of_the_targets_rows_what_their_models_do():
    problem = Domains(*tables((1000, 20), 4), "y").problem
    trees = fit_sources(problem, 0).trees
    assert len(trees.known) == 20
    for rows in (problem.target.X[::-2], np.r_[problem.target.X, problem.source.X[:1]]):
        plain = np.mean([model.predict(rows) for model in trees.models], axis=0)
        assert_allclose(trees.latent(rows)[:, 0], plain)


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


def test_applying_weights_is_multiplying_the_design_by_them():
    rng = np.random.default_rng(0)
    rows = np.c_[np.exp(3 * rng.normal(size=400)), rng.choice([0, 1, 2, np.nan], 400)]
    basis = Basis.of(rows, np.array([0, 3]), 1.0, rng, tails=True)
    design, weights = basis.design(rows), rng.normal(size=(basis.width, 2))
    lines, said = basis.apply(rows, weights)
    assert_allclose(lines, design[:, : basis.straight])
    assert_allclose(said, design @ weights, atol=1e-9)


def test_shuffled_sums_are_plain_permutations_and_copies_add_nothing():
    rng, weights, labels = np.random.default_rng(0), X[:, :1] - X[:, 0].mean(), NUMBERS[:, None]
    plain = [np.sum(weights * rng.permutation(labels)) for _ in range(4000)]
    ours = shuffled_sums(weights, labels, np.arange(40), 4000, np.random.default_rng(1))
    assert ours.std() == pytest.approx(np.std(plain), rel=0.05)
    thrice = np.repeat(np.arange(40), 3)
    copied = shuffled_sums(weights[thrice], labels[thrice], thrice, 4000, np.random.default_rng(1))
    assert copied.std() == pytest.approx(3 * np.std(plain), rel=0.05)

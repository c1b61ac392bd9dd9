"""MMDE against a general SDP solver, and TCA against its matrices written out."""

from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph

from tests.needs import need
from tfs_core.methods.mmd import NeighbourMap, neighbour_edges, transfer_components
from tfs_core.methods.unfolding import VARIANCE_WEIGHT, principal_components, unfold


def two_domains(n, features, seed=0):
    X, in_target = np.random.default_rng(seed).normal(size=(n, features)), np.arange(n) < 0.4 * n
    X[~in_target, :3] += 1.5
    return X, np.where(in_target, 1 / in_target.sum(), -1 / (~in_target).sum())


@pytest.mark.parametrize(("features", "seed"), [(12, 0), (20, 2)])
def test_the_low_rank_kernel_solves_the_semidefinite_programme(features, seed):
    need(find_spec("cvxpy"), "cvxpy is not installed")
    import cvxpy

    X, contrast = two_domains(30, features, seed)
    edges = neighbour_edges(X)
    i, j = edges.T
    squared = ((X[i] - X[j]) ** 2).sum(axis=1)
    cost = np.outer(contrast, contrast) - VARIANCE_WEIGHT / 30 * np.eye(30)
    K = cvxpy.Variable((30, 30), PSD=True)
    kept = cvxpy.diag(K)[i] + cvxpy.diag(K)[j] - 2 * K[i, j] == squared
    programme = cvxpy.Problem(cvxpy.Minimize(cvxpy.trace(K @ cost)), [cvxpy.sum(K) == 0, kept])
    optimum = programme.solve(solver="SCS", eps=1e-6)

    Z, finished = unfold(X, edges, contrast, 10, np.random.default_rng(0))
    assert finished
    assert np.trace(Z.T @ cost @ Z) == pytest.approx(optimum, rel=0.01)
    assert_allclose(((Z[i] - Z[j]) ** 2).sum(axis=1), squared, rtol=1e-3)
    assert_allclose(Z.mean(axis=0), 0, atol=1e-9)
    assert np.sum((contrast @ Z) ** 2) < 0.2 * np.sum((contrast @ X) ** 2)


def test_the_graph_holds_ten_neighbours_and_is_joined_by_the_shortest_links():
    X = np.random.default_rng(0).normal(size=(45, 2)) + np.repeat([0, 100, 300], 15)[:, None]
    edges = neighbour_edges(X)
    nearest = {tuple(sorted(pair)) for pair in np.transpose(kneighbors_graph(X, 10).nonzero())}
    links = set(map(tuple, edges)) - nearest
    assert len(edges) == len(nearest) + 2
    assert sorted((a // 15, b // 15) for a, b in links) == [(0, 1), (1, 2)]
    assert connected_components(coo_array((np.ones(len(edges)), edges.T), (45, 45)))[0] == 1


def test_a_new_row_is_placed_as_its_neighbours_are():
    rng = np.random.default_rng(0)
    X, new, linear = rng.random((300, 3)), rng.random((20, 3)), rng.normal(size=(3, 2))
    assert_allclose(NeighbourMap(X, X @ linear).place(new), new @ linear, atol=0.02)


@pytest.mark.parametrize("shape", [(20, 5), (6, 40)])
def test_principal_components_of_long_and_wide_tables(shape):
    X = np.random.default_rng(0).normal(size=shape)
    U, s, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    assert_allclose(np.abs(principal_components(X, 3)), np.abs(U * s)[:, :3], atol=1e-9)


@pytest.mark.parametrize("n", [40, 200])
def test_tca_solves_the_generalised_eigenproblem(n):
    X, contrast = two_domains(n, 6)
    K, L, H = rbf_kernel(X), np.outer(contrast, contrast), np.eye(n) - 1 / n
    values, vectors = eigh(K @ H @ K, K @ L @ K + np.eye(n))
    expected = (vectors[:, -10:] / np.sqrt(values[-10:]))[:, ::-1]
    W = transfer_components(K, contrast, 10, np.random.default_rng(0))
    assert_allclose(np.abs(W), np.abs(expected), atol=1e-6)
    assert_allclose(W.T @ K @ H @ K @ W, np.eye(10), atol=1e-6)

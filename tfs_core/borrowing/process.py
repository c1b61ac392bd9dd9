"""One Gaussian process on the labelled target rows: its fit, its evidence, and leaving rows out.

Classes use Laplace's approximation (Rasmussen and Williams 2006, chapter 3). For a number all of
it is exact.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr
from scipy.linalg.lapack import dposv, dpotri

from tfs_core.arrays import Floats, Ints
from tfs_core.borrowing.likelihoods import Likelihood

_MOST_STEPS, _LONGEST_STEP, _SETTLED = 50, 4.0, 0.02


@dataclass(frozen=True, eq=False)
class Posterior:
    """The latent function is `mean + covariance @ dual`."""

    dual: Floats
    evidence: float
    latent: Floats
    pseudo: Floats
    variances: Floats
    misfit: Floats
    """For each row, its log likelihood less that of the normal `pseudo` observation."""
    cholesky: Floats


@dataclass(frozen=True, eq=False)
class LeftOut:
    """For each row, what the process says when it has not seen that row's group."""

    latent: Floats
    dual_sum: Floats
    """How far the sum of `dual`, and so the level, then moves."""
    evidence: Floats
    """How far the evidence then moves."""


def fit_process(
    mean: Floats | float,
    covariance: Floats,
    y: Floats,
    likelihood: Likelihood,
    noise: float,
    start: Floats,
) -> Posterior:
    """Newton's method from the latent values `start`."""
    f = start
    for _ in range(_MOST_STEPS):
        pseudo, variances = likelihood.sites(f, y, noise)
        system = covariance.copy()
        system.flat[:: len(y) + 1] += variances
        cholesky, dual, _ = dposv(system.T, pseudo - mean, lower=1, overwrite_a=1)
        latent = pseudo - variances * dual
        step = np.abs(latent - f).max()
        if likelihood.is_linear or step < _SETTLED:
            break
        f = f + (latent - f) * min(1, _LONGEST_STEP / step)
    misfit = likelihood.log_density(latent, y, noise)
    misfit += (variances * dual**2 + np.log(variances)) / 2
    evidence = misfit.sum() - dual @ (pseudo - mean) / 2 - np.log(cholesky.diagonal()).sum()
    return Posterior(dual, float(evidence), latent, pseudo, variances, misfit, cholesky)


def linear_evidence(residuals: Floats, shared: Floats, diagonals: Floats) -> Floats:
    """That of a number under each covariance `shared @ shared.T + np.diag(diagonal)`.

    By Woodbury's identity each costs a factor as wide as `shared`, and not one of all the rows.
    """
    if shared.shape[1] > len(shared):
        shared = qr(shared.T, mode="raw")[1].T
    both = np.c_[shared, residuals]
    grams = both.T / diagonals[:, None] @ both + np.eye(both.shape[1])
    pivots = np.linalg.cholesky(grams).diagonal(axis1=1, axis2=2)
    log_det = np.log(diagonals).sum(axis=1) + 2 * np.log(pivots[:, :-1]).sum(axis=1)
    return -(pivots[:, -1] ** 2 - 1 + log_det) / 2


def leave_out(posterior: Posterior, groups: Ints) -> LeftOut:
    """Without refitting. `groups` are numbered from 0 with no gaps."""
    lower = np.tril(dpotri(posterior.cholesky, lower=1)[0])
    precision = lower + np.tril(lower, -1).T
    surprise, log_det = posterior.dual / precision.diagonal(), np.log(precision.diagonal())
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        factor, surprise[rows], _ = dposv(precision[np.ix_(rows, rows)], posterior.dual[rows])
        log_det[rows] = 2 * np.log(factor.diagonal())
    density = posterior.misfit + (log_det - posterior.dual * surprise) / 2
    dual_sum, evidence = (
        -np.bincount(groups, each).astype(np.float64)[groups]
        for each in (precision.sum(axis=0) * surprise, density)
    )
    return LeftOut(posterior.pseudo - surprise, dual_sum, evidence)

"""How far the source covers the target, from the features alone: no label is read.

A classifier that tells the domains apart gives each row the odds of being the target's. Those odds
weigh the source's rows, and mark the target rows that lie beyond them.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.utils import gen_batches

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import BothDomains
from tfs_core.randomness import stream
from tfs_core.shift.pooling import PooledRows, far_from

CLIP = 10.0
"""The most that a source row weighs, in mean weights before the clipping."""
_FOLDS = 5
_TRAINING_ROWS, _REFERENCE_ROWS = 3_000, 2_000
_STRENGTH = 0.3
_FURTHEST = 4.0
# Each of the two tests of a target row flags this share of the source's own rows.
_FALSE_ALARMS = 0.005
# However it ranks, a row is not beyond the source unless its kind is this much commoner here.
_LEAST_ODDS = 3.0
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Overlap:
    covered: Bools
    """For each target row by its position, labelled or not: whether it has relatives in the source.

    Of a target that is drawn as the source is, about 99% have.
    """
    weights: Floats
    """For each row of `problem.source`, how much commoner its kind is in the target. Mean 1."""
    auc: float
    """Of the domain classifier, on rows that it did not see: 0.5 if the domains look alike."""

    @property
    def share_covered(self) -> float:
        return float(self.covered.mean())

    @property
    def effective_rows(self) -> float:
        return effective_size(self.weights)


def overlap(problem: BothDomains, seed: int = 0) -> Overlap:
    """For a problem with all of its target rows, and at least one source row.

    A target row has no relatives if, more than all but 1 in 200 source rows, it is far from the
    nearest source row or looks like the target's to the classifier.
    """
    pool = _ScaledRows.of(problem)
    log_odds, auc = _log_odds(pool, seed)
    ours, theirs = log_odds[pool.in_target], log_odds[~pool.in_target]
    beyond = ours > max(_limit(theirs), np.log(_LEAST_ODDS))
    labelled = problem.target.positions
    positions = np.append(labelled, np.setdiff1d(np.arange(len(ours)), labelled))[: len(ours)]
    covered = ~(beyond | _far(pool, seed))[np.argsort(positions)]
    return Overlap(covered, _clipped(theirs, CLIP), auc)


def importance_weights(problem: BothDomains, seed: int, clip: float = CLIP) -> tuple[Floats, float]:
    """`Overlap.weights` and `Overlap.auc` alone. The problem may lack held-out rows."""
    pool = _ScaledRows.of(problem)
    log_odds, auc = _log_odds(pool, seed)
    return _clipped(log_odds[~pool.in_target], clip), auc


def effective_size(weights: Floats) -> float:
    """How many rows of equal weight would give a mean as precise (Kish)."""
    return float(weights.sum() ** 2 / np.sum(weights**2))


@dataclass(frozen=True, eq=False)
class _ScaledRows:
    """`PooledRows` in the source's scale."""

    X: Floats
    levels: Ints
    gappy: Bools
    in_target: Bools
    groups: Ints

    @classmethod
    def of(cls, problem: BothDomains) -> _ScaledRows:
        pool, levels = PooledRows.of(problem), problem.schema.levels
        X, in_target = pool.X, pool.in_target
        theirs, both = pd.DataFrame(X[~in_target]), pd.DataFrame(X)
        spread = theirs.std(ddof=0).where(theirs.max() > theirs.min(), both.std(ddof=0))
        spread = spread.where(both.max() > both.min(), 1.0)
        X -= np.where(levels, 0, theirs.mean().fillna(both.mean()))
        X /= np.where(levels, 1, spread)
        return cls(X, levels, np.isnan(X).sum(axis=0) > 0, in_target, pool.groups)

    def points(self, rows: Ints) -> Floats:
        """Numbers with gaps at the mean, a column for each category, and marks for the gaps."""
        X = self.X[rows]
        return np.hstack([np.nan_to_num(one_hot(X, self.levels)), np.isnan(X[:, self.gappy])])

    def terms(self, rows: Ints) -> Floats:
        """The points, and the numbers' sizes, by which a linear model sees a change of spread."""
        sizes = np.abs(np.nan_to_num(self.X[rows][:, self.levels == 0]))
        return np.clip(np.hstack([self.points(rows), sizes]), -_FURTHEST, _FURTHEST)

    def sample(self, side: Bools, size: int, rng: np.random.Generator) -> Ints:
        return np.sort(rng.permutation(np.flatnonzero(side))[:size])

    def batches(self, rows: Ints, width: int = 0) -> list[Ints]:
        size = 1 + _CELLS_AT_ONCE // max(width, 3 * int(np.maximum(self.levels, 1).sum()))
        return [rows[batch] for batch in gen_batches(len(rows), size)] if len(rows) else []


def _log_odds(pool: _ScaledRows, seed: int) -> tuple[Floats, float]:
    """For each row, the log of the target's density over the source's, and their AUC.

    Each comes from a model that never saw the row's group, and all shrink as far as those
    held-out rows ask, so that two like domains give even weights.
    """
    rng, side = stream(seed, "domain classifier"), pool.in_target
    folds = _folds(pool, rng)
    sample = np.concatenate([pool.sample(rows, _TRAINING_ROWS, rng) for rows in (side, ~side)])
    terms, scores = pool.terms(sample), np.zeros(len(side))
    terms_of: Callable[[Ints], Floats] = pool.terms
    if terms.shape[1] > len(sample) == len(side):
        # The slopes lie in the span of the rows, and a rotation into it changes no fit.
        lengths, axes = np.linalg.eigh(terms @ terms.T)
        terms = axes * np.sqrt(lengths.clip(0))
        terms_of = terms[np.argsort(sample)].__getitem__
    for fold in np.unique(folds):
        training = folds[sample] != fold
        if len(np.unique(side[sample][training])) < 2:
            continue
        model = LogisticRegression(C=_STRENGTH, class_weight="balanced", tol=1e-3)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(terms[training], side[sample][training])
        for rows in pool.batches(np.flatnonzero(folds == fold)):
            scores[rows] = model.decision_function(terms_of(rows))

    def loss(slope: float) -> float:
        ours, theirs = slope * scores[side], slope * scores[~side]
        return float(np.logaddexp(0, -ours).mean() + np.logaddexp(0, theirs).mean())

    slope = minimize_scalar(loss, bounds=(0, 1), method="bounded").x
    return slope * scores, float(roc_auc_score(side, scores))


def _folds(pool: _ScaledRows, rng: np.random.Generator) -> Ints:
    """Whole groups, dealt in turn within each domain."""
    _, first, member = np.unique(pool.groups, return_index=True, return_inverse=True)
    order = np.lexsort([rng.permutation(len(first)), pool.in_target[first]])
    return (np.argsort(order) % _FOLDS)[member]


def _clipped(log_odds: Floats, clip: float) -> Floats:
    weights = np.exp(log_odds - log_odds.max())
    weights = np.minimum(weights / weights.mean(), clip)
    return weights / weights.mean()


def _far(pool: _ScaledRows, seed: int) -> Bools:
    """The target rows that are further from the source than its own rows are from each other."""
    reference = pool.sample(~pool.in_target, _REFERENCE_ROWS, stream(seed, "reference rows"))
    batches = pool.batches(np.flatnonzero(pool.in_target), len(reference))
    points, groups = pool.points(reference), pool.groups[reference]
    return far_from(points, groups, map(pool.points, batches), 1 - _FALSE_ALARMS)


def _limit(scores: Floats) -> float:
    return float(np.quantile(scores, 1 - _FALSE_ALARMS, method="higher"))

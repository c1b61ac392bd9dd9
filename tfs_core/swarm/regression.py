"""The swarm's penalties where the label is a number.

C1 and C2 are the correlation measures of Lorena et al. (2018), taken from 1 so that lower is
easier. A regressor's penalty is e / (1 + e) with e = 1 - R²: 0 is perfect, ½ is no better than the
mean, and a worse model still has a slope to climb.
"""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.learners.neighbours import NearestNeighbours
from tfs_core.problem.association import explained_ranks
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.randomness import stream
from tfs_core.swarm.pso import Fitness
from tfs_core.swarm.space import Domain, Space

RIDGE_PENALTY = 1.0
MOST_TESTED = 300
"""Of the source's own rows, so many are enough for its cross-validated error."""


def correlation_penalties(X: Floats, y: Floats, levels: Ints) -> Floats:
    """1 - |Spearman's ρ| of each feature; a category has its correlation ratio for ρ."""
    return 1 - np.sqrt(explained_ranks(X, y, levels)[0])


def c1_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    """That of the best selected feature."""
    each = correlation_penalties(space.rows(domain).X, space.rows(domain).y, space.schema.levels)
    return lambda subsets: np.where(subsets, each, 1.0).min(axis=1)


def c2_penalty(space: Space, domain: Domain, seed: int) -> Fitness:
    """The mean over the selected features."""
    each = correlation_penalties(space.rows(domain).X, space.rows(domain).y, space.schema.levels)
    return lambda subsets: 1 - (subsets * (1 - each)).sum(axis=1) / subsets.sum(axis=1).clip(1)


class RegressorError:
    """How badly a model of the source predicts a domain's rows."""

    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        self._space, self._splits, rows = space, space.splits(domain, seed), space.rows(domain)
        if domain == "source":
            rng = stream(seed, "swarm tested rows")
            tested = sample_rows(space.outcome.strata(rows.y), MOST_TESTED, rng)
            rows = rows.take(tested)
            self._splits = [(a, np.flatnonzero(np.isin(tested, b))) for a, b in self._splits]
        # As learners expect: a typical number, like a mismatch, adds 2 to a squared distance.
        scale = np.where(space.schema.levels > 0, 1, np.sqrt(2 / space.mismatch))
        self._source, self._tested = space.source.X * scale, rows.X * scale
        self._y = rows.y

    def __call__(self, subsets: Bools) -> Floats:
        squares = np.array([np.mean((self._y - self.predict(s)) ** 2) for s in subsets])
        return squares / np.maximum(squares + self._y.var(), 1e-300)

    def scores(self, subsets: Bools) -> Floats:
        """R², in the user's units."""
        score = self._space.outcome.score
        return np.array([score(self._y, self.predict(subset)[:, None]) for subset in subsets])

    def predict(self, subset: Bools) -> Floats:
        predicted = np.empty(len(self._y))
        for split, (_, test) in enumerate(self._splits):
            predicted[test] = self._predict(subset, split)
        return predicted

    def _predict(self, subset: Bools, split: int) -> Floats:
        raise NotImplementedError


class NearestError(RegressorError):
    """The mean label of the five nearest source rows."""

    def _predict(self, subset: Bools, split: int) -> Floats:
        (train, test), features = self._splits[split], np.flatnonzero(subset)
        X, schema = self._source[np.ix_(train, features)], self._space.schema.take(features)
        model = NearestNeighbours().fit(X, self._space.source.y[train], schema)
        return model.predict_proba(self._tested[np.ix_(test, features)])[:, 0]


class LinearError(RegressorError):
    """Ridge with a fixed penalty. A subset's equations are a corner of those of all features."""

    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        super().__init__(space, domain, seed)
        levels = space.schema.levels
        self._feature_of = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))
        source, tested = one_hot(self._source, levels), one_hot(self._tested, levels)
        self._folds = []
        for train, test in self._splits:
            X, y = source[train], space.source.y[train]
            centre, mean = X.sum(axis=0) / max(1, len(y)), y.sum() / max(1, len(y))
            X = X - centre
            gram = X.T @ X if X.shape[1] <= len(X) else None
            self._folds.append((X, y - mean, gram, X.T @ (y - mean), tested[test] - centre, mean))

    def _predict(self, subset: Bools, split: int) -> Floats:
        X, y, gram, moments, tested, mean = self._folds[split]
        columns = np.flatnonzero(subset[self._feature_of])
        if gram is not None:
            slopes = _solve(gram[np.ix_(columns, columns)], moments[columns])
        else:
            # With more columns than rows, the rows' equations are the fewer.
            X = X[:, columns]
            slopes = _solve(X @ X.T, y) @ X
        return tested[:, columns] @ slopes + mean


def _solve(gram: Floats, right: Floats) -> Floats:
    return np.linalg.solve(gram + RIDGE_PENALTY * np.eye(len(gram)), right).astype(np.float64)

"""The penalties that are a model's error, each for a whole swarm at once.

A classifier's is its error rate; the SVM is linear, with C = 1 and a vote from each pair of
classes. A regressor's is e / (1 + e) with e = 1 - R²: 0 is perfect, ½ is no better than the mean,
and a worse model still has a slope to climb.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.learners.bayes import BayesModel, NaiveBayes
from tfs_core.learners.neighbours import NearestNeighbours
from tfs_core.problem.folds import sample_rows
from tfs_core.problem.preparation import one_hot
from tfs_core.randomness import stream
from tfs_core.swarm.kernels.lanes import LANES, aligned_zeros, as_tiles
from tfs_core.swarm.kernels.penalties import (
    IMPOSSIBLE,
    count_right,
    count_votes,
    fit_pairs,
    nearest_exactly,
    nearest_own_and_other,
)
from tfs_core.swarm.kernels.shortlist import Shortlist
from tfs_core.swarm.kernels.sums import (
    FAR,
    FixedPoint,
    Singles,
    as_lanes,
    distance_buffers,
    plan_sums,
)
from tfs_core.swarm.pso import Fitness
from tfs_core.swarm.space import Domain, Space

# Single precision holds 24 bits; a term passes through four roundings, and a sum through one.
_RELATIVE_ERROR = 5 * 2.0**-24
_UNITS = 2.0**28
# Log likelihoods stop here, so that 30,000 of them add up within 64 bits.
_LEAST_TERM = -(2.0**20)
RIDGE_PENALTY = 1.0
MOST_TESTED = 300
"""Of the source's own rows, so many are enough for its cross-validated error."""


class NeighbourError:
    """The share of a domain's rows whose nearest source row, outside their group, is of another
    class. On the source that is leave-one-out. Among equally near rows the first counts.

    Rounded distances settle nearly every row. The close calls are redone in double precision.
    """

    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        # Class by class, one row of minima stays in the processor's cache.
        by_class = space.source.take(np.argsort(space.source.y, kind="stable"))
        self._source, self._tested = space.source, by_class if domain == "source" else space.target
        self._n_classes, self._caps = space.schema.n_classes, space.caps
        self._grid = FixedPoint.over(np.vstack([self._source.X, self._tested.X]), space.caps)
        self._by_class = self._grid.place(by_class.X), by_class.y, by_class.groups
        self._tiles = as_tiles(self._grid.place(self._tested.X))
        self._columns = np.ascontiguousarray(self._source.X.T)
        self._reach = max(self._tiles.max(), self._by_class[0].max())
        self._lane_groups = as_lanes(self._tested.groups)
        self._lane_labels = as_lanes(self._tested.y)
        self._shortlist = Shortlist.if_promising(by_class, self._tested, self._grid)

    def __call__(self, subsets: Bools) -> Floats:
        source, tested = self._source, self._tested
        own, other = np.minimum(self._distances(subsets), np.float32(FAR))
        wrong = own >= other
        size = subsets.sum(axis=1, dtype=np.float32)[:, None]
        nearer = np.minimum(own, other)
        error = size + _RELATIVE_ERROR * (self._reach * np.sqrt(size * nearer) + nearer)
        close = (np.abs(own - other) <= 2 * error) & (own < FAR)
        particles, rows = np.divmod(np.flatnonzero(close), len(tested))
        nearest = np.empty(len(rows), dtype=np.int64)
        nearest_exactly(
            (self._columns, source.groups),
            (tested.X[rows], tested.groups[rows]),
            self._caps,
            subsets[particles],
            np.empty(len(source)),
            nearest,
        )
        wrong[particles, rows] = source.y[nearest] != tested.y[rows]
        return np.count_nonzero(wrong, axis=1) / len(tested)

    def _distances(self, subsets: Bools) -> Singles:
        shortlist = self._shortlist
        if shortlist is not None and (found := shortlist.distances(subsets)) is not None:
            return found
        self._shortlist = None
        own, other = nearest = np.full(
            (2, len(subsets), self._lane_labels.size), FAR, dtype=np.int32
        )
        nearest_own_and_other(
            self._by_class,
            (self._tiles, self._lane_labels, self._lane_groups),
            self._grid.caps,
            plan_sums(subsets),
            distance_buffers(len(subsets)),
            aligned_zeros((self._n_classes, len(subsets) * LANES), np.int32),
            own,
            other,
        )
        return nearest[:, :, : len(self._tested)].astype(np.float32)


class BayesError:
    """The share of a domain's rows that a model of the source gets wrong.

    A feature's log likelihood does not depend on the other features, so the models are fitted
    once, and a subset only sums their terms.
    """

    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        source, tested, n_classes = space.source, space.rows(domain), space.schema.n_classes
        spread = np.where((space.schema.levels == 0) & space.varies, np.sqrt(space.variance), 1)
        n_tiles = -(-len(tested) // LANES)
        self._terms = aligned_zeros((n_tiles, n_classes, len(spread), LANES), np.int64)
        self._priors = np.zeros((n_classes, n_tiles * LANES), dtype=np.int64)
        self._labels, self._n_rows = as_lanes(tested.y + 1) - 1, len(tested)

        models = []
        for train, test in space.splits(domain, seed):
            model = NaiveBayes().fit(source.X[train] / spread, source.y[train], space.schema)
            if isinstance(model, BayesModel):
                models.append((model, test))
                counts = np.bincount(source.y[train], minlength=n_classes)[:, None]
                priors = (_UNITS * np.log(np.maximum(counts, 1))).astype(np.int64)
                self._priors[:, test] = np.where(counts > 0, priors, IMPOSSIBLE)
        for label in range(n_classes):
            terms = np.zeros(tested.X.shape, dtype=np.int64)
            for model, test in models:
                logs = _log_likelihoods(model, tested.X[test] / spread, label)
                terms[test] = np.rint(_UNITS * np.maximum(logs, _LEAST_TERM))
            self._terms[:, label] = as_tiles(terms)

    def __call__(self, subsets: Bools) -> Floats:
        right = np.zeros(len(subsets), dtype=np.int64)
        sums, best, chosen = aligned_zeros((3, len(subsets), LANES), np.int64)
        plan = plan_sums(subsets)
        count_right(self._terms, self._priors, self._labels, plan, sums, best, chosen, right)
        return (self._n_rows - right) / self._n_rows


def _log_likelihoods(model: BayesModel, X: Floats, label: int) -> Floats:
    """Of each value of X in one class, up to a constant."""
    precisions = model.half_precisions[label]
    logs = np.log(precisions) / 2 - precisions * (X - model.means[label]) ** 2
    categories = np.flatnonzero(model.levels)
    codes = X[:, categories].astype(np.int64)
    logs[:, categories] = model.log_shares[label, model.offsets[categories] + codes]
    return logs


def margin_error(space: Space, domain: Domain, seed: int) -> Fitness:
    errors = MarginErrors(space, seed, [domain])
    return lambda subsets: errors(subsets)[:, 0]


class MarginErrors:
    """The share of each domain's rows that a model of the source gets wrong, a column for each.

    A subset's models share one Gram matrix, and each fold starts from the whole source's solution.
    """

    def __init__(self, space: Space, seed: int, domains: Sequence[Domain] = Space.DOMAINS) -> None:
        source, levels = space.source, space.schema.levels
        by_class = np.argsort(source.y, kind="stable")
        self._classes, firsts = np.unique(source.y[by_class], return_index=True)
        self._class_edges = np.append(firsts, len(source))

        splits = [
            (train, space.rows(domain).take(test))
            for domain in domains
            for train, test in space.splits(domain, seed)
        ]
        split_edges = np.cumsum([0, *(len(test) for _, test in splits)])
        self._split_rows = [slice(*ends) for ends in pairwise(split_edges)]
        # Where the domains share groups, they share the folds' models too.
        trains = {train.tobytes(): np.isin(by_class, train) for train, _ in splits}
        self._costs = np.array(list(trains.values()), dtype=np.float64)
        self._models = [list(trains).index(train.tobytes()) for train, _ in splits]
        self._labels = np.concatenate([test.y for _, test in splits])
        self._sizes = np.array([len(space.rows(domain)) for domain in domains])

        self._feature_of = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))
        # Two indicators differ in a mismatch.
        heights = np.where(levels > 0, np.sqrt(space.mismatch / 2), 1)[self._feature_of]
        self._source, self._tested = (
            np.ascontiguousarray((one_hot(X, levels) * heights).T)
            for X in (source.X[by_class], np.vstack([test.X for _, test in splits]))
        )
        # Centring changes no decision, and spares the digits of a single-precision Gram matrix.
        centre = self._source.mean(axis=1, keepdims=True)
        self._source = (self._source - centre).astype(np.float32)
        self._tested = (self._tested - centre).astype(np.float32)

    def __call__(self, subsets: Bools) -> Floats:
        wrong = [self._predict(subset) != self._labels for subset in subsets]
        return np.add.reduceat(wrong, self._sizes.cumsum() - self._sizes, axis=1) / self._sizes

    def _predict(self, subset: Bools) -> Ints:
        columns = np.flatnonzero(subset[self._feature_of])
        source, tested = self._source[columns], self._tested[columns]
        gram = np.asarray(source.T @ source, dtype=np.float32)
        coefficients, intercepts = fit_pairs(gram, self._class_edges, self._costs)
        normals = (coefficients @ source.T).reshape(*intercepts.shape, len(source))
        winners = [
            count_votes(normals[model] @ tested[:, rows], intercepts[model], len(self._classes))
            for model, rows in zip(self._models, self._split_rows, strict=True)
        ]
        return self._classes[np.concatenate(winners)]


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

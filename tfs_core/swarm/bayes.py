"""The error rate of naive Bayes, for a whole swarm at once."""

import numpy as np

from tfs_core.arrays import Bools, Floats
from tfs_core.learners.bayes import BayesModel, NaiveBayes
from tfs_core.swarm.kernels.bayes import IMPOSSIBLE, count_right
from tfs_core.swarm.kernels.lanes import LANES, aligned_zeros, as_tiles
from tfs_core.swarm.kernels.sums import as_lanes, plan_sums
from tfs_core.swarm.space import Domain, Space

_UNITS = 2.0**28
# Log likelihoods stop here, so that 30,000 of them add up within 64 bits.
_LEAST_TERM = -(2.0**20)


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

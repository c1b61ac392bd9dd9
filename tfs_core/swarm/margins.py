"""The error rate of a linear SVM."""

import numpy as np
from sklearn.svm import SVC

from tfs_core.arrays import Bools, Floats
from tfs_core.data.preparation import one_hot
from tfs_core.swarm.space import Domain, Space


class MarginError:
    def __init__(self, space: Space, domain: Domain, seed: int) -> None:
        self._space, self._tested = space, space.rows(domain)
        self._splits = space.splits(domain, seed)

    def __call__(self, subsets: Bools) -> Floats:
        source, tested, levels = self._space.source, self._tested, self._space.schema.levels
        wrong = np.zeros(len(subsets))
        for particle, subset in enumerate(subsets):
            X, T = (one_hot(rows.X[:, subset], levels[subset]) for rows in (source, tested))
            for train, test in self._splits:
                model = SVC(kernel="linear").fit(X[train], source.y[train])
                wrong[particle] += (model.predict(T[test]) != tested.y[test]).sum()
        return wrong / len(tested)

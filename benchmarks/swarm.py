"""The swarm against per-particle NumPy and scikit-learn, and against pyswarms, on Gas 1 → 2."""

import contextlib
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import tfs_core as tfs
from benchmarks.timing import cpu_seconds, side_by_side
from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.swarm.space import Space, scale_to_unit

PARTICLES = 50
PENALTIES, MMD_ALONE = (0.1, 0.9, 0), (0, 0, 1)


def run(quick: bool = False) -> pd.DataFrame:
    d = tfs.load_task("gas", 2).replace(group_duplicates=False)
    space = scale_to_unit(d.problem)[0]
    rng = np.random.default_rng(0)

    def new_particles() -> Bools:
        return rng.random((PARTICLES, len(d.features))) < 0.5

    def time_new_swarms(fitness: Callable[[Bools], Floats], count: int) -> float:
        swarms = [new_particles() for _ in range(count)]
        return cpu_seconds(lambda: [fitness(swarm) for swarm in swarms], 1) / count

    rows = []
    for name in ("f1", "f2", "f3", "knn", "nb", "svm", "exact MMD"):
        if name == "exact MMD":
            ours = tfs.swarm_fitness(d, "f1", MMD_ALONE, gamma=1, mmd_rows=None)
        else:
            ours = tfs.swarm_fitness(d, name, PENALTIES, preset="gas")
        theirs = plain_fitness(space, name)
        # Every particle costs the plain loop the same, so it gets some of the 50.
        some = new_particles()[: 3 if quick else 10]
        gap = np.abs(ours(some) - theirs(some)).max()
        their_time = cpu_seconds(partial(theirs, some), 2) * PARTICLES / len(some)
        our_time = min(time_new_swarms(ours, 100 if name[0] == "f" else 2) for _ in range(2))
        rows.append((f"50 new particles, {name}", 1000 * their_time, 1000 * our_time, f"{gap:.0e}"))

    search = partial(tfs.run_swarm, d, "knn", preset="gas", max_iterations=5 if quick else 20)
    iterations = len(search().history)
    run_pyswarms(space, 1)  # Its import is not timed.
    times = side_by_side([partial(run_pyswarms, space, iterations)], search)
    rows.append((f"A run of {iterations} iterations, knn", 1000 * times[0], 1000 * times[1], ""))
    table = pd.DataFrame(rows, columns=["work", "theirs (ms)", "ours (ms)", "largest difference"])
    table.insert(3, "ratio", table["theirs (ms)"] / table["ours (ms)"])
    return table


def plain_fitness(space: Space, name: str) -> Callable[[Bools], Floats]:
    folds, y, y_target = space.splits("source", 0), space.source.y, space.target.y

    def value(subset: Bools) -> float:
        X, X_target = space.source.X[:, subset], space.target.X[:, subset]
        if name == "exact MMD":
            pairs = (X, X), (X_target, X_target), (X, X_target)
            return np.sqrt(
                np.dot([rbf_kernel(*pair, gamma=1).mean() for pair in pairs], [1, 1, -2])
            )
        if name.startswith("f"):
            penalties = [plain_measure(X, y, name), plain_measure(X_target, y_target, name)]
            return np.dot(penalties, PENALTIES[:2]) / (len(subset) if name == "f2" else 1)
        if name == "nb":
            # On these scales, GaussianNB then adds about the same 0.01 to each variance.
            spread = np.sqrt(space.variance[subset])
            X, X_target = X / spread, X_target / spread
            model = GaussianNB(var_smoothing=0.01 / X.var(axis=0).max())
        else:
            model = KNeighborsClassifier(1) if name == "knn" else SVC(kernel="linear")
        model.fit(X, y)
        guesses = model.predict(None) if name == "knn" else cross_val_predict(model, X, y, cv=folds)
        errors = [np.mean(guesses != y), np.mean(model.predict(X_target) != y_target)]
        return np.dot(errors, PENALTIES[:2])

    return lambda subsets: np.array([value(subset.astype(bool)) for subset in subsets])


def plain_measure(X: Floats, y: Ints, name: str) -> float:
    classes = [X[y == label] for label in np.unique(y)]
    if name == "f1":
        centre = X.mean(axis=0)
        between = sum(len(rows) * (rows.mean(axis=0) - centre) ** 2 for rows in classes)
        within = sum(len(rows) * rows.var(axis=0) for rows in classes)
        return 1 / (1 + np.max(between / within))
    values = []
    boxes = [(rows, rows.min(axis=0), rows.max(axis=0)) for rows in classes]
    for (a, min_a, max_a), (b, min_b, max_b) in combinations(boxes, 2):
        low, high = np.maximum(min_a, min_b), np.minimum(max_a, max_b)
        if name == "f2":
            span = np.maximum(max_a, max_b) - np.minimum(min_a, min_b)
            values.append(np.sum(np.maximum(0, high - low) / span))
        else:
            pair = np.vstack([a, b])
            values.append(((low <= pair) & (pair <= high)).mean(axis=0).min())
    return float(np.mean(values))


def run_pyswarms(space: Space, iterations: int) -> None:
    # pyswarms writes a log into the current folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        from pyswarms.discrete import BinaryPSO

        options = {"c1": 0.5, "c2": 0.5, "w": 0.9, "k": PARTICLES, "p": 2}
        swarm = BinaryPSO(PARTICLES, len(space.variance), options)
        swarm.optimize(plain_fitness(space, "knn"), iterations, verbose=False)

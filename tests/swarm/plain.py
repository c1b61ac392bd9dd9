"""The fitness, written plainly from its definition with NumPy and scikit-learn."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel

from tfs_core import Domains


def frame(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def clouds(n_source=90, n_target=70, n_features=12, n_classes=3, seed=0):
    """Domains, and both sides as (rows scaled to [0, 1], labels) in the problem's order."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_classes, n_features)) * 2 / np.sqrt(n_features)
    sides = []
    for size, shift in ((n_source, 0.4), (n_target, 0)):
        y = np.arange(size) % n_classes
        sides.append(frame(centres[y] + rng.normal(shift, size=(size, n_features)), y))
    domains = Domains(*sides)
    source, target = domains.problem.source, domains.problem.target
    both = np.vstack([source.X, target.X])
    low, span = both.min(axis=0), np.ptp(both, axis=0)
    return domains, ((source.X - low) / span, source.y), ((target.X - low) / span, target.y)


def random_subsets(n_particles, n_features, seed=0):
    subsets = np.random.default_rng(seed).random((n_particles, n_features)) < 0.5
    subsets[np.arange(n_particles), np.arange(n_particles) % n_features] = True
    return subsets


def measure(X, y, name):
    classes = [X[y == label] for label in np.unique(y)]
    if name == "f1":
        between = sum(len(rows) * (rows.mean(axis=0) - X.mean(axis=0)) ** 2 for rows in classes)
        within = sum(((rows - rows.mean(axis=0)) ** 2).sum(axis=0) for rows in classes)
        return 1 / (1 + (between / within).max())
    values = []
    for a, b in combinations(classes, 2):
        low, high = np.maximum(a.min(0), b.min(0)), np.minimum(a.max(0), b.max(0))
        pair = np.vstack([a, b])
        if name == "f2":
            values.append((np.maximum(0, high - low) / np.ptp(pair, axis=0)).sum())
        else:
            values.append(((low <= pair) & (pair <= high)).mean(axis=0).min())
    return np.mean(values)


def mmd(source, target, gamma):
    def mean(a, b):
        return rbf_kernel(a, b, gamma=gamma).mean()

    return np.sqrt(mean(source, source) + mean(target, target) - 2 * mean(source, target))

"""Boosted trees on a large source: they see the rules of several columns that a ridge misses."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax
from scipy.stats import rankdata

from tfs_core.arrays import Bools, Floats
from tfs_core.borrowing.likelihoods import label_columns
from tfs_core.borrowing.ridges import centred_within, correlation_within
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import BothDomains
from tfs_core.randomness import stream
from tfs_core.running.reuse import reused

FEWEST_ROWS = 1_000
# Each class costs a tree a round, and each column a pass over the rows.
_MOST_CLASSES, _MOST_FEATURES = 6, 200
_MOST_CATEGORIES = 255
_FOLDS = 3
_MOST_KNOWN = 2_000
_SHARES = np.array([0, 0.25, 0.5, 0.75, 1])
# In standard errors of a correlation with held-out labels: what chance does not reach.
_CLEAR = 4.0
_LARGE_SHARE = 0.2
_SETTINGS = {"max_iter": 60, "learning_rate": 0.15, "max_leaf_nodes": 16, "l2_regularization": 5.0}


@dataclass(frozen=True, eq=False)
class Trees:
    """The mean of a model for each fold of the source."""

    models: list[Any]
    features: Bools
    share: float
    """Their part in the best mix with the ridge, on held-out source rows."""
    held_out: Floats
    unexplained: float
    """The share of the labels' variance that they miss."""
    sources: frozenset[int]
    """The sources that are a large part of their rows, and bear them out."""
    known: dict[bytes, Floats] = field(default_factory=dict)
    """The `latent` of the target's rows. Each fold asks for them, and a call is slow to start."""

    def latent(self, X: Floats) -> Floats:
        """For each label column, its log odds or the number, up to a constant."""
        if len(X) and all(row.tobytes() in self.known for row in X):
            return np.array([self.known[row.tobytes()] for row in X])
        return np.mean([_latent(model, X[:, self.features]) for model in self.models], axis=0)


def fit_trees(problem: BothDomains, rival: Floats, seed: int) -> Trees | None:
    """None where the rows are too few, or trees only spoil `rival`, the ridge's held-out say."""
    source, outcome, levels = problem.source, problem.outcome, problem.source_levels
    if len(source) < FEWEST_ROWS or outcome.width > _MOST_CLASSES:
        return None
    y, labels = source.y, label_columns(outcome, source.y)
    if not outcome.classes:
        y = rival[:, 0] + centred_within(labels - rival, levels)[:, 0]
    folds = stratified_folds(outcome.strata(y), source.groups, _FOLDS, 1, stream(seed, "trees"))[0]
    features = np.fmax.reduce(source.X) > np.fmin.reduce(source.X)
    for fold in range(_FOLDS):  # Trees cannot bin a column that is blank in all their rows.
        features &= ~np.isnan(source.X[folds != fold]).all(axis=0)
    if not 0 < features.sum() <= _MOST_FEATURES:
        return None
    X = source.X[:, features]
    models, held_out = [], np.zeros_like(rival)
    for fold in range(_FOLDS):
        test, seen = folds == fold, folds <= fold
        if not test.any() or len(np.unique(y[~test])) < max(outcome.width, 2):
            return None
        model, rows = _model(problem, features, seed), (X[~test], y[~test])
        models.append(reused((model, rows), partial(model.fit, *rows)))
        held_out[test] = _latent(models[-1], X[test])
        mixes = [(1 - share) * rival + share * held_out for share in _SHARES]
        scores = np.array([_standard_score(problem, mix, seen) for mix in mixes])
        if scores[1:].max() < max(_CLEAR * seen.mean(), scores[0] * 0.999):
            return None
    # The evidence for each share is the likelihood of a regression on its mix.
    evidence = -len(y) / 2 * np.log1p(-np.minimum(scores**2 / len(y), 0.999))
    said = centred_within(expit(held_out) if outcome.classes else held_out, levels)
    labels, numbers = centred_within(labels, levels), problem.source_numbers
    large = np.flatnonzero(np.bincount(numbers) >= _LARGE_SHARE * len(y)).tolist()
    trees = Trees(
        models,
        features,
        float(softmax(evidence / 2) @ _SHARES),
        held_out,
        float(np.sum((labels - said) ** 2) / np.sum(labels**2)),
        frozenset(n for n in large if _standard_score(problem, held_out, numbers == n) > _CLEAR),
    )
    X = problem.target.X[:_MOST_KNOWN]
    said = trees.latent(X) if len(X) else X
    return replace(trees, known={row.tobytes(): each for row, each in zip(X, said, strict=True)})


def _standard_score(problem: BothDomains, latent: Floats, rows: Bools) -> float:
    """Of the correlation with those rows' labels. Log odds go by their ranks, as in an AUC."""
    said, levels = latent[rows], problem.source_levels[rows]
    if problem.classes:
        said = rankdata(said, axis=0)
    labels = label_columns(problem.outcome, problem.source.y[rows])
    correlation = np.nan_to_num(correlation_within(said, labels, levels))
    return float(correlation * np.sqrt(len(np.unique(problem.source.groups[rows]))))


def _model(problem: BothDomains, features: Bools, seed: int) -> Any:
    # Slow to import, and small sources never need it.
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    levels = problem.schema.levels[features]
    categories = (levels > 2) & (levels <= _MOST_CATEGORIES)
    kind = HistGradientBoostingClassifier if problem.classes else HistGradientBoostingRegressor
    return kind(
        **_SETTINGS,
        categorical_features=categories if categories.any() else None,
        early_stopping=False,
        random_state=seed % 2**32,
    )


def _latent(model: Any, X: Floats) -> Floats:
    if not hasattr(model, "classes_"):
        return model.predict(X)[:, None]
    p = model.predict_proba(X).clip(1e-6, 1 - 1e-6)
    return logit(p[:, 1:] if p.shape[1] == 2 else p)

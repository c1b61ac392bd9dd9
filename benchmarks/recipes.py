"""What a user of scikit-learn would try with a source: the simple rivals of `auto`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tfs_core.arrays import Floats
from tfs_core.problem.preparation import one_hot
from tfs_core.problem.problem import Problem

Recipe = Callable[[Problem, Floats, int], Floats]
"""From what may be learned from, the rows to predict and a seed, to predictions."""


def as_numbers(problem: Problem, X: Floats) -> tuple[Floats, Floats, Floats]:
    """The source, the target and `X`: imputed, standardised, clipped at ±4, and one-hot."""
    parts, numeric = (problem.source.X, problem.target.X, X), problem.schema.levels == 0
    rows = np.vstack(parts)
    if numeric.any():
        filler = SimpleImputer(strategy="median", keep_empty_features=True)
        scaler = make_pipeline(filler, StandardScaler()).fit(rows[: -len(X), numeric])
        rows[:, numeric] = scaler.transform(rows[:, numeric]).clip(-4, 4)
    ends = np.cumsum([len(part) for part in parts])
    source, target, rest = np.split(one_hot(rows, problem.schema.levels), ends[:2])
    return source, target, rest


def linear(problem: Problem, seed: int) -> Any:
    if problem.classes:
        return LogisticRegression(C=0.1, max_iter=500)
    return RidgeCV(np.logspace(-2, 4, 13))


def _trees(problem: Problem, seed: int) -> Any:
    forest = ExtraTreesClassifier if problem.classes else ExtraTreesRegressor
    return forest(min_samples_leaf=3, random_state=seed)


def predictions(problem: Problem, model: Any, X: Floats) -> Floats:
    if not problem.classes:
        return model.predict(X)[:, None]
    found = np.zeros((len(X), problem.outcome.width))
    found[:, model.classes_] = model.predict_proba(X)
    return found


def _recipe(learner: Any, use: str, problem: Problem, X: Floats, seed: int) -> Floats:
    source, target, X = as_numbers(problem, X)
    rows = np.vstack([source, target, X])
    is_target = (np.arange(len(rows)) >= len(source))[:, None]
    added = [is_target] * (use in ("flag", "copies")) + [rows * is_target] * (use == "copies")
    rows, y = np.hstack([rows, *added]), np.concatenate([problem.source.y, problem.target.y])
    start, end = len(source) * (use == "target"), len(source) if use == "source" else len(y)
    model = learner(problem, seed).fit(rows[start:end], y[start:end])
    return predictions(problem, model, rows[len(y) :])


RECIPES: dict[str, Recipe] = {
    "linear, target only": partial(_recipe, linear, "target"),
    "linear, source only": partial(_recipe, linear, "source"),
    "linear, pooled with a flag": partial(_recipe, linear, "flag"),
    "linear, features copied by domain": partial(_recipe, linear, "copies"),
    "extra trees, pooled with a flag": partial(_recipe, _trees, "flag"),
}

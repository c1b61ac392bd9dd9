"""`auto` beside boosted trees on large sources, and beside logistic regression on many classes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

from benchmarks import natural_tasks
from benchmarks.recipes import predictions
from tfs_core import make_method

DRAWS = 5


def run(quick: bool) -> pd.DataFrame:
    draws = 1 if quick else DRAWS
    lines = [*_large(draws), *_many_classes(draws)]
    table = pd.DataFrame(lines, columns=["task", "score", "auto", "rival"])
    table = table.groupby(["task", "score"], sort=False).mean()
    return table.assign(lead=table["auto"] - table["rival"]).round(3)


def _large(draws: int) -> Iterator[tuple[str, str, float, float]]:
    for name in natural_tasks.names("class", "large") + natural_tasks.names("number", "large"):
        whole = natural_tasks.natural(name).problem
        kind = HistGradientBoostingClassifier if whole.classes else HistGradientBoostingRegressor
        trees = kind(categorical_features=whole.schema.levels > 2, random_state=0)
        trees.fit(whole.source.X, whole.source.y)
        auto = make_method("auto", outcome=whole.outcome.kind)
        for seed in range(draws):
            problem, test = natural_tasks.split(name, seed)
            auto = auto.refitted(problem) if seed else auto.fit_problem(problem)
            score = partial(whole.outcome.score, test.y)
            scores = score(auto.predict_encoded(test.X)), score(predictions(whole, trees, test.X))
            yield name, whole.outcome.score_name, *scores


def _many_classes(draws: int) -> Iterator[tuple[str, str, float, float]]:
    """One population: 3,000 source rows and 60 labels, pooled for the rival."""
    for classes in 12, 30:
        for seed in range(draws):
            X, y = make_classification(
                5_060,
                n_informative=10,
                n_classes=classes,
                n_clusters_per_class=1,
                class_sep=2,
                random_state=seed,
            )
            (source, target, test), (theirs, ours, truth) = (
                np.split(a, [3000, 3060]) for a in (X, y)
            )
            auto = make_method("auto").fit(target, ours, source=(source, theirs))
            rival = LogisticRegression(max_iter=2_000).fit(X[:3060], y[:3060])
            yield (
                f"{classes} classes",
                "accuracy",
                auto.score(test, truth),
                rival.score(test, truth),
            )

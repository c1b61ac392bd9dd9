"""Coverage and width of 90% sets and intervals on the natural tasks, beside MAPIE's.

MAPIE's cross-conformal methods get the target's 60 labels alone, with a linear model and with a
forest. Widths are set side by side where each really covers 90% of a task's other target rows.
"""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from mapie.classification import CrossConformalClassifier
from mapie.regression import CrossConformalRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold

from benchmarks import natural_tasks
from tfs_core import Domains, predict
from tfs_core.arrays import Floats, Labels
from tfs_core.problem.preparation import one_hot, prepare

ASKED = 0.9
LEVELS = [0.7, 0.8, 0.86, ASKED, 0.93, 0.96]
_MOST_TESTED = 300


def run(quick: bool = False) -> pd.DataFrame:
    lines = {}
    for name in (*natural_tasks.names("class"), *natural_tasks.names("number")):
        draws = [_draw(name, seed) for seed in range(4 if quick else 20)]
        rivalled = [found for found, _ in draws if len(found) > 1]
        curves = {who: np.mean([found[who] for found in rivalled], axis=0) for who in rivalled[0]}
        widths = {who: np.interp(ASKED, *curve.T) for who, curve in curves.items()}
        lines[name] = {
            "draws with MAPIE": len(rivalled),
            **pd.DataFrame([d[1] for d in draws]).mean().to_dict(),
            "MAPIE linear covers": curves["linear"][LEVELS.index(ASKED), 0],
            "width": widths["auto"],
            "÷ MAPIE linear": widths["auto"] / widths["linear"],
            "÷ MAPIE forest": widths["auto"] / widths["forest"],
            "÷ the narrower": widths["auto"] / min(widths["linear"], widths["forest"]),
        }
    table = pd.DataFrame(lines).T.rename_axis("task")
    for kind in ("class", "number"):
        table.loc[f"mean, {kind}"] = (
            table.loc[natural_tasks.names(kind)].drop(columns="width").mean()
        )
    return table


def _draw(name: str, seed: int) -> tuple[dict[str, Floats], dict[str, float]]:
    """Each method's coverage and width at every level, and what `predict` says of itself."""
    d, whole = natural_tasks.with_few_labels(name, seed), natural_tasks.natural(name)
    tested = natural_tasks.shuffled_rows(name, seed)[natural_tasks.LABELS :][:_MOST_TESTED]
    rows = whole.target.iloc[tested]
    result, labels = predict(d, rows, "auto", seed=seed, coverage=ASKED), rows["y"].to_numpy()
    curve: list[tuple[float, float]] = []
    for table in (result.at_coverage(level).table for level in LEVELS):
        if d.classes:
            held = [label in names for label, names in zip(labels, table["set"], strict=True)]
            curve.append((float(np.mean(held)), table["set"].map(len).mean()))
        else:
            curve.append(_measured(table["low"].to_numpy(), table["high"].to_numpy(), labels))
    said = {
        "covers": curve[LEVELS.index(ASKED)][0],
        "its own check": result.held()["value"].iloc[0],
        "unfamiliar": result.table["unfamiliar"].mean(),
    }
    found = {"auto": np.array(curve)}
    # MAPIE's linear model refuses a fold whose training rows are all of one class.
    with suppress(ValueError):
        found |= _rivals(d, rows, seed)
    return found, said


def _rivals(d: Domains, rows: pd.DataFrame, seed: int) -> dict[str, Floats]:
    prepared, preparation = prepare(d.problem.without_source())
    X, new = (
        one_hot(each, prepared.schema.levels)
        for each in (prepared.target.X, preparation.apply(d.encode(rows)))
    )
    y, truth = prepared.target.y, d.outcome.encode(rows["y"])
    common = {"confidence_level": LEVELS, "cv": KFold(10, shuffle=True, random_state=seed)}
    forest = {"n_estimators": 30, "min_samples_leaf": 2, "random_state": seed}

    def sets(model: object) -> list[tuple[float, float]]:
        present, codes = np.unique(y, return_inverse=True)
        fitted = CrossConformalClassifier(model, random_state=seed, **common)
        inside = fitted.fit_conformalize(X, codes).predict_set(new, agg_scores="crossval")[1]
        held = (inside & (truth[:, None] == present)[:, :, None]).any(axis=1)
        return list(zip(held.mean(axis=0), inside.sum(axis=1).mean(axis=0), strict=True))

    def intervals(model: object) -> list[tuple[float, float]]:
        fitted = CrossConformalRegressor(model, method="plus", **common).fit_conformalize(X, y)
        return [_measured(low, high, truth) for low, high in fitted.predict_interval(new)[1].T]

    with warnings.catch_warnings(action="ignore"):
        if d.classes:
            found = sets(LogisticRegression(C=0.3)), sets(RandomForestClassifier(**forest))
        else:
            ridge = RidgeCV(np.logspace(-2, 4, 13))
            found = intervals(ridge), intervals(RandomForestRegressor(**forest))
    return dict(zip(("linear", "forest"), map(np.array, found), strict=True))


def _measured(low: Floats, high: Floats, y: Labels) -> tuple[float, float]:
    return float(np.mean((low <= y) & (y <= high))), float(np.mean(high - low))

"""How well 90% sets and intervals hold on the natural tasks, beside MAPIE's.

MAPIE's cross-conformal methods get the target's 60 labels alone, with a linear model and with a
forest. Intervals' widths are set side by side where each really covers 90% of a task's other rows.
In a corner, the labels come from the lowest third of the number that the label follows most.
"""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from mapie.classification import CrossConformalClassifier
from mapie.regression import CrossConformalRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import KFold

from benchmarks.natural_tasks import LABELS, names, natural, shuffled_rows
from tfs_core import Domains, predict
from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.prediction import Predicted
from tfs_core.problem.preparation import one_hot, prepare

ASKED = 0.9
LEVELS = [0.7, 0.8, 0.86, ASKED, 0.93, 0.96]
_MOST_TESTED = 600


def run(quick: bool = False) -> pd.DataFrame:
    tables, draws = [], 1 if quick else 3
    for kind, measure in (("class", _sets), ("number", _intervals)):
        lines = {name: measure(name, draws) | _corner(name) for name in names(kind)}
        table = pd.DataFrame(lines).T
        tables += [table, table.mean().to_frame(f"mean, {kind}").T]
    return pd.concat(tables).rename_axis("task")


def _predicted(name: str, seed: int, labelled: Ints) -> tuple[Domains, pd.DataFrame, Predicted]:
    whole, order = natural(name), shuffled_rows(name, seed)
    d = whole.replace(target=whole.given_target.iloc[labelled])
    rows = whole.target.iloc[order[~np.isin(order, labelled)][:_MOST_TESTED]]
    return d, rows, predict(d, rows, seed=seed, coverage=ASKED)


def _inside(result: Predicted, rows: pd.DataFrame) -> Bools:
    table, labels = result.table, rows["y"].to_numpy()
    if "set" in table:
        return np.array(list(map(list.__contains__, table["set"], labels)))
    return ((table["low"] <= labels) & (labels <= table["high"])).to_numpy()


def _common(result: Predicted, rows: pd.DataFrame) -> dict[str, float]:
    return {
        "covers": _inside(result, rows).mean(),
        "held() said": result.held()["value"].get("all rows", np.nan),
        "marked": result.table["unfamiliar"].mean(),
    }


def _sets(name: str, draws: int) -> dict[str, float]:
    lines = []
    for seed in range(draws):
        d, rows, result = _predicted(name, seed, shuffled_rows(name, seed)[:LABELS])
        truth = d.outcome.encode(rows["y"])
        line = _common(result, rows) | {
            "worst class": pd.Series(_inside(result, rows)).groupby(truth).mean().min(),
            "one class": (result.table["set"].map(len) == 1).mean(),
        }
        for rival, found in _rivals(d, rows, seed).items():
            inside = found[:, :, LEVELS.index(ASKED)]
            held = (inside & (truth[:, None] == np.unique(d.problem.target.y))).any(axis=1)
            line[f"worst class, {rival}"] = pd.Series(held).groupby(truth).mean().min()
            line[f"one class, {rival}"] = np.mean(inside.sum(axis=1) == 1)
        lines.append(line)
    return pd.DataFrame(lines).mean().to_dict()


def _intervals(name: str, draws: int) -> dict[str, float]:
    lines = []
    curves: dict[str, list[tuple[Floats, Floats]]] = {}
    for seed in range(draws):
        d, rows, result = _predicted(name, seed, shuffled_rows(name, seed)[:LABELS])
        ours = [result.at_coverage(level).table[["low", "high"]] for level in LEVELS]
        y, width = rows[["y"]].to_numpy(), result.table["high"] - result.table["low"]
        for who, ends in ({"auto": np.stack(ours, axis=2)} | _rivals(d, rows, seed)).items():
            low, high = ends[:, 0], ends[:, 1]
            curve = ((low <= y) & (y <= high)).mean(axis=0), (high - low).mean(axis=0)
            curves.setdefault(who, []).append(curve)
        widest = _inside(result, rows)[width >= width.quantile(0.8)]
        lines.append(_common(result, rows) | {"widest fifth": widest.mean()})
    widths = {who: np.interp(ASKED, *np.mean(each, axis=0)) for who, each in curves.items()}
    ratios = {f"width ÷ {who}": widths["auto"] / widths[who] for who in ("linear", "forest")}
    return pd.DataFrame(lines).mean().to_dict() | ratios


def _corner(name: str) -> dict[str, float]:
    problem, order = natural(name).problem, shuffled_rows(name, 0)
    numbers = pd.DataFrame(problem.target.X, problem.target.positions)
    numbers = numbers.loc[:, (problem.schema.levels == 0) & (numbers.nunique() > 5)]
    if numbers.empty:
        return {}
    closest = numbers.corrwith(pd.Series(problem.target.y, numbers.index)).abs().idxmax()
    column = numbers[closest].reindex(order)
    _, rows, result = _predicted(name, 0, order[column <= column.quantile(1 / 3)][:LABELS])
    inside, marked = _inside(result, rows), result.table["unfamiliar"].to_numpy()
    return {
        "corner: no figure": float(result.held().empty),
        "corner: marked": marked.mean(),
        "corner: covers": inside.mean(),
        "corner: covers unmarked": inside[~marked].mean(),
    }


def _rivals(d: Domains, rows: pd.DataFrame, seed: int) -> dict[str, Floats]:
    """By model, an array (rows, the labels' classes or the two ends, levels)."""
    prepared, preparation = prepare(d.problem.without_source())
    X, new = (
        one_hot(each, prepared.schema.levels)
        for each in (prepared.target.X, preparation.apply(d.encode(rows)))
    )
    y, found = prepared.target.y, {}
    common = {"confidence_level": LEVELS, "cv": KFold(10, shuffle=True, random_state=seed)}
    forest = {"n_estimators": 30, "min_samples_leaf": 2, "random_state": seed}
    # MAPIE's linear classifier refuses a fold whose training rows are all of one class.
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        if d.classes:
            fitted = CrossConformalClassifier(
                LogisticRegression(C=0.3), random_state=seed, **common
            )
            fitted.fit_conformalize(X, np.unique(y, return_inverse=True)[1])
            return {"linear": fitted.predict_set(new, agg_scores="crossval")[1]}
        models = {
            "linear": RidgeCV(np.logspace(-2, 4, 13)),
            "forest": RandomForestRegressor(**forest),
        }
        for who, model in models.items():
            fitted = CrossConformalRegressor(model, method="plus", **common)
            found[who] = fitted.fit_conformalize(X, y).predict_interval(new)[1]
    return found

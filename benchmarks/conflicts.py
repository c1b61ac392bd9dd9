"""How often each harm is found and named, and how near `auto` comes to being told the truth.

Each natural task's sources are pooled into one table, of which a part is spoiled.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import harms, natural_tasks
from benchmarks.recipes import as_numbers, linear
from tfs_core import Domains, find_conflicts, make_method, select_source
from tfs_core.arrays import Bools, Floats
from tfs_core.borrowing.model import borrow
from tfs_core.borrowing.source_models import fit_sources
from tfs_core.problem.problem import Problem
from tfs_core.running.reuse import reusing_fits

DRAWS = 3
FOUND_FROM = 0.7


def run(quick: bool) -> pd.DataFrame:
    names = [*natural_tasks.names("class"), *natural_tasks.names("number")]
    seeds = range(10, 11 if quick else 10 + DRAWS)
    lines: list[dict[str, Any]] = []
    for name, seed in product(names[:: 6 if quick else 1], seeds):
        with reusing_fits():
            lines += _measure(name, seed)
    table = pd.DataFrame(lines).drop(columns="task")
    return table.groupby("harm", sort=False).mean().round(3)


def _measure(name: str, seed: int) -> Iterator[dict[str, Any]]:
    kind = natural_tasks.natural(name).outcome.kind
    sound, target = natural_tasks.pooled(name), natural_tasks.natural(name).given_target
    order = natural_tasks.shuffled_rows(name, seed)
    labelled, test = (
        target.iloc[order[: natural_tasks.LABELS]],
        target.iloc[order[natural_tasks.LABELS :]],
    )

    def score(d: Domains, model: Any) -> float:
        predict = getattr(model, "predict_encoded", None) or model.predict_proba
        return d.outcome.score(d.outcome.encode(test["y"]), predict(d.encode(test)))

    @cache
    def told(rows: bytes) -> float:
        d = Domains(sound[~np.frombuffer(rows, dtype=bool)], labelled, outcome=kind)
        return score(d, _on_trust(d.problem))

    for harm in harms.HARMS:
        spoiled = harms.spoil(sound, kind, harm, seed)
        d = Domains(spoiled.source, labelled, outcome=kind)
        found, cut = find_conflicts(d), select_source(d, resamples=0)
        truth = told(spoiled.rows.tobytes())
        after_cut = d.problem.with_source(np.isin(d.problem.source.positions, cut.kept))
        models = {
            "auto": make_method("auto", outcome=kind).fit_problem(d.problem),
            "as given": _on_trust(d.problem),
            "PASS first": _on_trust(after_cut),
            "TrAdaBoost": make_method("tradaboost", outcome=kind).fit_problem(d.problem),
        }
        line = {"task": name, "harm": harm} | {
            f"behind, {method}": truth - score(d, model) for method, model in models.items()
        }
        named = set(zip(found.table["kind"], found.table["feature"], strict=True))
        if harm == "none":
            line["right"] = found.table.empty
        elif harm == "scattered":
            rows, wrong = d.problem.source.positions, spoiled.rows[d.problem.source.positions]
            line["right"] = roc_auc_score(wrong, found.rows["doubt"].iloc[rows])
            line["PASS right"] = roc_auc_score(wrong, -cut.rows["p"].iloc[rows])
            line["cleanlab right"] = roc_auc_score(wrong, _cleanlab_doubt(d.problem))
        else:
            line["right"] = spoiled.columns <= named and _is_found(found.kept, spoiled.rows)
            if spoiled.rows.any():
                line["PASS right"] = not spoiled.columns and _is_found(cut.kept, spoiled.rows)
        yield line


def _on_trust(problem: Problem) -> Any:
    """`auto` without its search for conflicts."""
    return borrow(problem, fit_sources(problem, 0).models if len(problem.source) else None, 0).model


def _is_found(kept: Any, truth: Bools) -> bool:
    left_out = ~np.isin(np.arange(len(truth)), kept)
    return not truth.any() or bool(np.mean((left_out & truth)[left_out | truth]) > FOUND_FROM)


def _cleanlab_doubt(problem: Problem) -> Floats:
    """From the mean of a linear model's and boosted trees' out-of-fold predictions."""
    from cleanlab import rank
    from cleanlab.regression import rank as regression_rank
    from sklearn import ensemble
    from sklearn.model_selection import KFold, cross_val_predict

    X, y = as_numbers(problem, problem.target.X)[0], problem.source.y
    kind = "Classifier" if problem.classes else "Regressor"
    models = linear(problem, 0), getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=50)
    options = {"method": "predict_proba" if problem.classes else "predict"}
    folds = KFold(5, shuffle=True, random_state=0)
    said = np.mean([cross_val_predict(m, X, y, cv=folds, **options) for m in models], axis=0)
    return -(rank if problem.classes else regression_rank).get_label_quality_scores(y, said)

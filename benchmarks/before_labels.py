"""With no target labels: the score that `relevance` expects, and what each method then reaches."""

import pandas as pd

import tfs_core as tfs
from benchmarks.natural_tasks import names, natural

_METHODS = ("source_only", "reweight", "coral")


def _task(name: str) -> dict[str, object]:
    whole = natural(name)
    d = whole.replace(target=whole.given_target.drop(columns="y"))
    known, truth = tfs.relevance(d).outlook, whole.problem.target

    def score(method: str) -> float:
        model = tfs.make_method(method, "logistic", outcome=d.outcome.kind).fit_problem(d.problem)
        return d.outcome.score(truth.y, model.predict_encoded(truth.X))

    reached, expected = score("auto"), known.get("expected_score", float("nan"))
    return {
        "task": name,
        "covered": known["covered"],
        "domain AUC": known["domain_auc"],
        "expected": expected,
        "auto": reached,
        "miss": abs(expected - reached),
        "miss of the source's own score": abs(known["source_score"] - reached),
    } | {method: score(method) for method in _METHODS}


def run(quick: bool) -> pd.DataFrame:
    tables = []
    for kind in ("class", "number"):
        table = pd.DataFrame(map(_task, names(kind)[: 2 if quick else None])).set_index("task")
        tables += [table, table.agg(["median", "mean"]).add_prefix(f"{kind}: ", axis=0)]
    return pd.concat(tables).rename_axis("task")

"""Our forest against scikit-learn's: the time to fit and predict, and the held-out score."""

from functools import partial

import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks import natural_tasks
from benchmarks.timing import cpu_seconds
from tfs_core import make_method


def run(quick: bool = False) -> pd.DataFrame:
    lines = []
    for kind, theirs in (
        ("class", RandomForestClassifier()),
        ("number", RandomForestRegressor(max_features=1 / 3)),
    ):
        for task in natural_tasks.names(kind)[: 1 if quick else 4]:
            problem, test = natural_tasks.split(task, 0)
            line: dict[str, object] = {"label": kind, "task": task}
            for side, learner in (("ours", "forest"), ("theirs", theirs)):
                model = make_method("pooled", learner, outcome=kind)
                fit = cpu_seconds(partial(model.fit_problem, problem), 2)
                predict = partial(model.predict_encoded, test.X)
                line[f"{side} (s)"] = fit + cpu_seconds(predict, 2)
                line[f"{side}: score"] = problem.outcome.score(test.y, predict())
            lines.append(line)
    table = pd.DataFrame(lines)
    return table.assign(ratio=table["theirs (s)"] / table["ours (s)"])

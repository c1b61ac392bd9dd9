"""R² of TrAdaBoost for a number on the natural tasks, beside the two ends that it lies between."""

import pandas as pd

from benchmarks.natural_tasks import names, split
from tfs_core import make_method


def run(quick: bool) -> pd.DataFrame:
    lines = []
    for task in names("number"):
        for seed in range(1 if quick else 3):
            problem, test = split(task, seed)
            line: dict[str, object] = {"task": task}
            for name in ("target_only", "pooled", "tradaboost"):
                model = make_method(name, "linear", outcome="number").fit_problem(problem)
                line[name] = problem.outcome.score(test.y, model.predict_encoded(test.X))
            lines.append(line)
    table = pd.DataFrame(lines).groupby("task").mean()
    table.loc["mean"] = table.mean()
    return table

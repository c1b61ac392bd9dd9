"""Which learner, and which rule of the PASS cut, do best on natural tasks with 60 labels."""

import pandas as pd

from benchmarks import natural_tasks
from tfs_core import make_method
from tfs_core.learners.registry import learners_for

METHODS = {
    "target only": ("target_only", {}),
    "pooled": ("pooled", {}),
    "PASS per class": ("pass", {"per_class": True}),
    "PASS, one cut": ("pass", {"per_class": False}),
}


def run(quick: bool = False) -> pd.DataFrame:
    """The mean AUC, or R², on the target's other rows."""
    lines = []
    for kind in ("class", "number"):
        for task in natural_tasks.names(kind):
            for seed in range(1 if quick else 3):
                problem, test = natural_tasks.split(task, seed)
                for learner in learners_for(kind):
                    line: dict[str, object] = {"label": kind, "learner": learner}
                    for title, (name, options) in METHODS.items():
                        model = make_method(name, learner, seed, outcome=kind, **options)
                        predicted = model.fit_problem(problem).predict_encoded(test.X)
                        line[title] = problem.outcome.score(test.y, predicted)
                    lines.append(line)
    return pd.DataFrame(lines).groupby(["label", "learner"], sort=False).mean().reset_index()

"""The CPU time of `find_conflicts` beside a forest's ten folds, and at ten times the rows."""

from functools import partial

import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks import harms, natural_tasks
from benchmarks.recipes import as_numbers
from benchmarks.timing import cpu_seconds
from tfs_core import Domains, find_conflicts

TASKS = ("credit", "insurance", "spam", "wages", "diamonds", "large/cover", "large/storms")


def run(quick: bool) -> pd.DataFrame:
    lines = []
    for name in TASKS[:: 3 if quick else 1]:
        few, sound = natural_tasks.with_few_labels(name, 10), natural_tasks.pooled(name)
        forest = (RandomForestClassifier if few.classes else RandomForestRegressor)(random_state=0)
        is_large = name.startswith("large")
        X, y = as_numbers(few.problem, few.problem.target.X)[0], few.problem.source.y
        theirs = partial(cross_val_predict, forest, X, y, cv=KFold(10))
        line: dict[str, object] = {"task": name}
        forests = None if is_large else cpu_seconds(theirs, 1)
        for harm in "none", "subgroup reversed":
            source = harms.spoil(sound, few.outcome.kind, harm, 10).source
            seconds = [
                cpu_seconds(
                    partial(
                        find_conflicts, Domains(rows, few.given_target, outcome=few.outcome.kind)
                    ),
                    2,
                )
                for rows in ([source, source[::10]] if is_large else [source])
            ]
            line[f"seconds, {harm}"] = seconds[0]
            against = "a tenth of the rows" if forests is None else "the forest"
            line[f"over {against}, {harm}"] = seconds[0] / (forests or seconds[1])
        lines.append(line)
    return pd.DataFrame(lines).round(2).astype(object).fillna("")

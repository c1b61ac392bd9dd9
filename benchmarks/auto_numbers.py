"""The same as `auto`, for numeric outcomes, in R²."""

import pandas as pd

from benchmarks import natural_tasks
from benchmarks.auto import AUTO, DRAWS, SPOILED, measure, summarise
from benchmarks.recipes import RECIPES


def run(quick: bool) -> pd.DataFrame:
    tasks = natural_tasks.tasks("number")
    return summarise(measure(tasks, AUTO | SPOILED | RECIPES, 1 if quick else DRAWS))

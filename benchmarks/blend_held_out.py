"""The blend's gain on tasks that had no part in its development. Do not tune it on these."""

import pandas as pd

from benchmarks.blend import by_learner
from benchmarks.transfer_tasks import HELD_OUT


def run(quick: bool) -> pd.DataFrame:
    table = by_learner(HELD_OUT, quick)
    table.loc["mean"] = table.mean()
    return table.round(3)

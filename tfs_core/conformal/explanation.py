"""The target rows beside which a source row lies."""

import numpy as np
import pandas as pd

from tfs_core.conformal.selection import Selection
from tfs_core.domains.domains import Domains
from tfs_core.problem.preparation import prepare


def nearest_target_rows(
    d: Domains, selection: Selection, position: int, count: int = 5
) -> pd.DataFrame:
    """The labelled target rows nearest to a usable source row, with their distance to it."""
    problem = d.problem.with_features(d.problem.feature_indices(selection.features))
    prepared, _ = prepare(problem.with_source(problem.source.positions == position))
    difference = prepared.target.X - prepared.source.X[0]
    squared = np.where(prepared.schema.levels > 0, 2.0 * (difference != 0), difference**2)
    distance = np.sqrt(squared.sum(axis=1))
    nearest = np.argsort(distance, kind="stable")[:count]
    positions = prepared.target.positions[nearest]
    rows = d.target.iloc[positions][[d.label, *selection.features]].set_axis(positions)
    rows.insert(0, "distance", distance[nearest], allow_duplicates=True)
    return rows

"""Why rows are dropped: a reason for each, a rule for them all, and the target rows near one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.conformal.result import CONFLICTS, UNLIKE, WEAK, Selection
from tfs_core.domains.domains import Domains
from tfs_core.problem.preparation import one_hot, prepare
from tfs_core.problem.problem import Prepared
from tfs_core.randomness import stream
from tfs_core.shift.pooling import far_from
from tfs_core.shift.rules import MOST_ROWS, Rule, find_rule

_MOST_REFERENCES = 500
_MOST_CELLS = 2_000_000
_NEAR = 0.95
_LARGE_ERROR = 0.9


def unlike_target(prepared: Prepared, seed: int) -> Bools:
    """The source rows that lie further from the target than 19 in 20 of its own rows do.

    Unlabelled target rows count too.
    """
    target, levels = np.vstack([prepared.target.X, prepared.unlabelled]), prepared.schema.levels
    width = int(np.maximum(levels, 1).sum())
    sample = target[stream(seed, "like rows").permutation(len(target))[:_MOST_REFERENCES]]
    source, step = prepared.source.X, 1 + _MOST_CELLS // max(width, len(sample))

    def points(X: Floats) -> Floats:
        return np.nan_to_num(one_hot(X, levels))

    batches = (points(source[at : at + step]) for at in range(0, len(source), step))
    return far_from(points(sample), np.arange(len(sample)), batches, _NEAR)


def reasons_to_drop(
    rows: pd.DataFrame, scores: Floats, target: Floats, beliefs: Floats, y: Ints
) -> np.ndarray:
    """What each of these usable `rows` is told if it is dropped. `y` is read for classes only.

    Far from the target its model only guesses, so there nothing is said of the label.
    """
    if "band" in rows:
        conflicts = scores > np.quantile(target, _LARGE_ERROR)
    else:
        conflicts = beliefs[np.arange(len(y)), y] < beliefs.max(axis=1)
    codes = np.where(rows["unlike_target"], 2, conflicts)
    return np.array([WEAK, CONFLICTS, UNLIKE], dtype=object)[codes]


def rule_for_dropped(d: Domains, selection: Selection) -> Rule | None:
    """By class, as a row is dropped for its label: what is strange in one is usual in another.

    Some such rule always fits, even where wrong labels lie at random: it is the target's model,
    turned round. So a part is named only if that model misses its rows more than the others.
    """
    rows, seed = selection.rows, selection.settings["seed"]
    source = d.problem.source
    if len(source) > MOST_ROWS:
        source = source.take(stream(seed, "rule rows").choice(len(source), MOST_ROWS, False))
    if d.classes:
        strata, names = source.y, [f"class {name}" for name in d.classes]
        misses = d.outcome.misses(selection.beliefs[source.positions], source.y)
    else:
        # A number is strange for lying too far to one side of its prediction.
        scored = rows.iloc[source.positions]
        actual = d.outcome.encode(scored["actual"])
        if selection.settings["remove_offset"]:
            actual = actual - scored["source"].map(selection.offsets).to_numpy()
        strata = (actual > selection.beliefs[source.positions, 0]).astype(np.int64)
        names = [f"rows {side} their prediction" for side in ("below", "above")]
        misses = scored["score"].to_numpy()
    dropped = ~np.isin(source.positions, selection.kept)
    return find_rule(d, source.X, dropped, selection.features, strata, names, misses)


def nearest_target_rows(
    d: Domains, features: Sequence[str], position: int, count: int = 5
) -> pd.DataFrame:
    """The labelled target rows nearest to a usable source row, with their distance to it."""
    problem = d.problem.with_features(d.problem.feature_indices(features))
    prepared, _ = prepare(problem.with_source(problem.source.positions == position))
    difference = prepared.target.X - prepared.source.X[0]
    squared = np.where(prepared.schema.levels > 0, 2.0 * (difference != 0), difference**2)
    distance = np.sqrt(squared.sum(axis=1))
    nearest = np.argsort(distance, kind="stable")[:count]
    positions = prepared.target.positions[nearest]
    rows = d.target.iloc[positions][[d.label, *features]].set_axis(positions)
    rows.insert(0, "distance", distance[nearest], allow_duplicates=True)
    return rows

"""Why rows are dropped: a reason for each, a rule for them all, and the target rows near one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats
from tfs_core.conformal.result import CONFLICTS, UNLIKE, WEAK, Selection
from tfs_core.conformal.scoring import Scores
from tfs_core.domains.domains import Domains
from tfs_core.problem.preparation import one_hot, prepare
from tfs_core.problem.problem import Prepared
from tfs_core.randomness import stream
from tfs_core.shift.pooling import far_from
from tfs_core.shift.rules import MOST_ROWS, Rule, exceeds, find_rule

_MOST_REFERENCES = 500
_MOST_CELLS = 2_000_000
_NEAR = 0.95
_LARGE_ERROR = 0.9
_AGAINST_TARGET = 0.01


def unlike_target(prepared: Prepared, seed: int) -> Bools:
    """The source rows that lie further from the target than 19 in 20 of its own rows do.

    Unlabelled target rows count too.
    """
    target, levels = prepared.whole_target, prepared.schema.levels
    width = int(np.maximum(levels, 1).sum())
    sample = target[stream(seed, "like rows").permutation(len(target))[:_MOST_REFERENCES]]
    source, step = prepared.source.X, 1 + _MOST_CELLS // max(width, len(sample))

    def points(X: Floats) -> Floats:
        return np.nan_to_num(one_hot(X, levels))

    batches = (points(source[at : at + step]) for at in range(0, len(source), step))
    return far_from(points(sample), np.arange(len(sample)), batches, _NEAR)


def reasons_to_drop(selection: Selection, scores: Scores) -> np.ndarray:
    """What each of `tie_order` is told if it is dropped.

    Far from the target its model only guesses, so there nothing is said of the label.
    """
    rows, beliefs = selection.rows.iloc[selection.tie_order], selection.beliefs[selection.tie_order]
    if selection.outcome.classes:
        conflicts = beliefs[np.arange(len(rows)), scores.source_y] < beliefs.max(axis=1)
    else:
        conflicts = scores.source > np.quantile(scores.target, _LARGE_ERROR)
    codes = np.where(rows["unlike_target"], 2, conflicts)
    return np.array([WEAK, CONFLICTS, UNLIKE], dtype=object)[codes]


def rule_for_dropped(d: Domains, selection: Selection) -> Rule | None:
    """By class, as a row is dropped for its label: what is strange in one is usual in another.

    Some such rule always fits, even where wrong labels lie at random: it is the target's model,
    turned round. So a part is named only if that model misses its rows more than the rest of
    the source, and more than the target's own rows in that part.
    """
    source, target = d.problem.source, d.problem.target
    if len(source) > MOST_ROWS:
        rng = stream(selection.settings["seed"], "rule rows")
        source = source.take(rng.choice(len(source), MOST_ROWS, replace=False))
    rows, beliefs = selection.rows.iloc[source.positions], selection.beliefs[source.positions]
    theirs, ours = rows["score"].to_numpy(), selection.target_rows["score"].to_numpy()
    if d.classes:
        strata, names = source.y, [f"class {name}" for name in d.classes]
        misses = d.outcome.misses(beliefs, source.y)
    else:
        # A number is strange for lying too far to one side of its prediction.
        strata = (selection.coded_labels(source.positions) > beliefs[:, 0]).astype(np.int64)
        names = [f"rows {side} their prediction" for side in ("below", "above")]
        misses = theirs

    def is_real(part: Bools) -> bool:
        inside, in_target = np.split(part, [len(source)])
        worse = exceeds(misses[inside], misses[~inside])
        return worse and exceeds(theirs[inside], ours[in_target], _AGAINST_TARGET)

    # The target's rows come last, in no stratum: they only show which of them a part holds.
    strata = np.pad(strata, (0, len(target)), constant_values=-1)
    dropped = np.pad(~np.isin(source.positions, selection.kept), (0, len(target)))
    X = np.vstack([source.X, target.X])
    return find_rule(d, X, dropped, selection.features, strata, names, is_real)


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

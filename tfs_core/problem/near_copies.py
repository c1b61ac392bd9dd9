"""Target rows that stand in a source with slightly other values, as after rounding."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import bdtrc

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.grouping import hash_rows
from tfs_core.randomness import stream

# A row is close to its nearest neighbour when the next one is this many times as far.
_CLEAR_LEAD = 3
_UNLIKELY = 0.001
# A random projection keeps near rows near, and a tree over so few dimensions stays quick.
_DIMENSIONS = 8
_MOST_PROBES = 1000
_FEWEST_ALTERED, _KEY_COLUMNS = 5, 24
# Rows without a column of so many values may honestly differ in a single answer.
_MANY_VALUES = 50


def near_copies(target: Floats, source: Floats) -> tuple[Ints, Ints]:
    """The target rows that are close to a source row, and those source rows.

    There are none unless that happens far more often than among the source's own distinct rows.
    """
    none = np.arange(0), np.arange(0)
    distinct = np.flatnonzero(~pd.Index(hash_rows(source, (None,) * source.shape[1])).duplicated())
    if len(distinct) < 3:
        return none
    ours, theirs = _points(target, source if len(distinct) == len(source) else source[distinct])
    tree = KDTree(theirs, balanced_tree=False, compact_nodes=False)
    # A source row's nearest neighbour is itself, so its next two count.
    by_chance = _is_close(tree.query(_probes(theirs), k=[2, 3])[0])
    distances = tree.query(_probes(ours), k=2)[0]
    # Equal rows are no evidence here: where few rows are possible, they arise by chance.
    found = _is_close(distances[distances[:, 0] > 1e-9])
    # Were both rates the same, each close row would be the target's with its share of the probes.
    share = len(found) / (len(found) + len(by_chance))
    if not found.any() or bdtrc(found.sum() - 1, found.sum() + by_chance.sum(), share) > _UNLIKELY:
        return none
    distances, nearest = tree.query(ours, k=2)
    close = np.flatnonzero(_is_close(distances))
    return close, distinct[nearest[close, 0]]


def altered_column(target: Floats, source: Floats) -> int | None:
    """The column in which alone most target rows differ from a source row, as an age a year on.

    Such a pair agrees in the first odd columns or in the first even ones, so two look-ups find it.
    """
    if target.shape[1] < 3:
        return None
    counts = np.zeros(target.shape[1], dtype=np.int64)
    for half in (np.s_[:, :_KEY_COLUMNS:2], np.s_[:, 1:_KEY_COLUMNS:2]):
        ours, theirs = (hash_rows(X[half], (None,) * X[half].shape[1]) for X in (target, source))
        first = np.flatnonzero(~pd.Index(theirs).duplicated())
        found = pd.Index(theirs[first]).get_indexer(pd.Index(ours))
        a, b = target[found >= 0], source[first[found[found >= 0]]]
        differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
        counts += differs[differs.sum(axis=1) == 1].sum(axis=0)
    column = int(counts.argmax())
    if counts[column] < _FEWEST_ALTERED:
        return None
    others = np.delete(_probes(source), column, axis=1)
    return column if any(len(np.unique(x)) >= _MANY_VALUES for x in others.T) else None


def _is_close(distances: Floats) -> Bools:
    return _CLEAR_LEAD * distances[:, 0] < distances[:, 1]


def _probes(points: Floats) -> Floats:
    return points[:: -(-len(points) // _MOST_PROBES)]


def _points(target: Floats, source: Floats) -> tuple[Floats, Floats]:
    """Both sides standardised alike, with gaps at the mean."""
    sample = pd.DataFrame(np.vstack([_probes(target), _probes(source)]))
    sample = sample.where(np.isfinite(sample))
    centre, spread = sample.mean().to_numpy(), sample.std().to_numpy()
    spread = np.where(spread > 0, spread, 1)
    ours, theirs = (
        np.nan_to_num((X - centre) / spread, copy=False, posinf=0, neginf=0)
        for X in (target, source)
    )
    if len(spread) <= _DIMENSIONS:
        return ours, theirs
    directions = stream(0, "near copies").normal(size=(len(spread), _DIMENSIONS))
    return ours @ directions, theirs @ directions

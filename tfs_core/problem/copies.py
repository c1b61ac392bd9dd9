"""Which rows are copies of one another, exactly or nearly, and which could be copies unseen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import bdtrc, betaincinv

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.problem.association import thinned
from tfs_core.problem.grouping import Hashes, hash_rows, link_rows
from tfs_core.randomness import stream

# Below this chance that a row has an equal by coincidence, all equal rows are copies.
_CHANCE_TWIN = 0.01
# Above it, the target must have so many twins that chance would give them this seldom.
_UNLIKELY = 0.001
# Even then, more equal rows than this are a common kind of row.
_MOST_COPIES = 6
# So many equal source rows for each labelled target row drown a copy among them.
_CROWD = 1 / 3
_LIKELY_COPIED, _SMALL_PART = 0.05, 0.3
# A row is close to its nearest neighbour when the next one is this many times as far.
_CLEAR_LEAD = 3
# A random projection keeps near rows near, and a tree over so few dimensions stays quick.
_DIMENSIONS = 8
_MOST_PROBES = 1000
_FEWEST_ALTERED, _KEY_COLUMNS = 5, 24
# Rows without a column of so many values may honestly differ in a single answer.
_MANY_VALUES = 50


@dataclass(frozen=True, eq=False)
class Copies:
    """What the search for copies found."""

    in_source: int
    """How many labelled target rows also stand in the source."""
    repeated: int
    """How many repeat an earlier target row."""
    target_kinds: Ints
    source_kinds: Ints
    """By position in the given table, a number that equal rows share; -1 for a row not in use."""
    hiding: Bools
    """For each kind, whether its source rows leave with a held-out target row of that kind."""
    suspected: bool
    """Target rows all but surely stand in the source, beyond those that could be singled out."""

    def could_copy(self, source_positions: Ints, target_positions: Ints) -> Bools:
        """Which of those source rows could be a copy of one of those target rows."""
        kinds = self.target_kinds[target_positions]
        return np.isin(self.source_kinds[source_positions], kinds[self.hiding[kinds]])

    @classmethod
    def of(
        cls,
        proven: Sequence[Ints],
        kinds: Sequence[Ints],
        chances: tuple[float, float],
        guard: bool,
    ) -> "Copies":
        """`proven` and `kinds` are pairs, of the target's numbers and the source's, and `chances`
        are from `likeness_chances`.

        Where few rows are possible, a held-out row's equals are what the source has to teach about
        it. So unless copies are likely, they leave only if they are a small part of the source.

        A copy among k equal rows correlates their mean label with its own by 1/√k. Over n target
        rows that is worth √(n/k) standard errors, which is under 1.8 where k exceeds a third of n.
        Larger crowds therefore stay in any case.
        """
        ours, theirs = proven
        crowds = np.bincount(kinds[1] + 1, minlength=len(ours) + len(theirs) + 1)[1:]
        equals = crowds[np.unique(kinds[0][kinds[0] >= 0])].sum()
        in_source = int(np.isin(ours, theirs).sum())
        likely = in_source > 0 or min(chances) < _LIKELY_COPIED
        guard = guard and (likely or equals <= _SMALL_PART * len(theirs))
        return cls(
            in_source,
            len(ours) - len(np.unique(ours)),
            kinds[0],
            kinds[1],
            guard & (crowds <= _CROWD * len(ours)),
            bool(chances[0] < _UNLIKELY),
        )


def find_copies(X: Floats, n_target: int, origin: Ints) -> tuple[Ints, Ints]:
    """For each row, a number shared with its proven copies, and one shared with all its equals.

    The target's rows come first in `X`, and `origin` numbers the source of each later row.
    """
    # One file may hold in single precision what another holds in double.
    with np.errstate(over="ignore"):
        X = X.astype(np.float32).astype(np.float64)
    equal = [kinds := _kinds(X)]
    proven = [_beyond_chance(X, kinds, n_target)]
    for rows, shared in _views(X, n_target, origin):
        kinds = _kinds(shared)
        for keys, key in ((equal, kinds), (proven, _beyond_chance(shared, kinds, n_target))):
            keys.append(np.full(len(X), -1))
            # Among themselves, target rows are told apart by all columns.
            keys[-1][rows] = np.where(np.isin(key, key[n_target:]), key, -1)
    return link_rows(len(X), proven), link_rows(len(X), equal)


def _views(X: Floats, n_target: int, origin: Ints) -> Iterator[tuple[Ints, Floats]]:
    """For each source where plain equality could miss a copy: the target's rows and its own.

    They come without the columns in which no copy can agree, and with near copies made equal.
    """
    for source in np.unique(origin) if n_target else ():
        own = n_target + np.flatnonzero(origin == source)
        target, rows = X[:n_target], X[own]
        if not (columns := _comparable(target, rows)).any():
            continue
        if not columns.all():
            target, rows = target[:, columns], rows[:, columns]
        if (altered := altered_column(target, rows)) is not None:
            both = np.delete(np.vstack([target, rows]), altered, axis=1)
            kinds = _kinds(both)
            twinned = int(np.isin(kinds[:n_target], kinds[n_target:]).sum())
            if _chance_twins_are_rare(both) and _has_excess_twins(twinned, kinds, n_target):
                target, rows = both[:n_target], both[n_target:]
        ours, theirs = near_copies(target, rows)
        if len(ours) or target.shape[1] < X.shape[1]:
            shared = np.vstack([target, rows])
            shared[ours] = rows[theirs]
            yield np.concatenate([np.arange(n_target), own]), shared


def _comparable(target: Floats, source: Floats) -> Bools:
    """False for a column that one side lacks, or that marks the side, as a site does."""
    low, high = (np.array([end.reduce(X) for X in (target, source)]) for end in (np.fmin, np.fmax))
    comparable = low.max(axis=0) <= high.min(axis=0)
    comparable &= ((low < high).all(axis=0)) | (low.min(axis=0) == high.max(axis=0))
    # The codes of two sets of sites may interleave.
    for column in np.flatnonzero(comparable & (np.round(target) == target).all(axis=0)):
        codes = source[:, column]
        if not np.isin(codes, target[:, column]).any():
            comparable[column] = (np.round(codes) != codes).any()
    return comparable


def _kinds(X: Floats) -> Ints:
    return pd.factorize(hash_rows(X))[0]


def _beyond_chance(X: Floats, kinds: Ints, n_target: int) -> Ints:
    """`kinds` for copies, and -1 for a row that has equals only by chance."""
    sizes = np.bincount(kinds)[kinds]
    if sizes.max(initial=1) == 1 or _chance_twins_are_rare(X):
        return kinds
    excess = _has_excess_twins(int(np.count_nonzero(sizes[:n_target] > 1)), kinds, n_target)
    return np.where(excess & (sizes <= _MOST_COPIES), kinds, -1)


def _chance_twins_are_rare(X: Floats) -> bool:
    chance = float(len(X))
    for column in X.T:
        shares = np.unique(column, return_counts=True)[1] / len(X)
        chance *= float(shares @ shares)
        if chance < _CHANCE_TWIN:
            return True
    return False


def _has_excess_twins(twinned: int, kinds: Ints, n_target: int) -> bool:
    """Whether far more target rows have an equal than the source's own rows lead one to expect.

    Unlike a count of the possible rows, this holds when columns depend on each other.
    """
    n_source = len(kinds) - n_target
    alone = np.count_nonzero(np.bincount(kinds[n_target:]) == 1)
    if not (alone and twinned):
        return False
    least_alone = betaincinv(alone, n_source - alone + 1, _UNLIKELY)
    chance = 1 - least_alone ** (len(kinds) / n_source)
    return bool(bdtrc(twinned - 1, n_target, chance) < _UNLIKELY)


def likeness_chances(target: Hashes, source: Hashes) -> tuple[float, float]:
    """The shares of random splits whose sides are as alike as these, by two measures.

    The first counts the target rows that find an equal source row of their own. The second is
    Pearson's χ² of the kinds of row, which still tells where every row finds one, but is also small
    in a planned experiment. No row is singled out, so these are only suspicions.
    """
    cells = pd.factorize(np.concatenate([target, source]))[0]
    sizes = np.bincount(cells)

    def likeness(rows: Ints) -> Floats:
        found, ours = np.unique(cells[rows], return_counts=True)
        return np.array(
            [np.minimum(ours, sizes[found] - ours).sum(), -(ours**2 / sizes[found]).sum()]
        )

    observed, rng = likeness(np.arange(len(target))), stream(0, "pairs")
    if not observed[0]:
        return 1.0, 1.0
    as_alike, done = np.zeros(2), 0
    # Ten are enough for an estimate (Besag and Clifford).
    while as_alike.min() < 10 and done < 1 / _UNLIKELY:
        as_alike += likeness(rng.choice(len(cells), len(target), replace=False)) >= observed - 1e-9
        done += 1
    return as_alike[0] / done, as_alike[1] / done


def near_copies(target: Floats, source: Floats) -> tuple[Ints, Ints]:
    """The target rows that are close to a source row, and those source rows.

    There are none unless that happens far more often than among the source's own distinct rows.
    """
    none = np.arange(0), np.arange(0)
    distinct = np.flatnonzero(~pd.Index(hash_rows(source)).duplicated())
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
        ours, theirs = (hash_rows(X[half]) for X in (target, source))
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
    return thinned(points, _MOST_PROBES)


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

"""Where two domains differ, feature by feature."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.sheet import picked_labels, picked_notes
from tfs_core.learners.protocol import Learner
from tfs_core.learners.registry import DEFAULT_LEARNER, describe_classifier, get_learner
from tfs_core.problem.association import adjusted_share
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import ERROR_RATE, traced
from tfs_core.shift.answer import (
    GAPS,
    NO_SHIFT,
    OVERALL,
    WITHIN_CLASS,
    Shift,
    is_class_led,
    leading_size,
)
from tfs_core.shift.mmd import Binned, bin_features, permutation_tests
from tfs_core.shift.pooling import JOINT_ROWS, PooledRows, joint_test
from tfs_core.shift.rules import MOST_ROWS, find_rule
from tfs_core.shift.sizes import changes, magnitudes
from tfs_core.wording import listing

_MOST_IN_SMALLER_DOMAIN = 20_000
_LEAST_IN_CLASS = 2
_MOST_WEIGHED = 40
_SHARES = {"overall": 0.35, "class": 0.3, "gaps": 0.1, "label": 0.15, "joint": 0.1}
"""Of the one error rate, for each family of tests. One that cannot run gives its share away."""
# Twice what chance leaves uncovered. A rule for fewer rows would describe chance.
_LEAST_DESCRIBED = 0.02
_RELIANCE_ROWS, _PAIRS = 1500, 400
_RELIANCE_CELLS = 300_000


@traced
def feature_shift(
    d: Domains,
    seed: int = 0,
    *,
    classifier: Any = DEFAULT_LEARNER,
    progress: ProgressCallback | None = None,
) -> Shift:
    """Test and measure every feature's difference between the domains, and find their overlap.

    All tests share one error rate: between two draws of one population, anything at all is found
    in about one case of 20.

    Parameters
    ----------
    d : Domains
        The source and the target. Unlabelled target rows count too.
    seed : int
        Fixes every random draw.
    classifier : str or estimator
        Fitted to the source, to tell which shifted features a model leans on.
    progress : callable, optional
        Gets a `Progress`. If it returns True, the p-values are valid but coarse.

    Returns
    -------
    Shift
        Its `table` has each feature's tests, size and change in words.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> tfs.feature_shift(tfs.make_planted(shifted_features=1).domains).shifted
    ['x1']
    """
    return with_overlap(d, measure_features(d, seed, classifier, progress=progress))


@traced
def measure_features(
    d: Domains,
    seed: int = 0,
    classifier: Any = DEFAULT_LEARNER,
    *,
    progress: ProgressCallback | None = None,
) -> Shift:
    """`feature_shift` without the overlap."""
    check_domains(d, needs_label=False)
    learner = get_learner(classifier, seed, d.outcome.kind)
    problem, picked = d.problem, picked_labels(d)
    tests = _Tests(PooledRows.of(problem, picked), seed, progress)
    tests.notes += picked_notes(
        d,
        f"Such rows would feign a shift of the label, or within a {d.outcome.stratum_noun}, so "
        "those tests leave them out.",
    )
    pool, names = tests.pool, np.array(problem.features, dtype=object)
    binned = bin_features(pool.X, problem.schema.levels)
    if pool.rounded:
        old, new = next(iter(pool.rounded.values()))
        tests.notes.append(
            f"In {listing(names[list(pool.rounded)], 4)}, common values that differ only as by "
            f"rounding count as equal, such as {old!r} in the source and {new!r} in the target."
        )

    table = tests.run(binned, tests.rows, "overall")
    table.insert(0, "feature", names)
    table.insert(3, "q", tests.q_values(table["p"], "overall"))

    by_class = pd.concat(
        [
            tests.run(binned, tests.rows[pool.y[tests.rows] == code], "class", code).assign(
                label=label, feature=names
            )
            for code, label in enumerate(pool.strata)
        ],
        ignore_index=True,
    ).query("permutations > 0")
    by_class = by_class.assign(q=tests.q_values(by_class["p"], "class"))[["label", *table.columns]]
    surest = by_class.sort_values(["q", "mmd2"], ascending=[True, False]).drop_duplicates("feature")
    for column in ("mmd2", "q"):
        table[f"class_{column}"] = surest.set_index("feature")[column].reindex(names).to_numpy()

    gaps = np.isnan(pool.X)
    table["missing_source"] = gaps[~pool.in_target].mean(axis=0)
    table["missing_target"] = gaps[pool.in_target].mean(axis=0)
    table["missing_q"] = np.nan
    if (gappy := gaps.any(axis=0)).any():
        marks = bin_features(gaps[:, gappy].astype(np.float64), np.full(gappy.sum(), 2))
        p = tests.run(marks, tests.rows, "gaps")["p"]
        table.loc[gappy, "missing_q"] = tests.q_values(p, "gaps")
    target, levels = problem.target, problem.schema.levels
    table["usefulness"] = adjusted_share(target.X, target.y, levels, bool(problem.classes))

    if problem.classes:
        codes = pool.y[:, None].astype(np.float64) + 1
        labels = bin_features(codes, np.array([len(problem.classes) + 1]))
    else:
        y = np.concatenate([problem.target.y, [np.nan] * len(problem.unlabelled), problem.source.y])
        labels = bin_features(y[:, None], np.array([0]))
    balance = tests.run(labels, tests.rows[pool.y[tests.rows] >= 0], "label").iloc[0]
    joint_mmd2, joint_p, joint_rows = joint_test(pool, problem.schema.levels, seed)
    if joint_rows < len(pool.y):
        tests.notes.append(
            f"The joint test used {joint_rows:,} of {len(pool.y):,} rows: a seeded sample of up "
            f"to {JOINT_ROWS} a domain, with one row of each group or set of copies."
        )
    balance_p = float(balance["p"]) if balance["permutations"] else float("nan")
    tests.q_values([balance["p"]], "label")
    tests.q_values([joint_p], "joint")
    # No family may find anything unless all together show that the domains differ.
    least = tests.q_of_any
    table[["q", "class_q", "missing_q"]] = table[["q", "class_q", "missing_q"]].clip(lower=least)
    by_class["q"] = by_class["q"].clip(lower=least)
    table["shift"] = np.select(
        [table["q"] < ERROR_RATE, table["class_q"] < ERROR_RATE, table["missing_q"] < ERROR_RATE],
        [OVERALL, WITHIN_CLASS, GAPS],
        NO_SHIFT,
    )
    table, by_class = _with_sizes(d, pool, table, by_class.reset_index(drop=True))
    shift = Shift(
        settings={"seed": seed, "classifier": describe_classifier(classifier)},
        notes=tests.notes,
        finished=not tests.stopped,
        table=table,
        by_class=by_class,
        joint_mmd2=joint_mmd2,
        joint_p=joint_p,
        joint_q=max(joint_p, least),
        balance_p=balance_p,
        balance_q=float(np.maximum(balance_p, least)),
        label_shift={} if problem.classes else _label_shift(problem, picked, balance),
    )
    return shift if d.label is None else _with_reliance(problem, shift, learner, seed)


def _with_sizes(
    d: Domains, pool: PooledRows, table: pd.DataFrame, by_class: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    def among(rows: Bools) -> pd.DataFrame:
        source, target = (np.flatnonzero(rows & side) for side in (~pool.in_target, pool.in_target))
        return changes(pool.X, source, target, d.features, d.encoding.categories)

    overall = among(np.ones(len(pool.y), dtype=bool))
    tested = [among(pool.y == pool.strata.index(label)) for label in by_class["label"].unique()]
    by_class = by_class.join(pd.concat([overall[:0], *tested], ignore_index=True))
    differing = by_class[by_class["q"] < ERROR_RATE].sort_values(
        "size", ascending=False, kind="stable"
    )
    largest = differing.drop_duplicates("feature").set_index("feature").reindex(table["feature"])
    table = table.assign(size=overall["size"], class_size=largest["size"].to_numpy())
    table["magnitude"] = magnitudes(leading_size(table))
    table[["direction", "change"]] = overall[["direction", "change"]]
    for row in np.flatnonzero(is_class_led(table)):
        label = differing["label"][differing["feature"] == table["feature"][row]].iloc[0]
        where = f"in class {label}" if d.classes else f"where {d.label} is {label}"
        table.loc[row, "direction"] = largest["direction"].iloc[row]
        table.loc[row, "change"] = f"{where}, {largest['change'].iloc[row]}"
    return table.assign(reliance=np.nan), by_class


def _with_reliance(problem: Problem, shift: Shift, learner: Learner, seed: int) -> Shift:
    weighed, notable = shift.ranked.index[:_MOST_WEIGHED], shift.notable.index.to_numpy()
    sets = [*weighed.to_numpy()[:, None], notable]
    *each, together = reliance(problem, learner, sets, seed)
    notes = list(shift.notes)
    if len(weighed) < len(shift.table):
        notes.append(f"Reliance was measured for the {_MOST_WEIGHED} most shifted features only.")
    return replace(
        shift,
        table=shift.table.assign(reliance=pd.Series(each, weighed)),
        joint_reliance=float(together) if len(notable) and together >= 0 else None,
        notes=notes,
    )


def with_overlap(d: Domains, shift: Shift) -> Shift:
    """Add the overlap to what `measure_features` gave, unless that was stopped."""
    if not shift.finished or shift.share_covered is not None:
        return shift
    from tfs_core.shift.overlap import overlap  # scikit-learn is slow to load.

    problem, seed = d.problem, shift.settings["seed"]
    covered = overlap(problem, seed).covered
    rule = None
    if (~covered).mean() > _LEAST_DESCRIBED:
        unlabelled = np.setdiff1d(np.arange(len(covered)), problem.target.positions)
        marked = ~covered[np.concatenate([problem.target.positions, unlabelled])]
        rows = stream(seed, "rule rows").permutation(len(covered))[:MOST_ROWS]
        X, marked = problem.whole_target[rows], marked[rows]
        if marked.mean() > 0.9:  # Too few are covered to set them against: the source stands in.
            X = np.vstack([X, problem.source.X[: len(X)]])
            marked = np.pad(marked, (0, len(X) - len(marked)))
        rule = find_rule(d, X, marked, shift.ranked["feature"].tolist())
    return replace(
        shift,
        share_covered=float(covered.mean()),
        uncovered=np.flatnonzero(~covered),
        uncovered_rule=rule.sentence("rows without relatives", "have none") if rule else "",
    )


def _label_shift(problem: Problem, picked: Bools, test: pd.Series) -> dict[str, float]:
    if not test["permutations"]:
        return {}
    found = {"mmd2": float(test["mmd2"]), "p": float(test["p"])}
    for domain, rows in (("source", problem.source), ("target", problem.target.take(~picked))):
        low, middle, high = np.quantile(problem.outcome.decode(rows.y), [0.25, 0.5, 0.75])
        found |= {f"{domain}_median": float(middle), f"{domain}_spread": float(high - low)}
    return found


class _Tests:
    """Runs families of tests on one pool, and keeps count for the progress callback."""

    def __init__(self, pool: PooledRows, seed: int, progress: ProgressCallback | None) -> None:
        self.pool, self.stopped = pool, False
        self.notes: list[str] = []
        self._seed, self._progress, self._done = seed, progress, 0
        self._n_classes = len(pool.strata)
        smaller, larger = sorted(map(np.flatnonzero, (pool.in_target, ~pool.in_target)), key=len)
        if len(smaller) > _MOST_IN_SMALLER_DOMAIN:
            self.notes.append(
                f"The smaller domain was tested on a seeded sample of {_MOST_IN_SMALLER_DOMAIN:,} "
                f"of its {len(smaller):,} rows."
            )
            smaller = stream(seed, "shift rows").choice(smaller, _MOST_IN_SMALLER_DOMAIN, False)
        self.rows = np.sort(np.concatenate([smaller, larger]))
        ran = dict.fromkeys(_SHARES, True) | {"gaps": np.isnan(pool.X).any()}
        ran["class"] = ran["label"] = (pool.y[pool.in_target] >= 0).sum() >= _LEAST_IN_CLASS
        total = sum(share for family, share in _SHARES.items() if ran[family])
        self.shares = {family: share / total for family, share in _SHARES.items()}
        self.q_of_any = 1.0
        """That the domains differ at all: Bonferroni over the families, each by its share."""

    def q_values(self, p: ArrayLike, family: str) -> Floats:
        """Benjamini-Hochberg within the family. It also counts toward `q_of_any`."""
        if not np.size(p):
            return np.zeros(0)
        q = scipy.stats.false_discovery_control(p)
        self.q_of_any = min(self.q_of_any, float(q.min()) / self.shares[family])
        return q

    def run(self, binned: Binned, rows: Ints, family: str, part: int = 0) -> pd.DataFrame:
        """A family with too few rows on one side gets no permutations."""
        in_target, n_features = self.pool.in_target[rows], len(binned.bins)
        self._done += 1
        if min(in_target.sum(), (~in_target).sum()) < _LEAST_IN_CLASS:
            return pd.DataFrame({"mmd2": np.zeros(n_features), "p": 1.0, "permutations": 0})
        n_tests = n_features * (self._n_classes if family == "class" else 1)
        return permutation_tests(
            binned.take(rows),
            in_target,
            self.pool.groups[rows],
            stream(self._seed, "shift", family, part),
            round(n_tests / self.shares[family]),
            self._should_stop,
        )

    def _should_stop(self) -> bool:
        self.stopped = self.stopped or should_stop(
            self._progress, "Testing features", self._done - 1, self._n_classes + 3
        )
        return self.stopped


def reliance(problem: Problem, learner: Learner, sets: Sequence[Ints], seed: int) -> Floats:
    """For each set of features, the share of the predictions' variance in which it has a part.

    This is Sobol's total index: how far predictions move when a row takes these features from
    another row, over how far they move when it takes all. NaN if the source teaches no model.
    """
    width = len(problem.features)
    rows = problem.sampled(len(problem.target), _RELIANCE_ROWS, seed).source
    if not problem.outcome.has_enough(rows.y):
        return np.full(len(sets), np.nan)
    # In the target's place, so that the source alone sets the scale.
    alone = replace(problem.without_source(), target=rows, unlabelled=rows.X[:0])
    prepared, _ = prepare(alone, keep_gaps=learner.takes_gaps)
    model = learner.fit(prepared.target.X, rows.y, prepared.schema)

    count = int(np.clip(_RELIANCE_CELLS // width, 50, _PAIRS))
    own, other = prepared.target.X[stream(seed, "reliance").integers(len(rows), size=(2, count))]
    before = model.predict_proba(own)

    def moved(features: Ints) -> float:
        mixed = own.copy()
        mixed[:, features] = other[:, features]
        return float(np.sum((model.predict_proba(mixed) - before) ** 2))

    whole = moved(np.arange(width))
    if whole < 1e-18 * np.sum(before**2):
        return np.zeros(len(sets))
    return np.minimum([moved(features) / whole for features in sets], 1.0)

"""Where two domains differ, feature by feature."""

import time
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tfs_core.arrays import Ints
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.problem.outcome import rounded
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import Result, traced
from tfs_core.shift.binning import Binned, bin_features
from tfs_core.shift.joint import JOINT_ROWS, joint_test
from tfs_core.shift.permutation import permutation_tests, q_values
from tfs_core.shift.pooling import Pool
from tfs_core.shift.usefulness import usefulness, usefulness_for_number
from tfs_core.wording import listing

LEVEL = 0.05
OVERALL, WITHIN_CLASS, GAPS, NO_SHIFT = "overall", "within a class", "share missing", "none found"

_MOST_IN_SMALLER_DOMAIN = 20_000
_LEAST_IN_CLASS = 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Shift(Result):
    """MMD tests of each feature, of each feature within each class, and of all together."""

    table: pd.DataFrame
    """A row per feature: feature, mmd2, p, q, permutations; class_mmd2 and class_q, of the class
    in which it differs most surely; missing_source, missing_target and missing_q; usefulness for
    the target's label; and shift, the first kind of difference found."""
    by_class: pd.DataFrame
    """A row per class and feature: label, feature, mmd2, p, q, permutations."""
    joint_mmd2: float
    joint_p: float
    balance_p: float
    """The test that the label itself is distributed alike; NaN for a target without labels."""
    label_shift: dict[str, float] = field(default_factory=dict)
    """Of a number, for which bands of it stand in for classes: its own mmd2 and p, and in each
    domain its median and spread (between the quartiles), as source_median and so on."""

    @property
    def label_summary(self) -> str:
        """How a number differs between the domains; "" for classes, or without target labels."""
        if not self.label_shift:
            return ""
        said = {name: rounded(value) for name, value in self.label_shift.items()}
        state = "differs" if self.balance_p < LEVEL else "shows no clear difference"
        return (
            f"The label itself {state}: its median is {said['source_median']} in the source and "
            f"{said['target_median']} in the target, and its middle half spans "
            f"{said['source_spread']} and {said['target_spread']}."
        )

    @property
    def shifted(self) -> list[str]:
        """The features that differ overall (q < 0.05), most shifted first."""
        return self.of_kind(OVERALL)

    def of_kind(self, kind: str) -> list[str]:
        found = self.table[self.table["shift"] == kind]
        size = "class_mmd2" if kind == WITHIN_CLASS else "mmd2"
        return found.sort_values(size, ascending=False, kind="stable")["feature"].tolist()

    @property
    def summary(self) -> str:
        label = self.label_summary if self.balance_p < LEVEL else ""
        return f"{self._feature_summary(bool(label))} {label}".strip()

    def _feature_summary(self, label_differs: bool) -> str:
        sentences: list[str] = []
        within = "among rows with like labels" if self.label_shift else "within a class"
        for kind, one, many in (
            (OVERALL, "differs between source and target", "differ between source and target"),
            (WITHIN_CLASS, f"differs only {within}", f"differ only {within}"),
            (GAPS, "differs only in the share missing", "differ only in the share missing"),
        ):
            if names := self.of_kind(kind):
                count = (
                    ("other" if len(names) == 1 else "others")
                    if sentences
                    else f"of {len(self.table):,} features"
                )
                verb = one if len(names) == 1 else many
                sentences.append(f"{len(names):,} {count} {verb}: {listing(names, 4)}.")
        if sentences:
            return " ".join(sentences)
        if self.joint_p < LEVEL:
            return f"No single feature differs, but together they do (p = {self.joint_p:.3f})."
        if label_differs:
            return "No difference was found in the features."
        return "No difference was found between source and target. A small one could go unseen."


@traced
def feature_shift(d: Domains, seed: int = 0, *, progress: ProgressCallback | None = None) -> Shift:
    """Test every feature for a difference between the domains. Unlabelled target rows count too.

    Stopping leaves p-values that are valid but coarse.
    """
    check_domains(d, needs_label=False)
    start = time.perf_counter()
    problem = d.problem
    tests = _Tests(Pool.of(problem), seed, progress)
    pool, names = tests.pool, np.array(problem.features, dtype=object)
    binned = bin_features(pool.X, problem.schema.levels)
    if pool.rounded:
        old, new = next(iter(pool.rounded.values()))
        tests.notes.append(
            f"In {listing(names[list(pool.rounded)], 4)}, common values that differ only as by "
            f"rounding count as equal, such as {old!r} in the source and {new!r} in the target."
        )

    table = tests.run(binned, tests.rows, "all rows")
    table.insert(0, "feature", names)
    table.insert(3, "q", q_values(table["p"]))

    by_class = pd.concat(
        [
            tests.run(binned, tests.rows[pool.y[tests.rows] == code], f"class {code + 1}").assign(
                label=label, feature=names
            )
            for code, label in enumerate(pool.strata)
        ],
        ignore_index=True,
    ).query("permutations > 0")
    by_class = by_class.assign(q=q_values(by_class["p"]))[["label", *table.columns]]
    surest = by_class.sort_values(["q", "mmd2"], ascending=[True, False]).drop_duplicates("feature")
    for column in ("mmd2", "q"):
        table[f"class_{column}"] = surest.set_index("feature")[column].reindex(names).to_numpy()

    gaps = np.isnan(pool.X)
    table["missing_source"] = gaps[~pool.in_target].mean(axis=0)
    table["missing_target"] = gaps[pool.in_target].mean(axis=0)
    table["missing_q"] = np.nan
    if (gappy := gaps.any(axis=0)).any():
        marks = bin_features(gaps[:, gappy].astype(np.float64), np.full(gappy.sum(), 2))
        table.loc[gappy, "missing_q"] = q_values(tests.run(marks, tests.rows, "gaps")["p"])
    use = usefulness if problem.classes else usefulness_for_number
    table["usefulness"] = use(problem.target.X, problem.target.y, problem.schema.levels)
    table["shift"] = np.select(
        [table["q"] < LEVEL, table["class_q"] < LEVEL, table["missing_q"] < LEVEL],
        [OVERALL, WITHIN_CLASS, GAPS],
        NO_SHIFT,
    )

    if problem.classes:
        codes = pool.y[:, None].astype(np.float64) + 1
        labels = bin_features(codes, np.array([len(problem.classes) + 1]))
    else:
        y = np.concatenate([problem.target.y, [np.nan] * len(problem.unlabelled), problem.source.y])
        labels = bin_features(y[:, None], np.array([0]))
    balance = tests.run(labels, tests.rows[pool.y[tests.rows] >= 0], "class balance").iloc[0]
    joint_mmd2, joint_p, joint_rows = joint_test(problem, seed)
    if joint_rows < len(pool.y):
        tests.notes.append(
            f"The joint test used {joint_rows:,} of {len(pool.y):,} rows: a seeded sample of up "
            f"to {JOINT_ROWS} a domain, with one row of each group or set of copies."
        )
    return Shift(
        settings={"seed": seed},
        notes=tests.notes,
        finished=not tests.stopped,
        seconds=time.perf_counter() - start,
        table=table,
        by_class=by_class.reset_index(drop=True),
        joint_mmd2=joint_mmd2,
        joint_p=joint_p,
        balance_p=float(balance["p"]) if balance["permutations"] else float("nan"),
        label_shift={} if problem.classes else _label_shift(problem, balance),
    )


def _label_shift(problem: Problem, test: pd.Series) -> dict[str, float]:
    if not test["permutations"]:
        return {}
    found = {"mmd2": float(test["mmd2"]), "p": float(test["p"])}
    for domain, rows in (("source", problem.source), ("target", problem.target)):
        low, middle, high = np.quantile(problem.outcome.decode(rows.y), [0.25, 0.5, 0.75])
        found |= {f"{domain}_median": float(middle), f"{domain}_spread": float(high - low)}
    return found


class _Tests:
    """Runs families of tests on one pool, and keeps count for the progress callback."""

    def __init__(self, pool: Pool, seed: int, progress: ProgressCallback | None) -> None:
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

    def run(self, binned: Binned, rows: Ints, family: str) -> pd.DataFrame:
        """A family with too few rows on one side gets no permutations."""
        in_target, n_features = self.pool.in_target[rows], len(binned.bins)
        self._done += 1
        if min(in_target.sum(), (~in_target).sum()) < _LEAST_IN_CLASS:
            return pd.DataFrame({"mmd2": np.zeros(n_features), "p": 1.0, "permutations": 0})
        within_class = len(rows) < len(self.rows)
        return permutation_tests(
            binned.take(rows),
            in_target,
            self.pool.groups[rows],
            stream(self._seed, "shift", family),
            n_features * (self._n_classes if within_class else 1),
            self._should_stop,
        )

    def _should_stop(self) -> bool:
        self.stopped = self.stopped or should_stop(
            self._progress, "Testing features", self._done - 1, self._n_classes + 3
        )
        return self.stopped

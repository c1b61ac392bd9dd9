"""How strange each row is to a model trained on the target.

A source whose numbers are the target's plus a constant would lose rows that are sound, so that
offset is measured too, and can be removed.
"""

from dataclasses import dataclass, replace

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.conformal.cut import CutRule, conforming
from tfs_core.errors import InputError
from tfs_core.learners.protocol import Learner
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.outcome import Outcome, rounded
from tfs_core.problem.problem import BothDomains, Prepared
from tfs_core.randomness import stream

MOST_LEFT_OUT_SINGLY = 2000
STAND_IN_FOLDS = 10
# A smaller source would be moved onto the predictions, and so seem to conform.
_LEAST_FOR_OWN = 20


@dataclass(frozen=True, eq=False)
class Scores:
    """Both domains' nonconformity scores and strata (classes, or bands): all that a cut needs."""

    target: Floats
    target_y: Ints
    source: Floats
    source_y: Ints
    tie_rank: Ints

    def parts(self, rule: CutRule) -> list[tuple[Floats, Ints]]:
        """The target scores and the source rows of each separate cut."""
        if not rule.per_class:
            return [(self.target, np.arange(len(self.source)))]
        return [
            (self.target[self.target_y == label], np.flatnonzero(self.source_y == label))
            for label in np.unique(self.source_y)
        ]

    def kept(self, rule: CutRule, seed: int) -> Bools:
        if not rule.per_class:
            return conforming(self.target, self.source, self.tie_rank, rule, seed)
        kept = np.zeros(len(self.source), dtype=bool)
        for target, rows in self.parts(rule):
            kept[rows] = conforming(target, self.source[rows], self.tie_rank[rows], rule, seed)
        return kept


class RowScorer:
    """Scores a prepared problem's rows, on any subset of its features."""

    def __init__(self, prepared: Prepared, learner: Learner, seed: int) -> None:
        self.problem = prepared
        self.rows = prepared.target.joined(prepared.source)
        self.session = learner.session(self.rows.X, self.rows.y, prepared.schema)
        self.target_rows = np.arange(len(prepared.target))
        self.source_rows = np.arange(len(prepared.target), len(self.rows))
        # The source stands in the order of its content's hash, so this is a seeded hash too.
        self._tie_rank = stream(seed, "ties").permutation(len(prepared.source))
        target = prepared.target
        self._folds = None
        if len(target) > MOST_LEFT_OUT_SINGLY:
            rng = stream(seed, "stand-in folds")
            self._folds = stratified_folds(
                prepared.outcome.strata(target.y), target.groups, STAND_IN_FOLDS, 1, rng
            )

    def beliefs(self, features: Ints) -> Floats:
        """What the model of the whole target predicts for each source row."""
        return self.session.predict(features, self.target_rows, self.source_rows)

    def left_out(self, features: Ints) -> Floats:
        """What is predicted for each target row by a model that has not seen it."""
        if self._folds is None:
            groups = self.problem.target.groups
            return self.session.leave_one_out(features, self.target_rows, groups)
        return self.session.cross_validate(features, self.target_rows, self._folds)[0]

    def scores(self, features: Ints) -> Scores:
        return self.scores_of(self.left_out(features), self.beliefs(features))

    def scores_of(self, left_out: Floats, beliefs: Floats) -> Scores:
        outcome, target, source = self.problem.outcome, self.problem.target, self.problem.source
        return Scores(
            outcome.nonconformity(left_out, target.y),
            outcome.strata(target.y),
            outcome.nonconformity(beliefs, source.y),
            outcome.strata(source.y, like=target.y),
            self._tie_rank,
        )


def scoring_notes(problem: BothDomains) -> list[str]:
    if len(problem.target) <= MOST_LEFT_OUT_SINGLY:
        return []
    return [
        f"The {len(problem.target):,} target rows were scored in {STAND_IN_FOLDS} folds, "
        "in place of leave-one-out."
    ]


def check_removable(outcome: Outcome, remove_offset: bool) -> None:
    if remove_offset and outcome.classes:
        raise InputError("Only a number has an offset, and the label is classes: do not remove it.")


def find_offsets(problem: BothDomains, left_out: Floats, beliefs: Floats) -> dict[str, float]:
    """By source, its median residual less the target's, on the label's coded scale."""
    residuals = problem.source.y - beliefs[:, 0] - np.median(problem.target.y - left_out[:, 0])
    offsets, numbers = {}, problem.source_numbers
    for number in np.unique(numbers):
        own = residuals[numbers == number]
        offset = np.median(own if len(own) >= _LEAST_FOR_OWN else residuals)
        offsets[problem.source_names[number]] = float(offset)
    return offsets


def without_offsets(
    prepared: Prepared, learner: Learner, seed: int
) -> tuple[Prepared, dict[str, float]]:
    """The problem with each source's labels moved to the target's level, and by how much."""
    check_removable(prepared.outcome, True)
    scorer, features = RowScorer(prepared, learner, seed), np.arange(len(prepared.features))
    offsets = find_offsets(prepared, scorer.left_out(features), scorer.beliefs(features))
    by_number = np.array([offsets.get(name, 0.0) for name in prepared.source_names])
    source = replace(prepared.source, y=prepared.source.y - by_number[prepared.source_numbers])
    return replace(prepared, source=source), offsets


def describe_offsets(offsets: dict[str, float], log: bool) -> str:
    """`+12.5`, `+3 to +8`, or for a logarithm `-20%`."""

    def amount(offset: float) -> str:
        return f"{np.expm1(offset):+.0%}" if log else "+" * (offset > 0) + rounded(offset)

    ends = min(offsets.values()), max(offsets.values())
    return " to ".join(dict.fromkeys(map(amount, ends)))

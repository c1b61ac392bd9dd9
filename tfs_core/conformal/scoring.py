"""How strange each row is to a model trained on the target.

A source whose numbers are the target's plus a constant would lose rows that are sound, so that
offset is measured too, and can be removed.
"""

from dataclasses import dataclass, replace

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.conformal.cut import CutRule, highest_thresholds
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
_OFFSET_GAP = 0.15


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
        found = separate_cuts(self.target_y, self.source_y, rule)
        return [(self.target[ours], theirs) for ours, theirs in found]

    def highest_thresholds(self, rule: CutRule, seed: int | None) -> Floats:
        """For each source row, the highest threshold that keeps it."""
        found = np.empty(len(self.source))
        for target, rows in self.parts(rule):
            rows = rows[np.lexsort((self.tie_rank[rows], self.source[rows]))]
            found[rows] = highest_thresholds(target, self.source[rows], rule, seed)
        return found

    def kept(self, rule: CutRule, seed: int) -> Bools:
        return self.highest_thresholds(rule, seed) >= rule.threshold


def separate_cuts(target_y: Ints, source_y: Ints, rule: CutRule) -> list[tuple[Ints, Ints]]:
    """The target rows and the source rows of each."""
    if not rule.per_class:
        return [(np.arange(len(target_y)), np.arange(len(source_y)))]
    return [
        (np.flatnonzero(target_y == label), np.flatnonzero(source_y == label))
        for label in np.unique(source_y)
    ]


class RowScorer:
    """Scores a prepared problem's rows, on any subset of its features."""

    def __init__(self, prepared: Prepared, learner: Learner, seed: int) -> None:
        self.problem = prepared
        self.rows = prepared.target.joined(prepared.source)
        self.session = learner.session(self.rows.X, self.rows.y, prepared.schema)
        self.target_rows = np.arange(len(prepared.target))
        self.source_rows = np.arange(len(prepared.target), len(self.rows))
        # The source stands in the order of its content's hash, so this is a seeded hash too.
        self.tie_rank = stream(seed, "ties").permutation(len(prepared.source))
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

    def scores_of(self, left_out: Floats, beliefs: Floats, y: Labels | None = None) -> Scores:
        """`y` stands in for the source's labels."""
        outcome, target = self.problem.outcome, self.problem.target
        y = self.problem.source.y if y is None else y
        return Scores(
            outcome.nonconformity(left_out, target.y),
            outcome.strata(target.y),
            outcome.nonconformity(beliefs, y),
            outcome.strata(y, like=target.y),
            self.tie_rank,
        )


def scoring_notes(problem: BothDomains) -> list[str]:
    if len(problem.target) <= MOST_LEFT_OUT_SINGLY:
        return []
    return [
        f"The {len(problem.target):,} target rows were scored in {STAND_IN_FOLDS} folds, "
        "in place of leave-one-out."
    ]


def check_removable(outcome: Outcome, remove_offset: bool | None) -> None:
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


def offsets_matter(scorer: RowScorer, left_out: Floats, beliefs: Floats) -> bool:
    """Whether the usual cut keeps clearly more rows once the offsets are removed."""
    problem = scorer.problem
    if problem.classes or not len(problem.source):
        return False
    moved = moved_labels(problem, find_offsets(problem, left_out, beliefs))
    before, after = (
        scorer.scores_of(left_out, beliefs, y).kept(CutRule(), 0).mean()
        for y in (problem.source.y, moved)
    )
    return bool(after - before >= _OFFSET_GAP)


def moved_labels(problem: BothDomains, offsets: dict[str, float]) -> Floats:
    by_number = np.array([offsets.get(name, 0.0) for name in problem.source_names])
    return problem.source.y - by_number[problem.source_numbers]


def without_offsets(
    prepared: Prepared, learner: Learner, seed: int, remove: bool | None
) -> tuple[Prepared, dict[str, float]]:
    """The problem with each source's labels at the target's level, and how far they were moved.

    With `remove=None` they are moved only if `offsets_matter`.
    """
    check_removable(prepared.outcome, remove)
    if prepared.classes or remove is False or not len(prepared.source):
        return prepared, {}
    scorer, features = RowScorer(prepared, learner, seed), np.arange(len(prepared.features))
    left_out, beliefs = scorer.left_out(features), scorer.beliefs(features)
    if not (remove or offsets_matter(scorer, left_out, beliefs)):
        return prepared, {}
    offsets = find_offsets(prepared, left_out, beliefs)
    source = replace(prepared.source, y=moved_labels(prepared, offsets))
    return replace(prepared, source=source), offsets


def offset_sentence(offsets: dict[str, float], log: bool) -> str:
    """With `+12.5`, `+3 to +8`, or for a logarithm `-20%`."""

    def amount(offset: float) -> str:
        if log:
            return f"{np.expm1(offset):+.0%}"
        return f"+{rounded(offset)}" if offset > 0 else rounded(offset)

    ends = min(offsets.values()), max(offsets.values())
    span = " to ".join(dict.fromkeys(map(amount, ends)))
    return f"An offset of {span} in the source's labels was removed first."

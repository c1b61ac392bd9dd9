"""How strange each row is to a model trained on the target."""

from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.conformal.cut import CutRule, conforming
from tfs_core.learners.protocol import Learner
from tfs_core.problem.folds import stratified_folds
from tfs_core.problem.problem import BothDomains, Prepared
from tfs_core.randomness import stream

MOST_LEFT_OUT_SINGLY = 2000
STAND_IN_FOLDS = 10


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

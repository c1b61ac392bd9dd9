"""The search score of one feature subset (Algorithm 3 of Zhou et al.)."""

import numpy as np

from tfs_core.arrays import Ints
from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.scoring import RowScorer
from tfs_core.learners.protocol import Learner
from tfs_core.problem.folds import FoldDealer
from tfs_core.problem.problem import Prepared
from tfs_core.randomness import stream

INNER_FOLDS = 5
INNER_REPEATS = 5
SCORED_ROWS = ("pooled", "target")


class SubsetScorer:
    """The score is no measure of performance: the source rows kept are the easy ones."""

    def __init__(
        self, prepared: Prepared, learner: Learner, rule: CutRule, score_on: str, seed: int
    ) -> None:
        self._scorer = RowScorer(prepared, learner, seed)
        self._rule, self._seed, self._target_only = rule, seed, score_on == "target"
        rows = self._scorer.rows
        self._outcome = prepared.outcome
        strata = self._outcome.strata(rows.y).copy()
        if self._target_only:
            # Every fold needs its share of the few rows that count.
            strata[self._scorer.source_rows] += strata.max() + 1
        self._dealer = FoldDealer(
            strata, rows.groups, INNER_FOLDS, INNER_REPEATS, stream(seed, "inner folds")
        )

    def kept(self, features: Ints) -> Ints:
        """The source rows that PASS keeps on these features."""
        if not len(self._scorer.source_rows):
            return np.arange(0)
        return np.flatnonzero(self._scorer.scores(features).kept(self._rule, self._seed))

    def score(self, features: Ints) -> tuple[float, int]:
        """Algorithm 3, and the count of the rows kept. Its line 1 is to pass `features` on."""
        scorer, kept = self._scorer, self.kept(features)  # Line 2: PASS.
        # Line 3: repeated cross-validation on the target and the rows kept.
        rows = np.concatenate([scorer.target_rows, scorer.source_rows[kept]])
        folds = self._dealer.deal(rows)
        out_of_fold = scorer.session.cross_validate(features, rows, folds)
        counted = slice(len(scorer.target_rows) if self._target_only else None)
        y = scorer.rows.y[rows[counted]]
        return self._outcome.search_score(y, out_of_fold[:, counted], folds[:, counted]), len(kept)

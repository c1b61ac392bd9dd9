"""How out-of-fold predictions are scored, and how sure a score is: for classes or a number."""

from tfs_core.arrays import Ints
from tfs_core.evaluation.delong import OutOfFold
from tfs_core.evaluation.scoring import Judge
from tfs_core.evaluation.squared_errors import SquaredErrors
from tfs_core.problem.outcome import Outcome
from tfs_core.problem.problem import Rows


def judge_for(outcome: Outcome, target: Rows, folds: Ints) -> Judge:
    if outcome.classes:
        return OutOfFold(target.y, target.groups, folds, outcome.width)
    return SquaredErrors(outcome, target.y, target.groups, folds)

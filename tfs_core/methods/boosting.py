"""TrAdaBoost (Dai et al. 2007) and its dynamic form (Al-Stouhi and Reddy 2011), for K classes.

For a number it is TrAdaBoost.R2 (Pardoe and Stone 2010): a row is missed by its error's share of
the largest, and the vote is a weighted median.
"""

from typing import Any, ClassVar

import numpy as np

from tfs_core.arrays import Labels
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit
from tfs_core.methods.voting import Ensemble, MedianVote, Vote, reweighing
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop

# Stands in for an error of 0, whose vote would be infinite.
_LEAST_ERROR = 1e-10
# Keeps a weight from underflowing to 0 in a long run.
_LEAST_WEIGHT = 1e-100


class TrAdaBoost(Ensemble):
    """Boosting in which missed target rows gain weight and missed source rows lose it.

    A round that is no better than chance on the target gets no vote and leaves the target's
    weights alone. The source's still fall, so boosting can recover from a misleading source.
    """

    dynamic: ClassVar[bool] = False
    # The later rounds vote, and in a long run those fit only the target's few largest errors.
    number_defaults: ClassVar[dict[str, Any]] = {"rounds": 10}

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        rows, m = prepared.target.joined(prepared.source), len(prepared.target)
        refit = reweighing(learner, rows, prepared.schema)
        outcome = prepared.outcome
        K = _classes_to_beat(prepared.target.y) if outcome.classes else 2
        beta = 1 / (1 + np.sqrt(2 * np.log(len(prepared.source)) / self.rounds))
        weights = np.full(len(rows), 1 / len(rows))
        models, votes = [], []
        for done in range(1, self.rounds + 1):
            model, scores = refit(weights)
            missed = outcome.misses(scores, rows.y)
            error = np.clip(np.average(missed[:m], weights=weights[:m]), _LEAST_ERROR, 1 - 1 / K)
            beta_t = error / ((1 - error) * (K - 1))
            if not np.isclose(beta_t, 1):
                models.append(model)
                votes.append(-np.log(beta_t))
            correction = K * (1 - error) if self.dynamic else 1
            on_target = (1 / beta_t) ** missed[:m]
            on_source = beta ** missed[m:] * correction
            weights = weights * np.concatenate([on_target, on_source])
            weights = np.maximum(weights / weights.sum(), _LEAST_WEIGHT)
            if should_stop(progress, "Boosting", done, self.rounds):
                break

        half = len(models) // 2
        ballot = Vote if outcome.classes else MedianVote
        vote = ballot(models[half:], np.array(votes[half:])) if models else ballot.equal([model])
        details = {
            "source_rows": len(prepared.source),
            "voters": len(vote.models),
            "source_weight": float(weights[m:].sum()),
        }
        return Fit(vote, details, finished=done == self.rounds)


def _classes_to_beat(y: Labels) -> float:
    """The K for which chance, an error of 1 - 1/K, is that of always naming the commonest class.

    It is the number of classes where they are equally common. Counting a rare one in full would
    give a vote to rounds that are worse than a coin on the common ones.
    """
    return max(2, len(y) / np.bincount(y).max())


class DynamicTrAdaBoost(TrAdaBoost):
    """TrAdaBoost with a correction that keeps well-classified source rows from fading."""

    needs_classes = "its correction rests on a share of wrong votes"
    dynamic = True

"""Does a source help, and by how many labels? One model, with the source and without it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import t

from tfs_core.arrays import Floats
from tfs_core.borrowing.model import Borrowing
from tfs_core.problem.outcome import Outcome

# A model's loss over the best possible one falls as its labels to this power.
_LEARNING_RATE = 0.6
# The range, as factors on the estimate. Scores level off sooner than losses, so it errs low.
# `benchmarks/labels_worth.py` checks it on other seeds than those that set it.
_WORTH_RANGE = (1 / 4, 8.0)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """How a fitted model does on each labelled row when it has not seen that row's group."""

    fitted: Borrowing
    predictions: Floats
    losses: Floats
    score: float

    @classmethod
    def of(cls, fitted: Borrowing, outcome: Outcome) -> HeldOut:
        honest, levelled = fitted.left_out()
        y = fitted.rows.y
        score = outcome.score(y, levelled if outcome.classes else honest)
        return cls(fitted, honest, fitted.terms.likelihood.loss(honest, y), score)


def p_of_gain(helped: HeldOut, alone: HeldOut) -> float:
    """Clark and West's test for nested models, and 1 unless the held-out loss is in fact lower.

    If the source added nothing, any departure from the model alone would cost its divergence. A
    plain paired test ignores that, and so expects a tie where it should expect a loss.
    """
    saved, likelihood = alone.losses - helped.losses, helped.fitted.terms.likelihood
    if saved.sum() <= 0:
        return 1.0
    return _p_above_zero(
        saved + likelihood.divergence(alone.predictions, helped.predictions), alone
    )


def p_of_loss(helped: HeldOut, alone: HeldOut) -> float:
    return _p_above_zero(helped.losses - alone.losses, alone)


def _p_above_zero(values: Floats, of: HeldOut) -> float:
    """A one-sided t-test of the rows' values, summed by group."""
    groups = np.unique(of.fitted.rows.groups, return_inverse=True)[1]
    count = max(groups.max() + 1, 2)
    error = np.sqrt(np.sum(np.bincount(groups, values - values.mean()) ** 2) * count / (count - 1))
    return float(t.sf(values.sum() / max(error, 1e-12), count - 1))


def labels_worth(helped: HeldOut, alone: HeldOut, source_rows: int) -> tuple[float, float, float]:
    """How many more labels would bring the model alone as far: an estimate, and its range.

    The measured gain is too noisy to extend a learning curve by, so this uses the gain that the
    helped model expects, beside the loss that it still owes to having few labels. That is half the
    gap between its loss on held-out rows and on its own.
    """
    fitted = helped.fitted
    likelihood, y = fitted.terms.likelihood, fitted.rows.y
    expected = likelihood.divergence(helped.predictions, alone.predictions).mean()
    owed = (helped.losses.mean() - likelihood.loss(fitted.in_sample, y).mean()) / 2
    worth = len(y) * ((1 + expected / max(owed, 1e-9)) ** (1 / _LEARNING_RATE) - 1)
    worth = min(float(worth), source_rows)
    low, high = (round(min(worth * factor, source_rows)) for factor in _WORTH_RANGE)
    return round(worth), low, high

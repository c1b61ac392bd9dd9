"""What can be known of a source before the target has labels to test it by."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.borrowing.model import borrow
from tfs_core.problem.problem import Problem
from tfs_core.randomness import stream
from tfs_core.shift.overlap import overlap

_TARGET_ROWS, _DRAWS = 5_000, 20_000
# The fit costs the cube of its rows.
_SOURCE_ROWS = 1_000


def outlook(problem: Problem, seed: int) -> dict[str, float]:
    """The figures of `Relevance.outlook`. It reads no target label."""
    found = overlap(problem, seed)
    figures = {
        "covered": found.share_covered,
        "domain_auc": found.auc,
        "effective_rows": found.effective_rows,
        "source_rows": len(problem.source),
    }
    source = problem.source
    if problem.outcome.has_enough(source.y) and len(np.unique(source.groups)) > 1:
        figures |= _scores(problem, found.weights, seed)
    return {name: value for name, value in figures.items() if np.isfinite(value)}


def _scores(problem: Problem, weights: Floats, seed: int) -> dict[str, float]:
    """Of the source's own model: on held-out source rows, and on labels drawn for the target.

    A class is drawn by the model's probabilities. A number is its prediction plus the held-out
    error of a source row, drawn by that row's importance weight, and carried along the line by
    which those errors grow with the prediction.
    """
    outcome, rng = problem.outcome, stream(seed, "outlook")
    sample = problem.sampled(0, _SOURCE_ROWS, seed).source
    fitted = borrow(replace(problem.without_source(), target=sample), None, seed)
    rows, (held_out, levelled) = fitted.rows, fitted.left_out()
    X = np.vstack([problem.target.X, problem.unlabelled])
    predicted = fitted.model.predict_proba(X[rng.permutation(len(X))[:_TARGET_ROWS]])
    predicted = predicted[np.arange(_DRAWS) % len(predicted)]
    if outcome.classes:
        y = np.sum(predicted.cumsum(axis=1)[:, :-1] < rng.random((_DRAWS, 1)), axis=1)
        held_out = levelled
    else:
        shares = pd.Series(weights, problem.source.positions)[rows.positions].to_numpy()
        drawn = rng.choice(len(rows), _DRAWS, p=shares / shares.sum())
        said, errors = held_out[drawn, 0], (rows.y - held_out[:, 0])[drawn]
        slope = np.cov(said, errors)[0, 1] / said.var() if np.ptp(said) else 0.0
        y = predicted[:, 0] + errors + slope * (predicted[:, 0] - said)
    return {
        "source_score": outcome.score(rows.y, held_out),
        "expected_score": outcome.score(y, predicted),
    }

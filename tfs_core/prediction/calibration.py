"""From any classifier's scores to probabilities that follow the target's class balance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from tfs_core.arrays import Floats, Ints

# The slope that leaves moderate probabilities of two classes as they are.
_NEUTRAL_SLOPE = 0.5


@dataclass(frozen=True, eq=False)
class Calibration:
    """softmax(slope · evidence + offsets): Platt scaling with one slope for all classes.

    The offsets are free, so on the rows that it was fitted to, each class's mean probability is
    its share. The slope is positive, so with two classes the order of the rows stays.
    """

    floor: float
    slope: float
    offsets: Floats

    @classmethod
    def of(cls, scores: Floats, y: Ints) -> Calibration:
        """Fit to out-of-fold `scores`. A log-normal prior steadies the slope when rows are few."""
        floor = max(float(scores[scores > 0].min()) / 2, 1e-300)
        z, truth = _evidence(scores, floor), np.eye(scores.shape[1])[y]
        # A class that these labels happen to miss counts as half a row, spread over all of them.
        truth[:, ~truth.any(axis=0)] = 0.5 / len(y)
        truth /= truth.sum(axis=1, keepdims=True)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            log_ratio, offsets = parameters[0], parameters[1:]
            scaled = _NEUTRAL_SLOPE * np.exp(log_ratio) * z
            log_p = log_softmax(scaled + offsets, axis=1)
            excess = np.exp(log_p) - truth
            gradient = np.append(np.vdot(excess, scaled) + log_ratio, excess.sum(axis=0))
            return (log_ratio**2 / 2 - np.vdot(truth, log_p)) / len(y), gradient / len(y)

        start = np.append(0.0, np.log(truth.sum(axis=0)))
        bounds = [(-8.0, 8.0), *[(None, None)] * scores.shape[1]]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(floor, _NEUTRAL_SLOPE * float(np.exp(best[0])), best[1:])

    def apply(self, scores: Floats) -> Floats:
        return softmax(self.slope * _evidence(scores, self.floor) + self.offsets, axis=1)


def _evidence(scores: Floats, floor: float) -> Floats:
    """Each class's log odds, damped: naive Bayes gives hundreds where it should give five.

    `floor` stands in for a score of 0, which from a tree or kNN means only "less than any seen".
    """
    others = scores @ (1 - np.eye(scores.shape[1]))
    return np.arcsinh(np.log(scores + floor) - np.log(others + floor))

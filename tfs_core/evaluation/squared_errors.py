"""The R² of out-of-fold predictions, and the error of it or of a difference between two."""

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints, Labels
from tfs_core.evaluation.scoring import Estimate, Score
from tfs_core.problem.outcome import Outcome


class SquaredErrors:
    """Averages each row's squared error over the repeats, in the user's units."""

    chance = 0.0
    widest_gain = np.inf
    measures: tuple[str, ...] = ("rmse", "mae")

    def __init__(self, outcome: Outcome, y: Labels, groups: Ints, folds: Ints) -> None:
        self._outcome, self._actual, self._tested = outcome, outcome.decode(y), folds >= 0
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._shares = self._tested.sum(axis=0) / max(self._tested.sum(), 1)
        self._spreads = (self._actual - self._shares @ self._actual) ** 2

    @property
    def can_score(self) -> bool:
        return len(np.unique(self._actual[self._shares > 0])) > 1

    @property
    def rarest(self) -> int:
        return max(1, len(np.unique(self._groups[self._shares > 0])))

    def score(self, predictions: Floats) -> Score:
        variance = self._shares @ self._spreads if self.can_score else np.nan
        errors = np.sum(self._misses(predictions) ** 2, axis=0) / max(self._tested.sum(), 1)
        missed = errors.sum() / variance
        components = (missed * self._shares * self._spreads - errors) / variance
        return Score(float(1 - missed), components, np.empty((0, 0)))

    def estimate(self, score: Score) -> Estimate:
        return Estimate(score.value, *self.error_of(score.components))

    def error_of(self, components: Floats) -> tuple[float, float]:
        """A few large errors carry the sum, so the freedom counts only the rows that matter."""
        squares, freedom = np.bincount(self._groups, components) ** 2, max(self.rarest - 1, 1)
        if not squares.sum() > 1e-24:
            return 0.0, 1.0
        # Satterthwaite's rule, scaled so that normal terms keep their full count.
        effective = 3 * squares.sum() ** 2 / np.sum(squares**2)
        return float(np.sqrt(squares.sum() * (1 + 1 / freedom))), float(min(effective, freedom))

    def other_measures(self, predictions: Floats) -> dict[str, float]:
        misses, count = self._misses(predictions), self._tested.sum() or np.nan
        return {"rmse": np.sqrt(np.sum(misses**2) / count), "mae": np.abs(misses).sum() / count}

    def of_fold(self, rows: Bools, predictions: Floats) -> float:
        """Against the variance of all rows: that of a few is too unsteady to divide by."""
        misses = self._actual[rows] - self._outcome.decode(predictions[:, 0])
        return float(1 - np.mean(misses**2) / self._actual.var())

    def _misses(self, predictions: Floats) -> Floats:
        return np.where(self._tested, self._actual - self._outcome.decode(predictions[..., 0]), 0)

"""A score with what its error is made of, and what is asked of whatever gives one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tfs_core.arrays import Bools, Floats


class Estimate(NamedTuple):
    value: float
    error: float
    freedom: float


@dataclass(frozen=True, eq=False)
class Score:
    """An AUC or an R², or a difference between two."""

    value: float
    components: Floats
    """How far each row moves it, centred and scaled. For the AUC these are DeLong's."""
    pairs: Floats
    """How far each pair of groups moves an AUC. Empty for a large target, and for an R²."""

    def __sub__(self, other: Score) -> Score:
        return Score(
            self.value - other.value, self.components - other.components, self.pairs - other.pairs
        )


class Judge(Protocol):
    """Of out-of-fold predictions (repeats, rows, width). A fold of -1 marks a row not tested."""

    chance: float
    widest_gain: float
    measures: tuple[str, ...]
    """The keys of `other_measures`."""

    @property
    def can_score(self) -> bool: ...

    @property
    def rarest(self) -> int:
        """How many separate rows the smallest class has; for a number, how many there are."""

    def score(self, predictions: Floats) -> Score: ...

    def estimate(self, score: Score) -> Estimate: ...

    def error_of(self, components: Floats) -> tuple[float, float]:
        """The standard error, with components summed by group, and its degrees of freedom."""

    def other_measures(self, predictions: Floats) -> dict[str, float]: ...

    def of_fold(self, rows: Bools, predictions: Floats) -> float:
        """The score of these rows alone, from their predictions (rows, width)."""

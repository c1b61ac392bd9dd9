"""The settings of a swarm search, checked once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from tfs_core.errors import InputError, check_choice, check_count, check_share, checked_names
from tfs_core.swarm.pso import PsoParameters
from tfs_core.swarm.registry import FITNESSES, NUMBER_FITNESSES, PRESETS, get_preset


@dataclass(frozen=True)
class SwarmOptions(PsoParameters):
    """See `run_swarm` for their meaning."""

    fitness: str = "knn"
    weights: Sequence[float] | None = None
    min_features: float | None = None
    preset: str = "gas"
    gamma: float | None = None
    mmd_rows: int | None = 150
    max_rows: int = 4000
    keep: Sequence[str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("fitness", self.fitness, FITNESSES | NUMBER_FITNESSES)
        object.__setattr__(self, "keep", checked_names("keep", self.keep))
        check_choice("preset", self.preset, PRESETS)
        check_count("max_rows", self.max_rows, least=10)
        if self.min_features is not None:
            check_share("min_features, a share of the features,", self.min_features)
        if self.mmd_rows is not None:
            check_count("mmd_rows", self.mmd_rows, least=2)
        if self.gamma is not None and not (_is_amount(self.gamma) and self.gamma > 0):
            raise InputError(f"gamma must be a number above 0, or None, not {self.gamma!r}.")
        if self.weights is not None and not _are_weights(self.weights):
            raise InputError(
                "weights must be three numbers (source, target, MMD), none negative and not all "
                f"0, not {self.weights!r}."
            )

    @classmethod
    def of(cls, **options: Any) -> SwarmOptions:
        """From a user's keyword arguments, among which one may be unknown."""
        for name in options:
            check_choice("swarm option", name, [field.name for field in fields(cls)])
        return cls(**options)

    @property
    def part_weights(self) -> tuple[float, float, float]:
        """sw, tw and stw: those given, or the preset's."""
        preset = get_preset(self.preset, self.fitness)
        source, target, mmd = preset.weights if self.weights is None else self.weights
        return float(source), float(target), float(mmd)

    @property
    def least_share(self) -> float:
        preset = get_preset(self.preset, self.fitness)
        return float(preset.min_features if self.min_features is None else self.min_features)

    def floor(self, n_features: int) -> int:
        """The fewest features that a subset may have."""
        return max(1, math.ceil(round(self.least_share * n_features, 9)))

    def settings(self) -> dict[str, Any]:
        """As JSON values, with the preset's weights and floor written out."""
        given = asdict(self) | {"weights": self.part_weights, "min_features": self.least_share}
        if not self.keep:
            del given["keep"]
        return {name: np.asarray(value).tolist() for name, value in given.items()}


def _is_amount(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf


def _are_weights(weights: object) -> bool:
    if not isinstance(weights, Sequence | np.ndarray) or len(weights) != 3:
        return False
    return all(map(_is_amount, weights)) and any(weights)

"""The settings of a swarm search: the presets, and a user's changes to one, checked once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from tfs_core.errors import InputError, check_choice, check_count, check_share, checked_names
from tfs_core.problem.problem import BothDomains
from tfs_core.swarm.pso import PsoParameters
from tfs_core.swarm.registry import FITNESSES, NUMBER_FITNESSES, suited_fitness

SUITED = "suited"
# The paper's Table 2: the weights, and the least share of the features.
_PAPERS = {
    "gas": {
        "f1": ((0.2, 0.2, 0.6), 0.25),
        "f2": ((0.1, 0.1, 0.8), 0.2),
        "f3": ((0.05, 0.15, 0.6), 0.25),
        "knn": ((0.1, 0.9, 0.0), 0.25),
    },
    "tox171": {
        "f1": ((0.6, 0.2, 0.2), 0.1),
        "f2": ((0.025, 0.025, 0.95), 0.2),
        "f3": ((0.3, 0.3, 0.4), 0.1),
        "knn": ((0.5, 0.5, 0.0), 0.1),
    },
}
_PAPERS["with_mmd"] = _PAPERS["gas"] | {"knn": ((0.1, 0.9, 0.5), 0.25)}
PRESETS = (SUITED, *_PAPERS)

_PAIR_CELLS = 60_000_000
"""Rows² × features, which is what an iteration of 1-NN costs."""
_LEAST_ROWS = 300
_RESTLESS_BITS = 2
"""How many bits of a particle may flip from age alone in one iteration."""


@dataclass(frozen=True, kw_only=True)
class SwarmOptions(PsoParameters):
    """See `run_swarm` for their meaning. Make them with `of`."""

    fitness: str
    preset: str
    weights: Sequence[float]
    min_features: float
    gamma: float | None = None
    mmd_rows: int | None = 150
    max_rows: int = 4000
    keep: Sequence[str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "keep", checked_names("keep", self.keep))
        check_count("max_rows", self.max_rows, least=10)
        check_share("min_features, a share of the features,", self.min_features)
        if self.mmd_rows is not None:
            check_count("mmd_rows", self.mmd_rows, least=2)
        if self.gamma is not None and not (_is_amount(self.gamma) and self.gamma > 0):
            raise InputError(f"gamma must be a number above 0, or None, not {self.gamma!r}.")
        object.__setattr__(self, "weights", _checked_weights(self.weights))

    @classmethod
    def of(
        cls, problem: BothDomains | None, fitness: str = "knn", preset: str = SUITED, **asked: Any
    ) -> SwarmOptions:
        """A preset's options, changed as `asked`. Without a problem they only get checked."""
        check_choice("fitness", fitness, FITNESSES | NUMBER_FITNESSES)
        check_choice("preset", preset, PRESETS)
        for name in asked:
            check_choice("swarm option", name, [field.name for field in fields(cls)])
        start = _suited_to(problem) if preset == SUITED else _of_paper(preset, fitness)
        # For mmd_rows, None means all.
        given = {name: v for name, v in asked.items() if v is not None or name == "mmd_rows"}
        return cls(fitness=fitness, preset=preset, **start | given)

    def floor(self, n_features: int) -> int:
        """The fewest features that a subset may have."""
        return max(1, math.ceil(round(self.min_features * n_features, 9)))

    def settings(self) -> dict[str, Any]:
        """As JSON values."""
        return {name: np.asarray(value).tolist() for name, value in asdict(self).items()}


def _suited_to(problem: BothDomains | None) -> dict[str, Any]:
    """Ours. The prior does the floor's job, and its head start leaves less to wait for."""
    width = len(problem.features) if problem else 1
    labelled = problem is None or problem.outcome.has_enough(problem.target.y)
    age, *others = PsoParameters.pulls
    rows = round(math.isqrt(_PAIR_CELLS // width), -2)
    return {
        "weights": (0.5, 0.5, 0.25, 0.5) if labelled else (0.2, 0.0, 0.8, 0.5),
        "min_features": 0.0,
        "patience": 50,
        "pulls": (min(age, _RESTLESS_BITS / width), *others),
        "max_rows": min(max(rows, _LEAST_ROWS), SwarmOptions.max_rows),
    }


def _of_paper(preset: str, fitness: str) -> dict[str, Any]:
    """A fitness for which the paper has no row takes its counterpart's, or else kNN's."""
    table = _PAPERS[preset]
    weights, min_features = table.get(suited_fitness(fitness, "class"), table["knn"])
    return {"weights": weights, "min_features": min_features}


def _is_amount(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf


def _checked_weights(weights: Any) -> tuple[float, ...]:
    listed = isinstance(weights, Sequence | np.ndarray) and len(weights) in (3, 4)
    if not (listed and all(map(_is_amount, weights))):
        raise InputError(
            "weights must be three numbers of 0 or more, for the source, the target and the MMD, "
            f"with a fourth for the prior if you like; not {weights!r}."
        )
    if not any(weights[:3]):
        raise InputError(
            "With all its weights at 0, the swarm finds every subset as good as any other. Which "
            "should count: the source, the target or the MMD? Give one a weight above 0."
        )
    return tuple(map(float, weights))

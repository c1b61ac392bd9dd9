"""Sticky Binary PSO (Nguyen, Xue and Andreae), over any fitness."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfs_core.arrays import Bools, Floats
from tfs_core.errors import InputError, check_count, check_share

Fitness = Callable[[Bools], Floats]
"""Takes subsets (particles, features) and gives each a value. Lower is better."""


@dataclass(frozen=True)
class PsoParameters:
    """How a swarm moves, and when it ends. The defaults are the swarm paper's."""

    particles: int = 50
    max_iterations: int = 3000
    patience: int = 300
    """Iterations without a better subset after which the swarm ends."""
    max_life: int = 40
    """Iterations after which a bit has lost all its stickiness."""
    pulls: Sequence[float] = (0.1154, 0.4423, 0.4423)
    """i_m, i_p and i_g: the chance of a flip from age, the own best and the swarm's best."""

    def __post_init__(self) -> None:
        for name in ("particles", "max_iterations", "patience", "max_life"):
            check_count(name, getattr(self, name))
        if np.shape(self.pulls) != (3,):
            raise InputError(f"pulls must be three numbers from 0 to 1, not {self.pulls!r}.")
        for pull in self.pulls:
            check_share("Each of pulls", pull)

    @property
    def expected_iterations(self) -> int:
        """Most searches find their last improvement within half their patience."""
        return min(self.max_iterations, 3 * self.patience // 2)


@dataclass(frozen=True, eq=False)
class Step:
    """The swarm after one iteration. Later iterations leave these arrays as they are."""

    iteration: int
    positions: Bools
    values: Floats
    best: Bools
    best_value: float
    flip_chance: Floats
    """The chance that each bit flips on the way to the next iteration."""

    @property
    def diversity(self) -> float:
        """The mean share of bits in which two particles differ: ½ at random, 0 when all agree."""
        share_on = self.positions.mean(axis=0)
        return float(2 * np.mean(share_on * (1 - share_on)))


def sticky_swarm(
    fitness: Fitness,
    n_features: int,
    parameters: PsoParameters,
    rng: np.random.Generator,
    floor: int = 1,
    keep: Sequence[int] = (),
    start: Floats | float = 0.5,
) -> Iterator[Step]:
    """Minimise `fitness` over the subsets of at least `floor` features, yielding each iteration.

    A bit flips with chance i_m (1 - stickiness) + i_p [bit ≠ own best] + i_g [bit ≠ swarm's best].
    Its stickiness is 1 after a flip, and falls to 0 over `max_life` iterations. The bits of `keep`
    stay on. `start` is the chance that each bit is on at first.
    """
    i_m, i_p, i_g = parameters.pulls
    shape = (parameters.particles, n_features)
    fixed = np.isin(np.arange(n_features), keep)
    positions = _top_up((rng.random(shape) < start) | fixed, floor, rng)
    age = np.zeros(shape, dtype=np.float32)
    own_best, own_best_values = positions.copy(), np.full(parameters.particles, np.inf)
    best, best_value, improved_at = positions[0], np.inf, 0

    for iteration in range(1, parameters.max_iterations + 1):
        values = fitness(positions)
        better = values < own_best_values
        own_best[better], own_best_values[better] = positions[better], values[better]
        if values.min() < best_value:
            best, best_value = positions[values.argmin()].copy(), float(values.min())
            improved_at = iteration

        stickiness = np.maximum(0, 1 - age / parameters.max_life)
        flip_chance = i_m * (1 - stickiness)
        flip_chance += np.float32(i_p) * (positions != own_best)
        flip_chance += np.float32(i_g) * (positions != best)
        yield Step(iteration, positions, values, best, best_value, flip_chance)
        if iteration - improved_at >= parameters.patience:
            return

        flips = rng.random(shape, dtype=np.float32) < flip_chance
        moved = _top_up((positions ^ flips) | fixed, floor, rng)
        age = (age + 1) * (moved == positions)
        positions = moved


def _top_up(positions: Bools, floor: int, rng: np.random.Generator) -> Bools:
    """Switch random features on in the particles under the floor.

    Rejecting them instead would leave a swarm with a high floor nearly nothing to score.
    """
    lacking = floor - positions.sum(axis=1)
    for particle in np.flatnonzero(lacking > 0):
        off = np.flatnonzero(~positions[particle])
        positions[particle, rng.permutation(off)[: lacking[particle]]] = True
    return positions

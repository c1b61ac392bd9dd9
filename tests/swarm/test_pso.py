from itertools import pairwise

import numpy as np
import pytest

from tfs_core import InputError
from tfs_core.swarm.pso import PsoParameters, sticky_swarm


def fly(fitness, n_features, floor=1, seed=0, **flight):
    rng = np.random.default_rng(seed)
    return list(sticky_swarm(fitness, n_features, PsoParameters(**flight), rng, floor))


def distance_to(goal):
    return lambda subsets: (subsets != goal).sum(axis=1).astype(float)


def test_every_flip_chance_follows_the_formula():
    i_m, i_p, i_g = pulls = (0.1, 0.3, 0.5)
    goal = np.arange(9) % 2 == 0
    steps = fly(distance_to(goal), 9, particles=4, max_iterations=40, max_life=5, pulls=pulls)
    flipped_at, own, best = np.zeros((4, 9)), {}, (np.inf, None)
    for now, step in enumerate(steps):
        for particle, (bits, value) in enumerate(zip(step.positions, step.values, strict=True)):
            if value < own.get(particle, (np.inf,))[0]:
                own[particle] = value, bits.copy()
            if value < best[0]:
                best = value, bits.copy()
        assert (step.best_value, list(step.best)) == (best[0], list(best[1]))
        for (particle, feature), bit in np.ndenumerate(step.positions):
            if now and bit != steps[now - 1].positions[particle, feature]:
                flipped_at[particle, feature] = now
            stickiness = max(0, 1 - (now - flipped_at[particle, feature]) / 5)
            chance = i_m * (1 - stickiness)
            chance += i_p * (bit != own[particle][1][feature]) + i_g * (bit != best[1][feature])
            assert step.flip_chance[particle, feature] == pytest.approx(chance, abs=1e-6)


def test_bits_flip_as_often_as_their_chance_says():
    steps = fly(distance_to(np.arange(200) % 2), 200, max_iterations=60)
    chances = np.array([step.flip_chance for step in steps[:-1]])
    flips = np.array([a.positions != b.positions for a, b in pairwise(steps)])
    for low, high in ((0, 0.2), (0.2, 0.7), (0.7, 1.1)):
        within = (low <= chances) & (chances < high)
        assert flips[within].mean() == pytest.approx(chances[within].mean(), abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_a_hidden_subset_and_then_waits_out_its_patience(seed):
    goal = np.random.default_rng(100 + seed).random(40) < 0.4
    steps = fly(distance_to(goal), 40, seed=seed, patience=50)
    assert list(steps[-1].best) == list(goal)
    assert len(steps) == next(step.iteration for step in steps if step.best_value == 0) + 50
    assert steps[0].diversity == pytest.approx(0.5, abs=0.03)
    assert steps[-1].diversity < 0.3


@pytest.mark.parametrize("floor", [1, 10, 27, 30])
def test_no_particle_is_under_the_floor(floor):
    steps = fly(distance_to(np.zeros(30, bool)), 30, floor, patience=30)
    assert min(step.positions.sum(axis=1).min() for step in steps) == floor
    assert steps[-1].best.sum() == floor


@pytest.mark.parametrize(
    "flight", [{"particles": 0}, {"patience": 1.5}, {"pulls": (1, 1)}, {"pulls": (0, 2, 0)}]
)
def test_bad_flights_are_refused(flight):
    with pytest.raises(InputError, match=next(iter(flight))):
        PsoParameters(**flight)

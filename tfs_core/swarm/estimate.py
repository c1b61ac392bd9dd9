"""How long a search will take, from the sizes alone.

The constants are CPU seconds on a recent server core, for a swarm of 50 that has begun to agree.
Expect to be off by a factor of two or three: the iterations needed are not known beforehand.
"""

import math

import numpy as np

from tfs_core.problem.problem import Problem
from tfs_core.swarm.fitness import mmd_sizes, row_limits
from tfs_core.swarm.kernels.lanes import LANES
from tfs_core.swarm.options import SwarmOptions
from tfs_core.swarm.registry import suited_fitness
from tfs_core.swarm.regression import MOST_TESTED
from tfs_core.swarm.space import SOURCE_FOLDS


def estimate_seconds(problem: Problem, options: SwarmOptions) -> float:
    width = len(problem.features)
    smooth = options.part_weights[2] > 0 or options.fitness in ("f2", "c2")
    # An error rate soon stops improving. A smooth fitness gains from nearly every feature.
    improving = 12 * width if smooth else min(3 * width, 400)
    iterations = min(options.max_iterations, options.patience + improving)
    # With few features, most iterations meet only subsets that were scored before.
    fresh = min(iterations, 1 + 2 ** min(width, 40) / 25)
    scoring = _penalty_seconds(problem, options) + _mmd_seconds(problem, options)
    moving = 2e-4 + 5e-7 * width
    preparing = 6e-8 * width * (len(problem.source) + len(problem.target) + len(problem.unlabelled))
    return preparing + (iterations * moving + fresh * scoring) * options.particles / 50


def _penalty_seconds(problem: Problem, options: SwarmOptions) -> float:
    width, n_classes = len(problem.features), problem.outcome.width
    fitness = suited_fitness(options.fitness, problem.outcome.kind)
    limits = row_limits(fitness, options.max_rows, width, n_classes)
    source, target = min(len(problem.source), limits[0]), min(len(problem.target), limits[1])
    on_source, on_target = (weight > 0 for weight in options.part_weights[:2])
    tiles = on_source * math.ceil(source / LANES) + on_target * math.ceil(target / LANES)
    if fitness == "linear":
        columns = int(np.maximum(problem.schema.levels, 1).sum())
        solved = min(columns, source) ** 2
        return 50 * (on_source * SOURCE_FOLDS + on_target) * (7e-5 + 1e-8 * solved)
    if fitness == "knn" and not problem.classes:
        tested = on_source * min(source, MOST_TESTED) + on_target * target
        setting_up = (on_source * SOURCE_FOLDS + on_target) * 1.5e-8 * source * width
        return 50 * (setting_up + tested * source * 1e-8)
    if fitness == "knn":
        return tiles * source * _tile_seconds(width)
    if fitness == "nb":
        return tiles * n_classes * (2e-6 + 6e-8 * width)
    if fitness == "svm":
        solving = (on_source * (1 + SOURCE_FOLDS / 2) + on_target) * 1e-7 * source**2
        planes = 4e-9 * width * n_classes * (on_source * source * SOURCE_FOLDS + target * n_classes)
        return solving + planes
    return 0.0


def _mmd_seconds(problem: Problem, options: SwarmOptions) -> float:
    if not options.part_weights[2]:
        return 0.0
    rows = sum(mmd_sizes(problem, options))
    return (rows / LANES + 1) * rows / 2 * (_tile_seconds(len(problem.features)) + 1.5e-6)


def _tile_seconds(width: int) -> float:
    return 4e-7 + 1.1e-8 * width

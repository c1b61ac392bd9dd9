"""Feature selection by Sticky Binary PSO."""

from typing import TYPE_CHECKING

from tfs_core.faces import lazy_face

if TYPE_CHECKING:
    from tfs_core.swarm.fitness import swarm_fitness
    from tfs_core.swarm.holdout import evaluate_swarm
    from tfs_core.swarm.measures import complexity
    from tfs_core.swarm.options import SwarmOptions
    from tfs_core.swarm.pso import Flight, Step, sticky_swarm
    from tfs_core.swarm.registry import FITNESSES, NUMBER_FITNESSES, fitnesses_for, suited_fitness
    from tfs_core.swarm.result import SwarmResult
    from tfs_core.swarm.search import run_swarm
    from tfs_core.swarm.survey import SwarmSurvey, survey_swarms
else:
    __getattr__ = lazy_face(__name__)

"""Compiling the kernels before the first visitor needs them."""

import logging
import os

from tfs_core.conformal.wrapper import run_wrapper
from tfs_core.data.tasks import DEFAULT_SAMPLE, load_task
from tfs_core.learners.registry import LEARNERS
from tfs_core.shift.features import feature_shift
from tfs_core.swarm.registry import FITNESSES
from tfs_core.swarm.search import run_swarm


def warm_up() -> None:
    """Do a little of each analysis, those that the pages open on first."""
    if os.environ.get("TFS_WARM_UP") == "0":
        return
    try:
        example = load_task(DEFAULT_SAMPLE)
        feature_shift(example)
        run_wrapper(example, max_evaluations=3)
        for fitness in sorted(FITNESSES, key=lambda name: name != "knn"):
            run_swarm(example, fitness, max_iterations=1, particles=2)
        for classifier in LEARNERS:
            run_wrapper(example, classifier, max_evaluations=3)
    except Exception:
        logging.getLogger(__name__).exception("Warming up failed")

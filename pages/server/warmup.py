"""Compiling the kernels before the first visitor needs them."""

import logging
import os
from collections.abc import Callable, Iterator
from functools import partial

from tfs_core.catalogue import DEFAULT_SAMPLE, load_task
from tfs_core.conformal import run_wrapper, select_source
from tfs_core.domains import Domains
from tfs_core.evaluation import compare
from tfs_core.learners import LEARNERS
from tfs_core.shift import feature_shift
from tfs_core.swarm import FITNESSES, run_swarm


def warm_up() -> None:
    """Do a little of each analysis. One that fails is logged, and the others go on."""
    if os.environ.get("TFS_WARM_UP") == "0":
        return
    for step in _steps(load_task(DEFAULT_SAMPLE)):
        try:
            step()
        except Exception:
            logging.getLogger(__name__).exception("Warming up failed")


def _steps(example: Domains) -> Iterator[Callable[[], object]]:
    """Numba compiles one kernel at a time, so those that the pages open on go first."""
    search = partial(run_wrapper, example, max_evaluations=3)
    fly = partial(run_swarm, example, max_iterations=2, particles=2)
    contest = partial(compare, example, ["pass", "auto"], folds=2, repeats=1)
    yield from (partial(feature_shift, example), partial(select_source, example), search)
    yield from (partial(fly, "knn"), contest)
    for classifier in LEARNERS:
        yield partial(search, classifier)
        yield partial(contest, classifier)
    for fitness in FITNESSES:
        yield partial(fly, fitness)

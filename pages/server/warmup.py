"""Making the first screen, and compiling the kernels, before the first visitor needs them."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial

from pages.server.cache import published, result_key, shared
from pages.server.workspace import POOL, Workspace
from tfs_core.borrowing import find_conflicts
from tfs_core.catalogue import DEFAULT_SAMPLE, load_task
from tfs_core.conformal import run_wrapper, select_source
from tfs_core.domains import Domains
from tfs_core.evaluation import compare, diagnose
from tfs_core.learners import LEARNERS
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.swarm import FITNESSES, run_swarm


def warm_up() -> None:
    """As jobs, which stand aside for visitors. One who comes early waits for the same results."""
    if os.environ.get("TFS_WARM_UP") == "0":
        return
    server, example = Workspace(last_seen=math.inf), shared(load_task, DEFAULT_SAMPLE, None, 0)
    for name, function in (("conflicts", find_conflicts), ("diagnosis", diagnose)):
        key = result_key(name, example, {"seed": 0})
        work = partial(published, key, partial(function, example, seed=0))
        POOL.submit(server, work, brief=True, same_as=key)
    POOL.submit(server, _compile)


def _compile(progress: ProgressCallback) -> None:
    for done, step in enumerate(_steps(load_task("tour"))):
        should_stop(progress, "Compiling", done)
        step()


def _steps(example: Domains) -> Iterator[Callable[[], object]]:
    """Numba compiles one kernel at a time, so those that the pages open on go first."""
    search = partial(run_wrapper, example, max_evaluations=3)
    fly = partial(run_swarm, example, max_iterations=2, particles=2)
    contest = partial(compare, example, ["pass", "auto"], folds=2, repeats=1)
    yield from (partial(select_source, example), search)
    yield from (partial(fly, "knn"), contest)
    for classifier in LEARNERS:
        yield partial(search, classifier)
        yield partial(contest, classifier)
    for fitness in FITNESSES:
        yield partial(fly, fitness)

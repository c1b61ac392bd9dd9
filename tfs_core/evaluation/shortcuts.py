"""Settings that keep a search short on a tall or wide table."""

import math
from collections.abc import Callable, Collection
from typing import Any

from tfs_core.domains.domains import Domains
from tfs_core.evaluation.estimates import estimate_seconds, with_defaults
from tfs_core.learners.registry import QUICKEST, learner_kind

_WIDEST_START_BACKWARD = 150
_FORWARD_SUBSETS, _FORWARD_STEPS = 1500, 3
_SWARM_PAIR_CELLS = 60_000_000
"""Source rows² × features, which is what an iteration of 1-NN costs."""
_SWARM_LEAST_ROWS = 300
_TOLERABLE_SECONDS = 600


def wrapper_start(d: Domains, classifier: Any) -> dict[str, Any]:
    """What the dashboard changes of `run_wrapper`'s defaults: nothing, on a table of usual size."""
    start: dict[str, Any] = {}
    most, width = learner_kind(classifier, d.outcome.kind).rows_for_search, len(d.features)
    if len(d.problem.source) + len(d.problem.target) > most:
        start["max_rows"] = most
    if width > _WIDEST_START_BACKWARD:
        subsets = min(20_000, max(_FORWARD_SUBSETS, _FORWARD_STEPS * width))
        start |= {"direction": "forward", "max_evaluations": subsets}
    return start


def swarm_start(d: Domains) -> dict[str, Any]:
    """The same for `run_swarm`."""
    most = max(_SWARM_LEAST_ROWS, round(math.isqrt(_SWARM_PAIR_CELLS // len(d.features)), -2))
    return {"max_rows": most} if most < min(len(d.problem.source), 4000) else {}


def quicker_settings(
    analysis: Callable[..., Any], d: Domains, settings: dict[str, Any], offered: Collection[str]
) -> tuple[dict[str, Any], float]:
    """Changes that each save a third or more, the mildest first, and the seconds then left.

    Only the `offered` settings change.
    """
    settings = with_defaults(analysis, settings)
    start = wrapper_start(d, settings["classifier"]) if "direction" in settings else swarm_start(d)
    ways = [
        start,
        *({"repeats": 1}, {"runs": 1}, {"mmd_rows": 150}, {"max_iterations": 200}),
        *({"classifier": QUICKEST}, {"fitness": QUICKEST}, {"max_evaluations": 500}),
        *({"methods": ["pooled", "pass"]}, {"method": "pooled"}),
    ]
    changes, seconds = dict[str, Any](), estimate_seconds(analysis, d, **settings)
    for way in ways:
        if seconds > _TOLERABLE_SECONDS and way and way.keys() <= settings.keys() & offered:
            after = estimate_seconds(analysis, d, **settings | changes | way)
            if after < 2 / 3 * seconds:
                changes, seconds = changes | way, after
    return changes, seconds

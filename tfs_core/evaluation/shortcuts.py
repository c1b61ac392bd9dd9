"""Settings that keep a search short on a tall or wide table."""

from collections.abc import Callable, Collection
from typing import Any

from tfs_core.domains.domains import Domains
from tfs_core.evaluation.estimates import estimate_seconds, with_defaults
from tfs_core.learners.registry import QUICKEST

_TOLERABLE_SECONDS = 600


def quicker_settings(
    analysis: Callable[..., Any], d: Domains, settings: dict[str, Any], offered: Collection[str]
) -> tuple[dict[str, Any], float]:
    """Changes that each save a third or more, the mildest first, and the seconds then left.

    Only the `offered` settings change.
    """
    settings = with_defaults(analysis, settings)
    ways = [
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

"""What the workbench's controls can offer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tfs_core.domains import (
    Sides,
    align_sources,
    guess_label,
    is_number_type,
    is_readable,
    natural_order,
    unify,
)

_MOST_CLASSES = 200


@dataclass(frozen=True)
class Menus:
    """Known even when the domains cannot be built."""

    label: str
    columns: list[str]
    only_in_source: list[str]
    only_in_target: list[str]
    source_classes: list[Any]
    target_classes: list[Any]
    label_is_graded: bool

    @classmethod
    def of(cls, sides: Sides, options: dict[str, Any]) -> Menus:
        label = options.get("label") or guess_label(sides.frames) or ""
        by_hand = options.get("match_columns", {})
        sources, renamed = align_sources(sides.sources, sides.target, by_hand)
        label, frames = renamed.get(label, label), list(sources.values())
        in_sources = dict.fromkeys(name for frame in frames for name in frame.columns.tolist())
        in_target = dict.fromkeys(sides.target.columns.tolist())
        source_classes, target_classes = _classes(frames, label), _classes([sides.target], label)
        numbers = [is_number_type(f[label].dtype) for f in (*frames, sides.target) if label in f]
        return cls(
            label=label,
            columns=list(in_target | in_sources),
            only_in_source=[name for name in in_sources if name not in in_target],
            only_in_target=[name for name in in_target if name not in in_sources],
            source_classes=source_classes,
            target_classes=target_classes,
            label_is_graded=any(numbers) and len({*source_classes, *target_classes}) > 2,
        )


def _classes(frames: list[pd.DataFrame], label: str) -> list[Any]:
    parts = [frame[label] for frame in frames if label in frame and is_readable(frame[label])]
    values = unify(pd.concat(parts).drop_duplicates()[:_MOST_CLASSES], 0).values if parts else []
    return sorted(values, key=natural_order)

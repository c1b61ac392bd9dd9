"""What the controls of the Domains page can offer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tfs_core.domains import Sides, guess_label, natural_order, unify
from tfs_core.files import is_readable, read_numbers

_MOST_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Menus:
    """Known even when the domains cannot be built."""

    given: Sides
    matched: Sides
    label: str | None
    columns: list[str]
    only_in_source: list[str]
    only_in_target: list[str]
    source_classes: list[Any]
    target_classes: list[Any]
    label_range: tuple[float, float] | None
    """Of a label that holds more than two numbers, and so can be cut or predicted as a number."""

    @classmethod
    def of(cls, sides: Sides, options: dict[str, Any]) -> Menus:
        matched = sides.matched(options)
        label = options["label"] if "label" in options else guess_label(matched.frames)
        for own, names in zip(sides.frames, matched.frames, strict=True):
            if label in own and not any(label in frame for frame in matched.frames):
                label = names.columns[own.columns.get_loc(label)]
        *frames, target = matched.frames
        in_sources = dict.fromkeys(name for frame in frames for name in frame.columns.tolist())
        in_target = dict.fromkeys(target.columns.tolist())
        numbers = read_numbers(_joined(matched.frames, label))
        graded = numbers.values.nunique() > 2 and len(numbers.strays) < numbers.values.count()
        return cls(
            given=sides,
            matched=matched,
            label=label,
            columns=list(in_target | in_sources),
            only_in_source=[name for name in in_sources if name not in in_target],
            only_in_target=[name for name in in_target if name not in in_sources],
            source_classes=distinct_values(_joined(frames, label)),
            target_classes=distinct_values(_joined([target], label)),
            label_range=(numbers.values.min(), numbers.values.max()) if graded else None,
        )

    def matched_name(self, source: str, column: str) -> str:
        """The name that a source's own column goes by."""
        place = self.given.sources[source].columns.get_loc(column)
        return str(self.matched.sources[source].columns[place])


def distinct_values(column: pd.Series) -> list[Any]:
    """Up to 200, each in one spelling."""
    if not is_readable(column):
        return []
    return sorted(unify(column.drop_duplicates()[:_MOST_CLASSES], 0).values, key=natural_order)


def _joined(frames: list[pd.DataFrame], label: str | None) -> pd.Series:
    parts = [frame[label] for frame in frames if label in frame and is_readable(frame[label])]
    return pd.concat(parts, ignore_index=True) if parts else pd.Series(dtype=float)

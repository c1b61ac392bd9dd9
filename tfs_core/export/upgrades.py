"""How what older project files hold becomes today's.

A step gets one place of `schema.txt`, the options of `Domains` or the fields of a kind of result,
and changes it in place. One is needed where a name is changed, or where a new name's default would
misdescribe older work:

    if place == "wrapper":
        saved["search_score"] = saved.pop("score")

Released steps are never changed or removed.
"""

from collections.abc import Callable
from typing import Any

from tfs_core.export.schema import OPTIONS


def _to_version_2(place: str, saved: dict[str, Any]) -> None:
    if place == OPTIONS:
        saved["outcome"] = "class"  # Also a label of many numbers, which a guess would now take.


def _to_version_3(place: str, saved: dict[str, Any]) -> None:
    """One `if place == ...` for each place that has changed."""
    if place == OPTIONS:
        remark = "These sources were picked by looking at all target rows."
        if remark in saved["notes"]:
            saved["notes"].remove(remark)
            saved["picked"] = ["sources"]


UPGRADES: dict[int, Callable[[str, dict[str, Any]], None]] = {2: _to_version_2, 3: _to_version_3}
"""By the version that each leads to."""


def upgraded(place: str, saved: dict[str, Any], version: int) -> dict[str, Any]:
    for reached, step in sorted(UPGRADES.items()):
        if reached > version:
            step(place, saved)
    return saved

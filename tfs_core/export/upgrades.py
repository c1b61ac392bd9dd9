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

import numpy as np

from tfs_core.arrays import Floats
from tfs_core.export.schema import OPTIONS
from tfs_core.prediction.coverage import Scores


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
    if place == "number_prediction" and saved.get("by_fold") is not None:
        saved["scales"] = _scales_of_cv_plus(saved)
        saved["residuals"] = saved["residuals"].drop(columns="fold")


def _scales_of_cv_plus(saved: dict[str, Any]) -> Floats:
    """Those that give the saved intervals again, which came from each fold's predictions."""
    size, fold, group = (saved["residuals"][name].to_numpy() for name in ("size", "fold", "group"))
    scores, coverage = Scores(size, group), saved["settings"].get("coverage") or 0.9
    scales, unit = np.ones((2, len(saved["values"]))), scores.largest(coverage)
    if not 0 < unit < np.inf:
        return scales
    values = np.log(saved["values"]) if saved["log"] else saved["values"]
    weights = 1 / np.bincount(group)[group]
    level = min((coverage - 1e-9) * (1 + 1 / scores.units), 1)
    for row, shifts in enumerate(saved["by_fold"][:, :, 0] - values[:, None]):
        reaches = np.stack([size - shifts[fold], size + shifts[fold]])
        scales[:, row] = np.quantile(reaches, level, 1, weights=weights, method="inverted_cdf")
    return np.maximum(scales, 1e-300) / unit


UPGRADES: dict[int, Callable[[str, dict[str, Any]], None]] = {2: _to_version_2, 3: _to_version_3}
"""By the version that each leads to."""


def upgraded(place: str, saved: dict[str, Any], version: int) -> dict[str, Any]:
    for reached, step in sorted(UPGRADES.items()):
        if reached > version:
            step(place, saved)
    return saved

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
        saved["as_is"] = True  # No default cure may change the rows that its results speak of.
        remark = "These sources were picked by looking at all target rows."
        if remark in saved["notes"]:
            saved["notes"].remove(remark)
            saved["picked"] = ["sources"]
    if place in ("relevance", "comparison", "ranking", "label_curve"):
        _to_one_baseline(place, saved)
    if place == "number_prediction" and saved.get("by_fold") is not None:
        saved["scales"] = _scales_of_cv_plus(saved)
        saved["residuals"] = saved["residuals"].drop(columns="fold")
    if place == "shift":  # Its families of tests were not corrected together.
        saved["joint_q"], saved["balance_q"] = saved["joint_p"], saved["balance_p"]
    if place == "selection":
        saved.pop("share_without_offset", None)
        saved["settings"].setdefault("remove_offset", False)
    if place == "wrapper":
        unsaid = {"remove_offset": False, "max_rows": None, "keep": None, "exact": True}
        saved["settings"] = unsaid | saved["settings"]
    if place in ("swarm", "swarm_evaluation"):
        saved["settings"].setdefault("keep", None)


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


def _to_one_baseline(place: str, saved: dict[str, Any]) -> None:
    """Their figures stay as they were, with gaps for those that were not measured."""
    table, settings, gap = saved["table"], saved["settings"], float("nan")
    if place == "relevance":
        added = dict.fromkeys(["gain_low", "gain_high", "mmd2"], gap)
        saved["table"] = table.drop(columns="worth_high").assign(**added)
        saved["together"] = saved["together"] | added
        del saved["together"]["worth_high"]
        if saved["score_name"] != "AUC":
            saved["outlook"].pop("expected_score", None)
        return
    note = "This saved result has the chosen learner on the target alone as its baseline"
    if not {"placebo", "placebo_gain"} & set(table):
        note += ", and was not tried on a placebo"
    saved["notes"].append(f"{note}: run it again for today's verdict.")
    if place == "comparison":
        saved.pop("doubts", None)
        settings.setdefault("placebo", True)
        added = {"placebo_gain": gap, "source_gain": gap}
    elif place == "ranking":
        for name in ("method", "folds", "repeats"):
            del settings[name]
        gone = ["p_holm", "shift_p", "note", "placebo_gain", "source_gain"]
        table = table.drop(columns=gone, errors="ignore")
        added = dict.fromkeys(["relation", "relatedness", "relatedness_low"], gap)
        added["relatedness_high"] = gap
    else:
        added = {f"source_{name}": table[name] for name in ("gain", "low", "high")}
        added |= {"placebo": gap, "learner_alone": gap}
    saved["table"] = table.assign(**{k: v for k, v in added.items() if k not in table})


UPGRADES: dict[int, Callable[[str, dict[str, Any]], None]] = {2: _to_version_2, 3: _to_version_3}
"""By the version that each leads to."""


def upgraded(place: str, saved: dict[str, Any], version: int) -> dict[str, Any]:
    for reached, step in sorted(UPGRADES.items()):
        if reached > version:
            step(place, saved)
    return saved

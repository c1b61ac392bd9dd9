"""The versions of the project format, and how what older files hold becomes today's.

A step gets one place of `schema.txt`, the options of `Domains` or the fields of a kind of result,
and changes it in place. One is needed where a name is changed, or where a new name's default would
misdescribe older work:

    if place == "wrapper":
        saved["search_score"] = saved.pop("score")

Released steps are never changed or removed.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.conformal.recutting import recut
from tfs_core.conformal.result import DROPPED, Selection
from tfs_core.conformal.selection import select_source
from tfs_core.domains.domains import Domains
from tfs_core.prediction.coverage import Nonconformity
from tfs_core.result import Result, name_of_data
from tfs_core.shift.answer import WITHIN_CLASS, Shift, leading_size
from tfs_core.shift.features import measure_features
from tfs_core.shift.sizes import magnitudes

SCHEMA_FILE = Path(__file__).with_name("schema.txt")
OPTIONS, EVERY_RESULT = "options", "result"


def current_version() -> int:
    return len(_versions())


def saved_names(version: int | None = None) -> dict[str, list[str]]:
    """The names in each place, in that version of the format or else in the current one."""
    return _versions()[(version or current_version()) - 1]


def saved_fields(kind: str) -> list[str]:
    return [*saved_names()[EVERY_RESULT], *saved_names()[kind]]


@cache
def _versions() -> list[dict[str, list[str]]]:
    versions: list[dict[str, list[str]]] = []
    places: dict[str, list[str]] = {}
    for line in SCHEMA_FILE.read_text(encoding="utf-8").splitlines():
        if line.startswith("[version"):
            places = dict(places)
            versions.append(places)
        elif line and not line.startswith("#"):
            place, _, listed = line.partition(":")
            names = dict.fromkeys([*places.get(place, []), *listed.split()])
            places[place] = [n for n in names if n[0] != "-" and f"-{n}" not in names]
    return versions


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
    scores, coverage = Nonconformity(size, group), saved["settings"].get("coverage") or 0.9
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


def completed(d: Domains, result: Result) -> Result:
    """A result of version 1 with what that release did not measure, from the project's own rows.

    Its tests, scores and choices stay as they were saved. Only descriptive columns are added.
    """
    if isinstance(result, Shift):
        result = _with_sizes(d, result)
    if isinstance(result, Selection):
        result = _with_reasons(d, result)
    return replace(result, data_digest=d.digest, data_name=name_of_data(d))


def _with_sizes(d: Domains, shift: Shift) -> Shift:
    measured = measure_features(d, shift.settings["seed"], "nb")
    table = _with_new_columns(shift.table, measured.table, ["feature"])
    by_class = _with_new_columns(shift.by_class, measured.by_class, ["label", "feature"])
    # Today's test may not find a difference within a class that the saved one found.
    largest = table["feature"].map(by_class.groupby("feature")["size"].max())
    table["class_size"] = table["class_size"].fillna(largest.where(table["shift"] == WITHIN_CLASS))
    table["magnitude"] = magnitudes(leading_size(table))
    return replace(
        shift,
        settings=shift.settings | {"classifier": "nb"},
        table=table,
        by_class=by_class,
        joint_reliance=measured.joint_reliance,
    )


def _with_new_columns(saved: pd.DataFrame, today: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    new = [name for name in today if name not in saved]
    return saved.merge(today[[*key, *new]], on=key, how="left")


def _with_reasons(d: Domains, selection: Selection) -> Selection:
    # Whether a row lies far from the target does not depend on the learner.
    today = select_source(d, "nb", selection.features, selection.settings["seed"], resamples=0)
    rows = selection.rows.assign(unlike_target=today.rows["unlike_target"], kept_share=float("nan"))
    settings = {"remove_offset": False, "resamples": 0} | selection.settings
    selection = replace(selection, rows=rows, settings=settings)
    again = recut(selection).rows
    dropped = (rows["status"] == DROPPED) & (again["status"] == DROPPED)
    return replace(
        selection, rows=rows.assign(reason=rows["reason"].mask(dropped, again["reason"]))
    )

"""Results of a version 1 project get, once, what that release did not measure.

Their tests, scores and choices stay as they were saved. Only columns that describe them are added,
from the project's own rows, so that no other code meets a result without them.
"""

from dataclasses import replace

import pandas as pd

from tfs_core.conformal.recutting import recut
from tfs_core.conformal.result import DROPPED, Selection
from tfs_core.conformal.selection import select_source
from tfs_core.domains.domains import Domains
from tfs_core.result import Result, name_of_data
from tfs_core.shift.answer import WITHIN_CLASS, Shift, leading_size
from tfs_core.shift.features import measure_features
from tfs_core.shift.sizes import magnitudes


def completed(d: Domains, result: Result) -> Result:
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

"""The pictures of the PASS cut at every threshold of a sweep."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.conformal.recutting import Sweep
from tfs_core.conformal.result import DROPPED, KEPT, Selection
from tfs_core.plots import conformal as still
from tfs_core.plots.animation import Animation
from tfs_core.shift.projection import Projection


def p_curves(sweep: Sweep, picked: still.Positions = (), wrong: still.Positions = ()) -> Animation:
    figure = still.p_curves(_all_kept(sweep), picked, wrong=wrong)
    rows = still.by_rank(sweep.selection)
    last, guides = sweep.last[rows.index], still.cut_guides(sweep.selection, rows)
    frames: list[dict[str, Any]]
    frames = [{"layout": guides(t, last >= stop)} for stop, t in enumerate(sweep.thresholds)]
    if len(sweep.selection.kept_counts):
        points, unchanged = still.band_points(rows), [dict[str, Any]()] * still.BAND_TRACE
        for frame, shares in zip(frames, sweep.kept_shares(points.index.to_numpy()), strict=True):
            frame["data"] = [*unchanged, {"y": still.band(points, shares)[1]}]
    return _moving_marks(sweep, figure, frames)


def cut_in_projection(
    sweep: Sweep, projection: Projection, picked: still.Positions = ()
) -> Animation:
    figure = still.cut_in_projection(_all_kept(sweep), projection, picked)
    return _moving_marks(sweep, figure)


def predicted_against_actual(sweep: Sweep, picked: still.Positions = ()) -> Animation:
    figure = still.predicted_against_actual(_all_kept(sweep), picked)
    return _moving_marks(sweep, figure)


def kept_by(sweep: Sweep, column: str = "label") -> Animation:
    groups, last = still.groups_of(sweep.selection, column), sweep.last[sweep.selection.tie_order]
    frames = [{"data": still.kept_bars(groups, last >= s)} for s in range(len(sweep.thresholds))]
    return Animation(still.kept_by(sweep.selection, column), sweep.thresholds, frames)


def score_histograms(sweep: Sweep) -> Animation:
    selection, last = sweep.selection, sweep.last[sweep.selection.tie_order]
    scores, edges = selection.rows["score"].to_numpy(), still.score_edges(selection)
    frames = [
        {"data": still.score_bars(scores[selection.tie_order], edges, last >= stop)}
        for stop in range(len(sweep.thresholds))
    ]
    return Animation(still.score_histograms(selection), sweep.thresholds, frames)


def places_on_curves(selection: Selection) -> pd.DataFrame:
    """The `x` and `y` of every usable row in `p_curves`, by position, be it drawn or not."""
    return still.by_rank(selection)[["place", "p"]].set_axis(["x", "y"], axis=1)


def places_by_prediction(selection: Selection) -> pd.DataFrame:
    """The same for `predicted_against_actual`."""
    return still.as_cut(selection)[["predicted", "actual"]].set_axis(["x", "y"], axis=1)


def _all_kept(sweep: Sweep) -> Selection:
    """So that every mark starts in the first trace."""
    rows = sweep.selection.rows
    return replace(sweep.selection, rows=rows.assign(status=rows["status"].replace(DROPPED, KEPT)))


def _moving_marks(
    sweep: Sweep, figure: go.Figure, frames: list[dict[str, Any]] | None = None
) -> Animation:
    """Each mark of the first trace moves to the second past the last threshold that keeps it."""
    last = sweep.last[np.array(figure.data[0].customdata, dtype=np.int64)]
    return Animation(figure, sweep.thresholds, frames or [{}] * len(sweep.thresholds), last)

"""A conflict in one picture: the rule on both sides of the seam, with the target choosing."""

import pandas as pd
import plotly.graph_objects as go

from tfs_core.borrowing.conflicts import Conflicts
from tfs_core.plots import theme

_LONGEST = 40
_SCORE = "Score by the sound rule (percentile)"


def figures(result: Conflicts) -> dict[str, go.Figure]:
    """For a report."""
    drawn = {result.sentence(n): finding(result, n) for n in result.table.index}
    if len(result.along) > 1:
        drawn[along_title(result)] = along(result)
    return drawn


def finding(result: Conflicts, number: int, height: int = 380) -> go.Figure:
    row, curves = result.table.loc[number], result.curves[result.curves["finding"] == number]
    is_column = row["kind"] in ("reversed feature", "units")
    x_title = theme.escape(row["feature"], _LONGEST) if is_column else _SCORE
    figure = theme.figure(x_title, theme.escape(result.drawn_label, _LONGEST), height)
    names = _side_names(row)
    for side, points in curves.groupby("side", sort=False):
        if str(side).startswith("target"):
            _add_target(figure, points, names[str(side)])
        else:
            _add_source(figure, points, names[str(side)], "dropped" if side == "faulty" else "kept")
    if result.drawn_label.startswith("Share"):
        figure.update_yaxes(tickformat=".0%", rangemode="tozero")
    if row["kind"] == "units" and (curves["x"] > 0).all():
        figure.update_xaxes(type="log", dtick="D2", tickformat=",~r", minorloglabels="complete")
    return figure


def along_title(result: Conflicts) -> str:
    return f"Agreement with the target {'over time' if result.time else 'along the file'}"


def along(result: Conflicts) -> go.Figure:
    """Each stretch of the source against the rule that `auto` borrows, beside the target's fit."""
    stretches = result.along
    x_title = theme.escape(result.time or "Source row", _LONGEST)
    figure = theme.figure(x_title, "Correlation with the rule", 320)
    middles = stretches["start"] + (stretches["end"] - stretches["start"]) / 2
    figure.add_shape(theme.guide("y", 0, width=1))
    if result.target_fit:
        fit, low, high = result.target_fit
        band = theme.translucent(theme.TARGET, 0.12)
        figure.add_hrect(low, high, fillcolor=band, line_width=0, layer="below")
        figure.add_scatter(
            x=[stretches["start"].iloc[0], stretches["end"].iloc[-1]],
            y=[fit, fit],
            name="The target's labels",
            mode="lines",
            line={"color": theme.TARGET, "dash": "dash", "width": 2},
            hoverinfo="name+y",
        )
    is_used = stretches["used"] > 0.5
    for rows, name, look in ((is_used, "Used", "kept"), (~is_used, "Mostly set aside", "dropped")):
        if rows.any():
            own = stretches[rows]
            figure.add_scatter(
                x=middles[rows],
                y=own["fit"],
                name=name,
                mode="markers",
                marker={"color": theme.COLOURS[look], "symbol": theme.SYMBOLS[look], "size": 9},
                error_y=_errors(own, "fit", theme.COLOURS[look]),
                customdata=own["rows"],
                hovertemplate="%{y:.2f} in %{customdata:,} rows<extra></extra>",
            )
    return figure


def _side_names(row: pd.Series) -> dict[str, str]:
    rule = theme.escape(row["rule"], _LONGEST)
    faulty, sound = {
        "subgroup": (f"Source, where {rule}", "Source, other rows"),
        "run": (f"Source, {rule}", "Source, other rows"),
        "reversed feature": ("Source, as given", "Source, mirrored"),
        "units": ("Source rows in other units", "Source, in one unit"),
        "labels": ("Source", ""),
    }[row["kind"]]
    within = f"Target, where {rule}"
    return {"faulty": faulty, "sound": sound, "target": "Target", "target within": within}


def _add_source(figure: go.Figure, points: pd.DataFrame, name: str, look: str) -> None:
    colour, x = theme.COLOURS[look], points["x"].tolist()
    low, high = points["low"], points["high"]
    theme.add_band(figure, x, low, high, colour, legendgroup=name, showlegend=False)
    figure.add_scatter(
        x=x,
        y=points["y"],
        name=name,
        legendgroup=name,
        mode="lines+markers",
        line={"color": colour, "width": 3},
        marker={"symbol": theme.SYMBOLS[look], "size": 8},
        customdata=points["rows"],
        hovertemplate="%{y} in %{customdata:,} rows<extra></extra>",
    )


def _add_target(figure: go.Figure, points: pd.DataFrame, name: str) -> None:
    figure.add_scatter(
        x=points["x"],
        y=points["y"],
        name=name,
        mode="markers",
        marker={"color": theme.TARGET, "symbol": theme.SYMBOLS["target"], "size": 15},
        error_y=_errors(points, "y", theme.TARGET),
        customdata=points["rows"],
        hovertemplate="%{y} in %{customdata:,} labelled rows<extra></extra>",
    )


def _errors(points: pd.DataFrame, middle: str, colour: str) -> dict[str, object]:
    pale = theme.translucent(colour, 0.5)
    return theme.error_bars(points[middle], points["low"], points["high"], pale)

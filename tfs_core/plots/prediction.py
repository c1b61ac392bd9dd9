"""How far predictions can be trusted. `label` is the class that counts as positive."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tfs_core.plots import theme
from tfs_core.plots.animation import Animation
from tfs_core.prediction.results import NumberPrediction, Predicted, Prediction, percent

_GUIDE = {"color": theme.NEUTRAL, "dash": "dot", "width": 1.5}


def figures(result: Prediction | NumberPrediction) -> dict[str, go.Figure]:
    """For a report."""
    if not result.is_checked:
        return {}
    if isinstance(result, NumberPrediction):
        drawn = {"Predicted against actual": against_actual(result, rows=False)}
    else:
        drawn = {"Reliability": reliability(result)}
        if len(result.classes) == 2:
            threshold = result.settings.get("threshold")
            drawn["Sensitivity and specificity"] = trade_off(result, threshold)
    if len(result.held()):
        drawn[f"How often the {result.region}s held"] = held(result)
    return drawn


def against_actual(result: NumberPrediction, rows: bool = True) -> go.Figure:
    """Without `rows`, no mark stands for a single row."""
    step = -(-len(result.truth) // theme.MAX_POINTS)
    sample = f" (one row in {step} shown)" if rows and step > 1 else ""
    figure = theme.figure(f"Predicted{sample}", "Actual", 320, showlegend=True)
    table, predicted = result.reliability(), result.out_of_fold[::step]
    ends = predicted if rows else table["predicted"]
    figure.add_scatter(
        name="Exact",
        x=[ends.min(), ends.max()],
        y=[ends.min(), ends.max()],
        mode="lines",
        line=_GUIDE,
        hoverinfo="skip",
    )
    marks = {
        "mode": "markers",
        "marker": {"symbol": theme.SYMBOLS["target"], "color": theme.TARGET, "size": 7},
        "hovertemplate": "%{y:,.6~r}, predicted %{x:,.4~r}<extra></extra>",
    }
    if rows:
        figure.add_scatter(
            name="Held-out rows", x=predicted, y=result.truth[::step], opacity=0.6, **marks
        )
    else:
        figure.add_scatter(
            name="Held-out rows in bins, with their middle half",
            x=table["predicted"],
            y=table["observed"],
            error_y=_whiskers(table, "observed"),
            **marks,
        )
    if result.log:
        axis = {"type": "log", "dtick": "D2", "tickformat": ",~r"}
        figure.update_layout(xaxis=axis, yaxis=axis)
    return figure


def held(result: Predicted) -> go.Figure:
    """The coverage that was measured, against the one that was asked."""
    table, asked = result.held(), result.coverage or 0.0
    title = f"Labels inside their {result.region}"
    height = 110 + 24 * len(table)
    if isinstance(result, NumberPrediction) or len(table) > 3:  # As tall as the chart beside it.
        height = max(height, 320)
    mark = {"x": asked, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    figure = theme.figure(
        title,
        height=height,
        showlegend=False,
        xaxis={"range": [min(table["low"].min(), asked) - 0.03, 1.01], "tickformat": ".0%"},
        yaxis={"type": "category", "range": [len(table) - 0.5, -0.5]},
        shapes=[theme.guide("x", asked, **_GUIDE)],
        annotations=[mark | {"text": f"asked: {percent(asked)}"}],
    )
    return figure.add_scatter(
        x=table["value"],
        y=theme.labels(table.index, 28),
        mode="markers",
        marker={"symbol": theme.SYMBOLS["target"], "color": theme.TARGET, "size": 10},
        error_x=_whiskers(table, "value"),
        customdata=table["rows"],
        hovertemplate="%{x:.0%} (rows: %{customdata:,})<extra></extra>",
    )


def reliability(result: Prediction, label: Any = None) -> go.Figure:
    table, name = result.reliability(label), _name(result, label)
    figure = _unit_square(f"Predicted probability of {name}", f"Share that was {name}")
    figure.add_scatter(
        name="Perfect",
        x=[0, 1],
        y=[0, 1],
        mode="lines",
        line=_GUIDE,
        hoverinfo="skip",
    )
    figure.add_scatter(
        name="Held out, 95% intervals",
        x=table["predicted"],
        y=table["observed"],
        mode="lines+markers",
        line_color=theme.TARGET,
        marker={"symbol": theme.SYMBOLS["target"], "size": 9},
        error_y=_whiskers(table, "observed"),
        customdata=table["rows"],
        hovertemplate="Predicted %{x:.0%}, seen %{y:.0%} (rows: %{customdata:,})<extra></extra>",
    )
    return figure


def trade_off(result: Prediction, threshold: float | None = None, label: Any = None) -> go.Figure:
    table = result.thresholds(label)
    titles = f"Threshold for {_name(result, label)}", "Share of rows called rightly"
    marked = {} if threshold is None else _marking(threshold)
    figure = _unit_square(*titles, hovermode="x unified", **marked)
    for place, (measure, dash) in enumerate((("sensitivity", "solid"), ("specificity", "dash"))):
        figure.add_scatter(
            name=measure.capitalize(),
            x=table["threshold"],
            y=table[measure],
            mode="lines",
            line={"color": theme.series_colour(place), "dash": dash},
            hovertemplate="%{y:.0%}",
        )
    return figure


def trade_off_animation(result: Prediction, thresholds: Sequence[float]) -> Animation:
    frames = [{"layout": _marking(threshold)} for threshold in thresholds]
    return Animation(trade_off(result), thresholds, frames)


def _marking(threshold: float) -> dict[str, Any]:
    return {"shapes": [theme.guide("x", threshold, width=1.5)]}


def _whiskers(table: pd.DataFrame, centre: str) -> dict[str, Any]:
    colour = theme.translucent(theme.TARGET, 0.45)
    return theme.error_bars(table[centre], table["low"], table["high"], colour)


def _unit_square(x_title: str, y_title: str, **layout: Any) -> go.Figure:
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return theme.figure(x_title, y_title, 320, showlegend=True, xaxis=axis, yaxis=axis, **layout)


def _name(result: Prediction, label: Any) -> str:
    return f"“{theme.escape(result.classes[-1] if label is None else label, 20)}”"

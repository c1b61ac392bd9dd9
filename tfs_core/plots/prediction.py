"""How far predicted probabilities can be trusted. `label` is the class that counts as positive."""

from typing import Any

import plotly.graph_objects as go

from tfs_core.methods.prediction import Prediction
from tfs_core.plots import theme


def figures(result: Prediction) -> dict[str, go.Figure]:
    """For a report."""
    if not result.finished:
        return {}
    threshold = result.settings.get("threshold")
    return {
        "Reliability": reliability(result),
        "Sensitivity and specificity": trade_off(result, threshold),
    }


def reliability(result: Prediction, label: Any = None) -> go.Figure:
    table, name = result.reliability(label), _name(result, label)
    figure = _unit_square(f"Predicted probability of {name}", f"Share that was {name}")
    figure.add_scatter(
        name="Perfect",
        x=[0, 1],
        y=[0, 1],
        mode="lines",
        line={"color": theme.NEUTRAL, "dash": "dot", "width": 1.5},
        hoverinfo="skip",
    )
    figure.add_scatter(
        name="Held-out rows, with 95% intervals",
        x=table["predicted"],
        y=table["observed"],
        mode="lines+markers",
        line_color=theme.TARGET,
        marker={"symbol": theme.SYMBOLS["target"], "size": 9},
        error_y={
            "array": table["high"] - table["observed"],
            "arrayminus": table["observed"] - table["low"],
            "color": theme.translucent(theme.TARGET, 0.45),
            "width": 0,
        },
        customdata=table["rows"],
        hovertemplate="%{customdata:,} rows: predicted %{x:.0%}, observed %{y:.0%}<extra></extra>",
    )
    return figure


def trade_off(result: Prediction, threshold: float | None = None, label: Any = None) -> go.Figure:
    table = result.thresholds(label)
    figure = _unit_square(f"Threshold for {_name(result, label)}", "Share of rows called rightly")
    for place, (measure, dash) in enumerate((("sensitivity", "solid"), ("specificity", "dash"))):
        figure.add_scatter(
            name=measure.capitalize(),
            x=table["threshold"],
            y=table[measure],
            mode="lines",
            line={"color": theme.series_colour(place), "dash": dash},
            hovertemplate="%{y:.0%}",
        )
    if threshold is not None:
        figure.add_vline(threshold, line={"color": theme.NEUTRAL, "width": 1.5})
    return figure.update_layout(hovermode="x unified")


def _unit_square(x_title: str, y_title: str) -> go.Figure:
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    figure = theme.figure(x_title, y_title, 320, showlegend=True)
    return figure.update_xaxes(axis).update_yaxes(axis)


def _name(result: Prediction, label: Any) -> str:
    return f"“{theme.escape(result.classes[-1] if label is None else label, 20)}”"

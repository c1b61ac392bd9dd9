"""Figures with a named row for each method or source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.evaluation.titles import score_of
from tfs_core.plots import theme

_NARROWEST = 0.02


def row_figure(
    names: Sequence[str], x_title: str, row_height: int = 38, **layout: Any
) -> go.Figure:
    """Rows from the top down, at y = 0, 1, ... The names are markup."""
    rows = max(len(names), 1)
    figure = theme.figure(
        x_title, "", max(160, 100 + row_height * rows), **{"showlegend": False} | layout
    )
    figure.update_xaxes(showgrid=True)
    return figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=list(names),
        range=[rows - 0.5, -0.5],
        showgrid=False,
        fixedrange=True,
    )


def gain_title(table: pd.DataFrame) -> str:
    return f"Gain in {score_of(table)[1]} over auto without the source"


def gain_intervals(table: pd.DataFrame, names: Sequence[str], row_height: int = 38) -> go.Figure:
    """Each row's gain, low, high and verdict. A mark's `customdata` is the number of its row."""
    table = table.reset_index(drop=True)
    figure = row_figure(names, gain_title(table), row_height, margin_t=24)
    figure.add_shape(theme.guide("x", 0, color=theme.TARGET, width=1.5))
    above = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    figure.add_annotation(x=0, text="Target only", font_color=theme.TARGET, **above)
    for verdict, rows in table.dropna(subset="gain").groupby("verdict"):
        colour = theme.VERDICT_COLOURS.get(str(verdict), theme.NEUTRAL)
        spans = [
            "" if np.isnan(low) else f" ({low:+.3f} to {high:+.3f})"
            for low, high in zip(rows["low"], rows["high"], strict=True)
        ]
        figure.add_scatter(
            name=verdict,
            x=rows["gain"],
            y=rows.index,
            mode="markers",
            marker={
                "color": colour,
                "symbol": theme.VERDICT_SYMBOLS.get(str(verdict), "circle-open"),
                "size": 12 if row_height > 30 else 9,
            },
            error_x=theme.error_bars(rows["gain"], rows["low"], rows["high"], colour, 2.5),
            customdata=rows.index.tolist(),
            text=spans,
            hovertemplate="%{x:+.3f}%{text}",
        )
    own = _placebo_marks(figure, table)
    words = [
        ("" if np.isnan(gain) else f"{gain:+.3f}  ") + ("so far" if said == "unfinished" else said)
        for gain, said in zip(table["gain"], table["verdict"], strict=True)
    ]
    words_at_right(figure, words)
    ends = np.r_[
        table[["gain", "low", "high"]].to_numpy(float).ravel(), own, -_NARROWEST, _NARROWEST
    ]
    low, high = np.nanmin(ends), np.nanmax(ends)
    return figure.update_xaxes(range=[low - (high - low) / 20, high + (high - low) / 20])


def _placebo_marks(figure: go.Figure, table: pd.DataFrame) -> pd.Series:
    """Where a method gains without the source's labels too, a bar parts the two gains."""
    own = table.reindex(columns=["placebo_gain"])["placebo_gain"].astype(float)
    own = own[own > 0]
    left = table.loc[own.index, "gain"] - own
    for name, start, length, colour in (
        ("Also with a placebo", 0 * own, own, theme.NEUTRAL),
        ("The source's part", own, left.clip(lower=0), theme.SOURCE),
    ):
        figure.add_bar(
            name=name,
            base=start,
            x=length,
            y=own.index,
            orientation="h",
            width=0.5,
            marker_color=theme.translucent(colour, 0.4),
            customdata=own.index.tolist(),
            text=[f"{part:+.3f}" for part in length],
            textposition="none",
            hovertemplate="%{text}",
        )
    figure.update_layout(barmode="overlay")
    if len(own):
        legend = {"x": 1, "xanchor": "right", "y": 1, "yref": "container", "yanchor": "top"}
        figure.update_traces(showlegend=False, selector={"type": "scatter"})
        figure.update_layout(showlegend=True, legend=legend, margin_t=68)
        figure.update_layout(height=figure.layout.height + 44)
    return own


def words_at_right(figure: go.Figure, words: Sequence[str]) -> None:
    """Markup for each row of a `row_figure`, as the labels of a second axis."""
    figure.add_scatter(x=[0], y=[0], yaxis="y2", mode="none", hoverinfo="skip", showlegend=False)
    beside = {"ticktext": list(words), "overlaying": "y", "side": "right", "tickmode": "array"}
    figure.update_layout(yaxis2=figure.layout.yaxis.to_plotly_json() | beside)

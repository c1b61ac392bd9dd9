"""What the model learned. What it borrowed has the source's colour, and the rest the target's."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit

from tfs_core.plots import theme
from tfs_core.prediction.additive import value_text
from tfs_core.prediction.explanation import Explanation
from tfs_core.problem.outcome import rounded

MOST_BARS, _MOST_REASONS, _MOST_CATEGORIES, _REPORTED_CURVES = 12, 8, 12, 4
_HEIGHT, _RARE = 380, 0.005
_PARTS: dict[str, dict[str, Any]] = {
    "Borrowed from the source": {
        "color": theme.SOURCE,
        "pattern": {"shape": "/", "solidity": 0.85},
    },
    "Changed by the target's labels": {"color": theme.TARGET},
}
_GUIDE = {"color": theme.NEUTRAL, "width": 1, "dash": "dot"}


def figures(e: Explanation) -> dict[str, go.Figure]:
    """For a report."""
    curves = {f"The effect of {name}": curve(e, name) for name in e.table.index[:_REPORTED_CURVES]}
    return {"What matters, and where it was learned": importance(e), **curves}


def importance(e: Explanation) -> go.Figure:
    top = e.table.head(MOST_BARS)
    title = f"Mean effect on {theme.escape(e.unit, 45)}"
    figure = theme.figure(title, "", _HEIGHT, barmode="stack", bargap=0.35)
    shares = top["borrowed"], 1 - top["borrowed"]
    for (name, marker), share in zip(_PARTS.items(), shares, strict=True):
        figure.add_bar(
            name=name,
            x=top["importance"] * share,
            y=theme.labels(top.index, 24),
            orientation="h",
            marker=marker,
            customdata=list(enumerate(share)),
            hovertemplate="%{data.name}: %{customdata[1]:.0%} of %{y}<extra></extra>",
        )
    figure.update_layout(legend_traceorder="normal")
    return figure.update_yaxes(type="category", autorange="reversed")


def curve(e: Explanation, feature: str) -> go.Figure:
    """Over the values that the target has, with their share of its rows as grey bars below."""
    lines, unit = e.curves[e.curves["feature"] == feature], e.units.get(feature, "")
    title = theme.escape(f"{feature} ({unit})" if unit not in ("", "date") else feature, 50)
    figure = theme.figure(title, f"Effect on {theme.escape(e.unit, 36)}", _HEIGHT)
    is_line = lines["value"].count() > 2
    if is_line:
        lines = lines.dropna(subset="value")
        reached = np.flatnonzero(lines["share"] >= min(_RARE, lines["share"].max()))
        lines = lines.iloc[max(0, min(reached[0], reached[-1] - 1)) : max(2, reached[-1] + 1)]
        x = lines["value"].to_numpy()
        x = pd.to_datetime(x, unit="D") if unit == "date" else x
    else:
        lines = lines.loc[lines["share"].nlargest(_MOST_CATEGORIES).index].sort_index()
        numbers = lines["value"].dropna().map(lambda value: value_text(value, unit))
        x = theme.labels(lines["category"].astype(object).fillna(numbers).fillna("(blank)"), 16)
        figure.update_xaxes(type="category").update_layout(scattermode="group", scattergap=0.6)
    _add_rows(figure, x, lines, is_line)
    for side, (low, high) in {
        "source": ("source_low", "source_high"),
        "target": ("low", "high"),
    }.items():
        colour, effect = theme.COLOURS[side], lines[side]
        whiskers = theme.error_bars(effect, lines[low], lines[high], colour)
        if is_line:
            theme.add_band(figure, x, lines[low], lines[high], colour, showlegend=False)
        figure.add_scatter(
            name=f"In the {side}",
            x=x,
            y=effect,
            mode="lines" if is_line else "markers",
            line={"color": colour, "width": 2.5, "dash": "dash" if side == "source" else "solid"},
            marker={"color": colour, "symbol": theme.SYMBOLS[side], "size": 10},
            error_y=None if is_line else whiskers,
            offsetgroup=side,
            customdata=lines[[low, high]],
            hovertemplate="%{x}: %{y:+,.3~r} (%{customdata[0]:,.3~r} to %{customdata[1]:,.3~r})",
        )
    return figure.add_shape(theme.guide("y", 0, **_GUIDE))


def _add_rows(figure: go.Figure, x: Any, lines: pd.DataFrame, is_line: bool) -> None:
    height = lines["share"]
    common = {"name": "Target rows", "yaxis": "y2", "hoverinfo": "skip", "legendrank": 2000}
    grey = theme.translucent(theme.NEUTRAL, 0.35)
    if is_line:
        gaps = np.diff(lines["value"])
        height = height / (np.r_[0, gaps] + np.r_[gaps, 0])
        figure.add_scatter(x=x, y=height, fill="tozeroy", fillcolor=grey, mode="none", **common)
    else:
        figure.add_bar(x=x, y=height, marker_color=grey, width=0.5, offset=-0.25, **common)
    figure.update_layout(
        yaxis_domain=[0.13, 1], yaxis2={"domain": [0, 0.1], "visible": False}, xaxis_anchor="y2"
    )


def reasons(e: Explanation, row: int) -> go.Figure:
    """A staircase from the typical row to this one: each step is borrowed first, then changed."""
    steps = pd.DataFrame({"whole": e.reasons.loc[row], "borrowed": e.borrowed.loc[row]})
    steps = steps.sort_values("whole", key=np.abs, ascending=False)
    names = [
        f"{name} = {theme.escape(_cell(e, row, feature), 18)}"
        for name, feature in zip(
            theme.labels(steps.index[: _MOST_REASONS + 1], 22), steps.index, strict=False
        )
    ]
    if len(steps) > _MOST_REASONS + 1:
        rest = steps.iloc[_MOST_REASONS:]
        steps = pd.concat([steps.iloc[:_MOST_REASONS], rest.sum().to_frame().T])
        names[-1] = f"{len(rest):,} other features"
    whole, borrowed = steps.to_numpy().T
    ends, places = e.base + whole.cumsum(), np.arange(1, len(whole) + 1)
    figure = theme.figure(
        theme.escape(e.unit[:1].upper() + e.unit[1:] if e.of_class else e.unit, 60),
        "",
        130 + 34 * (len(whole) + 2),
        barmode="overlay",
    )
    parts = (ends - whole, borrowed, -0.16), (ends - whole + borrowed, whole - borrowed, 0.16)
    for (name, marker), (start, size, shift) in zip(_PARTS.items(), parts, strict=True):
        figure.add_bar(
            name=name,
            base=start,
            x=size,
            y=places + shift,
            width=0.32,
            orientation="h",
            marker=marker,
            customdata=size,
            hovertemplate="%{data.name}: %{customdata:+,.3~r}<extra></extra>",
        )
    stops, last = np.r_[e.base, ends], len(whole) + 1
    figure.add_scatter(
        x=np.c_[stops, stops, stops * np.nan].ravel(),
        y=(np.arange(last)[:, None] + [0.1, 0.9, np.nan]).ravel(),
        mode="lines",
        line=_GUIDE,
        hoverinfo="skip",
        showlegend=False,
    )
    marker = {"color": [theme.NEUTRAL, theme.ACCENT], "size": 13}
    figure.add_scatter(
        x=stops[[0, -1]], y=[0, last], mode="markers", marker=marker, showlegend=False, name=""
    )
    totals = [total_text(e, total) for total in stops[[0, -1]]]
    sizes = [f"{size:+,.{_decimals(whole)}f}".replace("-", "−") for size in whole]
    ticks = {"tickvals": np.arange(last + 1), "range": [last + 0.6, -0.6], "showgrid": False}
    figure.add_scatter(yaxis="y2", showlegend=False).update_xaxes(showgrid=True)
    return figure.update_layout(
        yaxis=ticks | {"ticktext": ["A typical row", *names, "<b>This row</b>"]},
        yaxis2=ticks
        | {"ticktext": [totals[0], *sizes, f"<b>{totals[1]}</b>"]}
        | {"overlaying": "y", "side": "right", "automargin": True},
    )


def total_text(e: Explanation, total: float) -> str:
    if e.of_class is None:
        return rounded(total)
    chance = f"{expit(total):.0%}"
    return f"{total:.2f} ({ {'0%': 'under 1%', '100%': 'over 99%'}.get(chance, chance) })"


def _decimals(sizes: Any) -> int:
    return max(0, 2 - int(np.floor(np.log10(max(np.abs(sizes).max(), 1e-6)))))


def _cell(e: Explanation, row: int, feature: str) -> str:
    value: Any = e.values.at[row, feature]
    if pd.isna(value):
        return "(blank)"
    return value if isinstance(value, str) else value_text(value, e.units.get(feature, ""))

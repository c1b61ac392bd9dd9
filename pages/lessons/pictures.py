"""The pictures that several lessons share: rows on a plane, and scores over many draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from pages.lessons.draws import Predictor
from tfs_core.arrays import Floats, Ints
from tfs_core.plots import theme

HEIGHT = 310
REACH = 4.0
KEY = "Filled marks are class 1, hollow ones class 0."


def plane(
    reach: float = REACH, centre: float = 0, titles: tuple[str, str] = ("x1", "x2")
) -> Figure:
    """Both axes have one scale at any width, so that a right angle looks like one."""
    axis = {"range": [centre - reach, centre + reach], "showgrid": False, "showticklabels": False}
    axis |= {"constrain": "domain", "ticks": ""}
    return theme.figure(*titles, HEIGHT, xaxis=axis, yaxis=axis | {"scaleanchor": "x"})


def add_rows(figure: Figure, X: Floats, y: Ints, role: str) -> None:
    """Colour and shape tell the role. Class 1 is filled and class 0 hollow."""
    # A hollow cross is hard to tell from a filled one.
    symbol, on_top = "square" if role == "dropped" else theme.SYMBOLS[role], role == "target"
    for label, suffix in ((1, ""), (0, "-open")):
        figure.add_scatter(
            x=X[y == label, 0].astype(np.float32),
            y=X[y == label, 1].astype(np.float32),
            mode="markers",
            name=f"{len(y):,} {role}",
            legendgroup=role,
            showlegend=label == int(y.max(initial=0)),
            marker={
                "color": theme.COLOURS[role],
                "symbol": symbol + suffix,
                "size": 9 if on_top else 5 if len(y) > 200 else 6,
                "opacity": 1 if on_top else 0.75,
                "line": {"width": 2 if on_top and not label else 0 if label else 1},
            },
            hovertemplate=f"{role}, class {label}<extra></extra>",
        )


def add_boundary(figure: Figure, predict: Predictor, colour: str, dash: str = "solid") -> None:
    steps = np.linspace(-REACH, REACH, 41)
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(steps, steps)])
    figure.add_contour(
        x=steps,
        y=steps,
        z=predict(grid)[:, 1].reshape(len(steps), -1).astype(np.float32),
        contours={"start": 0.5, "end": 0.5, "size": 1, "coloring": "none"},
        line={"color": colour, "width": 3, "dash": dash},
        showlegend=False,
        hoverinfo="skip",
    )


def over_draws(scores: Floats, colours: Mapping[str, str], title: str, **y_axis: Any) -> Figure:
    """For each named column of `scores`, a dot for every draw, and their mean as a bar."""
    ticks = [
        f"<b>{mean:.2f}</b><br>{name}" for name, mean in zip(colours, scores.mean(0), strict=True)
    ]
    x_axis = {"tickvals": list(range(len(ticks))), "ticktext": ticks, "tickangle": 0}
    figure = theme.figure(
        "",
        title,
        HEIGHT,
        xaxis=x_axis | {"range": [-0.5, len(ticks) - 0.5], "tickfont": {"size": 13}},
        yaxis=y_axis,
        showlegend=False,
        margin={"t": 12},
    )
    for place, (colour, column) in enumerate(zip(colours.values(), scores.T, strict=True)):
        figure.add_scatter(
            x=place + np.linspace(-0.22, 0.22, len(column)),
            y=column,
            mode="markers",
            marker={"color": colour, "size": 7, "opacity": 0.55},
            hovertemplate="One draw: %{y:.2f}<extra></extra>",
        )
        figure.add_scatter(
            x=[place - 0.34, place + 0.34],
            y=[column.mean()] * 2,
            mode="lines",
            line={"color": colour, "width": 4},
            hoverinfo="skip",
        )
    return figure

"""Lesson 6: the three complexity measures."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons.frame import Lesson, Prediction
from pages.ui import controls, widgets
from pages.ui.data import current
from pages.ui.glossary import HELP
from tfs_core.arrays import Floats, Ints
from tfs_core.plots import theme
from tfs_core.randomness import stream
from tfs_core.swarm import complexity

CLOUD_ROWS = 60
NAMES = {"f1": "F1 · Fisher's ratio", "f2": "F2 · overlap", "f3": "F3 · rows in overlap"}


def clouds(across: float, up: float, stray: bool, seed: int) -> tuple[Floats, Ints]:
    y = np.repeat([0, 1], CLOUD_ROWS)
    X = 0.8 * stream(seed, "clouds").standard_normal((len(y), 2)) + np.outer(y, [across, up])
    if stray:
        X[-1] = -2.5
    return X, y


def _figure(X: Floats, y: Ints) -> Figure:
    figure = theme.figure(
        "x1", "x2", 310, xaxis_range=[-3.5, 9], yaxis={"range": [-3.5, 9], "showgrid": False}
    )
    for label in (0, 1):
        figure.add_scatter(
            x=X[y == label, 0],
            y=X[y == label, 1],
            mode="markers",
            name=f"Class {label}",
            marker={
                "color": theme.series_colour(label),
                "symbol": theme.series_symbol(label),
                "size": 8,
            },
        )
    low = np.maximum(X[y == 0].min(axis=0), X[y == 1].min(axis=0))
    high = np.minimum(X[y == 0].max(axis=0), X[y == 1].max(axis=0))
    shade = {"fillcolor": theme.translucent(theme.NEUTRAL, 0.18), "line_width": 0, "layer": "below"}
    for feature, add_band in enumerate((figure.add_vrect, figure.add_hrect)):
        if low[feature] < high[feature]:
            add_band(low[feature], high[feature], **shade)
    return figure


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        across = controls.slider("Move class 1 along x1", "across", 0.0, 6.0, 3.0, 0.25)
        up = controls.slider("Move class 1 along x2", "up", 0.0, 6.0, 0.0, 0.25)
        stray = controls.toggle("One stray row", "stray")
    X, y = clouds(across, up, stray, current().seed)
    widgets.chart(_figure(X, y), "clouds", alt="Two classes, and where their ranges overlap")
    for column, (measure, name) in zip(st.columns(3, wrap=False), NAMES.items(), strict=True):
        column.metric(name, f"{complexity(X, y, measure):.2f}", help=HELP[measure])
    st.caption(
        "The bands are where the classes overlap. The swarm paper describes F1 and F3 as higher "
        "when easier; a penalty needs the reverse, so we turn them round."
    )
    return "For all three, **lower is easier**."


LESSON = Lesson(
    tab="F1–F3",
    title="How hard is a problem, without a classifier?",
    idea="F1, F2 and F3 judge how well the classes separate from means and ranges alone, which "
    "makes them a very cheap fitness for a swarm.",
    prediction=Prediction(
        "Move class 1 along x2 to 2. The clouds part further. Which measures notice?",
        ("All three", "Only F1", "Only F2"),
        "Only F2",
        "F1 and F3 see only the best single feature, which is still x1. A swarm that uses them "
        "has no reason to keep a second good feature.",
    ),
    draw=_draw,
    exercise="Move class 1 to 6 along x1, then add the stray row. Which measure moves least?",
    solution="F1, which rests on means and variances. F2 and F3 rest on each class's smallest and "
    "largest value, so one row in 120 makes a clean split look like a wide overlap.",
)

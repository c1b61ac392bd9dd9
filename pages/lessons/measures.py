"""Lesson 6: the three complexity measures."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import even_normal
from pages.lessons.frame import Lesson, Prediction, at_sliders, change, pair, slider
from pages.ui import controls
from pages.ui.data import current
from tfs_core.arrays import Floats, Ints
from tfs_core.plots import theme
from tfs_core.randomness import stream
from tfs_core.swarm import complexity
from tfs_core.wording import joined

CLOUD_ROWS = 200
MEASURES = ("F1", "F2", "F3")
_STRAY = (-2.0, 0.0)


def clouds(across: float, up: float, stray: bool, seed: int) -> tuple[Floats, Ints]:
    y, rng = np.repeat([0, 1], CLOUD_ROWS), stream(seed, "clouds")
    noise = np.reshape([even_normal(CLOUD_ROWS, rng) for _ in range(4)], (2, -1)).T
    X = 0.8 * noise + np.outer(y, [across, up])
    return (np.vstack([X, _STRAY]), np.append(y, 1)) if stray else (X, y)


def measured(across: float, up: float, stray: bool, seed: int) -> list[float]:
    X, y = clouds(across, up, stray, seed)
    return [complexity(X, y, measure.lower()) for measure in MEASURES]


def _plane(across: float, up: float, stray: bool, seed: int) -> Figure:
    X, y = clouds(across, up, stray, seed)
    figure = pictures.plane(6, centre=3)
    for label in (0, 1):
        figure.add_scatter(
            x=X[y == label, 0],
            y=X[y == label, 1],
            mode="markers",
            name=f"Class {label}",
            marker={
                "color": theme.series_colour(label),
                "symbol": theme.series_symbol(label),
                "size": 5,
                "opacity": 0.75,
            },
        )
    if stray:
        figure.add_annotation(
            x=X[-1, 0],
            y=X[-1, 1],
            text="Stray",
            ax=8,
            ay=-60,
            standoff=4,
            arrowcolor=theme.NEUTRAL,
            arrowhead=2,
        )
    low = np.maximum(X[y == 0].min(axis=0), X[y == 1].min(axis=0))
    high = np.minimum(X[y == 0].max(axis=0), X[y == 1].max(axis=0))
    bands = [
        {"x0": low[0], "x1": high[0], "yref": "paper", "y0": 0, "y1": 1},
        {"y0": low[1], "y1": high[1], "xref": "paper", "x0": 0, "x1": 1},
    ]
    shade = {"fillcolor": theme.translucent(theme.NEUTRAL, 0.18), "line_width": 0, "layer": "below"}
    figure.layout.shapes = [bands[feature] | shade for feature in np.flatnonzero(low < high)]
    return figure


def _bars(series: list[tuple[str, list[float]]]) -> Figure:
    figure = theme.figure(
        "",
        "Lower is easier",
        pictures.HEIGHT,
        yaxis={"range": [0, 2.2]},
        showlegend=len(series) > 1,
    )
    for place, (name, values) in enumerate(series, start=1):
        figure.add_bar(
            name=name,
            x=["F1<br>means", "F2<br>ranges", "F3<br>rows"],
            y=values,
            text=[f"{value:.2f}" for value in values],
            textposition="outside",
            marker_color=theme.TARGET if place == len(series) else theme.NEUTRAL,
            hoverinfo="skip",
        )
    return figure


def _effect(cause: str, before: list[float], after: list[float]) -> str:
    changes = dict(zip(MEASURES, map(change, before, after), strict=True))
    moved = joined(f"{name} by **{by:+.2f}**" for name, by in changes.items() if by)
    still = joined(f"**{name}**" for name, by in changes.items() if not by)
    if not moved:
        return f"{cause} changes none of the three."
    return f"{cause} changes {moved}" + (f", but not {still}." if still else ".")


def _drawn(across: float, up: float, stray: bool, seed: int) -> tuple[Figure, Figure, str]:
    now = measured(across, up, stray, seed)
    series = [("Now", now)]
    reading = joined(
        f"{name} is **{value:.2f}**" for name, value in zip(MEASURES, now, strict=True)
    )
    reading += ". For all three, lower is easier."
    if stray or up:
        before = measured(across, up if stray else 0.0, False, seed)
        series.insert(0, ("No stray" if stray else "x2 at 0", before))
        reading = _effect("The stray row" if stray else "The move along x2", before, now)
    return _plane(across, up, stray, seed), _bars(series), reading


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        across = slider("Move class 1 along x1", "across", 0.0, 6.0, 3.0, 0.25)
        up = slider("Move class 1 along x2", "up", 0.0, 6.0, 0.0, 0.25)
        stray = controls.toggle("One stray row", "stray")
    plane, bars, reading = at_sliders(
        _drawn, across=across, up=up, stray=stray, seed=current().seed
    )
    pair(
        clouds=(plane, "Two classes, and where they overlap"),
        measures=(bars, "The three measures"),
    )
    st.caption(
        "The bands are where the classes overlap. F1 sets the distance of the means against the "
        "spread, F2 adds up the bands' shares of each range, and F3 is the share of rows in the "
        "emptier band. The swarm paper has F1 and F3 higher when easier; a penalty needs the "
        "reverse, so we turn them round."
    )
    return reading


LESSON = Lesson(
    tab="F1–F3",
    title="How hard is a problem, without a classifier?",
    idea="F1, F2 and F3 judge how well the classes separate from means and ranges alone, which "
    "makes them a very cheap fitness for a swarm.",
    prediction=Prediction(
        "Move class 1 along x2 to 2. The clouds part further. Which measures notice?",
        {"across": 3.0, "up": 2.0, "stray": False},
        ("All three", "Only F1", "Only F2"),
        "Only F2",
        "F1 and F3 see only the best single feature, which is still x1. A swarm that uses them "
        "has no reason to keep a second good feature.",
    ),
    draw=_draw,
    exercise="Put class 1 at 4 along x1 and 0 along x2, then add the stray row. Which measure "
    "hardly moves?",
    solution="F1, which rests on means and variances. F2 and F3 rest on each class's smallest and "
    f"largest value, so one row beside {2 * CLOUD_ROWS} makes a nearly clean split look like a "
    "wide overlap.",
)

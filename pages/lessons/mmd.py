"""Lesson 5: what MMD sees and misses."""

import numpy as np
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import even_normal
from pages.lessons.frame import Lesson, Prediction, at_sliders, pair, slider
from pages.ui import controls
from pages.ui.data import current
from tfs_core.domains import Domains
from tfs_core.plots import theme
from tfs_core.randomness import stream
from tfs_core.shift import measure_features

CHANGES = {"place": "Place", "spread": "Spread", "meaning": "Meaning"}
_EDGES = np.linspace(-7, 7, 29)


def changed(change: str, n_rows: int, seed: int) -> Domains:
    """One feature, changed in the source."""
    rng, y = stream(seed, "lesson rows"), np.repeat([0, 1], n_rows // 2)
    x, target = (
        np.concatenate([even_normal(n_rows // 2, rng) + mean for mean in (-1, 1)]) for _ in range(2)
    )
    source = {"place": x + 1, "spread": 1.7 * x, "meaning": -x}[change]
    frames = [pd.DataFrame({"x1": x1, "y": y}) for x1 in (source, target)]
    return Domains(frames[0], frames[1], label="y")


def tested(change: str, n_rows: int, seed: int) -> tuple[Domains, pd.Series]:
    domains = changed(change, n_rows, seed)
    return domains, measure_features(domains, seed).table.iloc[0]


def _histograms(domains: Domains, label: int | None) -> Figure:
    rows = "All rows" if label is None else f"Class {label}"
    figure = theme.figure("x1", rows, pictures.HEIGHT, yaxis={"showticklabels": False})
    for role, frame, dash in (("source", domains.source, "dot"), ("target", domains.target, None)):
        values = frame["x1"] if label is None else frame.loc[frame["y"] == label, "x1"]
        figure.add_scatter(
            x=(_EDGES[1:] + _EDGES[:-1]) / 2,
            y=np.histogram(values, _EDGES)[0],
            name=role.capitalize(),
            mode="lines",
            line={"shape": "hvh", "color": theme.COLOURS[role], "dash": dash},
            fill="tozeroy",
            fillcolor=theme.translucent(theme.COLOURS[role], 0.25),
        )
    return figure


def _drawn(change: str, n_rows: int, seed: int) -> tuple[pd.Series, Figure, Figure]:
    domains, test = tested(change, n_rows, seed)
    return test, _histograms(domains, None), _histograms(domains, 1)


def _finding(p: float) -> str:
    return (
        f"**{'a' if p < 0.05 else 'no'} difference** (p {'< 0.001' if p < 0.001 else f'= {p:.3f}'})"
    )


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        change = controls.choice("What the source changes", "change", CHANGES, style="buttons")
        n_rows = slider("Rows in each domain", "rows", 10, 400, 300, 10)
    test, every_row, one_class = at_sliders(
        _drawn, change=change, n_rows=n_rows, seed=current().seed
    )
    pair(overall=(every_row, "All rows' values"), within=(one_class, "Class 1's values"))
    st.caption(
        "First what plain MMD sees, then the same rows of one class. The rows are spread evenly "
        "over their distribution, so that no lucky sample makes a difference or hides one."
    )
    overall = f"Over all rows, MMD² is {max(0, test['mmd2']):.3f} and finds {_finding(test['p'])}."
    if np.isnan(test["class_q"]):
        return f"{overall} The classes are too small to test."
    return f"{overall} Class by class it finds {_finding(test['class_q']).replace('(p', '(q')}."


LESSON = Lesson(
    tab="MMD",
    title="What does MMD see, and miss?",
    idea="MMD compares two histograms in every respect, not only their means. But it never looks "
    "at the labels.",
    prediction=Prediction(
        "Change the feature's meaning, so that the classes swap sides. What does MMD over all rows "
        "find?",
        {"change": "meaning", "rows": 300},
        ("A huge difference", "Next to nothing"),
        "Next to nothing",
        "The histogram is as it was, yet this is the most harmful shift of all. Only the test "
        "within each class catches it, and that needs target labels.",
    ),
    draw=_draw,
    exercise="Change the spread, then take the rows down to 10. The shift is as large as ever: "
    "what happens to the p-value?",
    solution="It grows past 0.05. *No difference found* can mean *too few rows to tell*. "
    "And with very many rows a harmless difference is significant, so read MMD² beside its p.",
)

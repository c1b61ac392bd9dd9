"""Lesson 1: negative transfer."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import plane
from pages.lessons.frame import Lesson, Prediction
from pages.server.cache import shared
from pages.ui import controls, widgets
from pages.ui.data import current
from tfs_core.arrays import Floats
from tfs_core.catalogue import make_planted
from tfs_core.plots import theme
from tfs_core.problem import Problem

ADDED = (0, 5, 15, 50, 150, 500)
DRAWS = 15
SEPARATION = 1.3


def _problem(n_target: int, seed: int) -> Problem:
    planted = make_planted(
        ADDED[-1], n_target, n_features=2, n_informative=2, separation=SEPARATION, seed=seed
    )
    return planted.domains.problem


def _first(problem: Problem, count: int) -> Problem:
    return problem.with_source(problem.source.positions < count)


def learning_curve(turn: int, n_target: int, seed: int) -> Floats:
    """The mean AUC on fresh target rows, for each number of source rows in ADDED."""
    fresh = plane.fresh_rows(2, 2, SEPARATION)
    draws = (plane.turned(shared(_problem, n_target, seed + n), turn) for n in range(DRAWS))
    scores = [[plane.fresh_auc(plane.pooled(_first(p, n)), fresh) for n in ADDED] for p in draws]
    return np.mean(scores, axis=0)


def _figures(turn: int, n_target: int, seed: int) -> tuple[Figure, Figure, Floats]:
    problem = _first(plane.turned(shared(_problem, n_target, seed), turn), 150)
    rows = plane.plane()
    plane.add_rows(rows, problem.source.X, problem.source.y, "source")
    plane.add_rows(rows, problem.target.X, problem.target.y, "target")
    plane.add_boundary(rows, plane.pooled(problem), theme.ACCENT)

    scores = learning_curve(turn, n_target, seed)
    curve = theme.figure(
        "Source rows added",
        "AUC on fresh target rows",
        350,
        xaxis_type="category",
        yaxis_range=[min(0.6, scores.min() - 0.05), 0.95],
    )
    alone = {"color": theme.TARGET, "dash": "dash"}
    curve.add_scatter(x=ADDED, y=0 * scores + scores[0], mode="lines", name="Alone", line=alone)
    curve.add_scatter(x=ADDED, y=scores, name="Pooled", line={"color": theme.ACCENT, "width": 3})
    return rows, curve, scores


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        turn = controls.slider("Turn the source by", "turn", 0, 180, 0, 15, format="%d°")
        n_target = controls.slider("Labelled target rows", "labels", 6, 60, 10, 2)
    rows, curve, scores = shared(_figures, turn, n_target, current().seed)
    left, right = st.columns(2)
    with left:
        widgets.chart(rows, "rows", alt="Both domains, and the pooled model's class boundary")
    with right:
        widgets.chart(curve, "curve", alt="AUC against the number of source rows added")
    st.caption(f"{plane.KEY} The line is the pooled boundary. Naive Bayes, mean of {DRAWS} draws.")
    return (
        f"The target alone scores **{scores[0]:.2f}**. With {ADDED[-1]} source rows it scores "
        f"**{scores[-1]:.2f}**, a change of **{scores[-1] - scores[0]:+.2f}**."
    )


LESSON = Lesson(
    tab="More data",
    title="Why can more data hurt?",
    idea="Source rows steady a model, but also pull it toward the source's idea of the classes.",
    prediction=Prediction(
        "Turn the source by 90°. What do 500 of its rows do to the target's model?",
        ("They still help", "Nothing much", "They make it guess"),
        "They make it guess",
        "They outvote the few target rows, and their boundary says nothing about the target's "
        "classes. This is **negative transfer**.",
    ),
    draw=_draw,
    exercise="Turn the source by 30°. Does it help with 6 target rows? And with 60?",
    solution="It helps with 6 and hurts with 60. The source trades noise for bias: with few labels "
    "the noise is the greater evil, and with many only the bias is left. No source is good or bad "
    "in itself, which is why it has to be tested on your target.",
)

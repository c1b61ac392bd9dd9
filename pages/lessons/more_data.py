"""Lesson 1: negative transfer."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import Population, pooled, turned
from pages.lessons.frame import Lesson, Prediction, at_sliders, by_sign, change, pair, slider
from pages.ui.data import current
from tfs_core.arrays import Floats
from tfs_core.plots import theme

ADDED = (0, 5, 20, 100, 300)
DRAWS = 20
POPULATION = Population((1.3, -1.3))


def learning_curve(turn: int, n_target: int, seed: int) -> Floats:
    """The mean AUC on fresh target rows, for each number of source rows in ADDED."""
    draws = (turned(drawn, turn) for drawn in POPULATION.draws(DRAWS, ADDED[-1], n_target, seed))
    scores = [[POPULATION.auc(pooled(p.with_source(np.arange(n)))) for n in ADDED] for p in draws]
    return np.mean(scores, axis=0)


def figures(turn: int, n_target: int, seed: int) -> tuple[Figure, Figure, Floats]:
    problem = turned(POPULATION.draws(1, ADDED[-1], n_target, seed)[0], turn)
    rows = pictures.plane()
    pictures.add_rows(rows, problem.source.X, problem.source.y, "source")
    pictures.add_rows(rows, problem.target.X, problem.target.y, "target")
    pictures.add_boundary(rows, pooled(problem), theme.ACCENT)

    scores = learning_curve(turn, n_target, seed)
    curve = theme.figure(
        "Source rows added",
        "AUC on fresh target rows",
        pictures.HEIGHT,
        xaxis={"type": "category"},
        yaxis={"range": [min(0.7, scores.min() - 0.05), 0.95]},
    )
    alone = {"color": theme.TARGET, "dash": "dash"}
    curve.add_scatter(x=ADDED, y=0 * scores + scores[0], mode="lines", name="Alone", line=alone)
    curve.add_scatter(x=ADDED, y=scores, name="Pooled", line={"color": theme.ACCENT, "width": 3})
    return rows, curve, scores


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        turn = slider("Turn the source by", "turn", 0, 180, 0, 15, format="%d°")
        n_target = slider("Labelled target rows", "labels", 6, 60, 10, 2)
    rows, curve, scores = at_sliders(figures, turn=turn, n_target=n_target, seed=current().seed)
    pair(
        rows=(rows, "Both domains, and the pooled model's class boundary"),
        curve=(curve, "AUC against the number of source rows added"),
    )
    st.caption(
        f"{pictures.KEY} The plane shows one draw, with the boundary of naive Bayes on all its "
        f"rows. The scores are means of {DRAWS} draws."
    )
    effect = by_sign(change(scores[0], scores[-1]), "helps", "makes no difference", "hurts")
    return (
        f"The source **{effect}**: the target alone scores **{scores[0]:.2f}**, and with "
        f"{ADDED[-1]} source rows **{scores[-1]:.2f}**."
    )


LESSON = Lesson(
    tab="More data",
    title="Why can more data hurt?",
    idea="Source rows steady a model, but also pull it toward the source's idea of the classes.",
    prediction=Prediction(
        f"Turn the source by 90°. What do its {ADDED[-1]} rows do to the target's model?",
        {"turn": 90, "labels": 10},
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

"""Lesson 3: the PASS cut on a plane."""

from dataclasses import dataclass

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import plane
from pages.lessons.frame import Lesson, Prediction
from pages.server.cache import shared
from pages.ui import controls, widgets
from pages.ui.data import current
from tfs_core.arrays import Bools
from tfs_core.catalogue import make_planted
from tfs_core.conformal import CutRule, select_rows
from tfs_core.learners import get_learner
from tfs_core.plots import theme
from tfs_core.problem import Problem, prepare

N_SOURCE, N_TARGET, SEPARATION = 200, 30, 1.8
MISFIT_TURN = 120


@dataclass(frozen=True, eq=False)
class Cut:
    problem: Problem
    misfit: Bools
    kept: Bools


def cut(percent_misfit: int, threshold: float, classifier: str, seed: int) -> Cut:
    problem = make_planted(
        N_SOURCE, N_TARGET, n_features=2, n_informative=2, separation=SEPARATION, seed=seed
    ).domains.problem
    misfit = problem.source.positions < N_SOURCE * percent_misfit / 100
    problem = plane.turned(problem, MISFIT_TURN, misfit)
    rows = select_rows(prepare(problem)[0], get_learner(classifier), CutRule(threshold), seed)
    return Cut(problem, misfit, np.isin(np.arange(N_SOURCE), rows))


def _figures(made: Cut, classifier: str) -> list[tuple[Figure, float]]:
    """Before and after, each with its model's AUC."""
    source, target = made.problem.source, made.problem.target
    everything = np.ones(N_SOURCE, dtype=bool)
    alone = plane.pooled(made.problem.without_source(), classifier)
    panels = []
    for used, roles in (
        (everything, {"source": everything}),
        (made.kept, {"dropped": ~made.kept, "kept": made.kept}),
    ):
        figure = plane.plane()
        for role, rows in roles.items():
            plane.add_rows(figure, source.X[rows], source.y[rows], role)
        if used is everything:
            plane.add_rows(figure, target.X, target.y, "target")
        model = plane.pooled(made.problem.with_source(used), classifier)
        plane.add_boundary(figure, alone, theme.TARGET, "dash")
        plane.add_boundary(figure, model, theme.ACCENT)
        panels.append((figure, plane.fresh_auc(model, plane.fresh_rows(2, 2, SEPARATION))))
    return panels


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        threshold = controls.slider("Threshold", "threshold", 0.0, 1.0, CutRule.threshold, 0.05)
        percent = controls.slider("Misfits in the source", "misfits", 0, 100, 60, 10, format="%d%%")
    now = current()
    made = shared(cut, percent, threshold, now.classifier, now.seed)
    (before, auc_before), (after, auc_after) = shared(_figures, made, now.classifier)
    left, right = st.columns(2)
    with left:
        widgets.chart(before, "before", alt="All rows, and the boundary before the cut")
    with right:
        widgets.chart(after, "after", alt="Kept and dropped rows, and the boundary after the cut")
    st.caption(
        f"Before and after the cut, with the sidebar's classifier. {plane.KEY} The solid boundary "
        "uses the source, and the dashed one only the target."
    )
    return (
        f"PASS keeps **{made.kept.sum()} of {N_SOURCE}** rows, {(made.kept & made.misfit).sum()} "
        f"of them misfits. Fresh AUC: **{auc_before:.2f}** → **{auc_after:.2f}**."
    )


LESSON = Lesson(
    tab="The cut",
    title="Which rows does PASS drop?",
    idea="It drops the source rows whose labels most surprise the target's model, until the rest "
    "are on average no stranger than the target's own.",
    prediction=Prediction(
        "Raise the threshold to 0.8. Which rows are left?",
        ("Those near the boundary", "Those far from it", "A random few"),
        "Those far from it",
        "The least strange rows lie deep in their own class. They agree with the target's model, "
        "and for that very reason have little to teach it.",
    ),
    draw=_draw,
    exercise="At a threshold of 0.5, make the whole source misfits. Does PASS keep nothing?",
    solution="It still keeps some: the misfits that happen to land on their label's side of the "
    "target's boundary. PASS judges rows, not where they came from, so the share kept does not "
    "measure how relevant a source is.",
)

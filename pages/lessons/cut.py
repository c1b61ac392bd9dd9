"""Lesson 3: the PASS cut on a plane."""

from dataclasses import dataclass

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import Population, pooled, turned
from pages.lessons.frame import Lesson, Prediction, at_sliders, by_sign, change, pair, slider
from pages.ui.data import current
from tfs_core.arrays import Bools
from tfs_core.conformal import CutRule, select_rows
from tfs_core.learners import get_learner
from tfs_core.plots import theme
from tfs_core.problem import Problem, prepare

N_SOURCE, N_TARGET = 200, 40
MISFIT_TURN = 135
POPULATION = Population((2.0, -2.0))


@dataclass(frozen=True, eq=False)
class Cut:
    problem: Problem
    misfit: Bools
    kept: Bools


def cut(percent_misfit: int, threshold: float, seed: int) -> Cut:
    [problem] = POPULATION.draws(1, N_SOURCE, N_TARGET, seed)
    misfit = problem.source.positions < N_SOURCE * percent_misfit / 100
    problem = turned(problem, MISFIT_TURN, misfit)
    rule = CutRule(threshold, per_class=False)
    rows = select_rows(prepare(problem)[0], get_learner("nb"), rule, seed)
    return Cut(problem, misfit, np.isin(np.arange(N_SOURCE), rows))


def figures(made: Cut) -> tuple[Figure, Figure, list[float]]:
    """Before and after the cut, and the AUC before, after and of the target alone."""
    problem, source = made.problem, made.problem.source
    used = problem, problem.with_source(made.kept), problem.without_source()
    models = [pooled(rows) for rows in used]
    before, after = pictures.plane(), pictures.plane()
    pictures.add_rows(before, source.X, source.y, "source")
    pictures.add_rows(before, problem.target.X, problem.target.y, "target")
    for role, rows in (("dropped", ~made.kept), ("kept", made.kept)):
        pictures.add_rows(after, source.X[rows], source.y[rows], role)
    for figure, model in ((before, models[0]), (after, models[1])):
        pictures.add_boundary(figure, models[2], theme.TARGET, "dash")
        pictures.add_boundary(figure, model, theme.ACCENT)
    return before, after, [POPULATION.auc(model) for model in models]


def _drawn(
    threshold: float, percent: int, seed: int
) -> tuple[Cut, tuple[Figure, Figure, list[float]]]:
    made = cut(percent, threshold, seed)
    return made, figures(made)


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        threshold = slider("Threshold", "threshold", 0.0, 1.0, CutRule.threshold, 0.05)
        percent = slider("Misfits in the source", "misfits", 0, 100, 60, 10, format="%d%%")
    made, (before, after, (uncut, kept, alone)) = at_sliders(
        _drawn, threshold=threshold, percent=percent, seed=current().seed
    )
    pair(
        before=(before, "All rows, and the boundary before the cut"),
        after=(after, "Kept and dropped rows, and the boundary after the cut"),
    )
    st.caption(
        f"Before and after the cut, with naive Bayes. {pictures.KEY} The solid "
        f"boundary uses the source, and the dashed one only the target. The {made.misfit.sum()} "
        f"misfits are turned by {MISFIT_TURN}°; PASS keeps {(made.kept & made.misfit).sum()}."
    )
    effect = by_sign(
        change(uncut, kept),
        f"raises the AUC from **{uncut:.2f}** to",
        "leaves the AUC at",
        f"lowers the AUC from **{uncut:.2f}** to",
    )
    return (
        f"PASS keeps **{made.kept.sum()} of {N_SOURCE}** rows, which {effect} **{kept:.2f}**. "
        f"The target alone scores {alone:.2f}."
    )


LESSON = Lesson(
    tab="The cut",
    title="Which rows does PASS drop?",
    idea="It drops the source rows whose labels most surprise the target's model, until the rest "
    "are on average no stranger than the target's own.",
    prediction=Prediction(
        "With naive Bayes, raise the threshold to 0.8. Which rows are left?",
        {"threshold": 0.8, "misfits": 60},
        ("Those near the boundary", "Those far from it", "A random few"),
        "Those far from it",
        "The least strange rows lie deep in their own class. They agree with the target's model, "
        "and for that very reason have little to teach it.",
    ),
    draw=_draw,
    exercise="At a threshold of 0.5, make the whole source misfits. Does PASS keep nothing?",
    solution="It usually keeps a few: misfits that happen to land on their label's side of the "
    "target's boundary. PASS judges rows, not where they came from, so the share kept does not "
    "measure how relevant a source is.",
)

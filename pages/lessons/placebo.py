"""Lesson 9: a gain is the source's only if a placebo does not give it too."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import Population
from pages.lessons.frame import Lesson, Prediction, at_sliders, change, pair, slider
from pages.server.cache import shared
from pages.ui.data import current
from tfs_core.arrays import Floats
from tfs_core.borrowing import Relevance, relevance
from tfs_core.domains import Domains
from tfs_core.methods import make_method
from tfs_core.plots import relevance as plots
from tfs_core.plots import theme
from tfs_core.problem import Problem

POPULATION = Population((1.0,) * 4 + (0.0,) * 4)
N_SOURCE, N_TARGET, DRAWS = 160, 40, 5
ARMS = {
    "Target<br>alone": theme.TARGET,
    "With a<br>placebo": theme.NEUTRAL,
    "With the<br>source": theme.SOURCE,
}


def _draws(shuffled: int, seed: int) -> list[Problem]:
    """The rows are random, so labels dealt in a fixed pattern are shuffled ones."""
    problems = POPULATION.draws(DRAWS, N_SOURCE, N_TARGET, seed)
    places = np.arange(N_SOURCE)
    y = np.where(places < N_SOURCE * shuffled / 100, places // 2 % 2, places % 2)
    return [replace(problem, source=replace(problem.source, y=y)) for problem in problems]


def _blended(shuffled: int | None, seed: int) -> list[float]:
    """Each draw's AUC. None stands for no source."""
    problems = _draws(shuffled or 0, seed)
    used = [problem.without_source() for problem in problems] if shuffled is None else problems
    blend = make_method("blend", "c45")
    return [POPULATION.auc(blend.fit_problem(problem).predict_encoded) for problem in used]


def scores(shuffled: int, seed: int) -> Floats:
    """For each draw, the AUC of a blend of trees in each of `ARMS`."""
    return np.column_stack([shared(_blended, arm, seed) for arm in (None, 100, shuffled)])


def tested(shuffled: int, seed: int) -> Relevance:
    problem = _draws(shuffled, seed)[0]
    source, target = (
        pd.DataFrame(rows.X, columns=problem.features).assign(y=rows.y)
        for rows in (problem.source, problem.target)
    )
    return relevance(Domains(source, target, label="y"), seed)


def _figures(shuffled: int, seed: int) -> tuple[Figure, Figure, Floats, str]:
    found, answer = scores(shuffled, seed), tested(shuffled, seed)
    span = [min(0.6, found.min() - 0.02), 0.95]
    arms = pictures.over_draws(found, ARMS, "AUC on fresh target rows", range=span)
    return arms, plots.placebo(answer), found.mean(axis=0), answer.relation


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        shuffled = slider("Source labels shuffled", "shuffled", 0, 100, 0, 25, format="%d%%")
    arms, heap, (alone, placebo, real), relation = at_sliders(
        _figures, shuffled=shuffled, seed=current().seed
    )
    pair(
        arms=(arms, "AUC alone, with a placebo and with the source"),
        placebos=(heap, "The source's agreement beside that of its placebos"),
    )
    fooled = shuffled.value == 100 and relation in ("related", "opposite")
    st.caption(
        f"First a blend of decision trees, in {DRAWS} draws. Then the test of relevance on one of "
        f"them, where it says *{relation}*"
        + (": a false alarm, as about one placebo in twenty raises." if fooled else ".")
    )
    return (
        f"The blend gains **{change(alone, real):+.2f}** with the source, and "
        f"**{change(alone, placebo):+.2f}** with a placebo. That leaves "
        f"**{change(placebo, real):+.2f}** for the source."
    )


LESSON = Lesson(
    tab="Placebo",
    title="Would a placebo have done as well?",
    idea="A placebo is the same source with its labels shuffled: it looks alike and knows nothing.",
    prediction=Prediction(
        "Shuffle all the source's labels. Does the blend still beat the target alone?",
        {"shuffled": 100},
        ("Yes, clearly", "No, they tie", "No, it does worse"),
        "Yes, clearly",
        "The blend averages several trees, and that alone beats one tree. A gain over the target "
        "alone is therefore no proof that the source taught anything.",
    ),
    draw=_draw,
    exercise="With all labels shuffled, how much of the gain is the source's? Where is its mark?",
    solution="None: the source is now the placebo itself, so the two are level, and its mark is "
    "just one more from the heap. Only what a source gives beyond its placebo is its own.",
)

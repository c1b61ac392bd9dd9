"""Lesson 10: PASS judges rows one by one, and so misses a part that is wrong as a whole."""

import numpy as np
import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import Population
from pages.lessons.frame import Lesson, Prediction, at_sliders, pair, slider
from pages.server.cache import shared
from pages.ui.data import current
from tfs_core.arrays import Bools
from tfs_core.borrowing import Accounts, mended
from tfs_core.conformal import select_source
from tfs_core.domains import Domains
from tfs_core.plots import theme

POPULATION = Population((1.4, 0.0, 0.6, 0.6, 0.0, 0.0))
N_SOURCE, SEAM = 400, 0.3


def spoiled(labels: int, seed: int) -> tuple[Domains, Bools]:
    """The source's labels are swapped where x2 is above `SEAM`."""
    [problem] = POPULATION.draws(1, N_SOURCE, labels, seed)
    source, target = (
        pd.DataFrame(rows.X.round(2), columns=problem.features).assign(y=rows.y)
        for rows in (problem.source, problem.target)
    )
    wrong = (source["x2"] > SEAM).to_numpy()
    return Domains(source.assign(y=source["y"] ^ wrong), target, label="y"), wrong


def dropped(labels: int, seed: int) -> tuple[Bools, Bools, Bools]:
    """The wrong rows, those that PASS drops, and those that the search leaves out."""
    d, wrong = spoiled(labels, seed)
    # `find_conflicts` would also test its mends, which takes most of its time.
    sound = mended(d.problem, Accounts(d.problem, seed).weigh(d.problem).found).source.positions
    kept = select_source(d, seed=seed, resamples=0).kept, sound
    by_pass, by_search = (~np.isin(np.arange(N_SOURCE), rows) for rows in kept)
    return wrong, by_pass, by_search


def _figure(labels: int, seed: int, which: int) -> Figure:
    source, figure = spoiled(labels, seed)[0].source, pictures.plane()
    X, y = source[["x1", "x2"]].to_numpy(), source["y"].to_numpy()
    gone = shared(dropped, labels, seed)[which]
    for role, rows in (("dropped", gone), ("kept", ~gone)):
        pictures.add_rows(figure, X[rows], y[rows], role)
    return figure.add_shape(theme.guide("y", SEAM, dash="dot", width=1))


def _drawn(labels: int, seed: int) -> tuple[tuple[Bools, Bools, Bools], Figure, Figure]:
    return shared(dropped, labels, seed), _figure(labels, seed, 1), _figure(labels, seed, 2)


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        labels = slider("Target labels", "labels", 20, 200, 60, 20)
    (wrong, by_pass, by_search), cut, searched = at_sliders(
        _drawn, labels=labels, seed=current().seed
    )
    pair(
        by_pass=(cut, "The source rows that PASS keeps and drops"),
        by_search=(searched, "The same for the search for conflicts"),
    )
    st.caption(
        "First PASS, then the search for conflicts, on two of six features. Above the dotted line "
        "the source's labels are swapped."
    )
    return (
        f"PASS drops **{by_pass[wrong].mean():.0%}** of the swapped rows and "
        f"{by_pass[~wrong].mean():.0%} of the others. The search leaves out "
        f"**{by_search[wrong].mean():.0%}** and {by_search[~wrong].mean():.0%}."
    )


LESSON = Lesson(
    tab="Seams",
    title="Why does PASS miss a miscoded subgroup?",
    idea="PASS asks of each row whether its label surprises the target's model. The search for "
    "conflicts asks where the source's own rule changes, and lets the target choose the side.",
    prediction=Prediction(
        "Give the target 200 labels. Does PASS now drop nearly all of the swapped rows?",
        {"labels": 200},
        ("Yes", "No"),
        "No",
        "Near the class boundary either label is plausible, so no single row there looks wrong, "
        "however good the model. Only all of them together show the fault.",
    ),
    draw=_draw,
    exercise="Take the labels down to 20. Which of the two loses more?",
    solution="It depends on the draw, so try other seeds. The seam is found by the source's 400 "
    "labels, whatever the target has. But with few target labels the side may stay undecided, and "
    "then nothing is left out.",
)

"""Lesson 8: a search score against a test on rows that were held out."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import Population, pooled
from pages.lessons.frame import Lesson, Prediction, at_sliders, by_sign, change, slider
from pages.ui import controls, widgets
from pages.ui.data import current
from tfs_core.arrays import Floats
from tfs_core.conformal import SearchOptions, search_features
from tfs_core.learners import get_learner
from tfs_core.plots import theme
from tfs_core.problem import auc, prepare
from tfs_core.randomness import stream

SIGNALS = {"strong": "Strong", "weak": "Weak", "none": "None"}
SEPARATIONS = {"strong": 1.2, "weak": 0.5, "none": 0.0}
N_INFORMATIVE, N_NOISE, N_SOURCE, DRAWS = 3, 5, 30, 20
ARMS = {"Search<br>score": theme.ACCENT, "Held-out<br>test": theme.KEPT, "Truth": theme.TARGET}


def scores(signal: str, n_target: int, seed: int) -> Floats:
    """For each draw, the AUC in each of `ARMS`."""
    population = Population((SEPARATIONS[signal],) * N_INFORMATIVE + (0.0,) * N_NOISE)
    found = []
    for draw, problem in enumerate(population.draws(DRAWS, N_SOURCE, n_target, seed)):
        search = search_features(prepare(problem)[0], get_learner("nb"), SearchOptions(patience=1))
        model = pooled(problem.with_features(search.features).with_source(search.kept))
        held_out = population.rows(n_target, stream(seed, "lesson held out", draw))
        tested = auc(held_out.y, model(held_out.X[:, search.features]))
        found.append([search.best.score, tested, population.auc(model, search.features)])
    return np.array(found)


def _figure(found: Floats) -> Figure:
    span = [min(0.3, found.min() - 0.03), 1.02]
    figure = pictures.over_draws(found, ARMS, "AUC (0.5 is guessing)", range=span)
    truth, line = found[:, 2].mean(), {"color": theme.TARGET, "dash": "dot", "width": 1}
    return figure.add_scatter(x=[-1, 3], y=[truth] * 2, mode="lines", line=line, hoverinfo="skip")


def _drawn(signal: str, n_target: int, seed: int) -> tuple[Floats, Figure]:
    found = scores(signal, n_target, seed)
    return found, _figure(found)


def _miss(truth: float, estimate: float) -> str:
    by = change(truth, estimate)
    return by_sign(by, f"**{by:.2f} too high**", "**right**", f"**{-by:.2f} too low**")


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        signal = controls.choice(
            "Signal in the features", "signal", SIGNALS, "weak", style="buttons"
        )
        n_target = slider("Target rows to search on", "n_labelled", 20, 200, 20, 20)
    found, figure = at_sliders(
        _drawn,
        signal=signal,
        n_target=n_target,
        seed=current().seed,
    )
    widgets.chart(figure, "scores", alt="Search score, held-out test and truth")
    st.caption(
        f"Each dot is one of {DRAWS} draws, with a search of its own. Its model is then tested on "
        f"{n_target.value} other target rows, as in each fold of the Compare page. The truth is "
        "its score on thousands more."
    )
    search, tested, truth = found.mean(axis=0)
    return (
        f"On average the truth is **{truth:.2f}**. The search score is {_miss(truth, search)}, "
        f"and the held-out test is {_miss(truth, tested)}."
    )


LESSON = Lesson(
    tab="Flattery",
    title="Why not trust the search score?",
    idea="A search keeps the easy rows and the luckiest subset, then marks its own work on them.",
    prediction=Prediction(
        "Take all signal out of the features, so that nothing can beat 0.5. What does the search "
        "report?",
        {"signal": "none", "n_labelled": 20},
        ("About 0.5", "Clearly more"),
        "Clearly more",
        "It picks the rows and features that agree with a chance pattern in the target. Only rows "
        "that had no say in those choices can expose that.",
    ),
    draw=_draw,
    exercise="With no signal, is the held-out test always 0.5? What changes with 200 target rows?",
    solution="It scatters on both sides of 0.5, while the search score errs upward. More rows "
    "narrow the scatter and shrink the flattery, but do not end it. An honest test on few rows is "
    "still a noisy one, which is why the Compare page gives an interval and often says *unclear*.",
)

"""Lesson 8: a search score against nested testing."""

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
from tfs_core.catalogue import make_planted
from tfs_core.conformal import run_wrapper
from tfs_core.evaluation import compare
from tfs_core.plots import theme

SIGNALS = {"strong": "Strong", "weak": "Weak", "none": "None"}
SEPARATIONS = {"strong": 1.2, "weak": 0.5, "none": 0.0}
N_FEATURES, N_INFORMATIVE, N_SOURCE = 12, 3, 100


@dataclass(frozen=True)
class Scores:
    """At each step that found a better subset."""

    tried: list[int]
    search: list[float]
    fresh: list[float]
    nested: float


def scores(signal: str, n_target: int, seed: int) -> Scores:
    domains = make_planted(
        N_SOURCE,
        n_target,
        n_features=N_FEATURES,
        n_informative=N_INFORMATIVE,
        separation=SEPARATIONS[signal],
        seed=seed,
    ).domains
    found = run_wrapper(domains, "nb", patience=1, seed=seed)
    problem, fresh = (
        domains.problem,
        plane.fresh_rows(N_FEATURES, N_INFORMATIVE, SEPARATIONS[signal]),
    )
    steps, truth = found.history.loc[found.path], []
    for names, kept in zip(steps["features"], found.kept_on_path, strict=True):
        features = problem.feature_indices(names)
        chosen = problem.with_features(features).with_source(kept[problem.source.positions])
        truth.append(plane.fresh_auc(plane.pooled(chosen), fresh, features))
    method = {"wrapper": {"method": "cfswit", "patience": 1}}
    nested = compare(domains, method, "nb", folds=5, repeats=3, seed=seed).table["auc"]["wrapper"]
    return Scores((found.path + 1).tolist(), steps["score"].tolist(), truth, float(nested))


def _figure(found: Scores) -> Figure:
    lowest = min(0.4, found.nested - 0.03)
    figure = theme.figure("Subsets tried", "AUC", 380, yaxis_range=[lowest, 1.01])
    for name, values, colour, symbol in (
        ("Search score", found.search, theme.ACCENT, "circle"),
        ("Truth, on fresh rows", found.fresh, theme.TARGET, "diamond"),
    ):
        line, marker = {"color": colour, "width": 3}, {"symbol": symbol, "size": 9}
        figure.add_scatter(x=found.tried, y=values, name=name, line=line, marker=marker)
    figure.add_scatter(
        x=[0, max(found.tried) + 1],
        y=np.full(2, found.nested),
        name="Nested test",
        mode="lines",
        line={"color": theme.KEPT, "dash": "dash", "width": 3},
    )
    guessing = {"color": theme.NEUTRAL, "dash": "dot", "width": 1}
    return figure.add_hline(
        0.5, line=guessing, annotation_text="Guessing", annotation_position="bottom left"
    )


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        signal = controls.choice(
            "Signal in the features", "signal", SIGNALS, "weak", style="buttons"
        )
        n_target = controls.slider("Labelled target rows", "n_labelled", 20, 200, 20, 20)
    found = shared(scores, signal, n_target, current().seed)
    widgets.chart(shared(_figure, found), "scores", alt="Search score, truth and nested test")
    st.caption(
        "The nested test redoes the whole search in each of 3 × 5 folds, and scores it on target "
        "rows that it never saw. This is one draw: the gap varies, and narrows with more labels."
    )
    return (
        f"The search reports **{found.search[-1]:.2f}** and the nested test "
        f"**{found.nested:.2f}**. The truth is **{found.fresh[-1]:.2f}**."
    )


LESSON = Lesson(
    tab="Flattery",
    title="Why not trust the search score?",
    idea="A search keeps the easy rows and the luckiest subset, then marks its own work on them.",
    prediction=Prediction(
        "Take all signal out of the features, so that nothing can beat 0.5. What does the search "
        "report?",
        ("About 0.5", "Clearly more"),
        "Clearly more",
        "It picks the rows and features that agree with a chance pattern in the target. Only rows "
        "that had no say in those choices can expose that.",
    ),
    draw=_draw,
    exercise="With no signal, try a few seeds in the sidebar. Is the nested test always 0.5?",
    solution="No: it scatters on both sides of 0.5, while the search score errs only upward. An "
    "honest estimate from few rows is still a noisy one, which is why the Compare page gives an "
    "interval and often says *unclear*.",
)

"""Lesson 4: the rows that conform depend on the features."""

from itertools import combinations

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
from tfs_core.conformal import select_rows
from tfs_core.learners import get_learner
from tfs_core.plots import theme
from tfs_core.problem import Problem, prepare

FEATURES = {"x1": "x1 reversed", "x2": "x2 sound", "x3": "x3 noise"}
SUBSETS = [subset for size in (3, 2, 1) for subset in combinations(FEATURES, size)]
N_SOURCE, N_TARGET, SEPARATION = 240, 80, 2.0


def cuts(seed: int) -> tuple[Problem, dict[tuple[str, ...], tuple[Bools, float]]]:
    """For each subset of the features, the rows that PASS keeps and the AUC of the result."""
    problem = make_planted(
        N_SOURCE,
        N_TARGET,
        n_features=3,
        n_informative=2,
        separation=SEPARATION,
        mirrored_features=1,
        seed=seed,
    ).domains.problem
    found = {}
    for subset in SUBSETS:
        features = problem.feature_indices(subset)
        narrow = problem.with_features(features)
        rows = select_rows(prepare(narrow)[0], get_learner("nb"), seed=seed)
        model = plane.pooled(narrow.with_source(rows))
        score = plane.fresh_auc(model, plane.fresh_rows(3, 2, SEPARATION), features)
        found[subset] = np.isin(np.arange(N_SOURCE), rows), score
    return problem, found


def _figures(chosen: tuple[str, ...], seed: int) -> tuple[Figure, Figure]:
    problem, found = shared(cuts, seed)
    kept, rows = found[chosen][0], plane.plane()
    for role, marked in (("dropped", ~kept), ("kept", kept)):
        plane.add_rows(rows, problem.source.X[marked], problem.source.y[marked], role)

    bars = theme.figure(
        "Source rows kept",
        height=350,
        xaxis={"tickformat": ".0%", "range": [0, 1]},
        yaxis_autorange="reversed",
    )
    bars.add_bar(
        y=[f"<b>▶ {' '.join(s)}</b>" if s == chosen else " ".join(s) for s in found],
        x=[marked.mean() for marked, _ in found.values()],
        text=[f"AUC {score:.2f}" for _, score in found.values()],
        orientation="h",
        marker_color=[theme.translucent(theme.KEPT, 1 if s == chosen else 0.35) for s in found],
        hovertemplate="%{x:.0%} kept<extra></extra>",
    )
    return rows, bars


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        picked = controls.choices(
            "Features used", "features", FEATURES, ["x1", "x2", "x3"], style="buttons"
        )
    if not picked:
        return "Switch on at least one feature."
    chosen, seed = tuple(sorted(picked)), current().seed
    rows, bars = shared(_figures, chosen, seed)
    left, right = st.columns(2)
    with left:
        widgets.chart(rows, "rows", alt="The source rows, kept and dropped")
    with right:
        widgets.chart(bars, "subsets", alt="The share of rows kept with each subset of features")
    st.caption(f"{plane.KEY} In the source, x1 points the wrong way. AUC is on fresh target rows.")
    kept, score = shared(cuts, seed)[1][chosen]
    return (
        f"On {', '.join(chosen)}, PASS keeps **{kept.sum()} of {N_SOURCE}** rows, and the model "
        f"scores **{score:.2f}**."
    )


LESSON = Lesson(
    tab="Together",
    title="Why choose rows and features together?",
    idea="A row is only strange in the features that you look at. Change the features, and other "
    "rows conform.",
    prediction=Prediction(
        "Switch off x1, whose meaning is reversed in the source. How many rows does PASS keep?",
        ("Fewer", "About as many", "Many more"),
        "Many more",
        "Only x1 made those rows look wrong. Had you cut the rows first and chosen features "
        "afterwards, they would be gone for good. So the wrapper redoes the cut for every subset. "
        "More rows need not make a better model, though: compare the AUCs.",
    ),
    draw=_draw,
    exercise="Use x3 alone. Most of the source conforms: is that a good subset?",
    solution="It is useless. A model of noise is surprised by nothing, so rows conform easily. "
    "That is why the wrapper scores a subset by how well it classifies, and not by the rows kept.",
)

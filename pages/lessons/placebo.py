"""A lesson: a gain is the source's only if a placebo does not give it too."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import plane
from pages.lessons.frame import Lesson, Prediction
from pages.server.cache import shared
from pages.ui import controls, widgets
from pages.ui.data import current
from tfs_core.borrowing import Relevance, relevance
from tfs_core.catalogue import make_planted
from tfs_core.domains import Domains
from tfs_core.methods import make_method
from tfs_core.plots import relevance as plots
from tfs_core.plots import theme
from tfs_core.randomness import stream

N_FEATURES, N_INFORMATIVE, SEPARATION = 8, 4, 1.0
DRAWS = 6
ARMS = {
    "Target alone": theme.TARGET,
    "With a placebo": theme.NEUTRAL,
    "With the source": theme.SOURCE,
}


def _domains(shuffled: int, seed: int) -> Domains:
    planted = make_planted(
        200,
        50,
        n_features=N_FEATURES,
        n_informative=N_INFORMATIVE,
        separation=SEPARATION,
        shuffled_labels=shuffled / 100,
        seed=seed,
    )
    return planted.domains


def scores(shuffled: int, seed: int) -> list[float]:
    """The mean AUC of a blend of trees on fresh rows, in each of `ARMS`."""
    fresh, found = plane.fresh_rows(N_FEATURES, N_INFORMATIVE, SEPARATION), []
    for draw in range(seed, seed + DRAWS):
        real = _domains(shuffled, draw).problem
        arms = real.without_source(), real.with_placebo(stream(draw, "placebo")), real
        models = (make_method("blend", "c45", draw).fit_problem(arm) for arm in arms)
        found.append([plane.fresh_auc(model, fresh) for model in models])
    return np.mean(found, axis=0).tolist()


def _figures(shuffled: int, seed: int) -> tuple[Figure, Figure, list[float], Relevance]:
    found, answer = scores(shuffled, seed), relevance(_domains(shuffled, seed), seed)
    bars = theme.figure("", "AUC on fresh target rows", 300, yaxis_range=[0.5, 0.92])
    bars.add_bar(
        x=[name.replace(" ", "<br>", 1) for name in ARMS],
        y=found,
        text=[f"{score:.2f}" for score in found],
        textposition="outside",
        marker_color=list(ARMS.values()),
        hoverinfo="skip",
    )
    return bars, plots.placebo(answer), found, answer


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        shuffled = controls.slider(
            "Source labels shuffled", "shuffled", 0, 100, 0, 25, format="%d%%"
        )
    bars, heap, (alone, placebo, real), answer = shared(_figures, shuffled, current().seed)
    left, right = st.columns(2)
    with left:
        widgets.chart(bars, "arms", alt="AUC alone, with a placebo and with the source")
    with right:
        widgets.chart(heap, "placebos", alt="The source's agreement beside that of its placebos")
    st.caption(
        f"Left: a blend of decision trees, mean of {DRAWS} draws. Right: the test of relevance, "
        "on one draw."
    )
    return (
        f"The blend gains **{real - alone:+.2f}** with the source, and **{placebo - alone:+.2f}** "
        f"with a placebo. That leaves **{real - placebo:+.2f}** for the source, which the test "
        f"calls **{answer.relation}**."
    )


LESSON = Lesson(
    tab="Placebo",
    title="Would a placebo have done as well?",
    idea="A placebo is the same source with its labels shuffled: it looks alike and knows nothing.",
    prediction=Prediction(
        "Shuffle all the source's labels. Does the blend still beat the target alone?",
        ("Yes, clearly", "No, they tie", "No, it does worse"),
        "Yes, clearly",
        "The blend averages several trees, and that alone beats one tree. A gain over the target "
        "alone is therefore no proof that the source taught anything.",
    ),
    draw=_draw,
    exercise="With all labels shuffled, how much of the gain is the source's? Where is its mark?",
    solution="About none: the source is now a placebo itself, so the two bars are level and its "
    "mark lies in the heap. Only what a source gives beyond its placebo is its own.",
)

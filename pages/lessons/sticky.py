"""Lesson 7: a small sticky swarm, one iteration at a time."""

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons.frame import Lesson, Prediction, at_sliders, slider
from pages.server.cache import shared
from pages.ui import widgets
from pages.ui.data import current
from pages.ui.glossary import HELP
from tfs_core.catalogue import make_planted
from tfs_core.plots import theme
from tfs_core.randomness import stream
from tfs_core.swarm import PsoParameters, Step, sticky_swarm, swarm_fitness

N_FEATURES, PARTICLES, ITERATIONS = 10, 8, 40
SETTLED = 0.125
"""A quarter of the diversity of random particles."""


def flight(life: int, seed: int) -> list[Step]:
    domains = make_planted(
        200, 200, n_features=N_FEATURES, n_informative=5, shifted_features=2, shift=3, seed=seed
    ).domains
    rules = PsoParameters(particles=PARTICLES, max_iterations=ITERATIONS, max_life=life)
    fitness = swarm_fitness(domains, "nb", weights=(0.25, 0.25, 0.5), seed=seed)
    return list(sticky_swarm(fitness, N_FEATURES, rules, stream(seed, "lesson swarm")))


def _figure(step: Step) -> Figure:
    figure = theme.figure("Feature", height=340, yaxis={"showgrid": False}, margin={"t": 12})
    particles = [f"{n + 1} · {value:.2f}" for n, value in enumerate(step.values)]
    chances = [f"{100 * chance:.0f}" for chance in step.flip_chance.ravel()]
    off, on = theme.translucent(theme.NEUTRAL, 0.12), theme.translucent(theme.ACCENT, 0.6)
    columns = [f"x{n + 1}" for n in range(N_FEATURES)]
    rows = [f"<b>Best · {step.best_value:.2f}</b>", *particles]
    figure.add_heatmap(
        x=columns,
        y=rows,
        z=np.vstack([2 * step.best, step.positions]),
        colorscale=[(0, off), (0.5, on), (1, theme.translucent(theme.KEPT, 0.75))],
        zmin=0,
        zmax=2,
        xgap=3,
        ygap=3,
        showscale=False,
        hoverinfo="skip",
    )
    # A heatmap's own labels ignore the page's text colour.
    figure.add_scatter(
        x=columns * len(rows),
        y=np.repeat(rows, N_FEATURES),
        text=["✓" if bit else "" for bit in step.best] + chances,
        mode="text",
        hoverinfo="skip",
    )
    figure.update_xaxes(range=[-0.5, N_FEATURES - 0.5], tickangle=0, dtick=1)
    return figure.update_yaxes(range=[PARTICLES + 0.5, -0.5])


def _drawn(iteration: int, life: int, seed: int) -> tuple[Step, Figure]:
    step = shared(flight, life, seed)[iteration - 1]
    return step, _figure(step)


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        iteration = slider("Iteration", "iteration", 1, ITERATIONS, 1, 1)
        life = slider("A bit stays sticky for", "life", 1, 100, 40, 1, help=HELP["stickiness"])
    step, figure = at_sliders(_drawn, iteration=iteration, life=life, seed=current().seed)
    widgets.chart(figure, "particles", alt="Each particle's features and chances to flip")
    st.caption(
        "A row is a particle, with its fitness: lower is better. A coloured cell is a feature in "
        "use, and its figure the chance in per cent that it flips next. x1 and x2 are shifted in "
        "the source, x3 to x5 are sound, and the rest are noise."
    )
    best = ", ".join(f"x{feature + 1}" for feature in np.flatnonzero(step.best))
    return (
        f"The best so far is **{best}**. The particles differ in **{step.diversity:.0%}** of their "
        f"bits: the swarm {'has settled' if step.diversity < SETTLED else 'is exploring'}."
    )


LESSON = Lesson(
    tab="Swarm",
    title="How does a sticky swarm search?",
    idea="Each particle is a set of features. A bit tends to flip when it differs from the "
    "particle's own best or the swarm's, and now and then just because it is old.",
    prediction=Prediction(
        "Go on to iteration 40. What is the chance to flip of a bit that has long agreed with "
        "both bests?",
        {"iteration": ITERATIONS, "life": 40},
        ("Zero", "Small, and growing with age", "One half"),
        "Small, and growing with age",
        "Its stickiness wears off, up to a chance of 12%. That keeps a swarm trying the neighbours "
        "of its best subset after all have agreed.",
    ),
    draw=_draw,
    exercise="Go to iteration 10, and compare bits that stay sticky for 1 iteration and for 100. "
    "Which swarm has settled?",
    solution="The sticky one. Without stickiness every bit may flip at any time, so the particles "
    "never gather. With much of it they soon agree, and then explore only slowly.",
)

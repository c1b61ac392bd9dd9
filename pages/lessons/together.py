"""Lesson 4: the rows that conform depend on the features."""

from dataclasses import dataclass

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons import pictures
from pages.lessons.draws import Population, pooled, with_source_values
from pages.lessons.frame import Lesson, Prediction, by_sign, change, pair
from pages.server.cache import shared
from pages.ui import controls
from pages.ui.data import current
from tfs_core.arrays import Floats, Ints
from tfs_core.conformal import select_rows
from tfs_core.learners import get_learner
from tfs_core.plots import theme
from tfs_core.problem import Problem, prepare

N_SOURCE, N_TARGET, DRAWS = 300, 24, 12
N_WEAK = 30
"""Too many for the target to learn alone, which is what makes the source worth having."""
POPULATION = Population((2.0, *[0.5] * N_WEAK, 0.0))
FEATURES = {"x1": "x1, reversed", "x2": f"{N_WEAK} weak ones", "x3": "Noise"}
_COLUMNS = {"x1": [0], "x2": list(range(1, N_WEAK + 1)), "x3": [N_WEAK + 1]}
ARMS = {"Target<br>alone": theme.TARGET, "Cut<br>first": theme.NEUTRAL, "Cut<br>again": theme.KEPT}


@dataclass(frozen=True, eq=False)
class Cuts:
    problem: Problem
    kept: Ints
    """In `problem`, the draw in which the cut on all features keeps the median number."""
    share_kept: float
    scores: Floats
    """For each draw, the AUC in each of `ARMS`."""


def _cut(problem: Problem) -> Ints:
    return select_rows(prepare(problem)[0], get_learner("nb"))


def _draws(seed: int) -> list[tuple[Problem, Ints, float]]:
    """Each with the rows that its cut on all features keeps, and the AUC of its target alone."""
    signs = np.r_[-1, np.ones(N_WEAK + 1)]
    draws = POPULATION.draws(DRAWS, N_SOURCE, N_TARGET, seed)
    problems = [with_source_values(drawn, drawn.source.X * signs) for drawn in draws]
    return [(each, _cut(each), POPULATION.auc(pooled(each.without_source()))) for each in problems]


def cuts(chosen: tuple[str, ...], seed: int) -> Cuts:
    features = np.concatenate([_COLUMNS[name] for name in chosen])
    draws, kept, scores = shared(_draws, seed), [], []
    for problem, on_all, alone in draws:
        narrow = problem.with_features(features)
        kept.append(_cut(narrow))
        models = (pooled(narrow.with_source(rows)) for rows in (on_all, kept[-1]))
        scores.append([alone, *(POPULATION.auc(model, features) for model in models)])
    share = sum(map(len, kept)) / (DRAWS * N_SOURCE)
    typical = np.argsort([len(on_all) for _, on_all, _ in draws])[DRAWS // 2]
    return Cuts(draws[typical][0], kept[typical], share, np.array(scores))


def _figures(found: Cuts) -> tuple[Figure, Figure]:
    source, kept = found.problem.source, np.isin(np.arange(N_SOURCE), found.kept)
    X = np.column_stack([source.X[:, 0], source.X[:, _COLUMNS["x2"]].sum(axis=1) / N_WEAK**0.5])
    rows = pictures.plane(4.5, titles=("x1", "The weak ones, summed"))
    for role, marked in (("dropped", ~kept), ("kept", kept)):
        pictures.add_rows(rows, X[marked], source.y[marked], role)
    span = [min(0.75, found.scores.min() - 0.02), 1]
    return rows, pictures.over_draws(found.scores, ARMS, "AUC on fresh target rows", range=span)


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        picked = controls.choices(
            "Features used", "features", FEATURES, ["x1", "x2", "x3"], style="buttons"
        )
    if not picked:
        return "Switch on at least one feature."
    found = shared(cuts, tuple(sorted(picked)), current().seed)
    rows, scores = shared(_figures, found)
    pair(
        rows=(rows, "The source rows, kept and dropped"),
        subsets=(scores, "AUC of the target alone, and with the cut made first or again"),
    )
    st.caption(
        "*Cut first* chooses rows on all features and then takes yours; *cut again* chooses rows "
        f"on yours. The target alone has all features and {N_TARGET} rows. Each dot is one of "
        f"{DRAWS} draws, and the plane shows a typical one. {pictures.KEY}"
    )
    alone, _, again = found.scores.mean(axis=0)
    against = by_sign(change(alone, again), "better than", "the same as", "worse than")
    return (
        f"On these features PASS keeps **{found.share_kept:.0%}** of the source on average, and "
        f"scores **{again:.2f}**: **{against}** the target alone."
    )


LESSON = Lesson(
    tab="Together",
    title="Why choose rows and features together?",
    idea="A row is only strange in the features that you look at. Change the features, and other "
    "rows conform.",
    prediction=Prediction(
        "Switch off x1, the target's best feature, which is reversed in the source. What do "
        "you get?",
        {"features": ["x2", "x3"]},
        ("More rows, better AUC", "More, but worse", "Fewer rows"),
        "More rows, better AUC",
        "Only x1 made those rows look wrong, and they teach the weak features. Cut first, and they "
        "are gone for good. So the wrapper cuts again for every subset.",
    ),
    draw=_draw,
    exercise="Use the noise alone. Most of the source conforms: is that a good subset?",
    solution="It is useless. A model of noise is surprised by nothing, so rows conform easily. "
    "That is why the wrapper scores a subset by how well it classifies, and not by the rows kept.",
)

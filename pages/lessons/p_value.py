"""Lesson 2: the worked example of Zhou et al., with every subset counted."""

from itertools import combinations

import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.lessons.frame import Lesson, Prediction
from pages.server.cache import shared
from pages.ui import controls, widgets
from tfs_core.conformal import p_values, set_p_value
from tfs_core.plots import theme

PAPER = {"target": (1, 4, 5), "source": (2, 3, 6)}


def subsets(target: list[int], tested: list[int]) -> list[tuple[int, tuple[int, ...]]]:
    """Each way to pick as many rows as `tested` has, as (sum, places in target + tested)."""
    pool = target + tested
    picks = combinations(range(len(pool)), len(tested))
    return sorted((sum(pool[place] for place in pick), pick) for pick in picks)


def _figure(target: list[int], tested: list[int]) -> Figure:
    """A bar for each subset, stacked from its members' scores."""
    pool, found = target + tested, subsets(target, tested)
    figure = theme.figure(
        f"All {len(found)} sets of {len(tested)} among these {len(pool)} rows",
        "Summed score",
        340,
        barmode="overlay",
        xaxis_showticklabels=False,
        bargap=0.12,
    )
    blocks = [
        (bar, sum(pool[below] for below in pick[:level]), place)
        for bar, (_, pick) in enumerate(found)
        for level, place in enumerate(pick)
    ]
    for role, pattern in (("target", ""), ("source", "/")):
        own = [block for block in blocks if (block[2] < len(target)) == (role == "target")]
        scores = [pool[place] for _, _, place in own]
        figure.add_bar(
            x=[bar for bar, _, _ in own],
            base=[base for _, base, _ in own],
            y=scores,
            text=scores,
            name=f"A {role} row",
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            textfont={"color": "white", "size": 15},
            hoverinfo="skip",
            marker={
                "color": theme.COLOURS[role],
                "line": {"color": "white", "width": 1},
                "pattern": {"shape": pattern, "fillmode": "overlay", "fgopacity": 0.15},
            },
        )
    lower = sum(total < sum(tested) for total, _ in found)
    shade = theme.translucent(theme.ACCENT, 0.16)
    band = {"x0": lower - 0.5, "x1": len(found) - 0.5, "yref": "paper", "y0": 0, "y1": 1}
    figure.layout.shapes = [
        band | {"fillcolor": shade, "line": {"width": 0}, "layer": "below"},
        theme.guide("y", sum(tested), color=theme.ACCENT, dash="dash"),
    ]
    return figure


def _scores(role: str) -> list[int]:
    scores, row = [], st.container(horizontal=True, gap="xsmall")
    for place in (1, 2, 3):
        with row.container(width=86):
            label, key = f"{role.capitalize()} {place}", f"{role[0]}{place}"
            scores.append(controls.number(label, key, 1, 20, PAPER[role][place - 1]))
    return scores


def _draw(panel: DeltaGenerator) -> str:
    with panel:
        size = controls.choice("Source rows tested", "tested", (1, 2, 3), 2, style="buttons")
        target, tested = _scores("target"), sorted(_scores("source"))[:size]
    widgets.chart(shared(_figure, target, tested), "subsets", alt="Every subset's summed score")
    found = subsets(target, tested)
    as_high = sum(total >= sum(tested) for total, _ in found)
    singly = zip(tested, p_values(target, tested, ties="paper"), strict=True)
    st.caption(
        f"The dashed line is the sum of the source's own set, {sum(tested)}. Its lowest scores are "
        "tested first. Each on its own: "
        + ", ".join(f"score {score} has p = {p:.2f}" for score, p in singly)
        + "."
    )
    return (
        f"**{as_high} of {len(found)}** sets (shaded) {'is' if as_high == 1 else 'are'} at least "
        f"as strange as the source's, so its p-value is **{set_p_value(target, tested):.2f}**."
    )


LESSON = Lesson(
    tab="p-values",
    title="How does strangeness become a p-value?",
    idea="Score each row for strangeness. If the source is like the target, its rows are just "
    "one more draw from the pool: count the draws that are as strange.",
    prediction=Prediction(
        "Test the third source row too, whose score is 6. What does the p-value do?",
        {"tested": 3}
        | {f"{role[0]}{n}": score for role in PAPER for n, score in enumerate(PAPER[role], 1)},
        ("It rises", "It falls", "It stays"),
        "It falls",
        "6 is stranger than any target row, so a smaller share of the sets reach the source's "
        "sum: 10 of 20, where it was 8 of 10.",
    ),
    draw=_draw,
    exercise="Test all three source rows, and edit their scores to make the p-value as small as "
    "you can. Can you get it under 0.05?",
    solution="No. Once all three lie above the target's, only their own set is as strange: 1 of "
    "20, or 0.05, however large they grow. With few target rows a test can never be very sure.",
)

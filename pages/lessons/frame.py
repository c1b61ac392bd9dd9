"""What every lesson is made of, and how it is laid out."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from pages.server.cache import shared
from pages.server.workspace import POOL, Workspace
from pages.ui import address, controls, widgets
from pages.ui.controls import Number
from tfs_core.errors import InputError
from tfs_core.progress import ProgressCallback, should_stop

R = TypeVar("R")
_STOPS_AHEAD = 4
_PREPARER = Workspace(last_seen=math.inf)
"""Owns the jobs that prepare lessons, so that they take none of a visitor's places."""


@dataclass(frozen=True)
class Prediction:
    question: str
    settings: Mapping[str, object]
    """The controls as the question means them, by key."""
    options: tuple[str, ...]
    right: str
    why: str


@dataclass(frozen=True)
class Lesson:
    """The texts from `prediction` on are Markdown."""

    tab: str
    title: str
    idea: str
    prediction: Prediction
    draw: Callable[[DeltaGenerator], str]
    """Puts its controls into the panel that it is given, draws, and says what the picture shows."""
    exercise: str
    solution: str

    def show(self, name: str) -> None:
        widgets.title(self.title)(self.idea)
        side, stage = side_and_stage()
        panels = side.grid(2, min_column_width=260)
        with panels.container(border=True, gap="xsmall"):
            _ask(self.prediction, name)
        with stage:
            _experiment(self.draw, panels.container(gap="xsmall"))
        with st.container(border=True):
            st.markdown(f":violet[**Exercise**] &nbsp; {self.exercise}")
            with st.expander("Show the answer", key=f"solution_{name}", type="compact"):
                st.markdown(self.solution)


@widgets.fragment
def _experiment(draw: Callable[[DeltaGenerator], str], panel: DeltaGenerator) -> None:
    reading = st.container(key="reading")
    reading.markdown(draw(panel))


def side_and_stage() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Where the stage has no room for two pictures, `style.css` puts the side above it."""
    side, stage = st.columns([1, 2.15], gap="medium")
    return side, stage.container(key="stage")


@dataclass(frozen=True)
class Slider:
    value: Any
    stops: Sequence[float]


def slider(
    label: str, key: str, low: Number, high: Number, default: Number, step: Number, **options: Any
) -> Slider:
    """`controls.slider`, as an argument for `at_sliders`."""
    stops = [round(low + place * step, 10) for place in range(round((high - low) / step) + 1)]
    return Slider(controls.slider(label, key, low, high, default, step, **options), stops)


def at_sliders(function: Callable[..., R], **given: Any) -> R:
    """`shared(function, **given)`, with each `Slider` at its value.

    While the visitor looks, the server's spare time goes to the nearest other stops of the slider
    that moved last, or else of the first.
    """
    sliders = {name: each for name, each in given.items() if isinstance(each, Slider)}
    arguments = given | {name: each.value for name, each in sliders.items()}
    before = st.session_state.get("_lesson_arguments", {})
    st.session_state["_lesson_arguments"] = arguments
    slid = min(sliders, key=lambda name: before.get(name, arguments[name]) == arguments[name])

    def prepare(progress: ProgressCallback) -> None:
        nearest = sorted(sliders[slid].stops, key=lambda stop: (abs(stop - arguments[slid]), -stop))
        for done, stop in enumerate(nearest[1 : 1 + _STOPS_AHEAD]):
            if should_stop(progress, "Preparing a lesson", done):
                return
            shared(function, **arguments | {slid: stop})

    found = shared(function, **arguments)
    with suppress(InputError):  # The queue is full, so there is no spare time.
        POOL.submit(_PREPARER, prepare, later=True)
    return found


def pair(**pictures: tuple[Figure, str]) -> None:
    """Two figures by their keys, each with its description."""
    with st.grid(2, min_column_width=270):
        for key, (figure, alt) in pictures.items():
            with st.container():
                widgets.chart(figure, key, alt=alt)


def change(before: float, after: float) -> float:
    """The difference of two scores as they are printed, so that a sentence agrees with them."""
    return round(round(after, 2) - round(before, 2), 2) + 0.0


def by_sign(difference: float, above: str, level: str, below: str) -> str:
    return above if difference > 0 else below if difference < 0 else level


def _ask(prediction: Prediction, name: str) -> None:
    st.markdown(f":violet[**Predict first**] &nbsp; {prediction.question}")
    guess = st.radio(
        "Your prediction",
        prediction.options,
        index=None,
        key=f"guess_{name}",
        horizontal=True,
        label_visibility="collapsed",
    )
    if guess is None:
        return
    if guess == st.session_state.get(f"tried_{name}"):
        verdict = ":green[**Right.**]" if guess == prediction.right else ":red[**No.**]"
        st.markdown(f":small[{verdict} {prediction.why}]")
    else:
        st.button("Try it", "try", type="primary", on_click=_try, args=(prediction, name, guess))


def _try(prediction: Prediction, name: str, guess: str) -> None:
    st.session_state[f"tried_{name}"] = guess
    for key, value in prediction.settings.items():
        address.put(key, value)

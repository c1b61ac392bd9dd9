"""What every lesson is made of, and how it is laid out."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.ui import widgets


@dataclass(frozen=True)
class Prediction:
    question: str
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
        side, stage = st.columns([1, 2.15], gap="medium")
        with side:
            _ask(self.prediction, name)
        with stage:
            reading = st.container(key="reading")
            reading.markdown(self.draw(side.container(gap="xsmall")))
        with st.container(border=True):
            st.markdown(f":violet[**Exercise**] &nbsp; {self.exercise}")
            with st.expander("Show the answer", key=f"solution_{name}", type="compact"):
                st.markdown(self.solution)


@st.fragment
def _ask(prediction: Prediction, name: str) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":violet[**Predict first**] &nbsp; {prediction.question}")
        guess = st.radio(
            "Your prediction",
            prediction.options,
            index=None,
            key=f"guess_{name}",
            label_visibility="collapsed",
        )
        if guess is not None:
            with st.expander("Try it, then check", key=f"check_{name}", type="compact"):
                verdict = ":green[**Right.**]" if guess == prediction.right else ":red[**No.**]"
                st.markdown(f"{verdict} {prediction.why}")

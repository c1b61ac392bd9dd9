"""What is predicted for rows without a label?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.predict_parts import later_file, views
from pages.server.runs import Run
from pages.ui import controls, navigation, widgets
from pages.ui.analysis import analysis, revise
from pages.ui.data import current
from pages.ui.text import plain
from tfs_core.evaluation import estimate_seconds, method_title
from tfs_core.methods import METHODS, Prediction, predict


def with_threshold(name: str, run: Run[Prediction], threshold: float) -> Prediction:
    """The threshold needs no new fit. It goes into the kept result, so that exports follow it."""
    result = run.result
    if result.settings.get("threshold") != threshold:
        result = replace(result, settings=result.settings | {"threshold": threshold})
        revise(name, run, result)
    return result


answer = widgets.title("What is predicted for new rows?")
now = current()
if not len(now.domains.problem.target):
    answer("That takes labelled target rows to learn from, and this target has none: label some.")
    navigation.link("shift", "Without labels you can still see where the domains differ")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    with st.container(width=220):
        titles = {name: method_title(name) for name in METHODS}
        method = controls.choice("Method", "method", titles, "auto")
    later = later_file.draw(now.domains)
if refusal := later_file.refusal():
    st.error(plain(refusal), icon=":material/error:")

settings: dict[str, Any] = {"method": method, "classifier": now.classifier, "seed": now.seed}
name = "prediction" if later is None else later_file.RUN
run = analysis(
    name,
    predict if later is None else later.predict,
    now.domains,
    settings if later is None else settings | {"file": later.digest},
    label="prediction",
    seconds=estimate_seconds(predict, now.domains, **settings),
    cheaper={} if now.classifier == "nb" else {"Use naive Bayes": {"classifier": "nb"}},
    private=later is not None,
)
if run is None:
    answer("The method learns from the labelled rows, and its probabilities are then checked.")
    st.stop()

result = run.result
if result.finished:
    threshold = views.trust(result)
    if len(result.classes) == 2:
        result = with_threshold(name, run, threshold)
answer(result.summary)
if len(result.rows):
    views.predictions(run.domains, result)
widgets.notes([*(later.table.notes if later else ()), *result.notes])

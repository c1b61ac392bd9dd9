"""A page that uses every part of `pages.ui`, on work that the tests control."""

import time
from dataclasses import dataclass

import streamlit as st

from pages.ui import controls, widgets
from pages.ui.analysis import analysis
from pages.ui.data import current
from tfs_core.errors import InputError
from tfs_core.progress import should_stop
from tfs_core.result import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class Count(Result):
    rows: int

    @property
    def summary(self):
        return f"Counted {self.rows} rows with effort {self.settings['effort']}."


def count(domains, effort, seed, progress):
    if effort == 13:
        raise InputError("Thirteen is *unlucky*: choose another.")
    while effort == 100 and not should_stop(progress, "Counting", 1):
        time.sleep(0.01)
    settings = {"effort": effort, "seed": seed}
    return Count(settings=settings, rows=len(domains.source), finished=effort != 100)


answer = widgets.title("How many?")
now = current()
effort = controls.slider("Effort", "effort", 1, 100, 1)
controls.slider("Share", "share", 0.0, 1.0, 0.5)
controls.toggle("Strict", "strict")
controls.choices("Ways", "ways", ["a", "b,c", "d"], ["a"])
controls.choice("Column", "column", now.domains.features, linked=False)
run = analysis(
    "count",
    count,
    now.domains,
    {"effort": effort, "seed": now.seed},
    label="count",
    seconds=2 * effort if effort != 13 else 1,
    cheaper={"Try less": {"effort": 2}},
)
if run is None:
    st.stop()
answer(run.result.summary)
widgets.pin("count", run)
widgets.does_it_help("pass", {"threshold": 0.7, "classifier": "knn"})

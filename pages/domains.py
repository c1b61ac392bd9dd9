"""The first page: what is loaded and what differs, and the ways to other data."""

import streamlit as st

from pages.common import controls, widgets
from pages.common.data import current
from pages.common.text import plain
from pages.common.visitor import workspace
from pages.workbench import catalogue, choices, files, overview
from pages.workbench.editing import bench
from tfs_core.data.overview import describe
from tfs_core.data.tasks import TASKS

VIEWS = {"overview": "Overview", "samples": "Samples and tasks", "upload": "Use your own data"}

answer = widgets.title("What am I transferring from, and to?")
now = current()
domains = now.domains
answer(describe(domains))
view = controls.choice("View", "view", VIEWS, style="buttons")
st.html("<style>.st-key-view label { display: none; }</style>")

state = bench()
if (own := workspace().own) is not None:
    state.follow(own)

if view == "samples":
    catalogue.draw(now.task)
    st.stop()
if view == "upload":
    files.draw(state)
    if state.menus is not None:
        choices.draw(state, state.menus)
    elif state.error:
        st.error(plain(state.error), icon=":material/error:")
    if now.task is not None or state.menus is None or state.error:
        st.stop()

notes = domains.notes
if now.task is None:
    choices.warnings(state, domains)
    notes = notes[: len(notes) - len(domains.advice)]
else:
    task = TASKS[now.task]
    st.caption(plain(f"{task.description} {task.credit}"))

overview.diagnosis(now)
overview.pictures(now)
overview.details(domains, notes)

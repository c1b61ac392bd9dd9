"""The first page: what is loaded and what differs, and the ways to other data."""

import streamlit as st

from pages.ui import controls, source_choice, widgets
from pages.ui.data import current, use_own
from pages.ui.text import plain
from pages.workbench import catalogue, choices, files, overview
from pages.workbench.editing import catch_up
from tfs_core.catalogue import TASKS
from tfs_core.domains import describe

VIEWS = {"overview": "Overview", "samples": "Samples and tasks", "upload": "Use your own data"}

answer = widgets.title("What am I transferring from, and to?")
now = current()
domains = now.domains
answer(describe(domains))
view = controls.choice("View", "view", VIEWS, style="tabs")

state = catch_up()

if view == "samples":
    catalogue.draw(now.task)
    st.stop()
if view == "upload":
    files.draw(state)
    if state.menus is not None:
        choices.draw(state, state.menus)
    elif state.error:
        st.error(plain(state.error), icon=":material/error:")
        choices.applied(state)
    if not state.uploads and now.task is None:
        st.info("The data loaded before stays in use until you give other files, or forget it.")
    if state.menus is None or state.error:
        st.stop()
    if now.task is not None:
        st.button("Work on these files", "use_own", on_click=use_own, args=(state.domains,))
        st.stop()

if now.task is None:
    notes = choices.warnings(state, domains)
else:
    notes = domains.notes
    overview.example(TASKS[now.task])

source_choice.offer_fair_test(domains)
overview.diagnosis(now)
overview.pictures(now)
overview.details(domains, notes)

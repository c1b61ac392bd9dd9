"""The first page: what is loaded and what differs, and the ways to other data."""

import streamlit as st

from pages.domains_parts import catalogue, choices, files, overview
from pages.server.visitor import workspace
from pages.ui import controls, source_choice, widgets
from pages.ui.data import OWN, bring_back, current, use_task
from pages.ui.text import plain
from tfs_core.catalogue import TASKS
from tfs_core.domains import describe

VIEWS = {"overview": "Overview", "samples": "Samples and tasks", "upload": "Use your own data"}

answer = widgets.title("What am I transferring from, and to?")
now = current()
domains = now.domains
answer(describe(domains))
view = controls.choice("View", "view", VIEWS, style="tabs")

data = workspace().data
state = data.inputs

if view == "samples":
    catalogue.draw(now.task)
    st.stop()
if view == "upload":
    if data.displaced is not None:
        st.button("Bring back the files you had before", on_click=bring_back)
    files.draw(state)
    if state.menus is not None:
        choices.draw(data, state.menus)
    elif data.error:
        st.error(plain(data.error), icon=":material/error:")
        choices.applied(state)
    if not state.uploads and now.task is None:
        st.info("The data loaded before stays in use until you give other files, or forget it.")
    if state.menus is None or data.error:
        st.stop()
    if now.task is not None:
        st.button("Work on these files", "use_own", on_click=use_task, args=(OWN,))
        st.stop()

if now.task is None:
    for step, reason in data.skipped.items():
        st.warning(plain(f"Not applied: {step.name}. {reason}"), icon=":material/warning:")
    notes = choices.warnings(data, domains)
else:
    notes = domains.notes
    overview.example(TASKS[now.task])

source_choice.offer_fair_test(domains)
overview.conflict(now)
overview.diagnosis(now)
overview.pictures(now)
overview.details(domains, notes)

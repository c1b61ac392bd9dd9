"""Is this source worth borrowing from?"""

import streamlit as st

from pages.relevance_parts import labels, views
from pages.ui import navigation, source_choice, widgets
from pages.ui.analysis import analysis
from pages.ui.data import current
from pages.ui.text import plain
from tfs_core.borrowing import relevance

answer = widgets.title("Is this source worth borrowing from?")
now = current()
run = analysis("relevance", relevance, now.domains, {"seed": now.seed}, label="test")
if run is None:
    st.stop()
result = run.result
finding = result.obstacle_in_words or result.finding
answer(lambda: st.markdown(f"{plain(finding)} **{plain(result.advice)}**"))
source_choice.offer_fair_test(now.domains)
if result.obstacle:
    if result.outlook:
        labels.outlook(result)
    labels.to_label(now)
    navigation.link("shift", "You can still see where the domains differ")
    widgets.notes(result.notes)
    st.stop()

views.figures(result)
if len(result.table) > 1:
    views.sources(result)
    if not run.stale:
        source_choice.draw(now, result)
if now.domains.time is not None:
    views.over_time(now)
views.placebo(result)
views.effects_and_curve(now, run)
labels.to_label(now)
views.tables(result)
widgets.notes(result.notes)
navigation.link("predict", "Predict with auto", method="auto")

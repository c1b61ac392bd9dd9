"""Which part of the source misleads?"""

import streamlit as st
from streamlit.column_config import ProgressColumn

from pages.server.cache import cached
from pages.ui import findings, source_choice, widgets
from pages.ui.data import current, has_step, undo_step
from tfs_core.plots import conflicts as plots

answer = widgets.title("Which part of the source misleads?")
now = current()
if now.domains.label is None:
    answer("A conflict is about the label, and the data was loaded without one.")
    st.stop()
run = findings.search(now)
if run is None:
    st.stop()
result = run.result
answer(result.summary)
if has_step(findings.STEP):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(":green-badge[:material/check: Every page now uses the mended source]")
        st.button(
            "Take the mends back", "conflicts_undo", on_click=undo_step, args=(findings.STEP,)
        )
source_choice.offer_fair_test(now.domains)
if result.obstacle:
    st.stop()

chosen = [number for number in result.table.index if findings.card(result, number)]
if result.mendable:
    findings.mending(now, result, chosen)
    findings.beside_cut(now, result)

if len(result.along) > 1:
    widgets.section(
        plots.along_title(result),
        "How closely each stretch of the source follows the rule that auto borrows. The band is "
        "what the target's own labels allow.",
    )
    widgets.chart(cached(plots.along, result), "conflicts_along")

widgets.section(
    "Which single labels are worth checking?",
    "Those that the source's own rule doubts most. Any noisy table has some, and auto keeps them.",
)
doubt = ProgressColumn("doubt", min_value=0.0, max_value=1.0, format="%.2f")
to_check = cached(type(result).labels_to_check, result, now.domains)
widgets.table(to_check, "labels_to_check", column_config={"doubt": doubt}, height=248)
widgets.notes([*result.notes, "Rows count from 0, through all sources."])

"""Does it help?"""

from functools import partial

import streamlit as st

from pages.compare_parts import settings, views
from pages.server.cache import cached
from pages.ui import address, needs, paper_cell, source_choice, widgets
from pages.ui.analysis import analysis, request, results
from pages.ui.data import current
from pages.ui.text import duration, plain
from tfs_core.evaluation import Comparison, compare, method_title
from tfs_core.plots import comparison as plots

NAME = "comparison"


def run_in_full() -> None:
    for key, value in settings.FULL.items():
        address.put(key, value)
    request(NAME)


def so_far(result: Comparison) -> None:
    widgets.chart(cached(plots.gains, result), "compare_live")


answer = widgets.title("Does it help?")
now = current()
needs.labels(answer, now.domains, "A comparison")
paper_cell.opened("conformal", now)
chosen = settings.draw(now)
if len(chosen["methods"]) == 1:
    answer("Choose at least one method to set against the target alone.")
    st.stop()
source_choice.offer_fair_test(now.domains)
with st.spinner("Timing the methods"):
    seconds = settings.seconds(now, chosen)
run = analysis(
    NAME,
    # A stopped run carries on. Its folds are reused only where data and settings are the same.
    partial(compare, resume=results(now.domains).get(NAME)),
    now.domains,
    chosen,
    label="comparison",
    seconds=seconds,
    live=so_far,
    cheaper=settings.cheaper(now, chosen),
)
if run is None:
    answer("Each method learns without some target rows, and is then tested on them.")
    st.stop()
result = run.result
answer(result.summary)
for label in settings.proposed_labels():
    if result.finished and label in result.table.index and label != result.headline:
        answer(result.in_words(label))
if result.has_verdict:
    answer(lambda: views.way_to_predict(result))

widgets.chart(cached(plots.gains, result), "compare_gains")
with st.container(horizontal=True, vertical_alignment="center"):
    used = result.settings
    plan = f"{used['repeats']}×{used['folds']} cross-validation"
    if run.domains.time is not None:
        plan = "cross-validation in the order of time, where the labels allow"
    st.caption(
        f"Lines are 95% intervals, from {plan}; auto and the baseline are as on the Relevance "
        "page. A method helps only if its whole line lies right of zero, and it beats a placebo."
        if result.finished
        else plain(f"{result.shortfall} These gains are from that part of the {plan} alone."),
        width="stretch",
    )
    if chosen["repeats"] < settings.FULL["repeats"]:
        scale = 100 / (chosen["folds"] * chosen["repeats"])
        st.button(
            f"Run the full 10×10 (about {duration(seconds * scale)})",
            key="full",
            icon=":material/play_arrow:",
            help="Ten deals of the folds take the luck of one deal out of the estimate.",
            on_click=run_in_full,
        )
    else:
        st.button("Back to quick", key="quick", on_click=address.put, args=("repeats", 1))
for label, note in result.table.loc[result.table["verdict"] == "failed", "note"].items():
    st.warning(plain(f"{method_title(str(label))} failed: {note}"), icon=":material/warning:")
if result.source_shares:
    widgets.section("Which sources were picked")
    widgets.chart(cached(plots.sources_picked, result), "compare_sources")

widgets.section("Behind the verdict")
views.behind(now, run)
widgets.section("All figures")
views.table(result)
widgets.notes(result.notes)
widgets.pin(
    NAME, run, lambda one, side: widgets.chart(cached(plots.gains, one.result), f"gains_{side}")
)

"""Which features carry over? The swarm's search, its replay and its held-out test."""

import streamlit as st

from pages.server.cache import cached
from pages.server.runs import Run
from pages.swarm_parts import views
from pages.swarm_parts.settings import ask_options
from pages.ui import controls, held_out, needs, paper_cell, widgets
from pages.ui.analysis import analysis
from pages.ui.data import current
from tfs_core.plots import swarm as plots
from tfs_core.swarm import SwarmResult, run_swarm

VIEWS = {
    "search": "Convergence",
    "replay": "Replay",
    "shift": "Against shift",
    "survey": "Side by side",
}


def draw_live(snapshot: SwarmResult) -> None:
    st.caption(snapshot.summary)
    widgets.chart(cached(plots.convergence, snapshot), "live_convergence")


def draw_pinned(run: Run[SwarmResult], side: str) -> None:
    views.subset(run.result.features, run.domains)
    widgets.chart(cached(plots.convergence, run.result), f"swarm_{side}")


@widgets.fragment
def page() -> None:
    answer = widgets.title("Which features carry over?")
    now = current()
    if now.domains.label is None:
        needs.labels(answer, now.domains, "The swarm")
    cell = paper_cell.opened("swarm", now)
    if cell is not None and cell["method"] == paper_cell.ALL_FEATURES:
        answer("This is the baseline, with no search: every feature is kept.")
        views.all_features(now.domains, now.seed)
        return
    options, classifier = ask_options(now)
    if "weights" in options and not any(options["weights"][:3]):
        answer("Which should count: the source, the target or the MMD? Give one a weight above 0.")
        return
    run = analysis(
        "swarm",
        run_swarm,
        now.domains,
        options | {"seed": now.seed},
        label="swarm search",
        live=draw_live,
    )
    if run is None:
        return

    answer(run.result.summary)
    view = controls.choice("View", "view", VIEWS, style="tabs")
    if view == "search":
        views.convergence(run.result)
    elif view == "replay":
        views.replay(run)
    elif view == "shift":
        views.against_shift(run)
    else:
        views.side_by_side(now.domains, options, now.seed)
    if view != "replay":
        views.subset(run.result.features, run.domains)
    beside = st.container()
    widgets.notes(run.result.notes)
    widgets.pin("swarm", run, draw_pinned)

    views.papers_test(now.domains, options, now.seed)
    views.feature_table(run)
    if classifier is not None and run.result.finished and not run.stale:
        with beside:  # Last, so that nothing else waits for it.
            held_out.beside_the_answer(now, "swarm", classifier, options, run.result.seconds)


page()

"""Which source rows conform to the target?"""

from typing import Any

import numpy as np
import streamlit as st

from pages.pass_parts import pictures, source_rows
from pages.server.cache import cached
from pages.ui import animated, controls, cut_rule, findings, held_out, learner, needs, widgets
from pages.ui.analysis import analysis, revise
from pages.ui.data import current, truth_of
from pages.ui.recovery import recovery
from pages.ui.text import plain
from tfs_core.conformal import (
    DROPPED,
    RESAMPLES,
    THRESHOLD,
    Selection,
    Sweep,
    select_source,
    sweep_cut,
    with_rule,
)
from tfs_core.domains import Domains
from tfs_core.plots import conformal as plots
from tfs_core.shift import project

STEADINESS = (
    "The cut was made again with random halves of the target's labelled rows. The green band on "
    "the curve is the share of those that keep a row: the more slowly it falls, the more the cut "
    "is luck. More target labels steady it."
)


def swept(scored: Selection, stops: list[float], **rule: Any) -> tuple[Sweep, list[str]]:
    sweep = sweep_cut(scored, stops, **rule)
    return sweep, sweep.summaries()


def cut_at(domains: Domains, sweep: Sweep, threshold: float) -> Selection:
    return with_rule(domains, sweep.at(threshold))


@widgets.fragment
def page() -> None:
    answer = widgets.title("Which source rows conform to the target?")
    now = current()
    needs.labels(answer, now.domains, "The PASS cut")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        threshold = animated.slider(
            "Threshold", "threshold", animated.HUNDREDTHS, THRESHOLD, between=True, format="{:.2f}"
        )
        classifier = learner.choose(now.domains)
        rule = {"per_class": cut_rule.per_class()}
        with st.popover("Advanced", icon=":material/tune:", type="tertiary"):
            rule |= cut_rule.offset() | cut_rule.fine_points()
            about = "Measure how steady the cut is even on large data, where that takes longer."
            resample = controls.toggle("Always resample the target", "resample", help=about)

    # Only the scoring is long work. The cut follows the controls without refitting.
    scoring = {"classifier": classifier, "features": None, "seed": now.seed}
    if resample:
        scoring["resamples"] = RESAMPLES
    run = analysis("pass", select_source, now.domains, scoring, label="scoring")
    if run is None:
        return
    domains, stops = run.domains, sorted({*animated.HUNDREDTHS, threshold})
    sweep, summaries = cached(swept, run.unrevised or run.result, stops, **rule)
    selection = cached(cut_at, domains, sweep, threshold)
    run = revise("pass", run, selection)
    answer(lambda: animated.text("threshold", stops, summaries, threshold))

    row, lassoed = pictures.picked(domains)
    truth = truth_of(domains)
    wrong = np.flatnonzero(~truth.conforming) if truth else np.arange(0)
    ringed = lassoed if len(lassoed) or row is None else np.array([row])
    pictures.linked(domains, sweep, selection, ringed, wrong)

    is_dropped = (selection.rows["status"] == DROPPED).to_numpy()
    with st.container(horizontal=True, vertical_alignment="center", key="pass_picked"):
        if len(ringed):
            dropped = is_dropped[ringed].sum()
            st.markdown(f"**{len(ringed):,} picked**, {dropped:,} dropped.", width="content")
            st.button("Clear", key="pass_clear", type="tertiary", on_click=pictures.clear)
        else:
            st.caption(
                "Lasso rows in either picture to find them in the other. Click one to see why."
            )
        st.space("stretch")
        source_rows.download_kept(domains, selection)
    above, beside = st.container(), st.container()

    widgets.section("What sets the dropped rows apart?")
    if is_dropped.any():
        rule_found = (
            selection.dropped_rule or "No simple rule finds a group that is mostly dropped."
        )
        st.markdown(plain(f"{rule_found} {selection.reasons}"))
    else:
        st.markdown("No row was dropped.")
    if selection.steadiness:
        st.markdown(selection.steadiness, help=STEADINESS)
    recovery(np.flatnonzero(is_dropped), wrong, "dropped", "row", "given a wrong label")
    pictures.shares(domains, sweep)

    conflicts = st.container()

    widgets.section("The rows picked" if len(lassoed) else "Every source row")
    source_rows.row_table(domains, selection, lassoed)
    if row is not None:
        # Beside whatever it was picked in.
        with st.container() if st.session_state.get("_pass_ticked") else above:
            source_rows.explain_row(domains, selection, row)
    widgets.notes(
        [*selection.notes, *cached(project, domains, seed=selection.settings["seed"]).notes]
    )
    widgets.pin(
        "pass",
        run,
        lambda side, name: widgets.chart(cached(plots.kept_by, side.result), f"pass_{name}"),
    )
    with beside:  # Last, so that nothing else waits for it.
        options = rule | {"threshold": threshold}
        held_out.beside_the_answer(now, "pass", classifier, options, selection.seconds / 10)
    with conflicts:
        findings.beside_finding(now, selection.kept)


page()

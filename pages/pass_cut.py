"""Which source rows conform to the target?"""

import numpy as np
import streamlit as st

from pages.server.cache import cached
from pages.ui import cut_rule, widgets
from pages.ui.analysis import analysis, revise
from pages.ui.data import current, truth_of
from pages.ui.picking import allow_click_in_lasso, just_picked
from pages.ui.recovery import recovery
from pages.ui.source_rows import explain_row, row_table
from pages.ui.text import plain
from tfs_core.conformal import DROPPED, describe_dropped, recut, seconds_per_subset, select_source
from tfs_core.plots import conformal as plots
from tfs_core.shift import project

answer = widgets.title("Which source rows conform to the target?")
now = current()
with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
    rule = {"threshold": cut_rule.threshold(), "per_class": cut_rule.per_class()}
    with st.popover("Advanced", icon=":material/tune:", type="tertiary"):
        rule |= cut_rule.fine_points()
    widgets.does_it_help("pass", rule)

# Only the scoring is long work. The cut follows the controls without refitting.
scoring = {"classifier": now.classifier, "features": None, "seed": now.seed}
seconds = cached(seconds_per_subset, now.domains, now.classifier, len(now.domains.features)) / 2
run = analysis("pass", select_source, now.domains, scoring, label="scoring", seconds=seconds)
if run is None:
    st.stop()
domains, selection = run.domains, run.result
if selection.settings != selection.settings | rule:
    selection = recut(selection, **rule)
    run = revise("pass", run, selection)
answer(selection.summary)

picks = st.session_state.setdefault("_pass_picks", {})
if fresh := just_picked("pass_curves", "pass_projection"):
    picks.clear()
    picks[domains.digest] = sorted(set(fresh))
picked = picks.get(domains.digest, [])

truth = truth_of(domains)
wrong = np.flatnonzero(~truth.conforming).tolist() if truth else []
projection = cached(project, domains, seed=now.seed)
left, right = st.columns(2, gap="medium")
with left:
    figure = plots.p_curves(selection, picked, wrong=wrong)
    widgets.chart(figure, "pass_curves", select=["points", "lasso"])
with right:
    figure = plots.cut_in_projection(selection, projection, picked)
    widgets.chart(figure, "pass_projection", select=["points", "lasso"])

with st.container(horizontal=True, vertical_alignment="center", key="pass_picked"):
    if picked:
        dropped = (selection.rows["status"].iloc[picked] == DROPPED).sum()
        st.markdown(f"**{len(picked):,} picked**, {dropped:,} dropped.", width="content")
        st.button("Clear", key="pass_clear", type="tertiary", on_click=picks.clear)
    else:
        st.caption("Lasso rows in either picture to find them in the other. Click one to see why.")
if len(picked) == 1:
    explain_row(domains, selection, picked[0])

found = cached(describe_dropped, domains, selection)
widgets.section("What sets the dropped rows apart?")
if len(selection.kept) == len(selection.tie_order):
    st.markdown("No row was dropped.")
else:
    st.markdown(plain(found.sentence) if found else "No simple rule does.")
dropped_rows = np.flatnonzero(selection.rows["status"] == DROPPED)
recovery(dropped_rows, wrong, "dropped", "rows got a wrong label")
left, right = st.columns(2, gap="medium")
with left:
    widgets.chart(plots.kept_by(selection), "pass_classes")
    if len(domains.source_names) > 1:
        widgets.chart(plots.kept_by(selection, "source"), "pass_sources")
with right:
    widgets.chart(plots.score_histograms(selection), "pass_scores")

widgets.section("The rows picked" if picked else "Every source row")
row_table(domains, selection, picked)
widgets.notes([*selection.notes, *projection.notes])
widgets.pin(
    "pass", run, lambda side, name: widgets.chart(plots.kept_by(side.result), f"pass_{name}")
)
allow_click_in_lasso()

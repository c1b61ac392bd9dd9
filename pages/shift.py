"""Where do source and target differ?"""

from typing import Any

import streamlit as st
from streamlit.column_config import NumberColumn

from pages.server.cache import cached
from pages.ui import address, controls, navigation, widgets
from pages.ui.analysis import analysis, results
from pages.ui.data import current, truth_of
from pages.ui.glossary import HELP
from pages.ui.picking import just_picked
from pages.ui.recovery import recovery
from tfs_core.plots import shift as plots
from tfs_core.shift import NO_SHIFT, feature_shift
from tfs_core.wording import listing

COLUMNS: dict[str, Any] = {
    "feature": "Feature",
    "shift": "Shift",
    "mmd2": NumberColumn("MMD²", format="%.3f", help=HELP["mmd"]),
    "p": NumberColumn("p", format="%.3g"),
    "q": NumberColumn("q", format="%.3g", help=HELP["q"]),
    "class_mmd2": NumberColumn("MMD² in a class", format="%.3f"),
    "class_q": NumberColumn("q in a class", format="%.3g"),
    "usefulness": NumberColumn("Use for the label", format="%.3f"),
    "missing_source": NumberColumn("Missing in source", format="percent"),
    "missing_target": NumberColumn("Missing in target", format="percent"),
    "missing_q": NumberColumn("q of the gaps", format="%.3g"),
}

answer = widgets.title("Where do they differ?")
now = current()
run = analysis("shift", feature_shift, now.domains, {"seed": now.seed}, label="test")
if run is None:
    st.stop()
shift, domains = run.result, run.domains
answer(shift.summary)

truth = truth_of(domains)
planted = sorted({*truth.shifted, *truth.mirrored}) if truth else []
ranked = cached(plots.by_size, shift)
if clicked := just_picked("shift_bars"):
    address.put("feature", shift.table["feature"][clicked[0]])
left, right = st.columns(2, gap="medium")
with left:
    widgets.chart(cached(plots.mmd_bars, shift, planted), "shift_bars", select=["points"])
    top = f"The top {plots.MOST_BARS} of {len(ranked):,}. " if len(ranked) > plots.MOST_BARS else ""
    star = " ★ marks a planted change." * bool(planted)
    st.caption(f"{top}Click a bar to see that feature.{star}", help=f"{HELP['mmd']}\n\n{HELP['q']}")
with right:
    feature = controls.choice(
        "Feature (type to search)", "feature", ranked["feature"].tolist(), linked=bool(now.task)
    )
    widgets.chart(cached(plots.distributions, domains, feature), "shift_distributions")

with st.container(horizontal=True):
    for name, p, explanation in (
        ("All features together", shift.joint_p, "Also sees changes in how features go together."),
        ("Class balance", shift.balance_p, "Whether the classes are equally common in both."),
    ):
        if p > 0:
            found = "differ" if p < 0.05 else "no difference found"
            st.metric(name, f"p = {p:.3f}", delta_description=found, help=explanation, border=True)
flagged = shift.table["feature"][shift.table["shift"] != NO_SHIFT]
recovery(flagged, planted, "flagged", f"features were changed ({listing(planted)})")

if shift.table["usefulness"].notna().any():
    widgets.section(
        "Does the shift matter?",
        "Features at the top left are useful and alike in both domains: they carry over. Those at "
        "the top right are useful but shifted: they can mislead."
        if len(flagged)
        else "No feature was found to differ, so how far right one lies may be chance. The higher "
        "it lies, the more it tells of the target's label.",
    )
    done = results(domains)
    chosen: dict[str, list[str]] = {
        name: done[name].features for name in ("wrapper", "swarm") if name in done
    }
    widgets.chart(cached(plots.feature_map, shift, chosen), "shift_map")
    with st.container(horizontal=True):
        for name in sorted({"wrapper", "swarm"} - set(chosen)):
            navigation.link(name, f"Run the {name} to mark its choice here")

widgets.section("Every feature")
filled = ranked.drop(columns=["size", "flag"]).dropna(axis=1, how="all")
order = [name for name in COLUMNS if name in filled]
widgets.table(filled, "shift", shift, column_order=order, column_config=COLUMNS)
widgets.notes(shift.notes)

"""Where do source and target differ?"""

from typing import Any

import streamlit as st
from streamlit.column_config import NumberColumn

from pages.server.cache import cached, derived
from pages.ui import address, controls, navigation, widgets
from pages.ui.analysis import analysis, results, revise, stale_results
from pages.ui.data import current, truth_of
from pages.ui.glossary import HELP
from pages.ui.picking import just_picked
from pages.ui.recovery import recovery
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.export import csv_bytes
from tfs_core.plots import shift as plots
from tfs_core.shift import NO_SHIFT, Shift, measure_features, project, with_overlap
from tfs_core.wording import counted, listing

COLUMNS: dict[str, Any] = {
    "feature": "Feature",
    "size": NumberColumn("Size", format="%.2f", help=HELP["size"]),
    "magnitude": "In a word",
    "direction": "The target is",
    "change": "What changed",
    "reliance": NumberColumn("Reliance", format="%.2f", help=HELP["reliance"]),
    "shift": "Shift",
    "class_size": NumberColumn("Size in a class", format="%.2f"),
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


@widgets.fragment
def bars_and_feature(shift: Shift, domains: Domains, planted: list[str]) -> None:
    ranked = derived(shift, "ranked")
    if clicked := just_picked("shift_bars"):
        address.put("feature", shift.table["feature"][clicked[0]])
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(cached(plots.size_bars, shift, planted), "shift_bars", clickable=True)
        top = f"The top {plots.MOST_BARS} of {len(ranked):,}. " * (len(ranked) > plots.MOST_BARS)
        star = " ★ marks a planted change." * bool(planted)
        hint = f"{top}Click a bar to see that feature. The grey strip is negligible.{star}"
        st.caption(hint, help=f"{HELP['size']}\n\n{HELP['q']}")
    with right:
        names, linked = ranked["feature"].tolist(), bool(current().task)
        feature = controls.choice("Feature (type to search)", "feature", names, linked=linked)
        widgets.chart(cached(plots.distributions, domains, feature), "shift_distributions")
        if (own := ranked[ranked["feature"] == feature].iloc[0])["change"]:
            weight = "no clear difference" if own["shift"] == NO_SHIFT else own["magnitude"]
            st.markdown(f"**{weight.capitalize()}:** {plain(own['change'])}.")


answer = widgets.title("Where do they differ?")
now = current()
settings = {"seed": now.seed}
run = analysis("shift", measure_features, now.domains, settings, label="test")
if run is None:
    st.stop()
shift, domains = run.result, run.domains
answer(summary := derived(shift, "summary"))

truth = truth_of(domains)
planted = sorted({*truth.shifted, *truth.mirrored}) if truth else []
ranked = derived(shift, "ranked")
bars_and_feature(shift, domains, planted)

with st.container(horizontal=True):
    for name, q, explanation in (
        ("All features together", shift.joint_q, "Also sees changes in how features go together."),
        ("The label itself", shift.balance_q, "Whether its values are distributed alike in both.")
        if shift.label_shift
        else ("Class balance", shift.balance_q, "Whether the classes are equally common in both."),
    ):
        if q > 0:
            found = "A difference" if q < 0.05 else "No clear difference"
            st.metric(name, found, delta_description=f"q = {q:.3f}", help=explanation, border=True)
if shift.label_summary not in summary:
    st.caption(plain(shift.label_summary))
flagged = shift.table["feature"][shift.table["shift"] != NO_SHIFT]
recovery(flagged, planted, "flagged", "feature", f"changed ({listing(planted)})")

if axes := plots.map_axes(shift):
    widgets.section("Does the shift matter?", help=HELP["reliance"])
    if reliance := derived(shift, "reliance_summary"):
        st.markdown(plain(reliance))
    up = controls.choice("Against", "against", axes, style="buttons")
    high = "the model leans on them" if up == "reliance" else "they tell of the target's label"
    st.caption(
        f"Features at the top matter: {high}. At the left they are alike in both domains and carry "
        "over. At the right they have shifted and can mislead."
        if len(flagged)
        else "No feature was found to differ, so how far right one lies may be chance. Those at "
        f"the top matter: {high}."
    )
    stale = stale_results(domains)
    done = {name: r for name, r in results(domains).items() if r.finished and name not in stale}
    chosen: dict[str, list[str]] = {
        name: done[name].features for name in ("wrapper", "swarm") if name in done
    }
    widgets.chart(cached(plots.feature_map, shift, chosen, up), "shift_map")
    with st.container(horizontal=True):
        for name in sorted({"wrapper", "swarm"} - set(chosen)) if "usefulness" in axes else ():
            navigation.link(name, f"Run the {name} to mark its choice here")

# Only now, so that the answer and the first pictures do not wait for it.
shift = revise("shift", run, cached(with_overlap, domains, run.unrevised or shift)).result
if shift.overlap_summary:
    widgets.section("Does the source cover the target?", help=HELP["relatives"])
    st.markdown(plain(shift.overlap_summary))
    plane = cached(project, domains, max_rows=2000, seed=shift.settings["seed"])
    widgets.chart(cached(plots.overlap_figure, shift, plane), "shift_overlap")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(shift.uncovered):
            widgets.download(
                f"Download the {counted(len(shift.uncovered), 'row')} without relatives",
                lambda: csv_bytes(domains.given_target.iloc[shift.uncovered]),
                "uncovered_rows.csv",
                type="tertiary",
            )
        hidden = "A row may lie apart in a direction that they hide."
        st.caption(" ".join([plane.summary, hidden, *plane.notes]))

widgets.section("Every feature")
filled = ranked.dropna(axis=1, how="all")
order = [name for name in COLUMNS if name in filled]
columns, noun = dict(COLUMNS), domains.outcome.stratum_noun
for name, title in (("class_size", "Size"), ("class_mmd2", "MMD²"), ("class_q", "q")):
    columns[name] = columns[name] | {"label": f"{title} in a {noun}"}
widgets.table(filled, "shift", shift, column_order=order, column_config=columns)
if len(shift.by_class):
    with st.expander(f"Within each {noun}", type="compact"):
        within = shift.by_class.sort_values("size", ascending=False)
        order = [name for name in ("label", *COLUMNS) if name in within]
        config = COLUMNS | {"label": noun.capitalize()}
        widgets.table(within, "shift_by_class", shift, column_order=order, column_config=config)
widgets.notes(shift.notes)

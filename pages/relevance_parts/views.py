"""The figures, pictures and tables behind the answer."""

import streamlit as st
from plotly.graph_objects import Figure
from streamlit.column_config import NumberColumn

from pages.server.cache import cached
from pages.server.runs import Run
from pages.ui import controls, findings, source_choice, widgets
from pages.ui.analysis import AUTO_SECONDS, analysis
from pages.ui.data import Current
from pages.ui.glossary import HELP
from pages.ui.text import plain
from tfs_core.borrowing import FEWEST_TO_POOL, Relevance
from tfs_core.catalogue import SAMPLES
from tfs_core.evaluation import LabelCurve, gain_by_labels
from tfs_core.plots import comparison, conflicts
from tfs_core.plots import relevance as plots

_CURVE_DRAWS = 8
_INTERVAL = {
    "low": NumberColumn("95% from", format="%.2f"),
    "high": NumberColumn("to", format="%.2f"),
}


def figures(result: Relevance) -> None:
    row = result.together
    gain = f"{row['gain']:+.3f} {result.score_name}"
    worth = "probably do as much" if result.labels_worth >= 1 else "not measured on folds"
    if result.verdict != "helps":
        worth = "no gain is proven"
    with st.container(horizontal=True):
        for label, value, detail, term in (
            ("Relation", result.relation, f"relatedness {row['relatedness']:.2f}", "relatedness"),
            ("Borrowing", result.verdict, gain, "borrowing"),
            ("Worth in target labels", result.worth_in_words, worth, "labels_worth"),
        ):
            st.metric(
                label, value.capitalize(), delta_description=detail, help=HELP[term], border=True
            )


def sources(result: Relevance) -> None:
    widgets.section("Which sources resemble the target?")
    views = {"glance": "At a glance", "placebos": "Against their placebos"}
    if controls.choice("View", "sources_view", views, style="tabs") == "glance":
        widgets.chart(cached(_at_a_glance, result), source_choice.CHART, clickable=True)
        pooled = len(result.table) >= FEWEST_TO_POOL
        st.caption(
            "The closest rule comes first. Distant features do no harm where the rule is the same."
            + (" A small source is drawn towards what the others show." if pooled else "")
        )
    else:
        widgets.chart(cached(plots.sources, result), source_choice.CHART, clickable=True)
        st.caption("A source that is related on its own lies well to the right of its placebos.")


def _at_a_glance(result: Relevance) -> Figure:
    return plots.at_a_glance(result.table)


def over_time(now: Current) -> None:
    widgets.section("How far back is worth using?")
    if (run := findings.search(now)) is not None and len(run.result.along) > 1:
        widgets.chart(cached(conflicts.along, run.result), "relevance_time")
        st.caption(
            plain(
                f"{run.result.past} Each mark says how closely a stretch of the source follows the "
                "rule that auto borrows. The band is what the target's own labels allow."
            )
        )


def placebo(result: Relevance) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.section("Would a placebo do as well?", help=HELP["placebo"])
        widgets.chart(cached(plots.placebo, result), "relevance_placebo")
        st.caption(
            "Each dot stands for a hundredth of the tries with shuffled labels. A source inside "
            "the heap has shown nothing."
        )
    with right:
        widgets.section("What the source makes of your rows")
        widgets.chart(cached(plots.scores, result), "relevance_scores")
        st.caption("A model of the source alone scores each labelled target row.")


def effects_and_curve(now: Current, run: Run[Relevance]) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.section("Which effects carry over?")
        widgets.chart(cached(plots.effects, run.result), "relevance_effects")
        st.caption("An effect differs only if the labels can tell it from the source's.")
    with right:
        widgets.section("With the source, and without")
        if not run.stale:
            with widgets.guard():
                _curve(now)


def _curve(now: Current) -> None:
    def draw(curve: LabelCurve, key: str = "relevance_curve_live") -> None:
        if not curve.table.empty:
            widgets.chart(cached(comparison.score_by_size, curve), key)

    # At least half of the rows test each point, which would otherwise be mostly noise.
    sizes = sorted({max(4, min(len(now.domains.problem.target), 800) // n) for n in (8, 4, 2)})
    settings = {"method": "auto", "seed": now.seed, "draws": _CURVE_DRAWS, "sizes": sizes}
    # A sample's curve is made once for all visitors, so it never waits for Run.
    seconds = AUTO_SECONDS if now.task in SAMPLES else None
    run = analysis(
        "auto_curve",
        gain_by_labels,
        now.domains,
        settings,
        label="curve",
        seconds=seconds,
        live=draw,
    )
    if run is not None:
        draw(run.result, "relevance_curve")
        st.caption(
            plain(f"Auto learns from some labels, and the rest test it. {run.result.summary}")
        )


def tables(result: Relevance) -> None:
    widgets.section("All figures")
    views = {"sources": "Sources", "features": "Features"}
    if controls.choice("Table", "table", views, style="tabs") == "sources":
        frame, key = result.table.reset_index(), "relevance"
        columns = {
            "source": "Source",
            "relation": "Relation",
            "relatedness": NumberColumn("Relatedness", format="%.2f", help=HELP["relatedness"]),
            **_INTERVAL,
            "q": NumberColumn("q", format="%.3f", help=HELP["q"]),
            "verdict": "Borrowing",
            "gain": NumberColumn(f"Gain in {result.score_name}", format="%+.3f"),
            "worth_low": NumberColumn("Labels, at least", format="%d", help=HELP["labels_worth"]),
            "rows": "Rows",
            "mmd2": NumberColumn("Features' MMD²", format="%.3f"),
        }
    else:
        frame, key = result.features.reset_index(), "effects"
        columns = {
            "feature": "Feature",
            "effect": "Effect",
            "contrast": "Positive means",
            "source": NumberColumn("In the source", format="%+.2f"),
            "target": NumberColumn("In the target", format="%+.2f"),
            **_INTERVAL,
            "q": NumberColumn("q of the difference", format="%.3f", help=HELP["q"]),
        }
    widgets.table(
        frame, key, result, column_config=columns, column_order=list(columns), placeholder=""
    )

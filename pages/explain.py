"""What did the model learn, and from whom?"""

from typing import Any

import streamlit as st
from streamlit.column_config import NumberColumn, ProgressColumn, TextColumn

from pages.predict_parts import later_file
from pages.server.cache import cached, derived
from pages.ui import address, controls, navigation, widgets
from pages.ui.analysis import analysis
from pages.ui.data import current
from pages.ui.picking import just_picked
from pages.ui.text import plain
from tfs_core.domains import Domains, check_domains
from tfs_core.export import csv_bytes, result_tables
from tfs_core.plots import explanation as plots
from tfs_core.prediction import Explanation, explain
from tfs_core.problem import category_name

MOST_ROWS = 2_000
COLUMNS: dict[str, Any] = {
    "feature": "Feature",
    "importance": NumberColumn(
        "Importance", format="%.3g", help="How far it moves a target row's prediction, on average."
    ),
    "borrowed": ProgressColumn(
        "Borrowed", format="percent", min_value=0, max_value=1, step=0.01, color="orange"
    ),
    "origin": "Its effect is",
    "acts_with": TextColumn("Acts with", help="Its effect depends on this other feature's value."),
}


def one_row(d: Domains, e: Explanation) -> None:
    widgets.section(
        "Why this prediction?",
        "From a typical target row to this one, a feature at a time. The steps add up to what "
        "Predict gives it with auto.",
    )
    totals = e.base + e.reasons.sum(axis=1)
    ordered = totals.sort_values(ascending=False, kind="stable")
    offered = ordered.iloc[:: 1 + len(ordered) // MOST_ROWS]
    names = {row: f"Row {row}: {plots.total_text(e, total)}" for row, total in offered.items()}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        with st.container(width=280):
            about = "Rows count from 0, as on Predict. The download has every row."
            row = controls.choice("Row, highest first", "row", names, help=about, linked=False)
        later_file.draw(d, "Explain")
        make = result_tables(d, e)["reasons"]
        widgets.download(
            "Every row's reasons", lambda: csv_bytes(make()), "reasons.csv", type="tertiary"
        )
    widgets.chart(cached(plots.reasons, e, row), "explain_reasons")


answer = widgets.title("What did the model learn, and from whom?")
now = current()
check_domains(now.domains)
later = later_file.kept()
widgets.refusal("later")
settings: dict[str, Any] = {"seed": now.seed}
if len(classes := [category_name(name) for name in now.domains.classes]) > 2:
    with st.container(width=220):
        settings["of_class"] = controls.choice(
            "Class, against the rest", "of_class", classes, classes[-1], linked=bool(now.task)
        )


def work(domains: Domains, file: str = "", **settings: Any) -> Explanation:
    """`file` is the digest, which tells one later file's run from another's."""
    return explain(domains, later and later.table, **settings)


run = analysis(
    "explanation",
    explain if later is None else work,
    now.domains,
    settings if later is None else settings | {"file": later.digest},
    label="explanation",
    private=later is not None,
)
if run is None:
    if later is not None:
        later_file.draw(now.domains)
    st.stop()
e = run.result
answer(derived(e, "summary"))

features = e.table.index.tolist()
if clicked := just_picked("explain_importance"):
    address.put("feature", features[clicked[0]])
left, right = st.columns(2, gap="large")
with left:
    widgets.chart(cached(plots.importance, e), "explain_importance", clickable=True)
    top = f"The top {plots.MOST_BARS} of {len(features):,}. " if features[plots.MOST_BARS :] else ""
    st.caption(f"{top}Click a bar to see that feature's curve.")
    for finding in e.findings:
        st.markdown(plain(finding))
with right:
    picture = st.container()
    feature = controls.choice(
        "Feature (type to search)", "feature", features, linked=bool(now.task)
    )
    with picture:
        widgets.chart(cached(plots.curve, e, feature), "explain_curve")
        st.caption(
            "With the other features held still. The bands are the model's own uncertainty. It "
            "shows what goes with the label, not what causes it."
        )

one_row(run.domains, e)
widgets.section("Every feature")
widgets.table(e.overview()[0], "explanation", e, column_config=COLUMNS)
widgets.notes(e.notes)
navigation.link("export", "Hand these curves over as a scorecard")

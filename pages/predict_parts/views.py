"""The predictions, and how far they can be trusted."""

import streamlit as st

from pages.server.cache import cached
from pages.ui import controls, widgets
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.export import csv_bytes, result_tables
from tfs_core.methods import Prediction
from tfs_core.plots import prediction as plots
from tfs_core.problem import category_name

_SHOWN_ROWS = 1000
_MEANINGS = {
    "sensitivity": "Of the rows of this class, the share that reach the threshold.",
    "specificity": "Of the other rows, the share that stay under it.",
    "precision": "Of the rows that reach it, the share that are of this class.",
}


def trust(result: Prediction) -> float:
    """The reliability curve and the threshold, on held-out rows. Returns the threshold."""
    names = [category_name(name) for name in result.classes]
    label = names[-1]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if len(names) > 2:
            with st.container(width=140):
                label = controls.choice("Class", "positive", names, label, linked=False)
        with st.container(width=280 if len(names) == 2 else 220):
            threshold = controls.slider(
                f"Threshold for “{plain(label)}”",
                "threshold",
                0.0,
                1.0,
                0.5,
                0.01,
                help="Call a row this class from this probability on. Lower finds more of them, "
                "with more false alarms.",
            )
        for measure, row in result.at_threshold(threshold, label).iterrows():
            st.metric(
                str(measure).capitalize(),
                f"{row['value']:.0%}" if row["rows"] else "–",
                f"{row['low']:.0%} to {row['high']:.0%}" if row["rows"] else None,
                delta_color="off",
                delta_arrow="off",
                help=f"{_MEANINGS[str(measure)]} Below it is the 95% interval.",
                width="content",
            )
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(cached(plots.reliability, result, label), "reliability")
    with right:
        widgets.chart(plots.trade_off(result, threshold, label), "trade_off")
    st.caption(
        "Both come from labelled target rows that the model did not see. Probabilities follow the "
        "target's class balance, not the source's. A threshold tuned on these rows will do a "
        "little worse on new ones."
        + (" With several classes, the likeliest is predicted." if len(names) > 2 else "")
    )
    return threshold


def predictions(domains: Domains, result: Prediction) -> None:
    widgets.section("Predictions", "The download has your own columns beside these.")
    table = result.table
    shares = {
        name: st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f")
        for name in table.columns[2:]
    }
    st.dataframe(table.head(_SHOWN_ROWS), hide_index=True, column_config=shares, height=280)
    if len(table) > _SHOWN_ROWS:
        st.caption(f"Showing the first {_SHOWN_ROWS:,} of {len(table):,} rows.")
    make = result_tables(domains, result)["predictions"]
    widgets.download("Download predictions", lambda: csv_bytes(make()), "predictions.csv")

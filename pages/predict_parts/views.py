"""The predictions, and how far they can be trusted."""

from typing import Any, Literal

import pandas as pd
import streamlit as st
from streamlit.column_config import (
    CheckboxColumn,
    ListColumn,
    NumberColumn,
    ProgressColumn,
    TextColumn,
)

from pages.server.cache import cached
from pages.ui import animated, controls, navigation, widgets
from tfs_core.domains import Domains
from tfs_core.export import PROJECT_FILE, csv_bytes, result_tables
from tfs_core.plots import prediction as plots
from tfs_core.prediction import NumberPrediction, Predicted, Prediction
from tfs_core.problem import category_name

_SHOWN_ROWS = 1000
_MEANINGS = {
    "sensitivity": "Of the rows of this class, the share that reach the threshold.",
    "specificity": "Of the other rows, the share that stay under it.",
    "precision": "Of the rows that reach it, the share that are of this class.",
}


def ask_threshold(result: Prediction) -> float:
    """With what it does to the held-out rows."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(width=280):
            threshold = animated.slider(
                f"Threshold for “{category_name(result.classes[-1])}”",
                "threshold",
                animated.HUNDREDTHS,
                0.5,
                between=True,
                format="{:.2f}",
                help="Call a row this class from this probability on. Lower finds more of them, "
                "with more false alarms.",
            )
        for measure, row in result.at_threshold(threshold).iterrows() if result.is_checked else ():
            st.metric(
                str(measure).capitalize(),
                f"{row['value']:.0%}" if row["rows"] else "–",
                f"{row['low']:.0%} to {row['high']:.0%}" if row["rows"] else None,
                delta_color="off",
                delta_arrow="off",
                help=f"{_MEANINGS[str(measure)]} Below it is the 95% interval.",
                width="content",
            )
    return threshold


def trust(result: Predicted, covered: Predicted, threshold: float | None) -> None:
    """How the method did on labelled rows that it did not see.

    `result` is as it was fitted, and `covered` at the coverage asked, so that a slider redraws only
    its own figure.
    """
    left, right = st.columns(2, gap="medium")
    unseen = "Labelled target rows, each predicted by a model that did not see it."
    if isinstance(result, NumberPrediction):
        with left:
            widgets.chart(cached(plots.against_actual, result), "against_actual")
            st.caption(unseen)
    elif isinstance(result, Prediction) and len(result.classes) > 2:
        names = [category_name(name) for name in result.classes]
        with left:
            picture = st.container()
            label = controls.choice("Class", "positive", names, names[-1], linked=False)
            with picture:
                widgets.chart(cached(plots.reliability, result, label), "reliability")
            st.caption(
                f"{unseen} The likeliest class is predicted. For a threshold, name a positive "
                "class on Domains."
            )
    elif isinstance(result, Prediction) and threshold is not None:
        with left:
            widgets.chart(cached(plots.reliability, result), "reliability")
        with right:
            stops = sorted({*animated.HUNDREDTHS, threshold})
            about = "Sensitivity and specificity at each threshold"
            animated.figure("threshold", "trade_off", cached(_trade_off, result, stops), about)
        st.caption(
            f"{unseen} Probabilities follow the target's class balance, not the source's. A "
            "threshold tuned on these rows will do a little worse on new ones."
        )
        right = st.container()
    if covered.coverage is not None:
        with right:
            _held(covered)


def _trade_off(result: Prediction, stops: list[float]) -> str:
    return plots.trade_off_animation(result, stops).to_json()


def _held(result: Predicted) -> None:
    if cached(Predicted.held, result).empty:
        if not (result.shortage or result.unlike_labels):
            widgets.notes([f"The labels are too few to test how often the {result.region}s hold."])
        return
    widgets.chart(cached(plots.held, result), "held")
    st.caption(
        f"Each labelled row got its {result.region} from the others, so all together lie near the "
        "line by design. Look for a kind that falls short of it. The whiskers span 95%."
    )


def predictions(domains: Domains, result: Predicted) -> None:
    table, odd = result.table_with_ids, len(result.unfamiliar)
    order = " Unfamiliar rows come first here." * bool(odd)
    widgets.section("Predictions", f"The download has your own columns beside these.{order}")
    shown = table.sort_values("unfamiliar", ascending=False, kind="stable").head(_SHOWN_ROWS)
    if not odd:
        shown = shown.drop(columns=["unfamiliar_column", "unfamiliar_why"])
    if "set" in shown:
        shown["set"] = [list(map(category_name, names)) for names in shown["set"]]
    height: int | Literal["auto"] = "auto" if len(shown) < 8 else 280
    st.dataframe(shown, hide_index=True, column_config=_columns(result, shown), height=height)
    if len(table) > _SHOWN_ROWS:
        st.caption(f"Showing the first {_SHOWN_ROWS:,} of {len(table):,} rows.")
    make = result_tables(domains, result)["predictions"]
    widgets.download("Download predictions", lambda: csv_bytes(make()), "predictions.csv")


def _columns(result: Predicted, table: pd.DataFrame) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "unfamiliar": CheckboxColumn(help="No accuracy or coverage holds for this row."),
        "unfamiliar_column": "in column",
        "unfamiliar_why": TextColumn("why", width=280),
        "set": ListColumn(help="The classes that cannot be ruled out at this coverage."),
    }
    if isinstance(result, Prediction):
        share = ProgressColumn(min_value=0, max_value=1, format="%.2f")
        return columns | {f"p({category_name(name)})": share for name in result.classes}
    figure = NumberColumn(format="%,.0f" if table["predicted"].abs().median() >= 1e3 else "%.4g")
    return columns | dict.fromkeys(["predicted", "low", "high"], figure)


def hand_over() -> None:
    with st.expander("Hand this model over", icon=":material/share:", type="compact"):
        st.markdown(
            "A **scorecard**, made on Export, holds no training row and is nearly as good as auto. "
            "Or save the project there. This command then gives a colleague the same predictions "
            "as this page. **The file holds the training rows**, of both source and target: give "
            "it only to someone who may see them."
        )
        st.code(f"tfs predict --project {PROJECT_FILE} --rows new.csv --out predictions.csv", "sh")
        navigation.link("export")

"""What lies behind a verdict."""

import streamlit as st

from pages.compare_parts import settings
from pages.server.cache import cached
from pages.server.runs import Run
from pages.ui import controls, navigation, widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current
from pages.ui.glossary import HELP
from pages.ui.text import plain
from tfs_core.evaluation import Comparison, LabelCurve, gain_by_labels, method_title
from tfs_core.methods import METHODS
from tfs_core.plots import comparison as plots

_VIEWS = {"folds": "Folds", "roc": "ROC", "weights": "Blend's weights", "labels": "More labels?"}


def way_to_predict(result: Comparison) -> None:
    """With the headline method, if Predict offers it and it does no harm."""
    harmless = result.table.loc[result.headline, "verdict"] != "hurts"
    method = result.headline if harmless and result.headline in METHODS else "auto"
    navigation.link("predict", f"Predict with {method_title(method)}", method=method)


def behind(now: Current, run: Run[Comparison]) -> None:
    result = run.result
    lacking = {"roc": not run.domains.classes, "weights": result.weights.empty}
    views = {name: title for name, title in _VIEWS.items() if not lacking.get(name)}
    view = controls.choice("View", "view", views, style="tabs")
    if view == "folds":
        widgets.chart(cached(plots.folds, result), "compare_folds")
        st.caption(
            "A fold holds few rows and shares its training rows with the others, so these scatter "
            "widely and are no test. The intervals above rest on all rows together."
        )
    elif view == "roc":
        with st.container(width=620):
            widgets.chart(cached(plots.roc, result), "compare_roc")
        several = " Each class is set against the rest." if len(run.domains.classes) > 2 else ""
        st.caption(f"Held-out target rows; the legend gives each AUC.{several}")
    elif view == "labels":
        _label_curve(now, run)
    else:
        widgets.chart(cached(plots.weights, result), "compare_weights")
        st.caption(
            "The blend tries several ways to use the source, and trusts each as far as it works "
            "on the target's own rows. It also gains by averaging models, which is why its "
            "verdict needs a placebo."
        )


def table(result: Comparison) -> None:
    def number(title: str, format: str = "%.3f", help: str | None = None) -> object:
        return st.column_config.NumberColumn(title, format=format, help=help)

    columns = {
        "method": st.column_config.TextColumn("Method"),
        "verdict": st.column_config.TextColumn("Verdict", help=HELP["verdict"]),
        "auc": number("AUC", help=HELP["auc"]),
        "r2": number("R²", help="The share of the label's variance that is predicted."),
        "gain": number("Gain", "%+.3f", HELP["gain"]),
        "low": number("Low", "%+.3f", "The lower end of the gain's 95% interval."),
        "high": number("High", "%+.3f", "The upper end of the gain's 95% interval."),
        "placebo_gain": number(
            "Also with a placebo", "%+.3f", "What it gains with the source's labels shuffled, or 0."
        ),
        "source_gain": number("Source's part", "%+.3f", "The gain, less that with a placebo."),
        "p": number("p"),
        "p_holm": number("p (Holm)", help="Allows for all the methods: use it to name a winner."),
        "balanced_accuracy": number("Bal. accuracy", help="The mean share right of each class."),
        "average_precision": number("Avg. precision", help="Area under precision against recall."),
        "brier": number("Brier", help="The squared error of the probabilities. Lower is better."),
        "rmse": number("RMSE", "%.4g", "The root mean squared error, in the label's units."),
        "mae": number("MAE", "%.4g", "The mean absolute error, in the label's units."),
    }
    filled = {"method", *result.table.dropna(axis=1, how="all")}
    columns = {name: column for name, column in columns.items() if name in filled}
    if result.table["note"].any():
        columns["note"] = st.column_config.TextColumn("Note")
    frame = result.table.rename(index=method_title).reset_index()
    widgets.table(
        frame,
        "comparison",
        result,
        column_config=columns,
        column_order=list(columns),
        placeholder="",
    )


def _label_curve(now: Current, run: Run[Comparison]) -> None:
    if run.stale:
        st.caption("Run the comparison again first.")
        return
    used, headline = run.result.settings, run.result.headline
    method = settings.labelled(used["methods"])[headline]
    st.caption(
        plain(
            f"{method_title(headline)} learns from some of the target's labels"
            f"{' and from all sources' if used['best_sources'] else ''}, and is tested on the "
            "rest. Where the gain reaches zero, you no longer need the source."
        )
    )
    curve = analysis(
        "label_curve",
        gain_by_labels,
        now.domains,
        {"method": method, "classifier": used["classifier"], "seed": now.seed},
        label="curve",
        live=lambda so_far: _draw_curve(so_far, "live"),
    )
    if curve is not None:
        st.markdown(plain(curve.result.summary))
        _draw_curve(curve.result, "labels")
        widgets.notes(curve.result.notes)


def _draw_curve(curve: LabelCurve, key: str) -> None:
    if not curve.table.empty:
        left, right = st.columns(2, gap="medium")
        with left:
            widgets.chart(cached(plots.gain_by_size, curve), f"gain_by_{key}")
        with right:
            widgets.chart(cached(plots.score_by_size, curve), f"auc_by_{key}")

"""What lies behind a verdict."""

import streamlit as st

from pages.compare_parts import settings
from pages.server.cache import cached
from pages.server.runs import Run
from pages.ui import controls, widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current
from pages.ui.glossary import HELP
from pages.ui.text import plain
from tfs_core.evaluation import Comparison, LabelCurve, gain_by_labels, method_title
from tfs_core.plots import comparison as plots

_VIEWS = {"folds": "Folds", "roc": "ROC", "weights": "Blend's weights", "labels": "More labels?"}
_CURVE_FITS = 50


def behind(now: Current, run: Run[Comparison]) -> None:
    result = run.result
    view = controls.choice("View", "view", _VIEWS, style="tabs")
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
    elif result.weights.empty:
        st.caption("Add the blend to the methods to see its weights.")
    else:
        widgets.chart(cached(plots.weights, result), "compare_weights")
        st.caption(
            "The blend tries several ways to use the source, and trusts each as far as it works "
            "on the target's own rows. It also gains by averaging models: Pooled and PASS show "
            "whether the source's labels themselves help."
        )


def table(result: Comparison) -> None:
    def number(title: str, format: str = "%.3f", help: str | None = None) -> object:
        return st.column_config.NumberColumn(title, format=format, help=help)

    columns = {
        "method": st.column_config.TextColumn("Method"),
        "verdict": st.column_config.TextColumn("Verdict", help=HELP["verdict"]),
        "auc": number("AUC", help=HELP["auc"]),
        "gain": number("Gain", "%+.3f", HELP["gain"]),
        "low": number("Low", "%+.3f", "The lower end of the gain's 95% interval."),
        "high": number("High", "%+.3f", "The upper end of the gain's 95% interval."),
        "p": number("p"),
        "p_holm": number("p (Holm)", help="Allows for all the methods: use it to name a winner."),
        "balanced_accuracy": number("Bal. accuracy", help="The mean share right of each class."),
        "average_precision": number("Avg. precision", help="Area under precision against recall."),
        "brier": number("Brier", help="The squared error of the probabilities. Lower is better."),
    }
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
    per_fit = settings.seconds_by_method(now, used)[headline] / (used["folds"] * used["repeats"])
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
        {"method": method, "classifier": now.classifier, "seed": now.seed},
        label="curve",
        seconds=_CURVE_FITS * per_fit,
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
            widgets.chart(plots.gain_by_size(curve), f"gain_by_{key}")
        with right:
            widgets.chart(plots.auc_by_size(curve), f"auc_by_{key}")

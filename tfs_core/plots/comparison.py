"""Whether transfer helps: gains with their intervals, and what lies behind them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.evaluation.comparison import Comparison
from tfs_core.evaluation.label_curve import LabelCurve
from tfs_core.evaluation.titles import BASELINE, method_title, score_of
from tfs_core.plots import theme
from tfs_core.plots.intervals import gain_intervals, row_figure

_DASHES = ("solid", "6px,2px", "8px,2px,2px,2px", "3px,2px")
_SIDES = {1: ("Better", "helps"), 0: ("Equal", "unclear"), -1: ("Worse", "hurts")}
_MOST_CURVES = 6
_MOST_SHARES = 15


def figures(result: Comparison | LabelCurve) -> dict[str, go.Figure]:
    """For a report."""
    if isinstance(result, LabelCurve):
        return {"Gain by labels": gain_by_size(result), "Score by labels": score_by_size(result)}
    drawn = {} if result.roc.empty else {"ROC": roc(result)}
    if len(result.table) > 1:
        drawn = {"Gain over the baseline": gains(result), "Fold by fold": folds(result)} | drawn
    if not result.weights.empty:
        drawn["The blend's weights"] = weights(result)
    if result.source_shares:
        drawn["Sources picked"] = sources_picked(result)
    return drawn


def gains(result: Comparison) -> go.Figure:
    """The headline method first, and in bold."""
    table = result.table.loc[_methods(result)]
    names = _names(table.index)
    return gain_intervals(table, [f"<b>{name}</b>" for name in names[:1]] + names[1:])


def folds(result: Comparison) -> go.Figure:
    """Each fold's own gain."""
    tested = set(result.folds["method"])
    methods = [label for label in _methods(result) if label in tested]
    figure = row_figure(
        _names(methods), f"Gain in {score_of(result.table)[1]} in one fold", row_height=52
    )
    figure.add_shape(theme.guide("x", 0, color=theme.TARGET, width=1.5))
    rows = result.folds[result.folds["method"].isin(methods)].dropna(subset="gain")
    # Equal marks fan out across their row.
    equal = rows.groupby(["method", rows["gain"].round(3)])["gain"]
    count = equal.transform("size")
    offsets = (equal.cumcount() - (count - 1) / 2) * np.minimum(0.16, 0.7 / count)
    rows = rows.assign(y=rows["method"].map(methods.index).astype(float) + offsets)
    for sign, own in rows.groupby(np.sign(rows["gain"].round(12)).astype(int)):
        name, verdict = _SIDES[sign]
        figure.add_scatter(
            name=name,
            x=own["gain"],
            y=own["y"],
            mode="markers",
            marker={
                "color": theme.VERDICT_COLOURS[verdict],
                "symbol": theme.VERDICT_SYMBOLS[verdict],
                "size": 9 if len(rows) <= 30 * len(methods) else 6,
                "opacity": 0.75,
            },
            customdata=own[["repeat", "fold"]] + 1,
            hovertemplate="Repeat %{customdata[0]}, fold %{customdata[1]}: %{x:+.3f}",
        )
    return figure.update_layout(showlegend=True)


def roc(result: Comparison) -> go.Figure:
    """Past a few methods, the others wait in the legend."""
    figure = theme.figure("False positive rate", "True positive rate", 400, showlegend=True)
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": theme.NEUTRAL, "width": 1})
    labels = [label for label in [BASELINE, *_methods(result)] if label in result.roc]
    for place, (label, name) in enumerate(zip(labels, _names(labels), strict=True)):
        line = {"color": theme.series_colour(place - 1), "dash": _DASHES[(place - 1) % 4]}
        if label == BASELINE:
            line = {"color": theme.TARGET, "dash": "dot"}
        figure.add_scatter(
            name=f"{name} {result.table.loc[label, 'auc']:.3f}",
            x=[0, *result.roc.index],
            y=[0, *result.roc[label].round(4)],
            mode="lines",
            line=line | {"width": 2.5 if place < 2 else 1.5},
            visible=True if place < _MOST_CURVES else "legendonly",
            hovertemplate="%{y:.0%} found at %{x:.0%} false alarms",
        )
    return figure.update_xaxes(range=[-0.01, 1.01]).update_yaxes(range=[-0.01, 1.02])


def weights(result: Comparison) -> go.Figure:
    table = result.weights
    means = table.mean().sort_values(ascending=False, kind="stable")
    names = theme.labels((name[:1].upper() + name[1:] for name in means.index), 32)
    figure = row_figure(names, "Weight in the blend", showlegend=True)
    figure.add_bar(
        name="Mean",
        x=means,
        y=list(range(len(means))),
        orientation="h",
        marker_color=theme.translucent(theme.ACCENT, 0.45),
        hovertemplate="%{x:.0%} on average<extra></extra>",
    )
    figure.add_scatter(
        name="One fold",
        x=table[means.index].to_numpy().ravel().round(4),
        y=np.tile(np.arange(len(means)), len(table)),
        mode="markers",
        marker={"color": theme.ACCENT, "size": 6, "opacity": 0.6},
        hovertemplate="%{x:.0%} in one fold<extra></extra>",
    )
    return figure.update_xaxes(tickformat=".0%", rangemode="tozero")


def sources_picked(result: Comparison) -> go.Figure:
    shares = pd.Series(result.source_shares, dtype=float).head(_MOST_SHARES)
    title = "Share of the folds that picked it"
    if len(shares) < len(result.source_shares):
        title += f" (the first {len(shares)} of {len(result.source_shares)})"
    figure = row_figure(theme.labels(shares.index, 28), title, row_height=26)
    figure.add_bar(
        x=shares,
        y=list(range(len(shares))),
        orientation="h",
        width=min(0.7, 0.3 * len(shares)),
        marker_color=theme.SOURCE,
        hovertemplate="%{x:.0%} of the folds<extra></extra>",
    )
    return figure.update_xaxes(tickformat=".0%", range=[0, 1.02])


def gain_by_size(curve: LabelCurve) -> go.Figure:
    """The source's own part."""
    table = curve.credited
    figure = _size_figure(table, f"Gain in {score_of(curve.table)[1]} from the source")
    figure.add_shape(theme.guide("y", 0, color=theme.TARGET, width=1.5))
    theme.add_band(
        figure, table["labels"], table["low"], table["high"], theme.ACCENT, name="95% interval"
    )
    figure.add_scatter(
        name="Gain",
        x=table["labels"],
        y=table["gain"],
        mode="lines+markers",
        line_color=theme.ACCENT,
        customdata=table[["low", "high"]],
        hovertemplate="%{x:,} labels: %{y:+.3f} (%{customdata[0]:+.3f} to %{customdata[1]:+.3f})"
        "<extra></extra>",
    )
    return figure


def score_by_size(curve: LabelCurve) -> go.Figure:
    key, score = score_of(curve.table)
    figure = _size_figure(curve.table, f"{score} on the other target rows")
    for column, name, colour, symbol, dash in (
        (key, "With the source", theme.ACCENT, "circle", "solid"),
        ("target_only", "Target only", theme.TARGET, theme.SYMBOLS["target"], "dot"),
        ("placebo", "With a placebo", theme.NEUTRAL, "x", "dash"),
        ("learner_alone", "Its learner alone", theme.SOURCE, "square-open", "dashdot"),
    ):
        if curve.table[column].isna().all():
            continue
        figure.add_scatter(
            name=name,
            x=curve.table["labels"],
            y=curve.table[column],
            mode="lines+markers",
            line={"color": colour, "dash": dash},
            marker={"symbol": symbol, "size": 7},
            hovertemplate="%{x:,} labels: %{y:.3f}",
        )
    return figure


def _size_figure(table: pd.DataFrame, y_title: str) -> go.Figure:
    figure = theme.figure("Target labels to learn from", y_title, 340, showlegend=True)
    return figure.update_xaxes(type="log", tickvals=table["labels"].tolist())


def _methods(result: Comparison) -> list[str]:
    others = result.table.index.drop(BASELINE)
    return sorted(others, key=lambda label: label != result.headline)


def _names(labels: Sequence[str] | pd.Index) -> list[str]:
    return theme.labels(map(method_title, labels), 28)

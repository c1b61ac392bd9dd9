"""Pictures of the PASS cut. The mark of a source row has its position as `customdata`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.conformal.selection import DROPPED, KEPT, Selection
from tfs_core.plots import theme
from tfs_core.plots.theme import escape
from tfs_core.shift.projection import Projection

_MOST_ON_CURVE = 1500
_RING = {"color": theme.ACCENT, "symbol": "circle-open", "size": 13, "line": {"width": 2}}


def p_curves(
    selection: Selection, picked: Sequence[int] = (), rows: bool = True, wrong: Sequence[int] = ()
) -> go.Figure:
    """Individual, mean and set p against rank, with the threshold and the cut.

    Cuts per class stand side by side. Without `rows`, lines through a few ranks stand in for the
    rows' marks. `wrong` holds the rows that are known to have a wrong label.
    """
    ranked = _ranked(selection)
    shown = _thinned(ranked, _MOST_ON_CURVE if rows else min(60, max(2, len(ranked) // 5)))
    x_title = "Source rows, most conforming first"
    if selection.settings["per_class"]:
        x_title += f", {selection.outcome.stratum_noun} by {selection.outcome.stratum_noun}"
    if rows and len(shown) < len(ranked):
        x_title += f" ({len(shown):,} shown)"
    drawn = theme.figure(x_title, "p-value", 400, dragmode="lasso" if rows else "zoom")
    for status in (KEPT, DROPPED):
        part = shown[shown["status"] == status]
        x, y = (part["place"], part["p"]) if rows else _broken(part, "p")
        drawn.add_scatter(
            x=x,
            y=y,
            mode="markers" if rows else "lines+markers",
            name=status,
            marker=_marker(status, 6),
            line_color=theme.COLOURS[status],
            customdata=part.index.tolist() if rows else None,
            hovertemplate="rank %{x}, p %{y:.3f}<extra></extra>",
        )
    for column, name, line in (
        ("mean_p", "mean p", {"color": theme.ACCENT, "width": 3}),
        ("set_p", "set p", {"color": theme.NEUTRAL, "width": 2, "dash": "dot"}),
    ):
        x, y = _broken(shown, column)
        drawn.add_scatter(x=x, y=y, mode="lines", name=name, line=line, hoverinfo="skip")
    _ring(drawn, ranked, "place", "p", picked)
    if len(planted := shown["place"][shown.index.isin(wrong)]):
        drawn.add_scatter(
            x=planted,
            y=np.full(len(planted), -0.05),
            mode="markers",
            name="wrong label",
            marker={"symbol": "line-ns-open", "color": theme.SOURCE, "size": 10},
            hoverinfo="skip",
        )

    threshold = selection.settings["threshold"]
    guide = {"type": "line", "line": {"color": theme.NEUTRAL, "width": 1, "dash": "dash"}}
    shapes = [guide | {"xref": "paper", "x0": 0, "x1": 1, "y0": threshold, "y1": threshold}]
    words = [{"xref": "paper", "x": 0.01, "y": threshold, "text": "threshold", "xanchor": "left"}]
    for _, part in ranked.groupby("part"):
        cut = part["place"].iloc[0] - 0.5 + (part["status"] == KEPT).sum()
        shapes.append(guide | {"x0": cut, "x1": cut, "y0": 0, "y1": 1.02})
        name = (
            escape(part[selection.stratum_column].iloc[0], 12)
            if selection.settings["per_class"]
            else "cut"
        )
        words.append({"x": cut, "y": 1.01, "text": name})
    return drawn.update_layout(
        shapes=shapes,
        annotations=[word | {"showarrow": False, "yanchor": "bottom"} for word in words],
        yaxis_range=[-0.09 if len(planted) else -0.03, 1.1],
    )


def mean_p_before_and_after(before: Selection, after: Selection) -> go.Figure:
    """The running mean p, and where it is cut, on two sets of features."""
    drawn = theme.figure("Source rows, most conforming first", "Mean p-value", 360)
    for selection, colour, dash in ((before, theme.NEUTRAL, "dot"), (after, theme.ACCENT, "solid")):
        ranked = _ranked(selection)
        x, y = _broken(_thinned(ranked), "mean_p")
        which = "all" if selection is before else "these"
        name = f"{which} {len(selection.features):,} features: {len(selection.kept):,} kept"
        line = {"color": colour, "dash": dash, "width": 3}
        drawn.add_scatter(x=x, y=y, mode="lines", name=name, line=line)
        cuts = ranked[ranked["status"] == KEPT].groupby("part").tail(1)
        drawn.add_scatter(
            x=cuts["place"], y=cuts["mean_p"], mode="markers", name="cut", showlegend=False,
            marker={"color": colour, "size": 11},
        )  # fmt: skip
    threshold = after.settings["threshold"]
    drawn.add_hline(threshold, line={"color": theme.NEUTRAL, "width": 1, "dash": "dash"})
    return drawn.update_yaxes(range=[0, 1.03])


def cut_in_projection(
    selection: Selection, projection: Projection, picked: Sequence[int] = ()
) -> go.Figure:
    points = projection.table.assign(label=projection.table["label"].fillna("none").map(escape))
    source = points[points["domain"] == "source"].set_index("position")
    status = selection.rows["status"].loc[source.index]
    titles = [
        f"Component {axis + 1}" + (f" (mostly {escape(names[0], 20)})" if names else "")
        for axis, names in enumerate(projection.leading)
    ]
    drawn = theme.figure(titles[0], titles[1], 400, dragmode="lasso")
    scatter = go.Scattergl if len(points) > _MOST_ON_CURVE else go.Scatter
    for role, rows in (
        (KEPT, source[status == KEPT]),
        (DROPPED, source[status == DROPPED]),
        ("target", points[points["domain"] == "target"]),
    ):
        drawn.add_trace(
            scatter(
                x=rows["x"],
                y=rows["y"],
                mode="markers",
                name=role,
                marker=_marker(role, 7 if len(points) < _MOST_ON_CURVE else 5),
                customdata=None if role == "target" else rows.index.tolist(),
                text=rows["label"],
                hovertemplate=f"{role}, {selection.outcome.stratum_noun} %{{text}}<extra></extra>",
            )
        )
    _ring(drawn, source, "x", "y", picked, scatter)
    return drawn


def predicted_against_actual(selection: Selection, picked: Sequence[int] = ()) -> go.Figure:
    """For a number: each row's label against what the target's model predicts for it.

    Source rows stand where they were cut, so less any offset that was removed.
    """
    outcome, source = selection.outcome, selection.rows.iloc[np.sort(selection.tie_order)]
    y_title = "Actual"
    if selection.settings["remove_offset"]:
        moved = outcome.encode(source["actual"]) - source["source"].map(selection.offsets)
        source = source.assign(actual=outcome.decode(moved.to_numpy()))
        y_title += ", less the source's offset"
    shown, target = (_thinned(rows, theme.MAX_POINTS) for rows in (source, selection.target_rows))
    x_title = "Predicted by a model of the target"
    if len(shown) + len(target) < len(source) + len(selection.target_rows):
        x_title += f" ({len(shown) + len(target):,} rows shown)"
    drawn = theme.figure(x_title, y_title, 400, dragmode="lasso")
    crowded = len(shown) + len(target) > _MOST_ON_CURVE
    scatter = go.Scattergl if crowded else go.Scatter
    for role, rows in (
        (KEPT, shown[shown["status"] == KEPT]),
        (DROPPED, shown[shown["status"] == DROPPED]),
        ("target", target),
    ):
        drawn.add_trace(
            scatter(
                x=rows["predicted"],
                y=rows["actual"],
                mode="markers",
                name="target, left out" if role == "target" else role,
                marker=_marker(role, 5 if crowded else 7),
                customdata=None if role == "target" else rows.index.tolist(),
                hovertemplate=f"{role}: %{{y:,.6~r}}, predicted %{{x:,.4~r}}<extra></extra>",
            )
        )
    predicted = pd.concat([shown["predicted"], target["predicted"]])
    ends = [predicted.min(), predicted.max()]
    line = {"color": theme.NEUTRAL, "width": 1.5, "dash": "dash"}
    drawn.add_trace(
        scatter(x=ends, y=ends, mode="lines", name="exact", line=line, hoverinfo="skip")
    )
    _ring(drawn, source, "predicted", "actual", picked, scatter)
    if selection.log:
        drawn.update_xaxes(type="log", dtick="D2").update_yaxes(type="log", dtick="D2")
    return drawn


def kept_by(selection: Selection, column: str = "label") -> go.Figure:
    """The share kept of each class or band, or with `column="source"` of each source."""
    usable = selection.rows.iloc[np.sort(selection.tie_order)]
    column = selection.stratum_column if column == "label" else column
    counts = (usable["status"] == KEPT).groupby(usable[column].astype(str)).agg(["sum", "size"])
    if column == "band":
        counts = counts.loc[[name for name in selection.by_class["label"] if name in counts.index]]
    places = np.arange(len(counts))
    drawn = theme.figure(
        "Share of source rows",
        {"label": "Class", "band": "Band of the label"}.get(column, "Source"),
        max(260, 90 + 22 * len(counts)),
        barmode="stack",
        legend_traceorder="normal",
        uniformtext={"mode": "hide", "minsize": 11},
    )
    for status, rows in ((KEPT, counts["sum"]), (DROPPED, counts["size"] - counts["sum"])):
        drawn.add_bar(
            x=rows / counts["size"],
            y=places,
            orientation="h",
            name=status,
            marker_color=theme.COLOURS[status],
            text=[f"{count:,} {status}" if count else "" for count in rows],
            textposition="inside",
            textangle=0,
            insidetextfont={"color": "white"},
            hovertemplate="%{text} (%{x:.0%})<extra></extra>",
        )
    drawn.update_xaxes(tickformat=".0%", range=[0, 1])
    names = [escape(name, 20) for name in counts.index]
    return drawn.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", showgrid=False)


def score_histograms(selection: Selection) -> go.Figure:
    top, title = 1.0, "Nonconformity (0 typical, 1 strange)"
    if not selection.outcome.classes:
        top = max(rows["score"].quantile(0.98) for rows in (selection.rows, selection.target_rows))
        title = "Nonconformity (size of the error" + (", in logarithms)" if selection.log else ")")
    edges = np.linspace(0, top or 1, 21)
    drawn = theme.figure(
        title,
        "Share of the domain's rows",
        260,
        barmode="stack",
        bargap=0.05,
        legend_traceorder="normal",
    )

    def shares(scores: pd.Series, total: int) -> Any:
        return np.histogram(scores.clip(0, edges[-1]), edges)[0] / total

    rows, middles = selection.rows, (edges[1:] + edges[:-1]) / 2
    for status in (KEPT, DROPPED):
        drawn.add_bar(
            x=middles,
            y=shares(rows["score"][rows["status"] == status], len(selection.tie_order)),
            name=status,
            marker={
                "color": theme.COLOURS[status],
                "pattern": {"shape": "x" if status == DROPPED else ""},
            },
        )
    target = selection.target_rows["score"]
    drawn.add_scatter(
        x=middles,
        y=shares(target, len(target)),
        name="target",
        mode="lines+markers",
        line={"color": theme.TARGET, "shape": "hvh"},
        marker_symbol=theme.SYMBOLS["target"],
    )
    return drawn.update_yaxes(tickformat=".0%")


def figures(selection: Selection) -> dict[str, go.Figure]:
    drawn = {
        "The PASS cut": p_curves(selection, rows=False),
        f"Kept in each {selection.outcome.stratum_noun}": kept_by(selection),
        "Nonconformity scores": score_histograms(selection),
    }
    if selection.rows["source"].nunique() > 1:
        drawn["Kept of each source"] = kept_by(selection, "source")
    return drawn


def _ranked(selection: Selection) -> pd.DataFrame:
    """The usable rows by `part`, their separate cut, and rank; `place` counts through them all."""
    rows = selection.rows.iloc[selection.tie_order]
    classes = pd.Index(selection.by_class["label"])
    part = (
        classes.get_indexer(rows[selection.stratum_column])
        if selection.settings["per_class"]
        else 0
    )
    ranked = rows.assign(part=part).sort_values(["part", "rank"])
    return ranked.assign(place=np.arange(1, len(ranked) + 1))


def _thinned(ranked: pd.DataFrame, most: int = _MOST_ON_CURVE) -> pd.DataFrame:
    count = min(len(ranked), most)
    return ranked.iloc[np.linspace(0, len(ranked) - 1, count).round().astype(np.int64)]


def _broken(ranked: pd.DataFrame, column: str) -> tuple[Any, Any]:
    """A line's points, with a gap between the parts."""
    starts = np.flatnonzero(np.diff(ranked["part"])) + 1
    x, y = (np.insert(ranked[c].to_numpy(float), starts, np.nan) for c in ("place", column))
    return x, y


def _marker(role: str, size: int) -> dict[str, Any]:
    colour = theme.translucent(theme.COLOURS[role], 0.9 if role == "target" else 0.7)
    return {"color": colour, "symbol": theme.SYMBOLS[role], "size": size}


def _ring(
    drawn: go.Figure,
    rows: pd.DataFrame,
    x: str,
    y: str,
    picked: Sequence[int],
    scatter: Any = go.Scatter,
) -> None:
    if len(ringed := rows[rows.index.isin(picked)]):
        drawn.add_trace(
            scatter(
                x=ringed[x], y=ringed[y], mode="markers", name="picked", marker=_RING,
                hoverinfo="skip",
            )
        )  # fmt: skip

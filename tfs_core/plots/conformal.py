"""Pictures of the PASS cut. The mark of a source row has its position as `customdata`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.conformal.result import DROPPED, KEPT, Selection
from tfs_core.plots import theme
from tfs_core.plots.shift import projection_axes
from tfs_core.plots.theme import escape
from tfs_core.problem.outcome import Outcome
from tfs_core.shift.projection import Projection
from tfs_core.wording import counted

_MOST_ON_CURVE = 1500
_MOST_MARKS = 100
"""More would only overlap, and slow a drag. The rows between them still answer the pointer."""
_BAND_STEPS = 60
_SUFFIXES = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))
BAND_TRACE = 4
_BAND = "Band: share of resampled targets that keep the row"
Positions = Sequence[int] | Ints
_Parts = dict[str, Any]
_DASHED = {"width": 1, "dash": "dash"}
_RING = {"color": theme.ACCENT, "symbol": "circle-open", "size": 13, "line": {"width": 2}}


def p_curves(
    selection: Selection, picked: Positions = (), rows: bool = True, wrong: Positions = ()
) -> go.Figure:
    """Individual, mean and set p against rank, with the threshold and the cut.

    Cuts per class stand side by side. Without `rows`, lines through a few ranks stand in for the
    rows' marks. `wrong` holds the rows that are known to have a wrong label.
    """
    ranked = by_rank(selection)
    shown = _thinned(ranked, _MOST_ON_CURVE if rows else min(60, max(2, len(ranked) // 5)))
    x_title = _rank_title(selection.settings, selection.outcome)
    if rows and len(shown) < len(ranked):
        x_title += f" ({len(shown):,} shown)"
    if len(selection.kept_counts):
        x_title += f"<br><span style='font-size:11px'>{_BAND}</span>"
    drawn = theme.figure(x_title, "p-value", 400, dragmode="lasso" if rows else "zoom")
    for status in (KEPT, DROPPED):
        part = shown[shown["status"] == status]
        x, y = (part["place"], part["p"]) if rows else _broken(part, "p")
        drawn.add_scatter(
            x=x,
            y=y,
            mode="markers" if rows else "lines+markers",
            name=status,
            marker=_marker(status, 6) | {"maxdisplayed": _MOST_MARKS if rows else 0},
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
    if len(selection.kept_counts):
        points = band_points(ranked)
        x, y = band(points, points["kept_share"].to_numpy())
        drawn.add_scatter(
            x=x,
            y=y,
            mode="lines",
            name="band",
            showlegend=False,
            fill="tozeroy",
            fillcolor=theme.translucent(theme.KEPT, 0.14),
            line={"color": theme.translucent(theme.KEPT, 0.45), "width": 1},
            hoverinfo="skip",
        )
    # Of many picked rows, those that are drawn stand for the rest.
    _ring(drawn, shown if len(picked) > _MOST_ON_CURVE else ranked, "place", "p", picked)
    if len(planted := shown["place"][shown.index.isin(wrong)]):
        drawn.add_scatter(
            x=planted,
            y=np.full(len(planted), -0.11),
            mode="markers",
            name="wrong label",
            showlegend=False,
            marker={"symbol": "line-ns-open", "color": theme.SOURCE, "size": 10},
            hoverinfo="skip",
        )
        ticks = [0, 0.2, 0.4, 0.6, 0.8, 1]
        wrong_label = f"<span style='color:{theme.SOURCE}'>wrong<br>label</span>"
        drawn.update_yaxes(tickvals=[-0.11, *ticks], ticktext=[wrong_label, *map(str, ticks)])

    is_kept = (ranked["status"] == KEPT).to_numpy()
    return drawn.update_layout(
        cut_guides(selection, ranked)(selection.settings["threshold"], is_kept),
        yaxis_range=[-0.15 if len(planted) else -0.03, 1.1],
    )


def _rank_title(settings: _Parts, outcome: Outcome) -> str:
    title, noun = "Source rows, most conforming first", outcome.stratum_noun
    return f"{title}, {noun} by {noun}" if settings["per_class"] else title


def band_points(ranked: pd.DataFrame) -> pd.DataFrame:
    """The rows behind the band of `p_curves`, each with the `step` that it is averaged in."""
    points = _thinned(ranked)
    coarse = np.arange(len(points)) * _BAND_STEPS // len(points)
    return points.assign(step=np.unique(coarse + points["part"], return_inverse=True)[1])


def band(points: pd.DataFrame, shares: Floats) -> tuple[list[float], list[float]]:
    """The band's outline, level over each step, from the `kept_share` of `band_points`."""
    steps, places = points["step"].to_numpy(), points["place"].to_numpy()
    sizes = np.bincount(steps)
    edges = np.append(places[np.cumsum(sizes) - sizes] - 0.5, places[-1] + 0.5)
    heights = (np.bincount(steps, shares) / sizes).round(2)
    return np.repeat(edges, 2)[1:-1].tolist(), np.repeat(heights, 2).tolist()


def cut_guides(selection: Selection, ranked: pd.DataFrame) -> Callable[[float, Bools], _Parts]:
    """The lines and words of `p_curves`, from a threshold and which of the `ranked` it keeps."""
    parts = np.unique(ranked["part"], return_index=True, return_counts=True)[1:]
    names = ["cut"]
    if selection.settings["per_class"]:
        short = dict(zip(selection.by_class["label"], stratum_labels(selection), strict=True))
        names = [short[label] for label in ranked[selection.stratum_column].iloc[parts[0]]]
        # The names of narrow parts would overlap.
        names = np.where(8 * parts[1] >= len(ranked), names, "").tolist()

    def guides(level: float, is_kept: Bools) -> _Parts:
        shapes = [theme.guide("y", level, **_DASHED)]
        words = [{"xref": "paper", "x": 0.01, "y": level, "text": "threshold", "xanchor": "left"}]
        for start, size, name in zip(*parts, names, strict=True):
            cut = float(start + 0.5 + is_kept[start : start + size].sum())
            shapes.append(theme.guide("x", cut, **_DASHED) | {"yref": "y", "y1": 1.02})
            place = float(start + size / 2) if selection.settings["per_class"] else cut
            words.append({"x": place, "y": 1.01, "text": name})
        above = {"showarrow": False, "yanchor": "bottom"}
        return {"shapes": shapes, "annotations": [word | above for word in words]}

    return guides


def stratum_labels(selection: Selection) -> list[str]:
    """Short names for the rows of `by_class`. A band goes by where it starts: `≥ 1.11M`."""
    if selection.outcome.classes:
        names = theme.labels(selection.by_class["label"], 16)
        return [f"class {name}" if len(name) < 3 else name for name in names]
    lowest = selection.target_rows.groupby("band")["actual"].min()[selection.by_class["label"]]
    starts = short_numbers(lowest.to_numpy()[1:])
    names = [f"< {starts[0]}", *(f"≥ {start}" for start in starts)] if starts else ["all"]
    return [escape(name) for name in names]


def short_numbers(values: Floats) -> list[str]:
    """As 850k and 1.11M, with as many digits as tell them apart."""

    def short(value: float, digits: int) -> str:
        unit, suffix = next(((u, s) for u, s in _SUFFIXES if abs(value) >= u), (1, ""))
        figure = np.format_float_positional(value / unit, digits, fractional=False, trim="-")
        return figure + suffix

    for digits in range(3, 17):
        if len(set(texts := [short(value, digits) for value in values])) == len(values):
            break
    return texts


def mean_p_before_and_after(
    before: pd.DataFrame, after: pd.DataFrame, n_chosen: int, settings: _Parts, outcome: Outcome
) -> go.Figure:
    """Two of `mean_p_curve`, each marked where it is cut: on all features, and on those chosen."""
    drawn = theme.figure(
        _rank_title(settings, outcome),
        "Mean p-value",
        yaxis={"range": [0, 1.03]},
        shapes=[theme.guide("y", settings["threshold"], **_DASHED)],
    )
    for ranked, which, colour, dash in (
        (before, "all features", theme.NEUTRAL, "dot"),
        (after, f"{n_chosen:,} chosen", theme.ACCENT, "solid"),
    ):
        x, y = _broken(_thinned(ranked), "mean_p")
        name = f"{which}: {counted(ranked['kept'].sum(), 'row')} kept"
        line = {"color": colour, "dash": dash, "width": 3}
        drawn.add_scatter(x=x, y=y, mode="lines", name=name, line=line)
        cuts = ranked[ranked["kept"]].drop_duplicates("part", keep="last")
        drawn.add_scatter(
            x=cuts["place"], y=cuts["mean_p"], mode="markers", name="cut", showlegend=False,
            marker={"color": colour, "size": 11},
        )  # fmt: skip
    return drawn


def cut_in_projection(
    selection: Selection, projection: Projection, picked: Positions = ()
) -> go.Figure:
    points = projection.table.assign(label=projection.table["label"].fillna("none").map(escape))
    source = points[points["domain"] == "source"].set_index("position")
    status = selection.rows["status"].loc[source.index]
    drawn = projection_axes(projection, 400, dragmode="lasso")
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


def as_cut(selection: Selection) -> pd.DataFrame:
    """A number's usable source rows, with `actual` less any offset that was removed."""
    outcome, source = selection.outcome, selection.rows.iloc[np.sort(selection.tie_order)]
    if not selection.settings["remove_offset"]:
        return source
    return source.assign(actual=outcome.decode(selection.coded_labels(source.index.to_numpy())))


def predicted_against_actual(selection: Selection, picked: Positions = ()) -> go.Figure:
    """For a number: each row's label against what the target's model predicts for it."""
    source = as_cut(selection)
    y_title = (
        "Actual, less the source's offset" if selection.settings["remove_offset"] else "Actual"
    )
    shown, target = (_thinned(rows, theme.MAX_POINTS) for rows in (source, selection.target_rows))
    x_title = "Predicted by a model of the target"
    if len(shown) + len(target) < len(source) + len(selection.target_rows):
        x_title += f" ({len(shown) + len(target):,} rows shown)"
    drawn = theme.figure(x_title, y_title, 400, dragmode="lasso")
    crowded = len(shown) + len(target) > _MOST_ON_CURVE
    scatter = go.Scattergl if crowded else go.Scatter
    roles = [(status, shown[shown["status"] == status]) for status in (KEPT, DROPPED)]
    for role, rows in [*roles, ("target", target)]:
        drawn.add_trace(
            scatter(
                x=rows["predicted"],
                y=rows["actual"],
                mode="markers",
                name="target, left out" if role == "target" else role,
                # Many target rows must not hide the source's.
                opacity=0.4 if role == "target" and 2 * len(target) > len(shown) else 1,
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
        actual = pd.concat([shown["actual"], target["actual"]])
        drawn.update_layout(xaxis=_log_axis(predicted), yaxis=_log_axis(actual))
    return drawn


def _log_axis(values: pd.Series) -> _Parts:
    """Five round ticks at even gaps: Plotly's own crowd each other toward every power of ten."""
    places = np.geomspace(values.min(), values.max(), 11)[1::2]
    for digits in range(2, 17):
        if len(ticks := np.unique([float(f"{place:.{digits}g}") for place in places])) == 5:
            break
    return {"type": "log", "tickvals": ticks, "ticktext": short_numbers(ticks)}


def kept_by(selection: Selection, column: str = "label") -> go.Figure:
    """The share kept of each class or band, or with `column="source"` of each source."""
    groups = groups_of(selection, column)
    column = selection.stratum_column if column == "label" else column
    places = np.arange(len(groups.categories))
    drawn = theme.figure(
        "Share of source rows",
        {"label": "Class", "band": "Band of the label"}.get(column, "Source"),
        max(260, 90 + 22 * len(places)),
        barmode="stack",
        legend_traceorder="normal",
        uniformtext={"mode": "hide", "minsize": 11},
    )
    for status, bars in zip((KEPT, DROPPED), kept_bars(groups, _is_kept(selection)), strict=True):
        drawn.add_bar(
            **bars,
            y=places,
            orientation="h",
            name=status,
            marker_color=theme.COLOURS[status],
            textposition="inside",
            textangle=0,
            insidetextfont={"color": "white"},
            hovertemplate="%{text} (%{x:.0%})<extra></extra>",
        )
    drawn.update_xaxes(tickformat=".0%", range=[0, 1])
    names = theme.labels(groups.categories, 50 if column == "band" else 20)
    return drawn.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", showgrid=False)


def groups_of(selection: Selection, column: str) -> pd.Categorical:
    """Each usable row's bar in `kept_by`."""
    column = selection.stratum_column if column == "label" else column
    names = selection.rows[column].iloc[selection.tie_order].astype(str)
    order = selection.by_class["label"] if column == "band" else None
    return pd.Categorical(names, order).remove_unused_categories()


def kept_bars(groups: pd.Categorical, is_kept: Bools) -> list[_Parts]:
    sizes = np.bincount(groups.codes)
    kept = np.bincount(groups.codes[is_kept], minlength=len(sizes))
    return [
        {"x": (rows / sizes).tolist(), "text": [f"{n:,} {status}" if n else "" for n in rows]}
        for status, rows in ((KEPT, kept), (DROPPED, sizes - kept))
    ]


def score_edges(selection: Selection) -> Floats:
    top = 1.0
    if not selection.outcome.classes:
        top = max(rows["score"].quantile(0.98) for rows in (selection.rows, selection.target_rows))
    return np.linspace(0, top or 1, 21)


def score_bars(scores: Floats, edges: Floats, is_kept: Bools) -> list[_Parts]:
    return [{"y": _shares(scores[rows], edges, len(scores))} for rows in (is_kept, ~is_kept)]


def _shares(scores: Floats, edges: Floats, total: int) -> list[float]:
    return (np.histogram(scores.clip(0, edges[-1]), edges)[0] / total).tolist()


def _is_kept(selection: Selection) -> Bools:
    return np.isin(selection.tie_order, selection.kept)


def score_histograms(selection: Selection) -> go.Figure:
    title, edges = "Nonconformity (0 typical, 1 strange)", score_edges(selection)
    if not selection.outcome.classes:
        title = "Nonconformity (size of the error" + (", in logarithms)" if selection.log else ")")
    drawn = theme.figure(
        title,
        "Share of the domain's rows",
        260,
        barmode="stack",
        bargap=0.05,
        legend_traceorder="normal",
    )
    scores = selection.rows["score"].to_numpy()[selection.tie_order]
    middles, heights = (edges[1:] + edges[:-1]) / 2, score_bars(scores, edges, _is_kept(selection))
    for status, bars in zip((KEPT, DROPPED), heights, strict=True):
        drawn.add_bar(
            **bars,
            x=middles,
            name=status,
            marker={
                "color": theme.COLOURS[status],
                "pattern": {"shape": "x" if status == DROPPED else ""},
            },
        )
    target = selection.target_rows["score"].to_numpy()
    drawn.add_scatter(
        x=middles,
        y=_shares(target, edges, len(target)),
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


def by_rank(selection: Selection) -> pd.DataFrame:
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
    picked: Positions,
    scatter: Any = go.Scatter,
) -> None:
    if len(ringed := rows[rows.index.isin(picked)]):
        drawn.add_trace(
            scatter(
                x=ringed[x], y=ringed[y], mode="markers", name="picked", marker=_RING,
                hoverinfo="skip", showlegend=False,
            )
        )  # fmt: skip

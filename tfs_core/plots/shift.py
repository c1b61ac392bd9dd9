"""Pictures of where two domains differ."""

from collections.abc import Collection, Mapping
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.arrays import Floats
from tfs_core.domains.domains import Domains
from tfs_core.domains.sheet import picked_labels
from tfs_core.plots import theme
from tfs_core.plots.theme import escape
from tfs_core.result import ERROR_RATE
from tfs_core.shift.answer import LEANS, NO_SHIFT, Shift, leading_size
from tfs_core.shift.pooling import PooledRows
from tfs_core.shift.projection import Projection, project
from tfs_core.shift.sizes import MAGNITUDES

MOST_BARS = 14
MOST_CLASSES = 6
_MOST_CATEGORIES = 12
_NAMED_POINTS = 16
_SHARES: dict[str, Any] = {"tickformat": ".0%", "nticks": 3}


def _ranked(shift: Shift) -> pd.DataFrame:
    """The ranked table with `lead`, the size that it is ranked by."""
    table = shift.ranked
    return table.assign(lead=leading_size(table), flag=table["shift"] != NO_SHIFT)


def size_bars(shift: Shift, planted: Collection[str] = ()) -> go.Figure:
    """The most shifted features, with a star on those known to be `planted`.

    Each mark's `customdata` starts with its row of `shift.table`.
    """
    table = _ranked(shift)
    top = table.head(MOST_BARS)
    top = top.assign(place=np.arange(len(top)), name=top["feature"].map(escape), row=top.index)
    top["words"] = ["<br>".join(map(escape, wrap(text, 45))) for text in top["change"]]
    drawn = theme.figure(
        "Size of the shift (standard deviations)", "Feature", 420, barmode="overlay"
    )
    significant = top["q"] < ERROR_RATE
    slight = significant & (top["size"] < MAGNITUDES["small"])
    for name, rows, colour, shape in (
        ("differs", top[significant & ~slight], theme.ACCENT, ""),
        ("negligible", top[slight], theme.translucent(theme.ACCENT, 0.6), "."),
        ("no evidence", top[~significant], theme.translucent(theme.NEUTRAL, 0.7), "/"),
    ):
        drawn.add_bar(
            x=rows["size"],
            y=rows["place"],
            orientation="h",
            width=0.7,
            name=name,
            marker={"color": colour, "pattern": {"shape": shape, "fillmode": "replace"}},
            customdata=rows[["row", "name", "q", "words"]].to_numpy().tolist(),
            hovertemplate="%{customdata[1]}: size %{x:.2f}, q %{customdata[2]:.3f}"
            "<br>%{customdata[3]}<extra></extra>",
            unselected={"marker": {"opacity": 0.55}},
        )
    within = top[top["class_q"] < ERROR_RATE]
    where = _within(shift)
    drawn.add_scatter(
        x=within["class_size"],
        y=within["place"],
        mode="markers",
        name=where,
        marker={"color": theme.DROPPED, "symbol": "diamond", "size": 10},
        customdata=within[["row", "name", "class_q"]].to_numpy().tolist(),
        hovertemplate=f"%{{customdata[1]}}, {where}<br>"
        "size %{x:.2f}, q %{customdata[2]:.3f}<extra></extra>",
    )
    shade = {"fillcolor": theme.translucent(theme.NEUTRAL, 0.15), "line": {"width": 0}}
    drawn.add_shape(shade, x0=0, x1=MAGNITUDES["small"], y0=0, y1=1, yref="paper")
    drawn.update_xaxes(rangemode="tozero", showgrid=True)
    return drawn.update_yaxes(
        tickvals=top["place"],
        ticktext=[
            f"★ {label}" if name in planted else label
            for name, label in zip(top["feature"], theme.labels(top["feature"], 22), strict=True)
        ],
        range=[len(top) - 0.4, -0.6],
        showgrid=False,
    )


def distributions(d: Domains, feature: str) -> go.Figure:
    """One feature in both domains: over all rows, then in each of the commonest classes."""
    (index,) = d.problem.feature_indices([feature])
    pool = PooledRows.of(d.problem.with_features(np.array([index])), picked_labels(d))
    values, categories = pool.X[:, 0], d.encoding.categories[index]
    sizes = np.bincount(pool.y[pool.in_target & (pool.y >= 0)])
    noun = "Class" if d.classes else escape(d.label, 30)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
    panels = {"All rows": np.ones(len(values), dtype=bool)} | {
        f"{noun} {escape(pool.strata[code], 30)}": pool.y == code for code in shown
    }
    known, ticks = ~np.isnan(values), {}
    if categories is None:
        edges = histogram_edges(values, pool.in_target)
        places, bins = (edges[1:] + edges[:-1]) / 2, np.digitize(values, edges[1:-1])
    else:
        counts = np.bincount(values[known].astype(np.int64), minlength=len(categories))
        common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
        bins = pd.Index(common).get_indexer(values) % (len(common) + 1)
        names = theme.labels((categories[code] for code in common), 14)
        if len(categories) > len(common):
            names.append("(others)")
        places = np.arange(len(names), dtype=np.float64)
        ticks = {"tickvals": places, "ticktext": names}

    drawn = theme.figure(
        escape(feature, 50),
        height=max(340, 95 * len(panels) + 55),
        xaxis=ticks | {"anchor": f"y{len(panels)}"},
        barmode="overlay" if categories is None else "group",
        bargap=0.04 if categories is None else 0.25,
        margin={"l": 64, "t": 52},
        legend={"y": 1, "yref": "container", "yanchor": "top"},
        **_stacked(list(panels), "Share of the domain's rows"),
    )
    for row, members in enumerate(panels.values(), start=1):
        for domain, side in (("source", ~pool.in_target), ("target", pool.in_target)):
            counts = np.bincount(bins[members & side & known], minlength=len(places))
            colour, is_target = theme.COLOURS[domain], domain == "target"
            marker = {
                "color": theme.translucent(colour, 0.8 if is_target else 0.55),
                "pattern": {"shape": "/" if is_target else "", "fillmode": "replace"},
                "line": {"color": colour, "width": 1},
            }
            drawn.add_bar(
                yaxis=f"y{row}",
                x=places,
                y=counts / max(1, counts.sum()),
                name=domain,
                legendgroup=domain,
                showlegend=row == 1,
                marker=marker,
                customdata=counts,
                hovertemplate=f"{domain}: %{{y:.0%}} (rows: %{{customdata}})<extra></extra>",
            )
    return drawn


def _stacked(titles: list[str], y_title: str) -> dict[str, Any]:
    """The layout of panels of shares over one x axis. `make_subplots` is slow."""
    gap = 0.3 / len(titles)
    step = (1 + gap) / len(titles)
    words = {"xref": "paper", "yref": "paper", "showarrow": False, "font": {"size": 13}}
    side = {"x": 0, "y": 0.5, "xanchor": "right", "xshift": -40, "textangle": -90}
    layout: dict[str, Any] = {"annotations": [words | side | {"text": y_title}]}
    for place, title in enumerate(titles):
        top = 1 - place * step
        domain = [max(0, top - step + gap), top]
        layout[f"yaxis{place + 1 if place else ''}"] = _SHARES | {"domain": domain}
        above = {"x": 0.5, "y": top, "yanchor": "bottom", "text": title}
        layout["annotations"].append(words | above)
    return layout


def map_axes(shift: Shift) -> dict[str, str]:
    """The columns that `feature_map` can set against the shift, with their titles."""
    titles = {"reliance": "The model's reliance", "usefulness": "Use for the target's label"}
    known = shift.table.notna().any()
    return {column: title for column, title in titles.items() if known.get(column, False)}


def feature_map(
    shift: Shift, chosen: Mapping[str, Collection[str]] | None = None, up: str = "usefulness"
) -> go.Figure:
    """Each feature's shift against `up`, one of `map_axes`.

    `chosen` maps a search's name to the features that it kept, which get its ring.
    """
    table = _ranked(shift)
    table = table.assign(size=table["lead"]).dropna(subset=["size", up])
    prominence = table["size"].rank() + table[up].rank()
    prominence[table["size"] == table["size"].max()] = np.inf  # The largest shift is always named.
    table = table.loc[prominence.sort_values(ascending=False).index[: theme.MAX_POINTS]]
    drawn = theme.figure(
        "Shift (standard deviations)",
        map_axes(shift).get(up, ""),
        420,
        showlegend=True,
        xaxis_autorangeoptions_include=0,
    )
    if not table["flag"].any() and (widest := table["size"].max()) > 0:
        # Stretched over the whole width, chance differences would look like shift.
        drawn.update_xaxes(range=[-0.2 * widest, 4 * widest])
    scatter = go.Scattergl if len(table) > 1000 else go.Scatter
    named = _apart(table[["size", up]])
    for flag, name, colour, symbol in (
        (False, "no shift found", theme.NEUTRAL, "circle"),
        (True, "shifted", theme.ACCENT, "diamond"),
    ):
        rows = table[table["flag"] == flag]
        drawn.add_trace(
            scatter(
                x=rows["size"],
                y=rows[up],
                mode="markers",
                name=name,
                marker={"color": colour, "symbol": symbol, "size": 9 if len(table) < 200 else 5},
                text=rows["feature"].map(escape),
                hovertemplate="%{text}<br>shift %{x:.2f}, " + up + " %{y:.2f}<extra></extra>",
            )
        )
    rings = (("circle-open", theme.KEPT, 17), ("square-open", theme.SOURCE, 21))
    for (search, features), (symbol, colour, size) in zip(
        (chosen or {}).items(), rings, strict=False
    ):
        rows = table[table["feature"].isin(features)]
        marker = {"color": colour, "symbol": symbol, "size": size if len(table) < 200 else 9}
        drawn.add_trace(
            scatter(
                x=rows["size"], y=rows[up], mode="markers", marker=marker,
                name=f"chosen by the {search}", hoverinfo="skip",
            )
        )  # fmt: skip
    marked = table.loc[named]
    names = theme.labels(marked["feature"], 20)
    for x, y, text in zip(marked["size"], marked[up], names, strict=True):
        drawn.add_annotation(x=x, y=y, text=text, showarrow=False, yshift=19)
    if up == "reliance":
        drawn.add_shape(theme.guide("y", LEANS, width=1, dash="dash"))
        drawn.update_yaxes(tickformat=".0%", autorangeoptions_include=0)
    return drawn


def projection_axes(projection: Projection, height: int, **layout: object) -> go.Figure:
    titles = [
        f"Component {axis + 1}" + (f" (mostly {escape(names[0], 20)})" if names else "")
        for axis, names in enumerate(projection.leading)
    ]
    return theme.figure(titles[0], titles[1], height, **layout)


def overlap_figure(shift: Shift, projection: Projection) -> go.Figure:
    """Both domains on the projection's plane, with the target rows that have no relatives."""
    points = projection.table
    in_target = points["domain"] == "target"
    alone = in_target & points["position"].isin(shift.uncovered)
    drawn = projection_axes(projection, 420, showlegend=True)
    scatter = go.Scattergl if len(points) > 1500 else go.Scatter
    for name, rows, colour, symbol, size in (
        ("source", ~in_target, theme.translucent(theme.SOURCE, 0.45), "circle", 5),
        ("target", in_target & ~alone, theme.translucent(theme.TARGET, 0.7), "diamond", 6),
        ("target, no relatives", alone, theme.ACCENT, "star", 11),
    ):
        part = points[rows]
        drawn.add_trace(
            scatter(
                x=part["x"], y=part["y"], mode="markers", name=name, text=part["position"],
                marker={"color": colour, "symbol": symbol, "size": size},
                hovertemplate=f"{name}: row %{{text}}<extra></extra>",
            )
        )  # fmt: skip
    return drawn


def figures(shift: Shift, d: Domains, rows: bool = False) -> dict[str, go.Figure]:
    titles = {"reliance": "Shift against reliance", "usefulness": "Shift against use"}
    maps = {titles[up]: feature_map(shift, up=up) for up in map_axes(shift)}
    drawn = {"Shift by feature": size_bars(shift), **maps}
    if rows and shift.overlap_summary:
        plane = project(d, seed=shift.settings["seed"])
        drawn["Target rows without relatives"] = overlap_figure(shift, plane)
    return drawn


def _within(shift: Shift) -> str:
    return "at like labels" if shift.label_shift else "in a class"


def histogram_edges(values: Floats, in_target: np.ndarray) -> Floats:
    """Bins over the bulk of both domains. The outermost also take what lies beyond them."""
    sides = [side[~np.isnan(side)] for side in (values[in_target], values[~in_target])]
    ends = np.concatenate([np.quantile(side, [0.005, 0.995]) for side in sides if len(side)])
    low, high, known = ends.min(), ends.max(), np.concatenate(sides)
    if high - low <= 24 and (known == np.round(known)).all():
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    return np.linspace(low, high, 23) if high > low else np.array([low - 0.5, low + 0.5])


def _apart(points: pd.DataFrame) -> list[int]:
    """Of the first points, those whose labels would not overlap on axes that hold them all."""
    scaled = points / (points.max() - points.min()).clip(lower=1e-9)
    named: list[int] = []
    for row in scaled.index[:_NAMED_POINTS]:
        if not ((scaled.loc[named] - scaled.loc[row]).abs() < [0.1, 0.08]).all(axis=1).any():
            named.append(row)
    return named

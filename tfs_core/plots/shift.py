"""Pictures of where two domains differ."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tfs_core.arrays import Floats
from tfs_core.domains.domains import Domains
from tfs_core.plots import theme
from tfs_core.plots.theme import escape
from tfs_core.shift.features import LEVEL, NO_SHIFT, Shift
from tfs_core.shift.pooling import Pool

MOST_BARS = 14
MOST_CLASSES = 6
_MOST_CATEGORIES = 12
_NAMED_POINTS = 16


def by_size(shift: Shift) -> pd.DataFrame:
    """The table with flagged features first, by their largest significant MMD², as `size`."""
    table = shift.table
    within = table["class_mmd2"].where(table["class_q"] < LEVEL, 0)
    sized = table.assign(size=np.maximum(table["mmd2"], within), flag=table["shift"] != NO_SHIFT)
    return sized.sort_values(["flag", "size"], ascending=False, kind="stable")


def mmd_bars(shift: Shift, planted: Collection[str] = ()) -> go.Figure:
    """The most shifted features, with a star on those known to be `planted`.

    Each mark's `customdata` starts with its row of `shift.table`.
    """
    top = by_size(shift).head(MOST_BARS)
    top = top.assign(place=np.arange(len(top)), name=top["feature"].map(escape), row=top.index)
    drawn = theme.figure("MMD² between source and target", "Feature", 420, barmode="overlay")
    significant = top["q"] < LEVEL
    for name, rows, colour, shape in (
        ("differs (q < 0.05)", top[significant], theme.ACCENT, ""),
        ("not significant", top[~significant], theme.translucent(theme.NEUTRAL, 0.7), "/"),
    ):
        drawn.add_bar(
            x=rows["mmd2"],
            y=rows["place"],
            orientation="h",
            width=0.7,
            name=name,
            marker={"color": colour, "pattern": {"shape": shape, "fillmode": "replace"}},
            customdata=rows[["row", "name", "q"]].to_numpy().tolist(),
            hovertemplate="%{customdata[1]}<br>MMD² %{x:.3f}, q %{customdata[2]:.3f}"
            "<extra></extra>",
            unselected={"marker": {"opacity": 0.55}},
        )
    within = top[top["class_q"] < LEVEL]
    where = _within(shift)
    drawn.add_scatter(
        x=within["class_mmd2"],
        y=within["place"],
        mode="markers",
        name=f"differs {where}",
        marker={"color": theme.DROPPED, "symbol": "diamond", "size": 10},
        customdata=within[["row", "name", "class_q"]].to_numpy().tolist(),
        hovertemplate=f"%{{customdata[1]}}, {where}<br>"
        "MMD² %{x:.3f}, q %{customdata[2]:.3f}<extra></extra>",
    )
    drawn.update_xaxes(rangemode="tozero", showgrid=True)
    return drawn.update_yaxes(
        tickvals=top["place"],
        ticktext=[
            "★ " * (name in planted) + label
            for name, label in zip(top["feature"], theme.labels(top["feature"], 22), strict=True)
        ],
        range=[len(top) - 0.4, -0.6],
        showgrid=False,
    )


def distributions(d: Domains, feature: str) -> go.Figure:
    """One feature in both domains: over all rows, then in each of the commonest classes."""
    (index,) = d.problem.feature_indices([feature])
    pool = Pool.of(d.problem.with_features(np.array([index])))
    values, categories = pool.X[:, 0], d.encoding.categories[index]
    sizes = np.bincount(pool.y[pool.in_target & (pool.y >= 0)])
    noun = "Class" if d.classes else escape(d.label, 30)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])
    panels = {"All rows": np.ones(len(values), dtype=bool)} | {
        f"{noun} {escape(pool.strata[code], 30)}": pool.y == code for code in shown
    }
    drawn = make_subplots(
        len(panels), 1, shared_xaxes=True, vertical_spacing=0.3 / len(panels),
        subplot_titles=list(panels), y_title="Share of the domain's rows",
    )  # fmt: skip
    known = ~np.isnan(values)
    if categories is None:
        edges = histogram_edges(values, pool.in_target)
        places, bins = (edges[1:] + edges[:-1]) / 2, np.digitize(values, edges[1:-1])
    else:
        counts = np.bincount(values[known].astype(np.int64), minlength=len(categories))
        common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
        bins = pd.Index(common).get_indexer(values) % (len(common) + 1)
        names = theme.labels((categories[code] for code in common), 14)
        names += ["(others)"] * (len(categories) > len(common))
        places = np.arange(len(names), dtype=np.float64)
        drawn.update_xaxes(tickvals=places, ticktext=names)

    for row, members in enumerate(panels.values(), start=1):
        for domain, side in (("source", ~pool.in_target), ("target", pool.in_target)):
            counts = np.bincount(bins[members & side & known], minlength=len(places))
            colour, is_target = theme.COLOURS[domain], domain == "target"
            marker = {
                "color": theme.translucent(colour, 0.8 if is_target else 0.55),
                "pattern": {"shape": "/" if is_target else "", "fillmode": "replace"},
                "line": {"color": colour, "width": 1},
            }
            bars = go.Bar(
                x=places,
                y=counts / max(1, counts.sum()),
                name=domain,
                legendgroup=domain,
                showlegend=row == 1,
                marker=marker,
                customdata=counts,
                hovertemplate=f"{domain}: %{{y:.0%}} (%{{customdata}} rows)<extra></extra>",
            )
            drawn.add_trace(bars, row, 1)
    drawn.update_xaxes(title_text=escape(feature, 50), row=len(panels))
    drawn.update_yaxes(tickformat=".0%", nticks=3)
    drawn.update_annotations(font_size=13)
    return theme.styled(
        drawn,
        height=max(340, 95 * len(panels) + 55),
        barmode="overlay" if categories is None else "group",
        bargap=0.04 if categories is None else 0.25,
        margin={"l": 64, "t": 44},
        legend={"x": 1, "xanchor": "right", "y": 1.05},
    )


def feature_map(shift: Shift, chosen: Mapping[str, Collection[str]] | None = None) -> go.Figure:
    """Each feature's shift against its use for the target's label.

    `chosen` maps a search's name to the features that it kept, which get its ring.
    """
    table = by_size(shift)
    prominence = table["size"].rank() + table["usefulness"].rank()
    table = table.loc[prominence.sort_values(ascending=False).index[: theme.MAX_POINTS]]
    drawn = theme.figure(
        f"Shift (MMD², overall or {_within(shift)})",
        "Use for the target's label",
        420,
        showlegend=True,
        xaxis_rangemode="tozero",
    )
    if not table["flag"].any() and (widest := table["size"].max()) > 0:
        # Stretched over the whole width, chance differences would look like shift.
        drawn.update_xaxes(range=[-0.2 * widest, 4 * widest])
    scatter = go.Scattergl if len(table) > 1000 else go.Scatter
    named = _apart(table[["size", "usefulness"]])
    for flag, name, colour, symbol in (
        (False, "no shift found", theme.NEUTRAL, "circle"),
        (True, "shifted", theme.ACCENT, "diamond"),
    ):
        rows = table[table["flag"] == flag]
        drawn.add_trace(
            scatter(
                x=rows["size"],
                y=rows["usefulness"],
                mode="markers",
                name=name,
                marker={"color": colour, "symbol": symbol, "size": 9 if len(table) < 200 else 5},
                text=rows["feature"].map(escape),
                hovertemplate="%{text}<br>shift %{x:.3f}, use %{y:.2f}<extra></extra>",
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
                x=rows["size"], y=rows["usefulness"], mode="markers", marker=marker,
                name=f"chosen by the {search}", hoverinfo="skip",
            )
        )  # fmt: skip
    marked = table.loc[named]
    for row, text in zip(marked.itertuples(), theme.labels(marked["feature"], 20), strict=True):
        drawn.add_annotation(x=row.size, y=row.usefulness, text=text, showarrow=False, yshift=19)
    return drawn


def figures(shift: Shift) -> dict[str, go.Figure]:
    drawn = {"Shift by feature": mmd_bars(shift)}
    if shift.table["usefulness"].notna().any():
        drawn["Shift against use"] = feature_map(shift)
    return drawn


def _within(shift: Shift) -> str:
    return "at like labels" if shift.label_shift else "within a class"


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

"""Two domains side by side: their labels, and their rows on one plane."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.domains.domains import Domains
from tfs_core.domains.overview import class_balance
from tfs_core.plots import theme
from tfs_core.plots.shift import histogram_edges
from tfs_core.problem.outcome import rounded
from tfs_core.shift.projection import Projection

_MOST_CLASSES = 12
_MOST_SVG_POINTS = 1500


def figures(d: Domains) -> dict[str, go.Figure]:
    """For a report, which shows no single rows."""
    return {} if d.label is None else {balance_title(d): balance_figure(d)}


def projection_figures(projection: Projection, rows: bool) -> dict[str, go.Figure]:
    return {"The rows in two dimensions": projection_figure(projection)} if rows else {}


def balance_title(d: Domains) -> str:
    return "Class balance" if d.classes else "The label's values"


def label_histogram(d: Domains) -> go.Figure:
    """A number in both domains. The outermost bars also take what lies beyond them."""
    source, target = d.problem.source.y, d.problem.target.y
    y = np.concatenate([source, target])
    edges = histogram_edges(y, np.arange(len(y)) >= len(source))
    ends = [rounded(edge) for edge in d.outcome.decode(edges)]
    title = theme.escape(d.label, 40) + (" (logarithmic)" if d.options["log"] else "")
    figure = theme.figure(
        title, "Share of the labelled rows", barmode="overlay", bargap=0.04, showlegend=True
    )
    for domain, values, pattern in (("source", source, ""), ("target", target, "/")):
        if len(values):
            counts = np.bincount(np.digitize(values, edges[1:-1]), minlength=len(edges) - 1)
            colour = theme.COLOURS[domain]
            figure.add_bar(
                name=domain.capitalize(),
                x=(edges[1:] + edges[:-1]) / 2,
                y=counts / len(values),
                customdata=list(zip(ends, ends[1:], counts.tolist(), strict=False)),
                marker={
                    "color": theme.translucent(colour, 0.8 if pattern else 0.55),
                    "pattern": {"shape": pattern, "fillmode": "replace"},
                    "line": {"color": colour, "width": 1},
                },
                hovertemplate="%{customdata[0]} to %{customdata[1]} (rows: %{customdata[2]:,})",
            )
    if d.options["log"]:
        ticks = [float(f"{value:.2g}") for value in d.outcome.decode(edges[1::4])]
        figure.update_xaxes(tickvals=np.log(ticks), ticktext=[rounded(tick) for tick in ticks])
    return figure.update_yaxes(tickformat=".0%")


def balance_figure(d: Domains) -> go.Figure:
    """The label in both domains."""
    if not d.classes:
        return label_histogram(d)
    table = class_balance(d)
    title = theme.escape(d.label, 40)
    if len(table) > _MOST_CLASSES:
        title += f" (the {_MOST_CLASSES} commonest of {len(table):,} classes)"
        table = table.nlargest(_MOST_CLASSES, ["target_rows", "source_rows"]).sort_index()
    places = list(range(len(table)))
    figure = theme.figure(title, "Share of the labelled rows", bargap=0.3, showlegend=True)
    for domain, pattern in (("source", ""), ("target", "/")):
        if table[f"{domain}_rows"].any():
            figure.add_bar(
                name=domain.capitalize(),
                x=places,
                y=table[f"{domain}_share"],
                customdata=table[f"{domain}_rows"],
                text=table[f"{domain}_share"].map("{:.0%}".format) if len(table) <= 4 else None,
                textposition="outside",
                cliponaxis=False,
                marker={
                    "color": theme.COLOURS[domain],
                    "pattern": {"shape": pattern, "fillmode": "overlay", "solidity": 0.15},
                },
                hovertemplate="%{y:.1%} (rows: %{customdata:,})",
            )
    names = theme.labels(table["label"], 18)
    return figure.update_xaxes(tickvals=places, ticktext=names).update_yaxes(tickformat=".0%")


def projection_figure(projection: Projection, classes: list[str] | None = None) -> go.Figure:
    """Coloured by domain; or, given the class names in order, by class with the source hollow."""
    table = projection.table
    figure = theme.figure(axis_title(projection, 0), axis_title(projection, 1), showlegend=True)
    figure.update_layout(legend_itemsizing="constant")
    trace = go.Scattergl if len(table) > _MOST_SVG_POINTS else go.Scatter

    def add(rows: pd.DataFrame, name: str, colour: str, symbol: str, **options: object) -> None:
        faint = len(rows) > 500 or (rows["domain"].iloc[0] == "source" and classes is None)
        labels = rows["label"].fillna("none").map(lambda label: theme.escape(label, 30))
        figure.add_trace(
            trace(
                name=name,
                x=rows["x"].round(3),
                y=rows["y"].round(3),
                mode="markers",
                marker={
                    "color": colour,
                    "symbol": symbol,
                    "size": 4 if len(rows) > 1000 else 6 if symbol.startswith("circle") else 7,
                    "opacity": 0.55 if faint else 0.85,
                },
                text=rows["domain"] + " row " + rows["position"].astype(str) + ", label " + labels,
                hovertemplate="%{text}<extra></extra>",
                **options,
            )
        )

    if classes is None:
        for domain, rows in table.groupby("domain"):
            add(rows, domain.capitalize(), theme.COLOURS[domain], theme.SYMBOLS[domain])
        return figure

    shown = classes[:_MOST_CLASSES]
    codes = pd.Index(shown).get_indexer(table["label"])
    rest = "other or no label" if len(classes) > len(shown) else "no label"
    last_domain = table.groupby(codes)["domain"].max()
    for (domain, code), rows in table.groupby(["domain", codes]):
        add(
            rows,
            theme.escape(shown[code], 18) if code >= 0 else rest,
            theme.series_colour(code) if code >= 0 else theme.NEUTRAL,
            theme.series_symbol(code) + ("-open" if domain == "source" else ""),
            legendgroup=str(code),
            showlegend=domain == last_domain[code],
        )
    return figure


def axis_title(projection: Projection, axis: int) -> str:
    names = projection.leading[axis]
    shown = names if sum(map(len, names)) <= 16 else names[:1]
    leading = ", ".join(theme.labels(shown, 20))
    share = f"{projection.explained[axis]:.0%}" + (f", led by {leading}" if leading else "")
    return f"Component {axis + 1} ({share})"

"""Is the source relevant: its agreement beside a placebo's, and what carries over."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.borrowing.answer import Relevance
from tfs_core.plots import theme
from tfs_core.plots.intervals import row_figure, words_at_right

MOST_SOURCES, MOST_FEATURES = 40, 14
_AGREEMENT = "Agreement with the target's labels"
_COLOURS = {"related": theme.KEPT, "opposite": theme.DROPPED}
_SYMBOLS = {"related": "triangle-right", "opposite": "triangle-left", "unrelated": "x"}
_EFFECT_COLOURS = {"carries over": theme.KEPT, "differs": theme.ACCENT, "reverses": theme.DROPPED}
# Among the placebo's percentiles 1 to 99, the two past which a single source is not chance.
_CHANCE = [0, 95]


def figures(result: Relevance) -> dict[str, go.Figure]:
    """For a report."""
    if result.obstacle:
        return {}
    drawn = {"The source beside its placebos": placebo(result)}
    if len(result.table) > 1:
        drawn["Each source"] = sources(result)
    return drawn | {"Each feature's effect": effects(result)}


def placebo(result: Relevance) -> go.Figure:
    """A dot for each percentile of the placebos, stacked, and the real source's mark."""
    real, chance = result.together["agreement"], result.placebo
    low, high = min(chance[0], real, -0.05), max(chance[-1], real, 0.05)
    step = (high - low) / 36
    places = pd.Series(np.round(chance / step) * step)
    heights = places.groupby(places).cumcount() + 0.5
    top = max(heights.max() + 1, 10)
    figure = theme.figure(_AGREEMENT, "Placebos", 300, showlegend=True)
    figure.add_scatter(
        name="Shuffled labels",
        x=places,
        y=heights,
        mode="markers",
        marker={"color": theme.NEUTRAL, "size": float(np.clip(170 / top, 4, 9))},
        customdata=chance,
        hovertemplate="A placebo: %{customdata:.2f}<extra></extra>",
    )
    colour = _COLOURS.get(result.relation, theme.SOURCE)
    figure.add_scatter(
        name="The real source" if len(result.table) == 1 else "All real sources",
        x=[real, real],
        y=[0, top],
        mode="lines+markers",
        line={"color": colour, "width": 2.5},
        marker={"size": [0, 14], "symbol": "diamond", "opacity": 1},
        hovertemplate="Real labels: %{x:.2f}<extra></extra>",
    )
    figure.update_xaxes(range=[low - 2 * step, high + 2 * step])
    return figure.update_yaxes(range=[0, top * 1.08], showticklabels=False, showgrid=False)


def sources(result: Relevance) -> go.Figure:
    """Best first. A mark's `customdata` is its row of the table."""
    table = result.table.head(MOST_SOURCES)
    cut = f" (the best {len(table)} of {len(result.table):,})" * (len(table) < len(result.table))
    names = theme.labels(table.index, 20)
    figure = row_figure(names, _AGREEMENT + cut, 38 if len(table) <= 8 else 22, showlegend=True)
    nothing = np.full(len(result.placebo), np.nan)
    chance = np.array([result.placebos.get(name, nothing)[_CHANCE] for name in table.index])
    figure.add_bar(
        name="Placebo",
        base=chance[:, 0],
        x=chance[:, 1] - chance[:, 0],
        y=list(range(len(table))),
        orientation="h",
        width=0.55,
        marker_color=theme.translucent(theme.NEUTRAL, 0.35),
        hoverinfo="skip",
    )
    figure.add_scatter(
        name="Real source",
        x=table["agreement"],
        y=list(range(len(table))),
        mode="markers",
        marker={
            "color": [_COLOURS.get(said, theme.SOURCE) for said in table["relation"]],
            "symbol": [_SYMBOLS.get(said, "circle") for said in table["relation"]],
            "size": 13 if len(table) <= 8 else 10,
        },
        customdata=list(range(len(table))),
        text=[
            f"Relatedness {row.relatedness:.2f} ({row.low:.2f} to {row.high:.2f})<br>"
            f"Gain in {result.score_name} {row.gain:+.3f}"
            for row in table.itertuples()
        ],
        hovertemplate="%{text}<extra></extra>",
    )
    helps = np.where(table["verdict"] == "helps", ", helps", "")
    words_at_right(figure, list(table["relation"] + helps))
    return figure


def scores(result: Relevance) -> go.Figure:
    """What the source's model, which saw no target row, says of each labelled one."""
    rows = result.scored
    if sampled := len(rows) > theme.MAX_POINTS:
        rows = rows.sample(theme.MAX_POINTS, random_state=0)
    title = "The source's score"
    title += f" for “{theme.escape(result.scored_class, 20)}”" if result.scored_class else ""
    title += f" (a sample of {len(rows):,} rows)" * sampled
    heights, figure = rows["label"], theme.figure(title, "The target's label", 300)
    if result.scored_class:
        codes, classes = pd.factorize(rows["label"], sort=True)
        figure = row_figure(theme.labels(classes, 20), title)
        figure.update_layout(
            height=max(300, figure.layout.height),
            yaxis_title={"text": "The target's label", "standoff": 14},
        )
        # Steps of the golden ratio spread the marks evenly across their row.
        heights = codes + 0.5 * (np.arange(len(rows)) * 0.618 % 1 - 0.5)
    return figure.add_scatter(
        x=rows["score"],
        y=heights,
        mode="markers",
        marker={"color": theme.TARGET, "symbol": theme.SYMBOLS["target"], "opacity": 0.7},
        customdata=rows["row"],
        hovertemplate="Target row %{customdata}: %{x:.2f}<extra></extra>",
    )


def effects(result: Relevance) -> go.Figure:
    """The features that differ, and then those with the strongest effect in the source."""
    table = result.features.dropna(subset="source")
    table = table.sort_values("differs", ascending=False, kind="stable").head(MOST_FEATURES)
    title = "Correlation with the label"
    title += f" ({len(table)} of {len(result.features):,})" * (len(table) < len(result.features))
    names, places = theme.labels(table.index, 20), list(range(len(table)))
    figure = row_figure(names, title, 26, showlegend=True)
    figure.add_vline(0, line={"color": theme.NEUTRAL, "width": 1})
    interval = {
        "array": table["high"] - table["target"],
        "arrayminus": table["target"] - table["low"],
        "color": theme.translucent(theme.TARGET, 0.55),
        "width": 0,
    }
    for side, name, error in (("target", "Target, 95%", interval), ("source", "Source", None)):
        figure.add_scatter(
            name=name,
            x=table[side],
            y=places,
            mode="markers",
            marker={"color": theme.COLOURS[side], "symbol": theme.SYMBOLS[side], "size": 9},
            error_x=error,
            text=[theme.escape(contrast, 60) for contrast in table["contrast"]],
            hovertemplate="%{text}: %{x:+.2f}",
        )
    words = [
        f"<span style='color:{_EFFECT_COLOURS[said]}'>{said}</span>" if said != "unclear" else said
        for said in table["effect"]
    ]
    words_at_right(figure, words)
    return figure

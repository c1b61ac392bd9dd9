"""Is the source relevant: its agreement beside a placebo's, and what carries over."""

import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.borrowing.answer import Relevance
from tfs_core.evaluation.sources import Ranking
from tfs_core.plots import theme
from tfs_core.plots.intervals import gain_intervals, gain_title, row_figure, words_at_right

MOST_SOURCES, MOST_FEATURES = 40, 14
_LONGEST_NAME, _TALLEST = 20, 560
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
        drawn["Each source at a glance"] = at_a_glance(result.table)
    return drawn | {"Each feature's effect": effects(result)}


def ranking_figures(ranking: Ranking) -> dict[str, go.Figure]:
    """For a report."""
    best = ranking.table.head(MOST_SOURCES)
    gains = gain_intervals(best, _names(pd.Index(best["source"])), 38 if len(best) <= 8 else 22)
    gains.update_xaxes(title_text=gain_title(best) + _first_of(len(best), len(ranking.table)))
    drawn = {"Gain from each source": gains}
    if ranking.table["relatedness"].isna().all():
        return drawn
    table = ranking.table.set_index("source")
    table = table.assign(low=table["relatedness_low"], high=table["relatedness_high"])
    return {"Each source at a glance": at_a_glance(table)} | drawn


def at_a_glance(table: pd.DataFrame) -> go.Figure:
    """Every source's rule, features and size, in the order and columns of `Relevance.table`.

    Too many to name are numbered, and named on hover. A mark's `customdata` is its row.
    """
    count, names = len(table), _names(table.index)
    named = count <= MOST_SOURCES
    height = (38 if count <= 8 else 20) if named else _TALLEST / count
    figure = row_figure(names if named else [], "Rule: relatedness, 95%", showlegend=True)
    figure.update_layout(height=round(130 + height * count), barmode="overlay")
    figure.update_yaxes(range=[count - 0.5, -0.5])
    if not named:
        ticks = [0, *range(9, count, 10 if count <= 100 else 20)]
        figure.update_yaxes(
            tickvals=ticks, ticktext=[tick + 1 for tick in ticks], title_text="Sources, by rank"
        )
    rows = table.reset_index(drop=True)
    rows["text"] = [
        f"<b>{theme.escape(name, 60)}</b>: {row.relation}<br>Relatedness {row.relatedness:.2f} "
        f"({row.low:.2f} to {row.high:.2f})<br>Gain {row.gain:+.3f}, from {row.rows:,} rows"
        for name, row in zip(table.index, rows.itertuples(), strict=True)
    ]
    figure.add_shape(theme.guide("x", 0, width=1))
    for relation, own in rows.dropna(subset="relatedness").groupby("relation", sort=False):
        colour = _COLOURS.get(str(relation), theme.NEUTRAL)
        faint, thickness = theme.translucent(colour, 0.45), float(np.clip(height / 4, 1, 3))
        figure.add_scatter(
            name=str(relation).capitalize(),
            x=own["relatedness"],
            y=own.index,
            mode="markers",
            marker={
                "color": colour,
                "symbol": _SYMBOLS.get(str(relation), "circle"),
                "size": float(np.clip(height / 2 + 2, 5, 13)),
            },
            error_x=theme.error_bars(own["relatedness"], own["low"], own["high"], faint, thickness),
            customdata=own.index.tolist(),
            text=own["text"],
            hovertemplate="%{text}<extra></extra>",
        )
    for axis, values, colour, domain, title in (
        ("2", np.sqrt(rows["mmd2"]), theme.ACCENT, [0.6, 0.78], "Features: distance"),
        ("3", rows["rows"], theme.SOURCE, [0.83, 1], "Rows"),
    ):
        figure.add_bar(
            x=values,
            y=rows.index,
            xaxis=f"x{axis}",
            orientation="h",
            width=0.55 if named else 0.8,
            marker={"color": colour, "line_width": 0},
            showlegend=False,
            customdata=rows.index.tolist(),
            hovertext=rows["text"],
            hovertemplate="%{hovertext}<extra></extra>",
        )
        layout = {"domain": domain, "anchor": "y", "nticks": 3, "tickangle": 0, "showgrid": True}
        layout |= {"title": {"text": title, "standoff": 8}, "rangemode": "tozero"}
        figure.update_layout({f"xaxis{axis}": layout})
    lowest = min(-0.1, rows["low"].min() - 0.05)
    return figure.update_layout(xaxis={"domain": [0, 0.55], "range": [lowest, 1.06]})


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
    cut = _first_of(len(table), len(result.table))
    names = _names(table.index)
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
    title += f" (a sample of {len(rows):,} rows)" if sampled else ""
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
    title += _first_of(len(table), len(result.features))
    names, places = theme.labels(table.index, 20), list(range(len(table)))
    figure = row_figure(names, title, 26, showlegend=True)
    figure.add_shape(theme.guide("x", 0, width=1))
    faint = theme.translucent(theme.TARGET, 0.55)
    interval = theme.error_bars(table["target"], table["low"], table["high"], faint)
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


def _first_of(shown: int, count: int) -> str:
    return f" (the first {shown} of {count:,})" if shown < count else ""


def _names(sources: pd.Index) -> list[str]:
    """Long names lose the words that all share at either end, as files of one family do."""
    names = sources.tolist()
    if len(names) > 1 and max(map(len, names)) > _LONGEST_NAME:
        words = [re.split(r"([\W_]+)", name) for name in names]
        for end in (0, -1):
            while min(map(len, words)) > 1 and len({parts[end] for parts in words}) == 1:
                words = [parts[1:] if end == 0 else parts[:-1] for parts in words]
        names = ["".join(parts) or name for parts, name in zip(words, names, strict=True)]
    return theme.labels(names, _LONGEST_NAME)

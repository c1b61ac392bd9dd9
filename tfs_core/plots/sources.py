"""Several sources, ranked."""

import re

import pandas as pd
import plotly.graph_objects as go

from tfs_core.evaluation.sources import Ranking
from tfs_core.plots import theme
from tfs_core.plots.intervals import gain_intervals, gain_title, row_figure

MOST_SOURCES = 40
_LONGEST_NAME = 20


def figures(ranking: Ranking) -> dict[str, go.Figure]:
    """For a report."""
    return {"Gain from each source": gains(ranking), "Shift and share kept": traits(ranking)}


def gains(ranking: Ranking) -> go.Figure:
    """A mark's `customdata` is its row of the table."""
    table = ranking.table.head(MOST_SOURCES)
    figure = gain_intervals(table, _names(table), _row_height(table))
    if len(table) < len(ranking.table):
        title = f"{gain_title(table)} (the best {len(table)} of {len(ranking.table):,} sources)"
        figure.update_xaxes(title_text=title)
    return figure


def traits(ranking: Ranking) -> go.Figure:
    """Each source's shift, and how much of it PASS keeps, in the rows of `gains`."""
    table = ranking.table.head(MOST_SOURCES)
    figure = row_figure(_names(table), "Shift (MMD²)", _row_height(table), margin_t=24)
    for column, axis, colour, form in (
        ("mmd2", "x", theme.SOURCE, ".3f"),
        ("share_kept", "x2", theme.KEPT, ".0%"),
    ):
        figure.add_bar(
            x=table[column].astype(float).clip(lower=0),
            y=table.index,
            xaxis=axis,
            orientation="h",
            width=0.55,
            marker_color=colour,
            hovertemplate=f"%{{x:{form}}}<extra></extra>",
        )
    kept = {"title": {"text": "Kept by PASS", "standoff": 8}, "tickformat": ".0%", "showgrid": True}
    return figure.update_layout(
        xaxis={"domain": [0, 0.44], "rangemode": "tozero", "nticks": 3, "tickangle": 0},
        xaxis2=kept | {"domain": [0.56, 1], "range": [0, 1], "dtick": 0.5, "anchor": "y"},
    )


def _row_height(table: pd.DataFrame) -> int:
    return 38 if len(table) <= 8 else 22


def _names(table: pd.DataFrame) -> list[str]:
    """Long names lose the words that all share at either end, as files of one family do."""
    names = table["source"].tolist()
    if len(names) > 1 and max(map(len, names)) > _LONGEST_NAME:
        words = [re.split(r"([\W_]+)", name) for name in names]
        for end in (0, -1):
            while min(map(len, words)) > 1 and len({parts[end] for parts in words}) == 1:
                words = [parts[1:] if end == 0 else parts[:-1] for parts in words]
        names = ["".join(parts) or name for parts, name in zip(words, names, strict=True)]
    return theme.labels(names, _LONGEST_NAME)

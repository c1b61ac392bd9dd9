"""Several sources, ranked."""

import plotly.graph_objects as go

from tfs_core.evaluation.sources import Ranking
from tfs_core.plots import theme
from tfs_core.plots.intervals import gain_intervals

MOST_SOURCES = 40


def figures(ranking: Ranking) -> dict[str, go.Figure]:
    """For a report."""
    return {"Gain from each source": gains(ranking), "Shift and share kept": traits(ranking)}


def gains(ranking: Ranking) -> go.Figure:
    """A mark's `customdata` is its row of the table."""
    table = ranking.table.head(MOST_SOURCES)
    names = [theme.escape(name, 24) for name in table["source"]]
    figure = gain_intervals(table, names, row_height=38 if len(table) <= 8 else 22)
    if len(table) < len(ranking.table):
        title = f"Gain in AUC (the best {len(table)} of {len(ranking.table):,} sources)"
        figure.update_xaxes(title_text=title)
    return figure


def traits(ranking: Ranking) -> go.Figure:
    """Each source by its shift and by how much of it PASS keeps, marked with its verdict."""
    figure = theme.figure("Shift (joint MMD²)", "Share kept by PASS", 300, showlegend=True)
    table = ranking.table.dropna(subset=["mmd2", "share_kept"])
    named = len(table) <= 8
    for verdict, rows in table.groupby("verdict"):
        figure.add_scatter(
            name=str(verdict).capitalize(),
            x=rows["mmd2"],
            y=rows["share_kept"],
            mode="markers+text" if named else "markers",
            marker={
                "color": theme.VERDICT_COLOURS.get(str(verdict), theme.NEUTRAL),
                "symbol": theme.VERDICT_SYMBOLS.get(str(verdict), "circle-open"),
                "size": 10,
            },
            text=[theme.escape(name, 18) for name in rows["source"]],
            textposition="top center",
            cliponaxis=False,
            customdata=rows.index.tolist(),
            hovertemplate="%{text}: MMD² %{x:.3f}, %{y:.0%} kept",
        )
    widest = max(table["mmd2"].max(), 0.01) if len(table) else 1
    figure.update_xaxes(range=[-0.08 * widest, 1.2 * widest])
    return figure.update_yaxes(tickformat=".0%", range=[-0.03, 1.1])

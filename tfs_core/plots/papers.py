"""Published against reproduced."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.evaluation.titles import BASELINE
from tfs_core.papers.stored import CLOSE, is_score
from tfs_core.papers.titles import MEASURES, row_title, task_title
from tfs_core.plots import theme
from tfs_core.plots.intervals import row_figure

_REFERENCES = (BASELINE, "all_features")


def cells_of_task(cells: pd.DataFrame, x_title: str, among: pd.DataFrame) -> go.Figure:
    """A row for each of `cells`, which are rows of `Reproduction.beside_published`.

    The axis spans all of `among`, so that figures side by side share it. A mark's `customdata` is
    its cell's index.
    """
    names = [row_title(method) for method in cells["method"]]
    figure = row_figure(names, x_title, 22, margin_t=4, dragmode=False)
    for value in cells.loc[cells["method"].isin(_REFERENCES), "value"].dropna():
        figure.add_shape(theme.guide("x", value, width=1, dash="dot"))
    marks = {
        "y": list(range(len(cells))),
        "mode": "markers",
        "customdata": cells.index.tolist(),
        "text": [_hover(cell) for _, cell in cells.iterrows()],
        "hovertemplate": "%{text}<extra></extra>",
    }
    pale = theme.translucent(theme.ACCENT, 0.55)
    figure.add_scatter(
        name="Reproduced",
        x=cells["value"].tolist(),
        marker={"color": theme.ACCENT, "size": 9},
        error_x=theme.error_bars(cells["value"], cells["low"], cells["high"], pale),
        **marks,
    )
    if cells["published"].notna().any():
        marker = {"color": theme.NEUTRAL, "symbol": "diamond-open", "size": 10, "line_width": 2}
        figure.add_scatter(name="Published", x=cells["published"].tolist(), marker=marker, **marks)

    ends = among[["value", "low", "high", "published"]].to_numpy(dtype=float)
    timed = cells["classifier"].str.startswith("seconds").all()
    ends = np.log10(ends[ends > 0]) if timed else ends
    low, high = np.nanmin(ends), np.nanmax(ends)
    room = (high - low) / 20
    if timed:
        figure.update_xaxes(type="log", exponentformat="power")
    return figure.update_xaxes(range=[low - room, high + room], tickangle=0)


def agreement(cells: pd.DataFrame, paper: str) -> go.Figure:
    """Every score that both have. A mark's `customdata` is its cell's index."""
    cells = cells[is_score(cells)].dropna(subset="difference")
    measure = "AUC" if paper == "conformal" else "accuracy"
    figure = theme.figure(f"Published {measure}", f"Reproduced {measure}", 400, dragmode=False)
    both = cells[["value", "published"]].to_numpy()
    low, high = both.min() - 0.02, both.max() + 0.02
    ends = np.array([low, high])
    theme.add_band(figure, ends, ends - CLOSE, ends + CLOSE, theme.NEUTRAL, showlegend=False)
    for number, (task, own) in enumerate(cells.groupby("task", sort=False)):
        figure.add_scatter(
            name=task_title(str(task)),
            x=own["published"].tolist(),
            y=own["value"].tolist(),
            mode="markers",
            marker={
                "color": theme.series_colour(number),
                "symbol": theme.series_symbol(number),
                "size": 8,
            },
            customdata=own.index.tolist(),
            text=[f"{MEASURES[paper][c['classifier']]}, {_hover(c)}" for _, c in own.iterrows()],
            hovertemplate="%{text}<extra></extra>",
        )
    return figure.update_xaxes(range=[low, high]).update_yaxes(range=[low, high])


def _hover(cell: pd.Series) -> str:
    lines = [f"<b>{row_title(cell['method'])}</b>", f"Reproduced: {cell['value']:.3g}"]
    if pd.notna(cell["low"]):
        lines[-1] += f" ({cell['low']:.3g} to {cell['high']:.3g})"
    if pd.notna(cell["published"]):
        lines.append(f"Published: {cell['published']:g}")
    return "<br>".join([*lines, *filter(None, theme.escape(cell["note"]).split(". "))])

"""Pictures of a wrapper search. A subset's mark has its row of `history` as `customdata`."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.conformal.wrapper import WrapperResult
from tfs_core.plots import theme
from tfs_core.plots.theme import escape
from tfs_core.wording import counted

MOST_FEATURES = 40
_MOST_BANDS = 300


def score_by_step(result: WrapperResult) -> go.Figure:
    """Every subset scored, and the best so far."""
    history = result.history
    steps = {"dtick": 1 + int(history["step"].max()) // 12}
    drawn = theme.figure("Step of the search", "Search score (not performance)", xaxis=steps)
    best = history.groupby("step")["best"].last()
    drawn.add_scatter(
        x=best.index,
        y=best,
        mode="lines",
        name="best so far",
        line={"color": theme.ACCENT, "width": 3},
        hoverinfo="skip",
    )
    _add_subsets(drawn, result, "step")
    return drawn


def search_tree(result: WrapperResult) -> go.Figure:
    """Each subset joined to the one that it was reached from."""
    history = result.history
    drawn = theme.figure("Features in the subset", "Search score (not performance)", 420)
    children = history[history["parent"] >= 0]
    for rows, line in (
        (children, {"color": theme.translucent(theme.NEUTRAL, 0.25), "width": 1}),
        (children[children.index.isin(result.path)], {"color": theme.ACCENT, "width": 2}),
    ):
        parents, gaps = history.loc[rows["parent"]], np.full(len(rows), np.nan)
        x, y = (
            np.column_stack([parents[c], rows[c], gaps]).ravel() for c in ("n_features", "score")
        )
        drawn.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")
    _add_subsets(drawn, result, "n_features")
    return drawn.update_xaxes(
        autorange="reversed" if result.settings["direction"] == "backward" else True,
        dtick=1 + int(np.ptp(history["n_features"])) // 12,
    )


def features_by_step(result: WrapperResult) -> go.Figure:
    """Which features each expanded subset holds. Of many, those that come and go."""
    names = pd.Index(result.all_features)
    held = np.array([names.isin(chosen) for chosen in result.history["features"][result.path]]).T
    constant = held.all(axis=1) | ~held.any(axis=1)
    shown = np.argsort(constant, kind="stable")[:MOST_FEATURES]
    shown = shown[np.argsort(-held[shown].sum(axis=1), kind="stable")]
    y_title = "Feature" if len(shown) == len(names) else f"{len(shown)} of {len(names):,} features"
    drawn = _path_heatmap(result, held[shown], y_title, max(300, 110 + 17 * len(shown)), 2)
    labels = theme.labels(names[shown], 22)
    drawn.update_traces(
        text=[[label] * held.shape[1] for label in labels],
        hovertemplate="%{text}, subset %{x}<extra></extra>",
    )
    return drawn.update_yaxes(tickvals=np.arange(len(shown)), ticktext=labels)


def rows_by_step(result: WrapperResult) -> go.Figure:
    """Which source rows PASS keeps on each expanded subset: who enters, and who leaves."""
    kept = result.kept_on_path.T
    ordered = kept[np.lexsort((*~kept.T[::-1], -kept.sum(axis=1)))]
    bands = np.array_split(ordered, min(len(ordered), _MOST_BANDS))
    shares = np.array([band.mean(axis=0) for band in bands])
    drawn = _path_heatmap(result, shares, "Source rows, most often kept first", 420, 0)
    return drawn.update_traces(
        dy=len(ordered) / len(bands), hovertemplate="subset %{x}: %{z:.0%} kept<extra></extra>"
    )


def figures(result: WrapperResult) -> dict[str, go.Figure]:
    return {
        "The wrapper's search": score_by_step(result),
        "Features along the search": features_by_step(result),
    }


def _add_subsets(drawn: go.Figure, result: WrapperResult, x: str) -> None:
    history = result.history
    verb = "dropped" if result.settings["direction"] == "backward" else "added"
    expanded = history.index.isin(result.path) & (history.index != result.best_row)
    for name, rows, colour, symbol, size in (
        ("scored", history[~history.index.isin(result.path)], theme.NEUTRAL, "circle-open", 6),
        ("expanded", history[expanded], theme.ACCENT, "circle", 10),
        ("chosen", history.loc[[result.best_row]], theme.KEPT, "star", 17),
    ):
        drawn.add_scatter(
            x=rows[x],
            y=rows["score"],
            mode="markers",
            name=name,
            marker={"color": colour, "symbol": symbol, "size": size},
            unselected={"marker": {"opacity": 0.6}},
            customdata=rows.index.tolist(),
            text=[
                f"{f'{verb} {escape(change)}' if change else 'the start'}<br>"
                f"{counted(n_features, 'feature')}, {counted(n_kept, 'source row')}"
                for change, n_features, n_kept in rows[["change", "n_features", "n_kept"]].values
            ],
            hovertemplate="%{text}<br>search score %{y:.3f}<extra></extra>",
        )


def _path_heatmap(
    result: WrapperResult, kept: np.ndarray, y_title: str, height: int, gap: int
) -> go.Figure:
    drawn = theme.figure("Subsets expanded, in order (filled: kept)", y_title, height)
    drawn.add_heatmap(
        z=kept.astype(np.float32),
        x0=1,
        zmin=0,
        zmax=1,
        colorscale=theme.ramp(theme.KEPT),
        showscale=False,
        xgap=2,
        ygap=gap,
    )
    chosen = 1 + result.path.tolist().index(result.best_row)
    drawn.add_annotation(
        x=chosen, y=1, yref="paper", yanchor="bottom", text="★ chosen", showarrow=False
    )
    drawn.update_xaxes(showgrid=False, dtick=1 + len(result.path) // 15)
    return drawn.update_yaxes(showgrid=False, autorange="reversed")

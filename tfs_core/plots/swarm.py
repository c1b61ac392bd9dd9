"""Pictures of a swarm search, of its held-out test, and of several searches side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tfs_core.arrays import Bools, Ints
from tfs_core.plots import theme
from tfs_core.plots.animation import Animation, grid
from tfs_core.swarm.experiments import SUBSETS, SwarmEvaluation, SwarmSurvey
from tfs_core.swarm.registry import fitness_kind, fitnesses_for, model_fitnesses
from tfs_core.swarm.search import SwarmResult

MOST_NAMED = 30
"""More features than this are too many to label."""
MOST_COLUMNS = 150
_PARTS = {
    "source": ("source", theme.SOURCE, ""),
    "target": ("target", theme.TARGET, "/"),
    "mmd": ("MMD", theme.NEUTRAL, "."),
    "prior": ("prior", theme.ACCENT, "x"),
}


def figures(result: SwarmResult | SwarmEvaluation | SwarmSurvey) -> dict[str, go.Figure]:
    if isinstance(result, SwarmEvaluation):
        title = "Held-out R²" if result.outcome == "number" else "Held-out accuracy"
        return {title: held_out_accuracy(result)} if result.selections else {}
    if isinstance(result, SwarmSurvey):
        both = {"Selection frequency": selection_frequency, "Time per search": search_times}
        return {title: draw(result) for title, draw in both.items() if len(result.table)}
    return {
        "Convergence": convergence(result),
        "The parts of the fitness": fitness_parts(result),
        "The last particles": particles(result, -1),
    }


def convergence(result: SwarmResult) -> go.Figure:
    """Best and mean fitness above, and diversity below."""
    history = result.history
    figure = theme.figure(
        hovermode="x unified",
        xaxis=_iteration_axis(result) | {"anchor": "y2"},
        yaxis={"title": "Fitness (lower is better)", "domain": [0.34, 1]},
        yaxis2={"title": "Diversity", "domain": [0, 0.26], "range": [0, 0.55], "dtick": 0.25},
    )
    for column, name, axis, line in (
        ("mean", "Mean", "y", {"color": theme.NEUTRAL, "width": 1.2}),
        ("best", "Best", "y", {"color": theme.ACCENT, "width": 3, "shape": "hv"}),
        ("diversity", "Diversity", "y2", {"color": theme.series_colour(2), "width": 1.5}),
    ):
        figure.add_scatter(
            x=history["iteration"],
            y=history[column],
            name=name,
            yaxis=axis,
            line=line,
            mode="lines" if len(history) > 1 else "markers",
            showlegend=axis == "y",
            hovertemplate="%{y:.4f}",
        )
    return figure


def fitness_parts(result: SwarmResult) -> go.Figure:
    """The weighted parts of the best subset's fitness, stacked."""
    history = result.history
    figure = theme.figure(
        y_title="Best subset's fitness, by part",
        hovermode="x unified",
        xaxis=_iteration_axis(result),
        showlegend=True,
        legend_traceorder="normal",
    )
    for column, weight in result.terms.items():
        name, colour, pattern = _PARTS[column]
        figure.add_scatter(
            x=history["iteration"],
            y=history[column],
            name=f"{weight:g} × {name}",
            stackgroup="parts",
            mode="lines" if len(history) > 1 else "markers",
            line={"color": colour, "width": 1.5, "shape": "hv"},
            fillcolor=theme.translucent(colour, 0.3),
            fillpattern={"shape": pattern, "fgcolor": colour, "solidity": 0.08},
            hovertemplate="%{y:.4f}",
        )
    return figure


def particles(result: SwarmResult, frame: int) -> go.Figure:
    """Which features each particle holds at one kept iteration, under the best subset so far.

    The features that were selected in the end stand first.
    """
    order, total = _columns(result), len(result.candidates)
    which = "Feature" if len(order) == total else f"{len(order)} of {total:,} features"
    title = f"{which}, the finally selected first"
    names = [result.candidates[index] for index in order]
    held, best = _cells(result, frame, order)
    figure = theme.figure(
        height=400,
        margin_t=8,
        xaxis={"title": title, "showgrid": False, **_feature_ticks(names)},
        yaxis={"title": "Particle, fittest first", "domain": [0, 0.9], "autorange": "reversed"},
        yaxis2={"domain": [0.93, 1], "tickvals": [1], "ticktext": ["Best"], "showgrid": False},
    )
    for bits, axis, colour in (
        (held, "y", theme.series_colour(2)),
        (best, "y2", theme.ACCENT),
    ):
        figure.add_heatmap(
            z=bits.astype(np.uint8),
            y=np.arange(1, len(bits) + 1),
            yaxis=axis,
            text=[theme.labels(names, 40)] * len(bits),
            zmin=0,
            zmax=1,
            xgap=1 if len(names) <= MOST_NAMED else 0,
            ygap=1 if len(bits) <= 60 else 0,
            colorscale=theme.ramp(colour),
            showscale=False,
            hovertemplate="%{text}<extra></extra>",
        )
    return figure.update_yaxes(showgrid=False)


def particles_animation(result: SwarmResult) -> Animation:
    """`particles` at every kept iteration."""
    stops, order = result.replay_iterations.tolist(), _columns(result)
    frames = [
        {"data": [{"z": grid(bits)} for bits in _cells(result, frame, order)]}
        for frame in range(len(stops))
    ]
    return Animation(particles(result, 0), stops, frames)


def _columns(result: SwarmResult) -> Ints:
    order = np.argsort(~result.best_at(-1), kind="stable")
    if len(order) <= MOST_COLUMNS:
        return order
    return order[np.linspace(0, len(order) - 1, MOST_COLUMNS).astype(int)]


def _cells(result: SwarmResult, frame: int, columns: Ints) -> tuple[Bools, Bools]:
    """The particles, fittest first, and the best subset so far."""
    fittest = np.argsort(result.replay_values[frame], kind="stable")
    return result.particles_at(frame)[fittest][:, columns], result.best_at(frame)[None, columns]


def selection_against_shift(
    result: SwarmResult, shift: pd.DataFrame, roles: Mapping[str, str] | None = None
) -> go.Figure:
    """Each feature's own MMD², from the table of `feature_shift`, marked selected or left out.

    `roles` says what was planted in a feature.
    """
    ranked = shift.sort_values("mmd2", ascending=False, kind="stable")
    roles = roles or {}
    names = np.array([f"{n} ({roles[n]})" if n in roles else n for n in ranked["feature"]])
    chosen, sizes = ranked["feature"].isin(result.features).to_numpy(), ranked["mmd2"].to_numpy()
    few = len(ranked) <= MOST_NAMED
    if few:
        ticks = _feature_ticks(list(names)) | {"autorange": "reversed"}
        height = max(240, 110 + 24 * len(ranked))
        figure = theme.figure("MMD² of the feature alone", "Feature", height, yaxis=ticks)
    else:
        figure = theme.figure("Features, most shifted first", "MMD² of the feature alone")
    for mask, name, colour, symbol in (
        (chosen, "Selected", theme.KEPT, theme.SYMBOLS["kept"]),
        (~chosen, "Left out", theme.DROPPED, theme.SYMBOLS["dropped"]),
    ):
        places = np.flatnonzero(mask)
        scatter = go.Scattergl if len(ranked) > 1500 else go.Scatter
        figure.add_trace(
            scatter(
                x=sizes[mask] if few else places + 1,
                y=places if few else sizes[mask],
                name=f"{name}: median {np.median(sizes[mask]):.3f}" if mask.any() else name,
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 12 if few else 7},
                text=theme.labels(names[mask], 60),
                hovertemplate=f"%{{text}}<br>MMD² %{{{'x' if few else 'y'}:.4f}}<extra></extra>",
            )
        )
    return figure.update_layout(showlegend=True)


def held_out_accuracy(result: SwarmEvaluation) -> go.Figure:
    """The swarm's subset beside the two controls. Whiskers span the runs."""
    names = list(model_fitnesses(result.outcome))
    model, score, digits = "Classifier", "accuracy", ".0%"
    axis = {"range": [0, 1.1], "tickformat": digits, "dtick": 0.25}
    if result.outcome == "number":
        model, score, digits = "Regressor", "R²", ".2f"
        low = min(0, result.runs[names].min(axis=None))
        axis = {"range": [1.05 * low, 1.1 - 0.1 * low], "zeroline": True}
    figure = theme.figure(
        f"{model}, trained on the source", f"Held-out target {score}", 320, yaxis=axis
    )
    titles = [fitness_kind(name, result.outcome).title for name in names]
    styles = (
        (theme.translucent(theme.ACCENT, 0.8), ""),
        (theme.translucent(theme.NEUTRAL, 0.45), ""),
        (theme.translucent(theme.NEUTRAL, 0.4), "/"),
    )
    for subset, (colour, pattern) in zip(SUBSETS, styles, strict=True):
        runs = result.runs.loc[result.runs["subset"] == subset, names]
        mean = runs.mean()
        spans = theme.error_bars(mean, runs.min(), runs.max(), theme.NEUTRAL, 1.5)
        figure.add_bar(
            x=titles,
            y=mean,
            name=subset.capitalize(),
            marker={"color": colour, "pattern": {"shape": pattern, "solidity": 0.15}},
            error_y=spans | {"visible": len(runs) > 1},
            hovertemplate=f"%{{y:{digits}}}",
            offsetgroup=subset,
        )
        # Above the whisker, where neither it nor a pattern crosses the figure.
        figure.add_scatter(
            x=titles,
            y=runs.max().clip(lower=0),
            mode="text",
            text=[format(value, digits) for value in mean],
            textposition="top center",
            offsetgroup=subset,
            showlegend=False,
            hoverinfo="skip",
        )
    return figure.update_layout(scattermode="group")


def selection_frequency(result: SwarmSurvey) -> go.Figure:
    """How often each fitness selected each of the most chosen features."""
    shown = result.frequency.head(MOST_NAMED)
    total = len(result.frequency)
    figure = theme.figure(
        "Fitness",
        "Feature" if len(shown) == total else f"The {len(shown)} most chosen of {total:,} features",
        max(360, 90 + 20 * len(shown)),
        margin_t=8,
        yaxis=_feature_ticks(list(shown.index)) | {"autorange": "reversed", "showgrid": False},
    )
    return figure.add_heatmap(
        z=shown.to_numpy(),
        x=[fitness_kind(name, result.outcome).title for name in shown.columns],
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=theme.ramp(theme.ACCENT),
        colorbar={"title": "Selected", "tickformat": ".0%", "thickness": 10, "dtick": 0.5},
        hovertemplate="%{x}: selected in %{z:.0%} of searches<extra></extra>",
    )


def search_times(result: SwarmSurvey) -> go.Figure:
    """Each search's time against the size of its subset."""
    figure = theme.figure("Seconds", "Features selected", showlegend=True)
    for fitness, searches in result.table.groupby("fitness", sort=False):
        index = list(fitnesses_for(result.outcome)).index(str(fitness))
        figure.add_scatter(
            x=searches["seconds"],
            y=searches["n_features"],
            name=fitness_kind(str(fitness), result.outcome).title,
            mode="markers",
            marker={
                "color": theme.series_colour(index),
                "symbol": theme.series_symbol(index),
                "size": 11,
            },
            customdata=searches[["seed", "iterations"]],
            hovertemplate="Seed %{customdata[0]}: iteration %{customdata[1]} after %{x:.2f} s",
        )
    return figure.update_xaxes(rangemode="tozero").update_yaxes(rangemode="tozero")


def _iteration_axis(result: SwarmResult) -> dict[str, object]:
    """Most happens in the first iterations, which a linear axis would squeeze together."""
    ticks = [step * 10**power for power in range(7) for step in (1, 3)]
    if len(result.history) <= 30:
        return {"title": "Iteration"}
    return {"title": "Iteration (log scale)", "type": "log", "tickvals": ticks}


def _feature_ticks(names: list[str]) -> dict[str, object]:
    if len(names) > MOST_NAMED:
        return {"showticklabels": False}
    return {"tickvals": list(range(len(names))), "ticktext": theme.labels(names, 28)}

"""Two classes on a plane: the rows, models and pictures that several lessons share."""

from dataclasses import replace
from functools import cache

import numpy as np
from plotly.graph_objects import Figure

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.catalogue import make_planted
from tfs_core.methods import TransferMethod, make_method
from tfs_core.plots import theme
from tfs_core.problem import Problem, Rows, auc

FRESH_ROWS = 2000
REACH = 4.0
KEY = "Filled marks are class 1, hollow ones class 0."
_FRESH_SEED = 1_000_000
"""Above any seed that the sidebar allows, so that no lesson trains on these rows."""


@cache
def fresh_rows(n_features: int, n_informative: int, separation: float) -> Rows:
    """New target rows to test on: what real data never offers."""
    planted = make_planted(
        1,
        FRESH_ROWS,
        n_features=n_features,
        n_informative=n_informative,
        separation=separation,
        seed=_FRESH_SEED,
    )
    return planted.domains.problem.target


def fresh_auc(model: TransferMethod, fresh: Rows, features: Ints | None = None) -> float:
    X = fresh.X if features is None else fresh.X[:, features]
    return auc(fresh.y, model.predict_encoded(X))


def pooled(problem: Problem, classifier: str = "nb") -> TransferMethod:
    return make_method("pooled", classifier).fit_problem(problem)


def turned(problem: Problem, degrees: float, rows: Bools | None = None) -> Problem:
    """Turn the source, or some of its rows, about the origin. Their class boundary turns too."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    X = problem.source.X @ np.array([[cos, sin], [-sin, cos]])
    if rows is not None:
        X = np.where(rows[:, None], X, problem.source.X)
    return replace(problem, source=replace(problem.source, X=X))


def plane(height: int = 350, reach: float = REACH) -> Figure:
    axis = {"range": [-reach, reach], "showgrid": False, "showticklabels": False}
    return theme.figure("x1", "x2", height, xaxis=axis, yaxis=axis)


def add_rows(figure: Figure, X: Floats, y: Ints, role: str, name: str | None = None) -> None:
    """Colour and shape tell the role. Class 1 is filled and class 0 hollow."""
    # A hollow cross is hard to tell from a filled one.
    symbol, on_top = "square" if role == "dropped" else theme.SYMBOLS[role], role == "target"
    for label, suffix in ((1, ""), (0, "-open")):
        figure.add_scatter(
            x=X[y == label, 0],
            y=X[y == label, 1],
            mode="markers",
            name=name or role.capitalize(),
            legendgroup=role,
            showlegend=label == 1,
            marker={
                "color": theme.COLOURS[role],
                "symbol": symbol + suffix,
                "size": 9 if on_top else 7,
                "opacity": 1 if on_top else 0.7,
            },
            hovertemplate=f"{role}, class {label}<extra></extra>",
        )


def add_boundary(figure: Figure, model: TransferMethod, colour: str, dash: str = "solid") -> None:
    steps = np.linspace(-REACH, REACH, 61)
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(steps, steps)])
    figure.add_contour(
        x=steps,
        y=steps,
        z=model.predict_encoded(grid)[:, 1].reshape(len(steps), -1).astype(np.float32),
        contours={"start": 0.5, "end": 0.5, "size": 1, "coloring": "none"},
        line={"color": colour, "width": 3, "dash": dash},
        showlegend=False,
        hoverinfo="skip",
    )

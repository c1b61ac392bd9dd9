"""A figure with what changes in it at each stop of a slider, for a browser to play."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from tfs_core.arrays import Bools, Floats, Ints

_COLUMNS = ("x", "y", "customdata", "text")


@dataclass(frozen=True, eq=False)
class Animation:
    figure: go.Figure
    stops: Sequence[float] = (0,)
    frames: Sequence[dict[str, Any]] = ({},)
    """For each stop, what to lay over the figure: `data`, a part for each trace, and `layout`."""
    last: Ints | None = None
    """For each point of the first trace, the last stop before it passes to the second."""

    def to_json(self) -> str:
        animation = {"figure": self.figure.to_dict(), "stops": self.stops, "frames": self.frames}
        if self.last is not None:
            trace = self.figure.data[0]
            columns = {name: list(trace[name]) for name in _COLUMNS if trace[name] is not None}
            animation["marks"] = {"columns": columns, "last": self.last.tolist()}
        return to_json_plotly(animation)


def grid(bits: Bools) -> dict[str, str]:
    """A heatmap's cells in Plotly's binary form, at half the size of a list."""
    cells = base64.b64encode(bits.astype(np.uint8).tobytes()).decode()
    return {"dtype": "u1", "bdata": cells, "shape": ", ".join(map(str, bits.shape))}


def inside(corners_x: Sequence[float], corners_y: Sequence[float], x: Floats, y: Floats) -> Bools:
    """Which points lie in a lasso: those with an odd number of its sides to their right."""
    odd = np.zeros(len(x), dtype=bool)
    corners = list(zip(corners_x, corners_y, strict=True))
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        if y0 != y1:
            odd ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return odd

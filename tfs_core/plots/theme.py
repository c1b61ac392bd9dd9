"""The look that every figure shares.

The colours are mid-tones, most from Okabe and Ito's colour-blind-safe set, so each reads on a light
and on a dark page. A colour is never the only cue: pair it with its symbol, a dash or a label.
Figures set no background, text or grid colour, which the page around them supplies.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from html import escape as escape_html
from itertools import takewhile
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

TARGET = "#2380D1"
SOURCE = "#DB8B00"
KEPT = "#009E73"
DROPPED = "#D5501E"
NEUTRAL = "#868E9C"
"""Reference lines, controls, and whatever is not significant or not chosen."""
ACCENT = "#8666DE"
"""The one thing to look at, when it is none of the above: a best score, a selection."""

COLOURS = {"target": TARGET, "source": SOURCE, "kept": KEPT, "dropped": DROPPED}
SYMBOLS = {"target": "diamond", "source": "circle", "kept": "circle", "dropped": "x"}
VERDICT_COLOURS = {"helps": KEPT, "hurts": DROPPED, "unclear": NEUTRAL, "baseline": TARGET}
VERDICT_SYMBOLS = {
    "helps": "triangle-up",
    "hurts": "triangle-down",
    "unclear": "circle",
    "baseline": "diamond",
}

_SERIES_COLOURS = (ACCENT, "#A3A017", "#35A9D6", "#D46A9F", "#A9743F", "#3FAE9C", NEUTRAL)
_SERIES_SYMBOLS = ("circle", "square", "triangle-up", "diamond", "cross", "star", "x", "pentagon")

MAX_POINTS = 4000
"""A scatter of more rows draws a sample of this many, and says so."""

# The dashboard lays its own light or dark theme over this. Naming a template also keeps out
# Plotly's default, which importing Streamlit replaces with colours that only its pages understand.
_AXIS = {"gridcolor": "rgba(134,142,156,0.2)", "zeroline": False, "automargin": True}
_TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "Source Sans, system-ui, sans-serif", "size": 13, "color": "#4A5261"},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "colorway": _SERIES_COLOURS,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def series_colour(index: int) -> str:
    """The colour of a class, by its place in `Domains.classes`, or of any other series."""
    return _SERIES_COLOURS[index % len(_SERIES_COLOURS)]


def series_symbol(index: int) -> str:
    return _SERIES_SYMBOLS[index % len(_SERIES_SYMBOLS)]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def ramp(colour: str) -> list[tuple[float, str]]:
    """A colour scale from the page's own background up to `colour`."""
    return [(0.0, translucent(colour, 0.06)), (1.0, translucent(colour, 1))]


def escape(text: object, longest: int | None = None) -> str:
    """Users' text, for any Plotly label: no tags, formulas or template fields come alive.

    `longest` cuts the middle out of a longer text. For names that stand together, use `labels`.
    """
    plain = str(text) if longest is None else _cut(str(text), longest)
    return escape_html(plain, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def labels(names: Iterable[object], longest: int) -> list[str]:
    """Names escaped and cut, so that no two that differ read alike."""
    texts = [str(name) for name in names]
    short, seen = _apart(list(dict.fromkeys(texts)), longest), Counter[str]()
    for text, cut in short.items():
        seen[cut] += 1
        short[text] = cut if seen[cut] == 1 else f"{cut} ({seen[cut]})"
    return [escape(short[text]) for text in texts]


def _cut(text: str, longest: int) -> str:
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def _apart(texts: list[str], longest: int) -> dict[str, str]:
    """Where texts that begin alike would be cut alike, they show the part in which they differ."""
    short, families = {text: _cut(text, longest) for text in texts}, defaultdict(list)
    for text in texts:
        if len(text) > longest:
            families[text[: longest // 4]].append(text)
    for head, family in families.items():
        if len({short[text] for text in family}) == len(family):
            continue
        start = _shared_words(family)
        end = _shared_words([text[start:][::-1] for text in family])
        parts = [text[start : len(text) - end] for text in family]
        if start or end:
            apart = _apart(parts, max(8, longest - len(head) - 2))
            before = f"{head}…" if start > len(head) else head[:start]
            for text, part in zip(family, parts, strict=True):
                short[text] = before + apart[part] + "…" * bool(end)
        else:
            short |= {text: text[: 2 * longest] for text in family}
    return short


def _shared_words(texts: list[str]) -> int:
    """The length of the start that they share, less that of a short word which it would split."""
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return len(re.sub(r"[^\W_]{0,5}$", "", texts[0][: len(list(alike))], count=1))


def figure(x_title: str = "", y_title: str = "", height: int = 360, **layout: Any) -> go.Figure:
    """An empty figure in the common layout. The titles are markup: `escape` users' text."""
    common: dict[str, Any] = {
        "template": _TEMPLATE,
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 36, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    for axis, title in (("xaxis", x_title), ("yaxis", y_title)):
        if title:
            common[axis] = {"title": {"text": title, "standoff": 8 if axis == "xaxis" else 14}}
    # The constructor takes a layout three times faster than `update_layout`.
    return go.Figure(layout=_merged(common, layout))


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {name: _merged(under.get(name), part) for name, part in over.items()}


def error_bars(
    middle: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, thickness: float = 2
) -> dict[str, Any]:
    """A trace's `error_x` or `error_y`. A gap at either end draws no bar."""
    return {
        "array": np.nan_to_num(np.subtract(high, middle)),
        "arrayminus": np.nan_to_num(np.subtract(middle, low)),
        "color": colour,
        "width": 0,
        "thickness": thickness,
    }


def guide(axis: str, at: float, **line: Any) -> dict[str, Any]:
    """A shape across the figure where `axis` is `at`. Plotly's `add_vline` is slow."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1}
    return {"type": "line", f"{other}ref": "paper", **ends, "line": {"color": NEUTRAL} | line}


def add_band(
    drawn: go.Figure, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, **trace: Any
) -> None:
    """The interval around a curve."""
    drawn.add_scatter(
        x=np.r_[x, np.flip(np.asarray(x))],
        y=np.r_[high, np.flip(np.asarray(low))],
        mode="none",
        fill="toself",
        fillcolor=translucent(colour, 0.16),
        hoverinfo="skip",
        **trace,
    )

"""The dashboard's figures, and a slider that texts and figures follow while the hand drags it.

The server sends what each shows at every stop, once, and hears of the slider when it rests.
Texts and figures name their slider by its `key`. The browser's half is `animated.js`.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from pages.server import scripts
from pages.ui import address, controls
from pages.ui.glossary import HELP

Number = TypeVar("Number", int, float)
HUNDREDTHS = [hundredths / 100 for hundredths in range(101)]

# Streamlit would send, and the browser compile, a copy of the script for each element.
_LOADER = f"""
const {{ mount }} = await import(new URL("{scripts.ANIMATED.name}", document.baseURI));
export default mount;
"""
_mount = st.components.v2.component("animated", js=_LOADER, isolate_styles=False)


def slider(
    label: str,
    key: str,
    stops: Sequence[Number],
    default: Number,
    *,
    between: bool = False,
    format: str = "{:,}",
    help: str | None = None,
) -> Number:
    """One of the rising `stops`, kept in the address as `controls.slider` is.

    A link that asks for a value `between` two stops gets it, or else the nearest stop.
    """
    within = controls.within(stops[0], stops[-1])

    def parse(text: str) -> Number:
        asked = within(text)
        return asked if between else min(stops, key=lambda stop: abs(stop - asked))

    def move() -> dict[str, Any]:
        return st.session_state.get(f"animated_{key}", {}).get("moved") or {}

    value = address.setting(key, default, parse, controls.figure)
    offered = sorted({value}.union(stops))
    with st.container(key=key):
        _mount(
            key=f"animated_{key}",
            data={
                "kind": "slider",
                "key": key,
                "label": label,
                "help": help or HELP.get(key, ""),
                "stops": offered,
                "readings": [format.format(s) if s in stops else f"{s:g}" for s in offered],
                "value": value,
                "turn": move().get("turn"),
            },
            on_moved_change=lambda: address.put(key, move().get("value", default)),
        )
    return value


def text(slider: str, stops: Sequence[Number], texts: Sequence[str], value: Number) -> None:
    """A plain text for each stop. `value` is the slider's."""
    data = {"kind": "text", "key": slider, "stops": stops, "texts": texts, "value": value}
    _mount(key=f"animated_{slider}_text", data=data)


def figure(
    slider: str | None,
    key: str,
    animation: str,
    alt: str,
    on_gesture: Callable[[dict[str, Any]], None] | None = None,
    lasso: bool = False,
) -> None:
    """Show an `Animation`, given as its JSON. Its camera saves it as `key`.png or .svg.

    `on_gesture` hears of a click as the first `customdata` of the mark `clicked`, and of a `lasso`
    as its corners `x` and `y`, with the names of the traces that were `hidden`.
    """

    def heard() -> None:
        if on_gesture is not None and (gesture := st.session_state[f"animated_{key}"]["gesture"]):
            on_gesture(gesture)

    data = {
        "kind": "figure",
        "key": slider,
        "animation": animation,
        "alt": alt,
        "camera": {"format": address.recall("figures", "png"), "filename": key, "scale": 2},
        "lasso": lasso,
        "heard": on_gesture is not None,
        "plotly": scripts.PLOTLY.name,
    }
    with st.container(key=key):
        _mount(key=f"animated_{key}", data=data, on_gesture_change=heard)

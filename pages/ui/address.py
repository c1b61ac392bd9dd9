"""The settings of one browser tab, and the address that mirrors them.

Streamlit's own binding writes an option's label into the address, where a link needs its lasting
name, and drops a bad value in silence. So the address is read here, when a page is arrived at, and
from then on only written.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.server.visitor import workspace
from pages.ui.text import plain

T = TypeVar("T")

EVERYWHERE = frozenset({"task", "target", "classifier", "seed", "figures"})
"""The sidebar's keys. Every other key belongs to one page."""


@dataclass
class _Tab:
    values: dict[tuple[str, str], Any]
    texts: dict[tuple[str, str], str] = field(default_factory=dict)
    """What the address of each page should say."""
    page: str = ""
    asked: dict[str, str] = field(default_factory=dict)
    exact: bool = True
    """The address came from outside, so a key that it lacks means the default."""
    read: set[tuple[str, str]] = field(default_factory=set)


def _tab() -> _Tab:
    if "_tab" not in st.session_state:
        st.session_state["_tab"] = _Tab(dict(workspace().settings))
    return st.session_state["_tab"]


def _slot(key: str, page: str | None = None) -> tuple[str, str]:
    return ("" if key in EVERYWHERE else page or _tab().page), key


def arrive(page: str) -> None:
    """Note which page this run is for, and read the address if the visitor has just come."""
    tab, context = _tab(), get_script_run_ctx()
    outside = not tab.page or (context is not None and context.is_history_navigation)
    if outside or page != tab.page:
        tab.page, tab.asked, tab.exact = page, st.query_params.to_dict(), outside
        tab.read.clear()


def recall(key: str, default: T) -> T:
    return _tab().values.get(_slot(key), default)


def put(key: str, value: object, page: str | None = None) -> None:
    """Set a control, from a callback or before the control is drawn."""
    tab, slot = _tab(), _slot(key, page)
    tab.values[slot] = workspace().settings[slot] = value
    tab.read.add(slot)
    tab.texts.pop(slot, None)


def reset() -> None:
    """Put every control back to its default."""
    for held in (_tab().values, _tab().texts, workspace().settings):
        held.clear()


def read(key: str, default: T, parse: Callable[[str], T], sticky: bool = False) -> T:
    """A linked setting. `parse` raises ValueError, saying what is allowed, for a bad text.

    A `sticky` setting keeps its last value when an address does not mention it.
    """
    tab, slot = _tab(), _slot(key)
    if slot not in tab.read:
        tab.read.add(slot)
        if key in tab.asked:
            try:
                put(key, parse(tab.asked[key]))
            except ValueError as allowed:
                put(key, default)
                asked = plain(f"{key}={tab.asked[key][:40]}")
                note(f"The link asks for {asked}, but {plain(allowed)}. The default is shown.")
        elif tab.exact and not sticky:
            tab.values.pop(slot, None)
            workspace().settings.pop(slot, None)
    return recall(key, default)


def write(key: str, text: str | None) -> None:
    """Mirror a setting in the address. None, for a default, leaves it out."""
    if text is None:
        _tab().texts.pop(_slot(key), None)
        st.query_params.pop(key, None)
    else:
        _tab().texts[_slot(key)] = text
        if st.query_params.get(key) != text:
            st.query_params[key] = text


def query(page: str) -> dict[str, str]:
    """The address that `page` would write, so that a link to it adds one step of history."""
    return {key: text for (home, key), text in _tab().texts.items() if home in ("", page)}


def note(markdown: str) -> None:
    """Tell the visitor something about the link that they followed."""
    st.toast(markdown, icon=":material/link_off:", duration="infinite")

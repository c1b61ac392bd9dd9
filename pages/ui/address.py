"""The settings of one browser tab, and the address that mirrors them.

Streamlit's own binding writes an option's label into the address, where a link needs its lasting
name, and drops a bad value in silence. So the address is read here, when a page or a step of
history is arrived at, and from then on only written.
"""

import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from pages.server.visitor import came_by_history, workspace
from pages.ui.text import plain

T = TypeVar("T")

EVERYWHERE = frozenset({"task", "target", "seed", "figures"})
"""The sidebar's keys. Every other key belongs to one page."""


@dataclass
class _Tab:
    values: dict[tuple[str, str], Any]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    texts: dict[tuple[str, str], str] = field(default_factory=dict)
    """What the address of each page should say."""
    spellings: dict[tuple[str, str], Callable[[Any], str | None]] = field(default_factory=dict)
    subjects: dict[tuple[str, str], Hashable] = field(default_factory=dict)
    page: str = ""
    asked: dict[str, str] = field(default_factory=dict)
    exact: bool = True
    """The address came from outside, so a key that it lacks means the default."""
    read: set[tuple[str, str]] = field(default_factory=set)


def _tab() -> _Tab:
    if (tab := st.session_state.get("_tab")) is None:
        tab = st.session_state["_tab"] = _Tab(dict(workspace().settings))
    return tab


def _slot(key: str, page: str | None = None) -> tuple[str, str]:
    return ("" if key in EVERYWHERE else page or _tab().page), key


def tab_id() -> str:
    """Tells this browser tab from the visitor's others."""
    return _tab().id


def arrive(page: str) -> None:
    """Note which page this run is for, and read the address if the visitor has just come.

    At any other time the address may be one that a quick hand has outrun.
    """
    tab, given = _tab(), st.query_params.to_dict()
    if page != tab.page or came_by_history():
        by_link = tab.page not in ("", page) and query(page).items() <= given.items()
        tab.page, tab.asked, tab.exact = page, given, not by_link
        tab.read.clear()
        tab.texts = {slot: text for slot, text in tab.texts.items() if slot[0] != page}
        tab.texts |= {_slot(key): text for key, text in given.items()}


def recall(key: str, default: T, page: str | None = None) -> T:
    return _tab().values.get(_slot(key, page), default)


def settings() -> dict[tuple[str, str], Any]:
    """Every setting of this browser tab, by page and key. The sidebar's have no page."""
    return dict(_tab().values)


def put(key: str, value: object, page: str | None = None) -> None:
    """Set a control, from a callback or before the control is drawn."""
    tab, slot = _tab(), _slot(key, page)
    tab.values[slot] = workspace().settings[slot] = value
    tab.read.add(slot)
    tab.texts.pop(slot, None)
    # The sidebar's links are drawn before the control, and must not lag behind it.
    spell = tab.spellings.get(slot)
    if value is not None and spell is not None and (text := spell(value)) is not None:
        tab.texts[slot] = text


def forget(key: str) -> None:
    """Put one control of this page back to its default."""
    tab, slot = _tab(), _slot(key)
    tab.values.pop(slot, None)
    workspace().settings.pop(slot, None)
    tab.read.add(slot)
    write(key, None)


def tie(key: str, subject: Hashable) -> None:
    """Let a setting lapse when what it points into changes, as a row's number does with the data.

    Call it before the setting is read. An address that has just come from outside has its way.
    """
    tab, slot = _tab(), _slot(key)
    if tab.subjects.get(slot) != subject and (slot in tab.read or not tab.exact):
        forget(key)
    tab.subjects[slot] = subject


def reset() -> None:
    """Put every control back to its default."""
    for held in (_tab().values, _tab().texts, _tab().spellings, workspace().settings):
        held.clear()


def setting(
    key: str,
    default: T,
    parse: Callable[[str], T],
    show: Callable[[T], str],
    *,
    linked: bool = True,
    always: bool = False,
) -> T:
    """A value that outlasts the page and, if `linked`, stands in the address.

    `parse` is as in `read`, and `show` is its inverse. A default shows only with `always`.
    """
    value = read(key, default, parse) if linked else recall(key, default)
    try:
        value = value if value is default else parse(show(value))
    except (ValueError, TypeError):
        # The options have changed under a remembered value, as they do with the data.
        value = default

    def spell(value: T) -> str | None:
        return show(value) if linked and (always or value != default) else None

    _tab().spellings[_slot(key)] = spell
    write(key, spell(value))
    return value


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

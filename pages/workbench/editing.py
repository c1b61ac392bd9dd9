"""How a control changes the bench. The bench alone holds the values, so they outlive the page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.server.visitor import workspace
from pages.ui.data import use_own
from pages.workbench.bench import Bench
from tfs_core.domains import was_picked

_BENCH, _BEFORE_PICK = "domains.bench", "domains.bench before the pick"


def bench() -> Bench:
    return workspace().stash.setdefault(_BENCH, Bench())


def catch_up() -> Bench:
    """The bench, once it shows the visitor's own data, which other pages may have changed."""
    stash, own = workspace().stash, workspace().own
    if not bench().shows(own):
        before = stash.pop(_BEFORE_PICK, None)
        if before is not None and before.shows(own):
            stash[_BENCH] = before
        elif own is not None:
            if was_picked(own):
                stash[_BEFORE_PICK] = bench().copy()
            bench().follow(own)
    return bench()


def edit(change: Callable[..., None], *arguments: Any) -> None:
    """Make a change, and load the domains that result. If there are none, the loaded data stays."""
    change(*arguments)
    if (domains := bench().build()) is not None:
        use_own(domains)


def bound(key: str, value: Any, change: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments of a widget that shows `value` and hands a new one to `change`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: edit(change, st.session_state[key])}


def bound_option(option: str, value: Any) -> dict[str, Any]:
    return bound(f"option_{option}", value, lambda new: bench().set_options({option: new}))

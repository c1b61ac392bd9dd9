"""Controls that show the record of files and choices, and change it. They hold nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from pages.server.inputs import Inputs
from pages.server.visitor import is_partial_run
from pages.ui.data import edit
from pages.ui.text import plain
from tfs_core.errors import InputError

NONE = "(none)"
"""The entry of a menu that stands for no choice."""
Change = Callable[[Inputs, Any], Inputs]


def bound(key: str, value: Any, change: Change) -> dict[str, Any]:
    """The arguments of a widget that shows `value` and hands a new one to `change`."""

    def changed() -> None:
        # A browser that is behind sends controls that are gone, and each counts as changed.
        # A choice reruns the whole page, but a job's poll may bring the former value, put back by
        # a run that began before the choice.
        if st.session_state[key] == value or is_partial_run():
            return
        try:
            edit(change, st.session_state[key])
        except InputError as error:
            st.toast(plain(error), icon=":material/help:", duration="long")

    st.session_state[key] = value
    return {"key": key, "on_change": changed}


def option(name: str) -> Change:
    return lambda inputs, new: inputs.with_options({name: new})


def bound_option(name: str, value: Any) -> dict[str, Any]:
    return bound(f"option_{name}", value, option(name))


def menu(
    label: str,
    key: str,
    options: Mapping[Any, str] | Sequence[Any],
    value: Any,
    change: Change,
    none: str = "None",
    **arguments: Any,
) -> None:
    """One of `options`, or None by an entry of its own: Escape clears a menu that can be empty."""
    names = options if isinstance(options, Mapping) else {each: str(each) for each in options}
    names = {NONE: none, **names}

    def choose(inputs: Inputs, new: Any) -> Inputs:
        return change(inputs, None if new == NONE else new)

    shown = bound(key, NONE if value is None else value, choose)
    st.selectbox(label, list(names), format_func=names.__getitem__, **shown, **arguments)

"""Controls that keep their value across pages and reloads, and show it in the address.

A `key` is part of the address, so it is kept for ever: name it after the core's argument. Pass
`linked=False` when a value is users' own text, such as a column name, which a link must not carry.
`help` defaults to the glossary's entry for the key.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from pages.ui import address
from pages.ui.glossary import HELP
from pages.ui.text import plain

T = TypeVar("T")
Number = TypeVar("Number", int, float)


def choice(
    label: str,
    key: str,
    options: Mapping[T, str] | Sequence[T],
    default: T | None = None,
    *,
    style: Literal["menu", "buttons", "tabs"] = "menu",
    help: str | None = None,
    linked: bool = True,
    always_in_address: bool = False,
    stand_ins: Mapping[str, str] | None = None,
) -> T:
    """One of `options`, which may map values to their labels. The default is the first.

    `stand_ins` gives the option to take for a name that only other data offers.
    """
    labels = _labels(options)
    first = next(iter(labels)) if default is None else default

    def parse(text: str) -> T:
        return _named((stand_ins or {}).get(text, text), labels)

    held, common = _bind(key, first, parse, str, help, linked, always_in_address)
    if style == "menu":
        index = 0 if held is None else list(labels).index(held)
        st.selectbox(label, list(labels), index, format_func=labels.__getitem__, **common)
    else:
        shown = {value: plain(text) for value, text in labels.items()}
        if style == "tabs":
            common |= {"label_visibility": "collapsed", "size": "small", "width": "stretch"}
        st.segmented_control(
            label,
            list(labels),
            default=held,
            format_func=shown.__getitem__,
            required=True,
            **common,
        )
    return st.session_state[key]


def choices(
    label: str,
    key: str,
    options: Mapping[T, str] | Sequence[T],
    default: Sequence[T] = (),
    *,
    style: Literal["menu", "buttons"] = "menu",
    help: str | None = None,
    linked: bool = True,
) -> list[T]:
    """Any number of `options`."""
    labels = _labels(options)
    by_name = {_quoted([value]): value for value in labels}

    def parse(text: str) -> list[T]:
        names = dict.fromkeys(text.split(",") if text else [])
        return [by_name[_named(name, by_name)] for name in names]

    held, common = _bind(key, list(default), parse, _quoted, help, linked)
    if style == "menu":
        st.multiselect(
            label, list(labels), held, format_func=labels.__getitem__, wrap=True, **common
        )
    else:
        shown = {value: plain(text) for value, text in labels.items()}
        st.pills(
            label,
            list(labels),
            selection_mode="multi",
            default=held,
            format_func=shown.__getitem__,
            **common,
        )
    return list(st.session_state[key])


def slider(
    label: str,
    key: str,
    low: Number,
    high: Number,
    default: Number,
    step: Number | None = None,
    *,
    format: str | None = None,
    help: str | None = None,
    linked: bool = True,
) -> Number:
    held, common = _bind(key, default, within(low, high), figure, help, linked)
    return st.slider(label, low, high, held, step=step, format=format, **common)


def number(
    label: str,
    key: str,
    low: Number,
    high: Number,
    default: Number,
    step: Number | None = None,
    *,
    format: str | None = None,
    help: str | None = None,
    linked: bool = True,
) -> Number:
    held, common = _bind(key, default, within(low, high), figure, help, linked)
    st.number_input(
        label, low, high, "min" if held is None else held, step=step, format=format, **common
    )
    return st.session_state[key]


def toggle(
    label: str, key: str, default: bool = False, *, help: str | None = None, linked: bool = True
) -> bool:
    def parse(text: str) -> bool:
        return _named(text.lower(), ["true", "false"]) == "true"

    held, common = _bind(key, default, parse, lambda on: str(on).lower(), help, linked)
    return st.toggle(label, bool(held), **common)


def _bind(
    key: str,
    default: T,
    parse: Callable[[str], T],
    show: Callable[[T], str],
    help: str | None,
    linked: bool,
    always: bool = False,
) -> tuple[T | None, dict[str, Any]]:
    """Put the setting into the widget's state and the address. Returns its default and arguments.

    A value put into the state is sent only once, and a browser that is still loading misses it if
    a second run follows. So every later run gives the value as the widget's default.
    """
    value = address.setting(key, default, parse, show, linked=linked, always=always)
    is_new = key not in st.session_state or st.session_state[key] != value
    if is_new:
        st.session_state[key] = value
    common = {"key": key, "help": help or HELP.get(key), "on_change": _changed, "args": (key,)}
    return None if is_new else value, common


def _changed(key: str) -> None:
    address.put(key, st.session_state[key])


def _labels(options: Mapping[T, str] | Sequence[T]) -> dict[T, str]:
    return dict(options) if isinstance(options, Mapping) else {o: str(o) for o in options}


def _named(text: str, options: Iterable[T]) -> T:
    by_name = {str(option): option for option in options}
    if text not in by_name:
        few = len(by_name) <= 8
        raise ValueError(f"the choices are {', '.join(by_name)}" if few else "that is no choice")
    return by_name[text]


def _quoted(values: Iterable[object]) -> str:
    return ",".join(str(value).replace("%", "%25").replace(",", "%2C") for value in values)


def figure(value: float) -> str:
    return f"{value:.12g}"


def within(low: Number, high: Number) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        try:
            value = type(low)(text)
            if low <= value <= high:
                return value
        except ValueError:
            pass
        kind = "a whole number" if isinstance(low, int) else "a number"
        raise ValueError(f"it must be {kind} from {figure(low)} to {figure(high)}")

    return parse

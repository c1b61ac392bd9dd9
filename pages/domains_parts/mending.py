"""The editor of one column in one table: its name, its unit, its missing codes and its values."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.domains_parts.editing import bound, menu
from pages.server.inputs import Inputs
from pages.server.menus import Menus, distinct_values
from pages.ui import address
from pages.ui.text import plain
from tfs_core.domains import TARGET as TARGET_TABLE
from tfs_core.domains import Domains, guess_number, value_key
from tfs_core.errors import InputError
from tfs_core.files import is_readable, read_numbers
from tfs_core.problem import category_name, rounded

_MOST_VALUES = 24
_MOST_CODED_NUMBERS = 10
PANEL = "mend_panel"


def open_at(domains: Domains, source: str, name: str) -> None:
    """Show the editor for the column of `source` that goes by `name`."""
    own = {matched: given for given, matched in domains.matched_names[source].items()}
    st.session_state.update({PANEL: True, "mend_table": source, "mend_column": own.get(name)})
    address.put("view", "upload")


def draw(state: Inputs, menus: Menus) -> None:
    tables = {**menus.given.sources}
    tables.setdefault(TARGET_TABLE, menus.given.target)
    titles = {TARGET_TABLE: "The target"} | {name: name for name in menus.given.sources}
    left, middle, right = st.columns(3)
    table = left.selectbox("Table", list(tables), format_func=titles.__getitem__, key="mend_table")
    columns = tables[table].columns.tolist()
    chosen = st.session_state.get("mend_column")
    column = middle.selectbox(
        "Column", columns, index=None if chosen is None else 0, key="mend_column"
    )
    if column is None:
        return
    is_source = table in menus.given.sources
    name = menus.matched_name(table, column) if is_source else column
    if is_source:
        right.selectbox(
            "Its name in the target",
            list(
                dict.fromkeys([*menus.matched.target.columns.tolist(), menus.label or name, name])
            ),
            **bound("mend_name", name, lambda now, new: now.with_name(table, column, new)),
        )
    values = tables[table][column]
    if not is_readable(values):
        return
    edit = state.options.get("edits", {}).get(table, {}).get(column, {})
    distinct, is_number = distinct_values(values), read_numbers(values).plausible

    def change(key: str, inputs: Inputs, value: Any) -> Inputs:
        return inputs.with_edit(table, column, key, value)

    codes = [category_name(code) for code in edit.get("missing", [])]
    left, middle, right = st.columns(3)
    left.multiselect(
        "Codes that mean missing",
        list(dict.fromkeys([*codes, *map(category_name, _likely_codes(values, distinct))])),
        accept_new_options=True,
        placeholder="Pick or type, such as -999",
        **bound("mend_missing", codes, partial(change, "missing")),
    )
    line = state.options.get("rescale", {}).get(table, {}).get(name, [1.0, 0.0])
    if is_source and is_number:
        for place, (where, label) in enumerate(((middle, "Factor"), (right, "Offset"))):
            where.text_input(
                label,
                help="The target's unit is this source's value × factor + offset.",
                **bound(
                    f"mend_{label.lower()}",
                    f"{line[place]:.10g}",
                    partial(_set_line, table, name, place),
                ),
            )
    target = menus.matched.target
    if is_source and name in target and is_readable(target[name]):
        theirs = target[name]
        if is_number:
            _compare(state, menus.matched.sources[table][name], theirs, line)
    else:
        theirs = values
    if not is_number or len(distinct) <= _MOST_CODED_NUMBERS:
        _same_values(distinct, distinct_values(theirs), edit.get("values", {}), change)


def _set_line(table: str, name: str, place: int, inputs: Inputs, typed: str) -> Inputs:
    """A browser's number field drops the comma of 38,67, so this one takes text."""
    # 2.205 is what it seems, but 2,205 could be either.
    within = (0, 0) if "," in typed else (-1000, 999.999)
    number = guess_number(typed, *within) if typed.strip() else (1.0, 0.0)[place]
    if place == 0 and number == 0:
        raise InputError("A factor of 0 would make every value the same. Did you mean 1, for none?")
    return inputs.with_line(table, name, place, number)


def _likely_codes(values: pd.Series, distinct: list[Any]) -> list[Any]:
    numbers = read_numbers(values)
    if len(distinct) <= _MOST_VALUES or not numbers.plausible:
        return distinct
    return [numbers.values.min(), numbers.values.max(), *numbers.strays.unique()[:_MOST_VALUES]]


def _compare(state: Inputs, source: pd.Series, target: pd.Series, line: list[float]) -> None:
    def spread(column: pd.Series, factor: float = 1, offset: float = 0) -> str:
        codes = state.options.get("missing", {}).get(column.name, [])
        numbers = read_numbers(column, codes).values * factor + offset
        low, median, high = map(rounded, numbers.quantile([0, 0.5, 1]))
        return f"median {median}, from {low} to {high}" if numbers.count() else "no numbers"

    st.caption(f"As read now: {spread(source, *line)}. In the target: {spread(target)}.")


def _same_values(own: list[Any], theirs: list[Any], chosen: dict[str, Any], change: Any) -> None:
    """A menu for each value, with those that the target lacks first."""
    known = {*map(value_key, theirs)}
    shown = sorted(own, key=lambda value: value_key(value) in known)[:_MOST_VALUES]
    meaning = {value_key(old): new for old, new in chosen.items()}

    def read_as(old: Any, inputs: Inputs, new: Any) -> Inputs:
        others = {name: to for name, to in chosen.items() if value_key(name) != value_key(old)}
        return change("values", inputs, others | ({} if new is None else {category_name(old): new}))

    with st.container(horizontal=True, gap="small"):
        for index, old in enumerate(shown):
            new = meaning.get(value_key(old))
            others = [value for value in theirs if value_key(value) != value_key(old)]
            menu(
                f"{plain(category_name(old))} is the same as",
                f"mend_value_{index}",
                others if new is None or new in others else [*others, new],
                new,
                partial(read_as, old),
                "Itself" if value_key(old) in known else "Nothing in the target",
                width=200,
            )
    if len(shown) < len(own):
        st.caption(f"The first {len(shown)} values are shown, led by those that the target lacks.")

"""Uploading files, saying how each is read, and splitting a lone one."""

from functools import partial
from typing import Any

import streamlit as st

from pages.domains_parts.editing import Change, bound, menu
from pages.server.inputs import (
    AS_SOURCE,
    AS_TARGET,
    AT_RANDOM,
    AT_THRESHOLD,
    BY_VALUE,
    UNUSED,
    Inputs,
    Upload,
)
from pages.ui import widgets
from pages.ui.data import edit
from pages.ui.preview import preview
from pages.ui.text import plain
from tfs_core.wording import counted

_READING: dict[str, tuple[str, dict[object, str]]] = {
    "header": ("First row", {True: "Column names", False: "Data"}),
    "delimiter": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar", " ": "Space"},
    ),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "day_first": ("Dates like 01/02", {True: "Day first", False: "Month first"}),
    "encoding": (
        "Encoding",
        {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western (Windows-1252)"}
        | {"cp1250": "Central European", "cp1257": "Baltic", "cp1254": "Turkish"}
        | {"cp1251": "Cyrillic", "cp1253": "Greek", "cp1255": "Hebrew", "cp1256": "Arabic"}
        | {"gb18030": "Chinese, simplified", "big5": "Chinese, traditional"}
        | {"cp932": "Japanese", "cp949": "Korean", "mac-roman": "Western (Mac)"},
    ),
}


def draw(state: Inputs) -> None:
    labels = {
        AS_SOURCE: ":orange[●] **Source**: related data, in one file or several",
        AS_TARGET: ":blue[◆] **Target**: the data that you care about",
    }
    for column, (role, label) in zip(st.columns(2), labels.items(), strict=True):
        take = partial(edit, Inputs.with_files, role)
        with column.container(key=f"upload_{role.lower()}"):
            widgets.uploader(label, f"upload_{role}", take, accept_multiple_files=role == AS_SOURCE)
    for refusal in state.refusals:
        st.error(plain(refusal), icon=":material/error:")
    for notice in state.notices:
        st.info(plain(notice), icon=":material/info:")
    if not state.uploads:
        st.caption(
            "CSV and other delimited text, Excel, ods, Parquet, Stata, SPSS, SAS, ARFF, libsvm or "
            "MATLAB. With everything in one file, upload it on either side and split it. The "
            "target may have few labels, or none."
        )
        return
    with st.container(gap="xsmall"):
        for index, (name, upload) in enumerate(state.uploads.items()):
            _file_row(state, index, name, upload)
    if state.lone is not None:
        _split(state, state.lone)
    elif not state.named(AS_TARGET):
        st.info("Upload the target, or mark one of these files as the target.")


def _file_row(state: Inputs, index: int, name: str, upload: Upload) -> None:
    rows, columns = upload.table.frame.shape
    size = f"{counted(rows, 'row')}, {counted(columns, 'column')}"
    if len(upload.sheets) > 1:
        size += f", from one of {len(upload.sheets)} sheets (choose under Preview)"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f":material/table: {plain(name)}&ensp;:gray[:small[{size}]]", width="stretch")
        if len(state.uploads) > 1:
            st.segmented_control(
                f"Role of {plain(name)}",
                (AS_SOURCE, AS_TARGET, UNUSED),
                required=True,
                label_visibility="collapsed",
                **bound(f"role_{index}", upload.role, lambda now, new: now.with_role(name, new)),
            )
        opened = st.popover("Preview", key=f"preview_{index}", type="tertiary", on_change="rerun")
        if opened.open:
            with opened:
                _reading(index, name, upload)
        st.button(
            "Remove",
            key=f"remove_{index}",
            type="tertiary",
            on_click=edit,
            args=(Inputs.without_file, name),
        )


def _read_with(name: str, option: str) -> Change:
    return lambda inputs, new: inputs.with_reading(name, option, new)


def _reading(index: int, name: str, upload: Upload) -> None:
    preview(upload.table.frame, height=220)
    widgets.notes(upload.table.notes)
    menus = _READING if upload.content else {}
    if upload.sheets:
        sheets: dict[object, str] = {sheet: sheet for sheet in upload.sheets}
        menus = {"sheet": ("Sheet", sheets)} | {
            key: _READING[key] for key in ("header", "day_first")
        }
    with st.container(horizontal=True):
        for option, (label, names) in menus.items():
            value, change = upload.reading.get(option), _read_with(name, option)
            menu(label, f"{option}_{index}", names, value, change, "Guessed", width=150)
    switches = {"transpose": "Transpose: each column is a sample"} if upload.content else {}
    if upload.table.doubtful:
        switches["drop_doubtful"] = "Drop the doubtful rows"
    with st.container(horizontal=True):
        for option, label in switches.items():
            change = _read_with(name, option)
            st.toggle(
                label, **bound(f"{option}_{index}", upload.reading.get(option, False), change)
            )


def _split(state: Inputs, upload: Upload) -> None:
    st.segmented_control(
        "Upload the other side too, or split this file into source and target",
        (BY_VALUE, AT_THRESHOLD, AT_RANDOM),
        **bound("split", upload.split, Inputs.with_split),
    )
    recipe = state.roles or upload.recipe

    def field(name: str, value: object) -> dict[str, Any]:
        return bound(f"split_{name}", value, lambda now, new: now.with_split_detail(name, new))

    if upload.split is None:
        return
    first, second, third = st.columns(3)
    if upload.split == AT_RANDOM:
        share = field("target_share", recipe.target_share)
        first.slider(
            "The target's share of the rows", 0.05, 0.95, step=0.05, format="percent", **share
        )
        second.number_input("Seed of the split", 0, 999_999, **field("seed", recipe.seed))
        return
    columns = upload.table.frame.columns.tolist()
    column = recipe.split_by if recipe.split_by in columns else None
    first.selectbox(
        "Column",
        columns,
        index=None if column is None else 0,
        placeholder="Such as hospital or batch",
        **bound("split_by", column, lambda now, new: now.with_split(upload.split, new)),
    )
    if upload.split == AT_THRESHOLD and column is not None:
        second.text_input("Rows from here on are the target", **field("split_at", recipe.split_at))
    elif values := state.split_values:
        target = [value for value in values if value in recipe.target]
        others = [value for value in values if value not in target]
        chosen = bound(
            "split_target",
            (target or values)[-1],
            lambda now, new: now.with_split_detail("target", [new]),
        )
        second.selectbox("Target", values, **chosen)
        sources = field("sources", [value for value in others if value in recipe.sources])
        third.multiselect("Sources", others, placeholder="All the others", **sources)

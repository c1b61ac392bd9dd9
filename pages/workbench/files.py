"""Uploading files, saying how each is read, and splitting a lone one."""

from functools import partial
from typing import Any

import streamlit as st

from pages.server.visitor import take_uploads
from pages.ui import widgets
from pages.ui.text import plain
from pages.workbench.bench import (
    AT_RANDOM,
    AT_THRESHOLD,
    BY_VALUE,
    SOURCE,
    TARGET,
    UNUSED,
    Bench,
    Upload,
)
from pages.workbench.editing import bench, bound, edit
from pages.workbench.preview import preview
from tfs_core.wording import counted

_READING: dict[str, tuple[str, dict[object, str]]] = {
    "header": ("First row", {True: "Column names", False: "Data"}),
    "delimiter": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar", " ": "Space"},
    ),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "encoding": (
        "Encoding",
        {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Western (Windows-1252)"}
        | {"cp1250": "Central European", "cp1257": "Baltic", "cp1254": "Turkish"}
        | {"cp1251": "Cyrillic", "cp1253": "Greek", "cp1255": "Hebrew", "cp1256": "Arabic"}
        | {"gb18030": "Chinese, simplified", "big5": "Chinese, traditional"}
        | {"cp932": "Japanese", "cp949": "Korean", "mac-roman": "Western (Mac)"},
    ),
}


def draw(state: Bench) -> None:
    labels = {
        SOURCE: ":orange[●] **Source**: related data, in one file or several",
        TARGET: ":blue[◆] **Target**: the data that you care about",
    }
    for column, (role, label) in zip(st.columns(2), labels.items(), strict=True):
        key = f"upload_{role}_{state.taken[role]}"
        column.container(key=f"upload_{role.lower()}").file_uploader(
            label, accept_multiple_files=role == SOURCE, key=key, on_change=_take, args=(key, role)
        )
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
    if len(state.in_use) == 1:
        _split(state)
    elif not state.named(TARGET):
        st.info("Upload the target, or mark one of these files as the target.")


def _take(key: str, role: str) -> None:
    if files := take_uploads(key):
        edit(bench().add, [(file.name, file.getvalue()) for file in files], role)


def _file_row(state: Bench, index: int, name: str, upload: Upload) -> None:
    rows, columns = upload.table.frame.shape
    size = f"{counted(rows, 'row')}, {counted(columns, 'column')}"
    if len(upload.sheets) > 1:
        size += f", from one of {len(upload.sheets)} sheets (choose under Preview)"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f":material/table: {plain(name)}&ensp;:gray[:small[{size}]]", width="stretch")
        if len(state.uploads) > 1:
            st.segmented_control(
                f"Role of {plain(name)}",
                (SOURCE, TARGET, UNUSED),
                required=True,
                label_visibility="collapsed",
                **bound(f"role_{index}", upload.role, partial(state.set_role, name)),
            )
        opened = st.popover("Preview", key=f"preview_{index}", type="tertiary", on_change="rerun")
        if opened.open:
            with opened:
                _reading(state, index, name, upload)
        st.button(
            "Remove",
            key=f"remove_{index}",
            type="tertiary",
            on_click=edit,
            args=(state.remove, name),
        )


def _reading(state: Bench, index: int, name: str, upload: Upload) -> None:
    preview(upload.table.frame, height=220)
    widgets.notes(upload.table.notes)
    menus = _READING if upload.content else {}
    if upload.sheets:
        sheets: dict[object, str] = {sheet: sheet for sheet in upload.sheets}
        menus = {"sheet": ("Sheet", sheets), "header": _READING["header"]}
    with st.container(horizontal=True):
        for option, (label, names) in menus.items():
            change = partial(state.read_again, name, option)
            st.selectbox(
                label,
                list(names),
                index=None,
                format_func=names.__getitem__,
                placeholder="Guessed",
                width=150,
                **bound(f"{option}_{index}", upload.reading.get(option), change),
            )
    switches = {"transpose": "Transpose: each column is a sample"} if upload.content else {}
    if upload.table.doubtful:
        switches["drop_doubtful"] = "Drop the doubtful rows"
    with st.container(horizontal=True):
        for option, label in switches.items():
            change = partial(state.read_again, name, option)
            st.toggle(
                label, **bound(f"{option}_{index}", upload.reading.get(option, False), change)
            )


def _split(state: Bench) -> None:
    st.segmented_control(
        "Upload the other side too, or split this file into source and target",
        (BY_VALUE, AT_THRESHOLD, AT_RANDOM),
        **bound("split", state.split, state.set_split),
    )
    recipe = state.recipe

    def field(name: str, value: object) -> dict[str, Any]:
        return bound(f"split_{name}", value, partial(state.set_recipe, name))

    if state.split is None:
        return
    first, second, third = st.columns(3)
    if state.split == AT_RANDOM:
        share = field("target_share", recipe.target_share)
        first.slider(
            "The target's share of the rows", 0.05, 0.95, step=0.05, format="percent", **share
        )
        second.number_input("Seed of the split", 0, 999_999, **field("seed", recipe.seed))
        return
    columns = next(iter(state.in_use.values())).frame.columns.tolist()
    column = recipe.split_by if recipe.split_by in columns else None
    first.selectbox(
        "Column",
        columns,
        index=None,
        placeholder="Such as hospital or batch",
        **bound("split_by", column, partial(state.set_split, state.split)),
    )
    if state.split == AT_THRESHOLD and column is not None:
        second.text_input("Rows from here on are the target", **field("split_at", recipe.split_at))
    elif state.parts:
        target = [part for part in state.parts if part in recipe.target]
        others = [part for part in state.parts if part not in target]
        shown = (target or state.parts)[-1]
        chosen = bound("split_target", shown, lambda part: state.set_recipe("target", [part]))
        second.selectbox("Target", state.parts, **chosen)
        sources = field("sources", [part for part in others if part in recipe.sources])
        third.multiselect("Sources", others, placeholder="All the others", **sources)

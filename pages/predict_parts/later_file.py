"""A later file of target rows, kept with the visitor until it is removed."""

import hashlib
import uuid
from dataclasses import dataclass, replace

import streamlit as st

from pages.server.visitor import take_uploads, workspace
from pages.ui import address
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.errors import InputError
from tfs_core.files import Table, read_table
from tfs_core.wording import counted

RUN = "later_prediction"
_KEPT = "predict_file"


@dataclass(frozen=True, eq=False)
class LaterFile:
    table: Table
    digest: str


def draw(domains: Domains) -> LaterFile | None:
    """The file in use, or the way to give one."""
    later = workspace().stash.get(_KEPT)
    if later is not None:
        size = counted(len(later.table.frame), "row")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.markdown(f":material/table: {plain(later.table.name)} :gray[:small[{size}]]")
            st.button("Remove", "predict_remove", type="tertiary", on_click=_remove)
        return later
    # A new key empties the uploader.
    key = f"later_{st.session_state.setdefault('_later_taken', 0)}"
    with st.popover("Predict a later file", icon=":material/upload:", key="later"):
        st.file_uploader(
            "New target rows, with the same features. They need no label.",
            key=key,
            on_change=_take,
            args=(key, domains),
        )
    return None


def reopen() -> None:
    """After a project is opened, take up the later table of its prediction, if it has one."""
    space = workspace()
    space.stash.pop(_KEPT, None)
    if (run := space.runs.get(RUN)) is not None:
        later = LaterFile(Table(run.result.later, [], "The project's later file"), uuid.uuid4().hex)
        space.stash[_KEPT] = later
        request = {**run.request, "file": later.digest}
        space.record(RUN, replace(run, request=request), address.tab_id())


def refusal() -> str | None:
    """Why the file just given was not taken."""
    return st.session_state.pop("_later_refusal", None)


def _take(key: str, domains: Domains) -> None:
    if not (files := take_uploads(key)):
        return
    (file,) = files
    st.session_state["_later_taken"] += 1
    content = file.getvalue()
    try:
        table = read_table(content, name=file.name)
        domains.match(table.frame)
        workspace().stash[_KEPT] = LaterFile(table, hashlib.sha256(content).hexdigest())
    except InputError as error:
        st.session_state["_later_refusal"] = str(error)


def _remove() -> None:
    workspace().stash.pop(_KEPT, None)
    workspace().discard(RUN)

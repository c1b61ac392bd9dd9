"""A later file of target rows, kept with the visitor until it is removed."""

import hashlib
import uuid
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from pages.server.visitor import workspace
from pages.ui import address, widgets
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.files import Table, read_table
from tfs_core.wording import counted

RUN = "later_prediction"
_KEPT = "predict_file"


@dataclass(frozen=True, eq=False)
class LaterFile:
    table: Table
    digest: str


def kept() -> LaterFile | None:
    return workspace().stash.get(_KEPT)


def draw(domains: Domains, verb: str = "Predict") -> LaterFile | None:
    """The file in use, or the way to give one."""
    if (later := kept()) is not None:
        size = counted(len(later.table.frame), "row")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.markdown(f":material/table: {plain(later.table.name)} :gray[:small[{size}]]")
            st.button("Remove", "predict_remove", type="tertiary", on_click=_remove)
        return later
    with st.popover(f"{verb} a later file", icon=":material/upload:", key="later"):
        label = "New target rows, with the same features. They need no label."
        widgets.uploader(label, "later", partial(_take, domains))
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


def _take(domains: Domains, files: list[tuple[str, bytes]]) -> None:
    [(name, content)] = files
    table = read_table(content, name=name)
    domains.match(table.frame)
    workspace().stash[_KEPT] = LaterFile(table, hashlib.sha256(content).hexdigest())


def _remove() -> None:
    workspace().stash.pop(_KEPT, None)
    workspace().discard(RUN)
    if (run := workspace().runs.get("explanation")) is not None and run.result.later is not None:
        workspace().discard("explanation")

"""Who is asking: the cookie that ties a browser to its workspace, and changes made whole."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import streamlit as st
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_requests import ScriptRequests
from streamlit.runtime.state import SafeSessionState
from streamlit.typing import UploadedFile

from pages.server.workspace import VISITORS, Workspace

COOKIE = "tfs_visitor"
_CHANGING = ContextVar("changing", default=False)


def new_token() -> str:
    return secrets.token_hex(32)


def is_token(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) is not None


def has_cookie() -> bool:
    """False where the browser blocks it, or a host in between strips it."""
    return is_token(st.context.cookies.get(COOKIE))


def came_by_history() -> bool:
    """Whether Back or Forward started this run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def _token() -> str:
    if "_token" not in st.session_state:
        # Without the cookie, the workspace lasts as long as the tab's connection.
        st.session_state["_token"] = st.context.cookies[COOKIE] if has_cookie() else new_token()
    return st.session_state["_token"]


def workspace() -> Workspace:
    """This visitor's workspace. It outlives reloads and page changes."""
    return VISITORS.visit(_token())


@contextmanager
def whole_change() -> Iterator[None]:
    """No rerun ends this block half way, and no other change by this visitor runs beside it.

    Streamlit stops a run that a newer one replaces at its next use of `st`, even of the session's
    state, and starts the newer one at once, on another thread.
    """
    with workspace().lock:
        workspace()  # A run that was replaced while it waited ends here, having changed nothing.
        before = _CHANGING.set(True)
        try:
            yield
        finally:
            _CHANGING.reset(before)


def _make_callbacks_whole() -> None:
    """Streamlit has no hook for either, and a decorator on each callback could be forgotten."""
    pending, call_back = ScriptRequests.on_scriptrunner_yield, SafeSessionState.on_script_will_rerun

    def pending_unless_changing(requests: ScriptRequests) -> Any:
        return None if _CHANGING.get() else pending(requests)

    ScriptRequests.on_scriptrunner_yield = pending_unless_changing  # type: ignore[assignment]
    SafeSessionState.on_script_will_rerun = whole_change()(call_back)  # type: ignore[method-assign]


_make_callbacks_whole()
# A run that starts empties the messages not yet sent. Without this one, an upload never begins.
forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response"}


def take_uploads(key: str) -> list[UploadedFile]:
    """An uploader's new files. Streamlit would keep its copies, even after "Forget my data"."""
    given = st.session_state.get(key)
    # An interrupted run calls back again, with a stand-in for each file already taken.
    files = [
        f for f in (given if isinstance(given, list) else [given]) if isinstance(f, UploadedFile)
    ]
    context = get_script_run_ctx()
    if context is not None and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    return files


def forget_visitor() -> None:
    """Widgets keep their values until they are drawn anew, as their callbacks may be yet to run."""
    VISITORS.forget(_token())
    for key in st.session_state.to_dict():
        if str(key).startswith("_") and key != "_token":
            del st.session_state[key]


def is_partial_run() -> bool:
    """Whether only a fragment of the page is being run."""
    run = get_script_run_ctx()
    return run is not None and bool(run.fragment_ids_this_run)

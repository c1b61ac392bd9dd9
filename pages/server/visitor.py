"""Who is asking: the cookie that ties a browser to its workspace."""

import re
import secrets

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from pages.server.workspace import VISITORS, Workspace

COOKIE = "tfs_visitor"


def new_token() -> str:
    return secrets.token_hex(32)


def is_token(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) is not None


def has_cookie() -> bool:
    """False where the browser blocks it, or a host in between strips it."""
    return is_token(st.context.cookies.get(COOKIE))


def _token() -> str:
    if "_token" not in st.session_state:
        # Without the cookie, the workspace lasts as long as the tab's connection.
        st.session_state["_token"] = st.context.cookies[COOKIE] if has_cookie() else new_token()
    return st.session_state["_token"]


def workspace() -> Workspace:
    """This visitor's workspace. It outlives reloads and page changes."""
    return VISITORS.visit(_token())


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
    token = _token()
    VISITORS.forget(token)
    st.session_state.clear()
    st.session_state["_token"] = token

"""Who is asking: the cookie that ties a browser to its workspace."""

import re
import secrets

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.common.workspace import VISITORS, Workspace

COOKIE = "tfs_visitor"


def new_token() -> str:
    return secrets.token_hex(32)


def is_token(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch("[0-9a-f]{64}", text) is not None


def _token() -> str:
    if "_token" not in st.session_state:
        cookie = st.context.cookies.get(COOKIE)
        # Where cookies are blocked, the workspace lasts as long as the tab.
        st.session_state["_token"] = cookie if is_token(cookie) else new_token()
    return st.session_state["_token"]


def workspace() -> Workspace:
    """This visitor's workspace. It outlives reloads and page changes."""
    return VISITORS.visit(_token())


def release_upload(file: UploadedFile) -> None:
    """Streamlit would keep its own copy until the tab closes, even after "Forget my data"."""
    context = get_script_run_ctx()
    if context is not None and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def forget_visitor() -> None:
    token = _token()
    VISITORS.forget(token)
    st.session_state.clear()
    st.session_state["_token"] = token

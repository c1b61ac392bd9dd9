"""The dashboard's shell. Start it with `tfs app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.common import navigation, server, sidebar
from pages.common.widgets import guard
from tfs_core.locations import APP_ROOT

COMMON = APP_ROOT / "pages" / "common"


def main() -> None:
    page = navigation.route()
    logo = str(COMMON / "logo.svg")
    st.set_page_config(f"{page.title} · tfs", logo, "wide", initial_sidebar_state=264)
    st.logo(logo, size="large")
    st.html(COMMON / "style.css")
    with guard():
        sidebar.draw()
        page.run()


# With a plain script, a deep link as the first request would run its page without this shell.
app = st.App(
    main,
    lifespan=server.lifespan,
    middleware=[Middleware(server.VisitorCookie)],
    on_script_error=server.show_error,
)

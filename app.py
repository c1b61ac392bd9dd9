"""The dashboard's shell. Start it with `tfs app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.server import hooks, scripts
from pages.server.workspace import POOL
from pages.ui import navigation, sidebar
from pages.ui.widgets import guard, show_error
from tfs_core.locations import APP_ROOT

UI = APP_ROOT / "pages" / "ui"


@POOL.drawing()
def main() -> None:
    page = navigation.route()
    logo = str(UI / "logo.svg")
    st.set_page_config(f"{page.title} · tfs", logo, "wide", initial_sidebar_state=264)
    st.logo(logo, size="large")
    st.html(UI / "style.css")
    here = page.url_path or navigation.HOME
    with guard():
        sidebar.draw(here)
        # Nothing can be drawn after a page that stops early, so the way on is drawn first.
        body = st.container(key="page")
        navigation.lead_on(here)
        navigation.scripts()
        with body, guard():
            page.run()


# With a plain script, a deep link as the first request would run its page without this shell.
app = st.App(
    main,
    lifespan=hooks.lifespan,
    routes=[scripts.PLOTLY.route, scripts.ANIMATED.route],
    middleware=[Middleware(hooks.VisitorCookie)],
    on_script_error=show_error,
)

"""Running a page inside the shell without a browser."""

import json
from functools import cache

from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from pages.server.visitor import new_token
from pages.server.workspace import VISITORS

# Each AppTest would read the metadata of every installed package again.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)


def open_page(page, own=None, beside=None, **query):
    """The page at this address, for a new visitor who may have `own` Domains, once it is idle.

    The data is the small planted `tour`, unless `task` names other or is None.
    `beside` is another page, whose visitor opens this one in a second browser tab.
    """
    app = AppTest.from_string("from app import main\nmain()", default_timeout=120)
    app.session_state["_token"] = new_token() if beside is None else beside.session_state["_token"]
    if own is not None:
        workspace_of(app).own = own
        query = {"task": "own"} | query
    elif beside is None:
        query = {"task": "tour"} | query
    app.query_params.update({key: str(value) for key, value in query.items() if value is not None})
    # AppTest's own way to a page would first run the default one.
    app._page_hash = calc_hash(page)
    return settle(app.run())


def first_sight(page):
    """A page's heading and the sidebar's words, as text that can leave the process."""
    app = open_page(page)
    return app.title[0].value, [
        part.value for part in (*app.sidebar.markdown, *app.sidebar.caption)
    ]


def turn_to(app, page):
    """Follow the sidebar's link."""
    texts = app.session_state["_tab"].texts
    app.query_params.clear()
    app.query_params.update({key: texts[home, key] for home, key in texts if home in ("", page)})
    app._page_hash = calc_hash(page)
    return settle(app.run())


def settle(app):
    """Wait for the visitor's jobs, and draw their results."""
    attempts = workspace_of(app).attempts
    for _ in range(10):
        assert not app.exception, "\n".join(
            [*app.exception[0].stack_trace, app.exception[0].message]
        )
        # A later analysis on the page may have collected a job that is still drawn as running.
        shown = any((button.key or "").startswith("stop_") for button in app.button)
        if not (shown or any(a.job.active or a.job.result is not None for a in attempts.values())):
            return app
        for attempt in attempts.values():
            assert attempt.job.ended.wait(120), f"the {attempt.label} did not end"
        for attempt in attempts.values():
            assert "fault of ours" not in (attempt.job.error or "")
        workspace_of(app).collect()
        app.run()
    raise AssertionError("the page keeps starting jobs")


def workspace_of(app):
    return VISITORS.visit(app.session_state["_token"])


def data_menu(app):
    return app.sidebar.selectbox[0]


def address_of(app):
    return {key: v if isinstance(v, str) else v[0] for key, v in app.query_params.items()}


def sent(app):
    """What "Does it help?" has sent to Compare, by method."""
    return workspace_of(app).settings.get(("compare", "sent"), {})


def words(app):
    """All the page's prose, as a visitor reads it."""
    kinds = ("title", "subheader", "markdown", "caption", "info", "warning", "error", "success")
    text = "\n".join(element.value for kind in kinds for element in getattr(app.main, kind))
    lines = [
        part["texts"][part["stops"].index(part["value"])] for part in animated_parts(app, "text")
    ]
    return "\n".join([text.replace("\\", "").replace("\u2060", ""), *lines])


def animated_parts(app, kind):
    """What `pages.ui.animated` sent to the browser for each slider, text or figure."""
    parts = [json.loads(element.proto.json) for element in app.main.get("bidi_component")]
    return [part for part in parts if part["kind"] == kind]


def charts(app):
    """By key, the data and layout of each figure that follows no slider."""
    return {
        part["camera"]["filename"]: json.loads(part["animation"])["figure"]
        for part in animated_parts(app, "figure")
        if part["key"] is None
    }


def slide(app, key, value):
    """Move a slider of `pages.ui.animated`. The hand is for the browser tests."""
    tab = app.session_state["_tab"]
    tab.values[tab.page, key] = value
    return settle(app.run())

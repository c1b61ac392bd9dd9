"""A click on a cell of the papers' tables."""

import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest


@pytest.fixture
def site(data_dir):
    """The published files, on a server of the test's own."""
    handler = partial(SimpleHTTPRequestHandler, directory=data_dir)
    with HTTPServer(("127.0.0.1", 0), handler) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{mock.server_port}"
        mock.shutdown()


def test_a_mark_leads_through_the_download_to_its_task(visit, fresh_server, site, tmp_path):
    launch = (sys.executable, Path(__file__).with_name("redirected.py"), site, tmp_path)
    with fresh_server(launch=launch, TFS_DATA_DIR="", no_proxy="127.0.0.1") as server:
        tab = visit("papers?table=nb", server)
        chart = tab.keyed("conformal_student1_nb")
        row = chart.locator(".ytick").all_text_contents().index("Pooled")
        for leave in (True, False):
            chart.scroll_into_view_if_needed()
            mark = chart.locator(".trace").first.locator(".point").nth(row)
            mark.hover(force=True)
            chart.locator(".hovertext").wait_for()
            mark.click(force=True)
            tab.keyed("fetch_cell").wait_for()
            if leave:
                tab.idle().page.keyboard.press("Escape")
                tab.keyed("fetch_cell").wait_for(state="detached")
        tab.idle().press("fetch_cell")
        tab.page.wait_for_url("**/compare?*methods=pooled*")
        assert "maths at MS" in tab.idle().keyed("domains").inner_text()
        assert list(tmp_path.rglob("student-mat.csv"))
        assert "Pooled on Student 1" in tab.keyed("cell").inner_text()
        assert "pooled" in tab.answer

        assert "published scores" in tab.goto("Papers").answer
        assert "/papers" in tab.page.url

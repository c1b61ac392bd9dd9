"""A click on a cell of the papers' tables."""

import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest


@pytest.fixture
def site(tmp_path_factory):
    """A server of the test's own. It has the published files once they are linked to `folder`."""
    folder = tmp_path_factory.mktemp("site") / "files"
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{mock.server_port}", folder
        mock.shutdown()


def test_a_mark_leads_through_a_failed_and_a_good_download_to_its_task(
    visit, fresh_server, site, data_dir, tmp_path
):
    url, published = site
    launch = (sys.executable, Path(__file__).with_name("redirected.py"), url, tmp_path)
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
        tab.page.get_by_role("dialog").get_by_text("could not be downloaded").wait_for()
        assert not list(tmp_path.rglob("*.csv"))
        assert "500 rows" in tab.idle().keyed("domains").inner_text()

        published.symlink_to(data_dir)
        tab.press("fetch_cell")
        tab.page.wait_for_url("**/compare?*methods=pooled*")
        assert "maths at MS" in tab.idle().keyed("domains").inner_text()
        assert list(tmp_path.rglob("student-mat.csv"))
        assert "Pooled on Student 1" in tab.keyed("cell").inner_text()
        assert "pooled" in tab.answer

        tab.page.go_back()
        tab.keyed("answer").get_by_text("published scores").wait_for()
        assert "/papers" in tab.page.url

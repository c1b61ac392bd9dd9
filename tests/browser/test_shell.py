"""What only a browser can show of the shell: cookies, reloads, history and deep links."""

import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote, urlsplit

import pytest

from tfs_core.catalogue.planted import make_planted

# The swarm remembers subsets, so on a dozen features it would finish within the test.
FEATURES = 40
LONG_SWARM = "swarm?fitness=svm&max_iterations=20000&patience=20000&particles=200"

_NOTE_ICONS = """window.icons = [];
new MutationObserver(changes => {
  for (const {target, oldValue} of changes.filter(c => c.target.matches('link[rel*=icon]')))
    icons.push(new URL(oldValue, location).href, target.href);
}).observe(document, {subtree: true, attributeFilter: ['href'], attributeOldValue: true});"""


def upload(tab, **renamed):
    domains = make_planted(321, 64, n_features=FEATURES, mirrored_features=1, shifted_features=1)[0]
    for role, frame in (("source", domains.source), ("target", domains.target)):
        content = frame.rename(columns=renamed).to_csv(index=False).encode()
        file = {"name": f"my_{role}.csv", "mimeType": "text/csv", "buffer": content}
        tab.keyed(f"upload_{role}").locator("input").set_input_files(file)
        tab.page.get_by_role("button", name="Remove", exact=True).nth(
            int(role == "target")
        ).wait_for()
        tab.idle()
    tab.keyed("domains").get_by_text("321 rows").wait_for()
    return tab


def test_two_files_through_both_searches_a_reload_and_forgetting(visit):
    tab = upload(visit("?view=upload"))
    assert "of 321 source rows" in tab.goto("Wrapper").answer

    tab.open(LONG_SWARM).press("run_swarm")
    tab.keyed("running_swarm").wait_for()
    assert "of 321 source rows" in tab.goto("Wrapper").answer
    assert tab.keyed("job_swarm").is_visible()
    tab.page.reload()
    assert "of 321 source rows" in tab.idle().answer
    tab.goto("Swarm", jobs=False).keyed("running_swarm").wait_for()
    tab.page.locator(".js-plotly-plot").first.wait_for()
    tab.press("stop_swarm")
    tab.page.get_by_text("Stopped early").wait_for()
    assert f"of {FEATURES} features" in tab.answer

    cookie = next(c for c in tab.context.cookies() if c["name"] == "tfs_visitor")
    assert cookie["httpOnly"]
    assert cookie["value"] not in tab.page.url
    stranger = visit(f"learn?lesson=glossary&{urlsplit(tab.page.url).query}")
    assert "stays with the browser that sent it" in stranger.text
    assert "my_source" not in stranger.text

    tab.goto("Learn").page.get_by_role("button", name="Forget my data").click()
    assert "erased 2 hours after" in tab.page.get_by_test_id("stPopoverBody").inner_text()
    tab.press("forget")
    tab.keyed("domains").get_by_text("500 rows").wait_for()
    assert "my_source" not in tab.open("?view=upload&task=own").text


def test_without_the_cookie_the_page_says_what_a_reload_loses(visit):
    tab = visit("learn?lesson=glossary")
    assert not tab.keyed("no_cookie").count()
    # As a host would that passes the page on, and not the cookie.
    tab.context.clear_cookies()
    page = tab.page.request.get(tab.page.url).body()
    tab.context.clear_cookies()
    tab.page.route("**/learn?*", lambda route: route.fulfill(body=page, content_type="text/html"))
    tab.context.grant_permissions(["local-network-access"])
    assert "a reload or a new tab loses" in tab.open("learn?lesson=glossary").text


def test_a_link_opens_the_same_view_and_a_bad_value_falls_back(visit):
    tab = visit("learn?lesson=p-value&tested=3&s1=banana&seed=3&task=penguins")
    assert "10 of 20 sets" in tab.text
    assert "The link asks for s1=banana" in tab.text
    assert tab.page.url.endswith("learn?lesson=p-value&tested=3&seed=3&task=penguins")

    tab.keyed("tested").get_by_text("1", exact=True).click()
    tab.page.get_by_text("3 of 4").wait_for()
    assert "tested=1" in tab.page.url
    tab.page.go_back()
    tab.page.get_by_text("10 of 20").wait_for()

    tab.page.get_by_role("button", name="Settings").click()
    tab.keyed("figures").get_by_text("SVG").click()
    tab.page.keyboard.press("Escape")
    tab.idle().keyed("subsets").hover()
    with tab.page.expect_download() as saved:
        tab.keyed("subsets").locator(".modebar-btn").first.click()
    assert saved.value.suggested_filename == "subsets.svg"
    assert "Summed score" in saved.value.path().read_text()


def test_a_deep_link_as_a_fresh_servers_first_request_gets_the_shell(visit, fresh_server):
    with fresh_server() as server:
        tab = visit("export", server)
        assert tab.page.title() == "Export · tfs"
        assert tab.page.locator("h1").inner_text().endswith("?")
        assert "500 rows" in tab.keyed("domains").inner_text()
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def listener():
    """An address of the test's own, and the requests that reach it."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{mock.server_port}", heard
        mock.shutdown()


def test_names_stay_text_and_no_address_is_contacted(visit, listener):
    url, heard = listener
    names = {"x1": "<b>x</b> *a* :smile: $b$ -> c", "x2": f"![i]({url}/image) www.a.test"}
    tab = visit("learn?lesson=glossary")
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    # What our content policy blocks is never requested, so each icon is noted as it is set.
    tab.page.add_init_script(_NOTE_ICONS)
    tab.open(f"?view=upload&task={quote(url)}")
    upload(tab, **names).goto("Shift")
    assert names["x2"] in tab.answer
    assert names["x1"] in tab.answer
    assert not tab.keyed("answer").locator("a, img, b, em, .katex").count()
    assert not heard
    assert (icons := tab.page.evaluate("window.icons"))
    assert all(asked.startswith((tab.server.url, "blob:", "data:")) for asked in requested + icons)


def test_no_address_serves_a_file_of_the_server(visit, server, tmp_path):
    file = tmp_path / "private.csv"
    file.write_text("unshared,y\n1,0\n2,1\n")
    assert "unshared" not in visit(f"learn?lesson=glossary&task={quote(str(file))}").text
    for route in ("", "/static", "/app/static", "/media", "/component"):
        for path in (f"{route}/{file}", f"{route}{'/..' * 12}{file}"):
            connection = HTTPConnection(urlsplit(server.url).netloc)
            connection.request("GET", path)
            assert b"unshared" not in connection.getresponse().read()
            connection.close()


def test_the_next_lesson_opens_at_its_top_and_a_plane_is_no_strip(visit):
    tab = visit("learn?lesson=p-value", viewport={"width": 1024, "height": 600})
    for title in ("Which rows does PASS drop?", "Why choose rows and features together?"):
        tab.press("next")
        heading = tab.page.get_by_role("heading", name=title)
        heading.wait_for()
        tab.idle()
        assert heading.bounding_box()["y"] > 0
        plane = tab.page.locator(".nsewdrag").first.bounding_box()
        assert plane["width"] == pytest.approx(plane["height"], abs=2)
        assert plane["width"] > 200

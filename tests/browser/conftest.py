"""Servers and a browser for the tests that drive the dashboard."""

import pytest

from tests.needs import need

try:
    from benchmarks import _browser as driving
except ImportError:
    driving = None


class Tab:
    """One visitor's browser. `page` is Playwright's."""

    def __init__(self, context, server):
        self.context, self.server, self.page = context, server, context.new_page()
        self.page.set_default_timeout(60_000)

    def open(self, address="", jobs=True):
        self.page.goto(f"{self.server.url}/{address}")
        return self.idle(jobs)

    def idle(self, jobs=True):
        """Wait until the page is drawn, and with `jobs` finished. It must show no fault."""
        driving.wait_idle(self.page, jobs)
        assert not self.page.locator(driving.FAULTS).count(), self.server.log.read_text()[-3000:]
        return self

    def goto(self, title, jobs=True):
        """Change page through the sidebar."""
        self.keyed("menu").get_by_role("link", name=title).click()
        self.page.wait_for_function("t => document.title.startsWith(t)", arg=title)
        return self.idle(jobs)

    def keyed(self, key):
        """The control, chart or container with this Streamlit key."""
        return self.page.locator(f".st-key-{key}")

    def choose(self, key, label):
        menu = self.keyed(key).get_by_role("combobox")
        # A scroll is announced with the next frame, and would close the open menu.
        menu.scroll_into_view_if_needed()
        self.page.evaluate("new Promise(go => requestAnimationFrame(() => setTimeout(go)))")
        menu.click()
        self.page.get_by_role("option", name=label, exact=True).click()

    def press(self, key):
        self.keyed(key).locator("button:visible").first.click()

    @property
    def answer(self):
        return self.keyed("answer").inner_text().replace("\u2060", "")

    @property
    def text(self):
        return self.page.locator("body").inner_text().replace("\u2060", "")


def pytest_collection_modifyitems(items):
    for item in items:
        if "visit" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, its thread can start no other event loop."""
    need(driving and driving.CHROMIUM, "Playwright or Chromium is not installed")
    with driving.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server():
    """One server for all tests. Each visitor has a workspace of their own on it."""
    need(driving, "Playwright is not installed")
    with driving.serve(TFS_WARM_UP="0") as running:
        yield running


@pytest.fixture
def fresh_server(browser):
    """`with fresh_server(launch=..., **environment) as server`: one that has answered no page."""
    return lambda **options: driving.serve(**({"TFS_WARM_UP": "0"} | options))


@pytest.fixture
def visit(browser, request):
    """`visit("pass?threshold=0.6")` opens that address in a new browser, and waits for it."""
    contexts = []

    def open_tab(address="", server=None, jobs=True, **options):
        options.setdefault("viewport", {"width": 1280, "height": 720})
        contexts.append(browser.new_context(**options))
        return Tab(contexts[-1], server or request.getfixturevalue("server")).open(address, jobs)

    yield open_tab
    for context in contexts:
        context.close()

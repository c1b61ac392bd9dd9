"""What a sample's page costs the server, in CPU time, when the 20th visitor opens it.

A whole visit is that of a Chromium with an empty cache, and includes serving the scripts. The page
alone is asked for over the socket, with no browser. Each alternates with a bare page's.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import pandas as pd
import psutil
from playwright.sync_api import Browser

from benchmarks._browser import (
    Server,
    beside_bare_pages,
    wait_idle,
)
from benchmarks._client import Client
from pages.ui.navigation import HOME, PAGES


def _cost(server: Server, visit: Callable[[Server], object], times: int) -> float:
    """The mean of several visits, as the system counts CPU time in hundredths of a second."""
    process = psutil.Process(server.pid)
    before = sum(process.cpu_times()[:2])
    for _ in range(times):
        visit(server)
        time.sleep(0.1)  # Streamlit tidies up after the page has left.
    return (sum(process.cpu_times()[:2]) - before) / times


def _page_alone(address: str, server: Server) -> None:
    with Client(server) as client:
        client.open(address)


def _whole_visit(browser: Browser, address: str, server: Server) -> None:
    with browser.new_page() as page:
        page.goto(f"{server.url}/{address}")
        wait_idle(page)


def run(quick: bool = False) -> pd.DataFrame:
    rows = []
    with beside_bare_pages() as (browser, ours, bare, tuned):
        for name in ["pass"] if quick else PAGES:
            address = "" if name == HOME else name
            _cost(ours, partial(_page_alone, address), 19)
            row: dict[str, object] = {"page": PAGES[name].title}
            for kind, visit, times in (
                ("whole visit", partial(_whole_visit, browser), 1),
                ("page alone", _page_alone, 5),
            ):
                turns = [
                    [
                        _cost(server, partial(visit, at), times)
                        for server, at in ((ours, address), (bare, ""), (tuned, ""))
                    ]
                    for _ in range(3)
                ]
                cost, least, least_tuned = map(statistics.median, zip(*turns, strict=True))
                row[f"{kind}, ms"] = 1000 * cost
                row[f"{kind}, × bare"] = cost / least
                row[f"{kind}, × tuned bare"] = cost / least_tuned
            rows.append(row)
    return pd.DataFrame(rows)

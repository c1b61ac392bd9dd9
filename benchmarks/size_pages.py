"""The pages on a long and on a wide upload: the server's work for each step, and its memory."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Page

from benchmarks._browser import FAULTS, chromium, serve, wait_idle
from benchmarks.size import peak_mib, planted_files


def _steps(page: Page, files: list[Path]) -> Iterator[str]:
    """Does each step, and then gives its name."""

    def keyed(key: str) -> str:
        return f".st-key-{key}"

    def finish(sign: str) -> None:
        """Long work waits to be started by hand."""
        offer = page.locator('[class*="st-key-run_"] button:visible')
        page.locator(keyed(sign)).or_(offer).first.wait_for()
        if offer.count():
            offer.first.click()
        page.locator(keyed(sign)).wait_for()

    page.get_by_text("Use your own data").click()
    for role, path in zip(("source", "target"), files, strict=True):
        page.locator(f"{keyed('upload_' + role)} input").set_input_files(path)
        page.get_by_role("button", name="Remove", exact=True).nth(int(role == "target")).wait_for()
    finish("diagnosis")
    yield "Upload, match, warn and diagnose"
    page.get_by_text("Colour by class").click()
    page.get_by_text("Source rows are hollow").wait_for()
    yield "Colour the projection by class"

    page.locator(keyed("menu")).get_by_text("Shift", exact=True).click()
    finish("shift_distributions")
    yield "Open Shift"
    page.locator(f"{keyed('feature')} input").fill("x37")
    page.get_by_role("option", name="x37", exact=True).click()
    page.locator(keyed("shift_distributions")).get_by_text("x37").first.wait_for()
    yield "Choose another feature"

    page.locator(keyed("menu")).get_by_text("PASS cut", exact=True).click()
    finish("pass_scores")
    yield "Open PASS cut"
    page.locator(keyed("threshold")).get_by_role("slider").press("ArrowRight")
    page.wait_for_url("**threshold=*")
    yield "Move the threshold"


def _measure(*shape: int) -> dict[str, float]:
    found = {}
    with planted_files(*shape) as files, serve(TFS_WARM_UP="0") as server, chromium() as browser:
        process, page = psutil.Process(server.pid), browser.new_page()
        page.set_default_timeout(600_000)
        # The example loads the libraries and kernels first.
        for address in ("pass", "shift", ""):
            page.goto(f"{server.url}/{address}")
            wait_idle(page, seconds=600)
        before = sum(process.cpu_times()[:2])
        for step in _steps(page, files):
            wait_idle(page, seconds=600)
            if page.locator(FAULTS).count():
                raise RuntimeError(server.log.read_text())
            now = sum(process.cpu_times()[:2])
            found[step], before = now - before, now
        return found | {"The server's peak MiB": peak_mib(server.pid)}


def run(quick: bool = False) -> pd.DataFrame:
    shapes = [(20_000, 200, 50)] if quick else [(200_000, 200, 50), (85, 86, 5_748)]
    table = {"{:,} + {:,} rows × {:,}".format(*shape): _measure(*shape) for shape in shapes}
    return pd.DataFrame(table).rename_axis("The server's CPU seconds")

"""Twenty browsers on one server, five of them searching.

Every visitor uploads a table with a column name of their own, which no other may ever see. The
browsers share the machine with the server, so the waits are far longer than a class would see.
"""

import re
import statistics
import time
from collections.abc import Sequence

import pandas as pd
import psutil
from playwright.sync_api import Browser

from benchmarks._browser import FAULTS, Server, chromium, serve, wait_idle
from tfs_core.catalogue.planted import make_planted

LONG_SWARM = "swarm?max_iterations=20000&patience=20000&particles=200&mmd_rows=1000"
ABANDON_SECONDS = 60
# The swarm remembers subsets, so on fewer features it could finish before it is abandoned.
SOURCE_ROWS, FEATURES = 1000, 40
_MARK = re.compile(r"private_\d\d")


class Visitor:
    def __init__(self, browser: Browser, server: Server, number: int) -> None:
        self.number, self.mark = number, f"private_{number:02}"
        self.seen: set[str] = set()
        self.faults = 0
        self.page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
        self.page.set_default_timeout(300_000)
        # Marks are looked for in all that the server sends, whether it is drawn or not.
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._hear))
        self.page.goto(f"{server.url}/?view=upload")

    def _hear(self, frame: bytes | str) -> None:
        self.seen.update(
            _MARK.findall(frame.decode("latin-1") if isinstance(frame, bytes) else frame)
        )

    def upload(self, role: str, lesson: int) -> None:
        seed = 100 * lesson + self.number
        domains = make_planted(
            SOURCE_ROWS, 200, n_features=FEATURES, shifted_features=1, seed=seed
        )[0]
        content = getattr(domains, role).rename(columns={"x1": self.mark}).to_csv(index=False)
        self.page.locator(f".st-key-upload_{role} input").set_input_files(
            {"name": f"{role}.csv", "mimeType": "text/csv", "buffer": content.encode()}
        )

    def go(self, title: str) -> None:
        self.page.locator(".st-key-menu").get_by_text(title, exact=True).dispatch_event("click")

    def press(self, key: str) -> None:
        self.page.locator(f".st-key-{key} button:visible").first.dispatch_event("click")

    def forget(self) -> None:
        self.page.get_by_role("button", name="Forget my data").click()
        self.press("forget")
        self.expect("500 rows")
        self.page.keyboard.press("Escape")

    def expect(self, text: str) -> None:
        self.page.get_by_text(text).first.wait_for()
        wait_idle(self.page, jobs=False, seconds=300)
        self.faults += self.page.locator(FAULTS).count()


def _upload_all(visitors: Sequence[Visitor], lesson: int) -> None:
    for role, sign in (("source", "source.csv"), ("target", f"{SOURCE_ROWS:,} rows")):
        for visitor in visitors:
            visitor.upload(role, lesson)
        for visitor in visitors:
            if role == "target":
                visitor.page.locator(".st-key-domains").get_by_text(sign).wait_for()
            visitor.expect(sign)


def _open_pass_together(visitors: Sequence[Visitor]) -> float:
    start = time.perf_counter()
    for visitor in visitors:
        visitor.go("PASS cut")
    for visitor in visitors:
        visitor.expect(f"of {SOURCE_ROWS:,} source rows")
    return time.perf_counter() - start


def _thread_seconds(process: psutil.Process) -> dict[int, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in process.threads()}


def _seconds_until_gone(process: psutil.Process, threads: set[int]) -> float:
    start = time.perf_counter()
    while threads & set(_thread_seconds(process)):
        if time.perf_counter() - start > 3 * ABANDON_SECONDS:
            return float("inf")
        time.sleep(0.5)
    return time.perf_counter() - start


def run(quick: bool = False) -> pd.DataFrame:
    n_visitors, n_searching, lessons = (4, 3, 2) if quick else (20, 5, 4)
    found: dict[str, str] = {"Visitors, and of them searching": f"{n_visitors}, {n_searching}"}
    limits = {"TFS_ABANDON_SECONDS": str(ABANDON_SECONDS), "TFS_WORKERS": "2"}
    with serve(None, **limits) as server, chromium() as browser:
        process = psutil.Process(server.pid)
        visitors = [Visitor(browser, server, number) for number in range(n_visitors)]
        searching, others = visitors[:n_searching], visitors[n_searching:]
        memory = [process.memory_info().rss]
        _upload_all(visitors, lesson=0)

        for visitor in searching:
            visitor.page.goto(f"{server.url}/{LONG_SWARM}")
            visitor.expect("should take about")
        for visitor in searching:
            visitor.press("run_swarm")
        for visitor in searching:
            visitor.page.locator(".st-key-running_swarm").wait_for()
        before = _thread_seconds(process)
        waited = _open_pass_together(others)
        searching[0].page.wait_for_timeout(1000 * max(0, 20 - waited))
        spent = {n: t - before[n] for n, t in _thread_seconds(process).items() if n in before}
        # The server's own thread has the process's number. The busiest others are the searches.
        jobs = sorted(set(spent) - {server.pid}, key=spent.__getitem__)[-n_searching:]
        shares = [spent[job] / statistics.mean(spent[job] for job in jobs) for job in jobs]
        found["A search's CPU time against the mean"] = f"{min(shares):.2f} to {max(shares):.2f}"
        found["The others all open the PASS page: last one drawn"] = f"{waited:.0f} s"
        memory.append(process.memory_info().rss)

        for visitor in searching:
            visitor.faults += visitor.page.locator(FAULTS).count()
            visitor.page.goto("about:blank")
        ended = _seconds_until_gone(process, set(jobs))
        found[f"Abandoned searches end (limit {ABANDON_SECONDS} s) after"] = f"{ended:.0f} s"
        for visitor in searching:
            visitor.page.goto(f"{server.url}/{LONG_SWARM}")
            visitor.expect("Nobody was watching")
            visitor.page.goto("about:blank")

        for lesson in range(1, lessons):
            for visitor in others:
                visitor.go("Domains")
                visitor.expect("What am I transferring")
                visitor.forget()
                visitor.page.get_by_text("Use your own data").click()
            _upload_all(others, lesson)
            _open_pass_together(others)
            memory.append(process.memory_info().rss)

        faults = sum(v.faults for v in visitors) + server.log.read_text().count("Traceback")
    found["Errors, on pages and in the log"] = str(faults)
    found["Visitors sent their own column name"] = str(sum(v.mark in v.seen for v in visitors))
    found["Visitors sent another's"] = str(sum(bool(v.seen - {v.mark}) for v in visitors))
    sizes = ", ".join(f"{size / 2**20:.0f}" for size in memory)
    found["Server memory on arrival, then after each round"] = f"{sizes} MiB"
    return pd.DataFrame(found.items(), columns=["measure", "value"])

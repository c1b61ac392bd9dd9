"""A class on one server: thirty visitors upload at once, ten times over, and then five search.

Every visitor uploads a table with a column name and a row count of their own. The two uploads of a
visitor end 0 to 90 ms apart, so the second meets the server at work on the first. The visitors are
light clients, which leave the machine to the server.
"""

import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from threading import Barrier

import pandas as pd
import psutil

from benchmarks._browser import Server, serve
from benchmarks._client import Client
from tfs_core.catalogue.planted import make_planted

LONG_SWARM = "swarm?task=own&max_iterations=20000&patience=20000&particles=200&mmd_rows=1000"
ABANDON_SECONDS = 30
# The swarm remembers subsets, so on fewer features it could finish before it is abandoned.
SEARCHED_FEATURES = 40
SOURCE_ROWS, FEATURES = 500, 10
OWN, REFUSED, LOST = "their own data", "a sentence", "neither"
_MARK = re.compile(rb"private\d\d")


def upload(
    together: Barrier, lesson: int, features: int, number: int, visitor: Client
) -> tuple[str, float]:
    """What the visitor got, and after how many seconds."""
    rows = SOURCE_ROWS + 30 * lesson + number
    domains = make_planted(rows, 200, n_features=features, shifted_features=1, seed=rows).domains
    files = {}
    for role, frame in (("Source", domains.source), ("Target", domains.target)):
        content = frame.rename(columns={"x1": f"private{number:02}"}).to_csv(index=False)
        files[f"upload_{role}"] = f"{role}.csv", content.encode()
    visitor.open("learn?lesson=glossary", wait=False)
    visitor.press("forget")
    visitor.open("?view=upload", wait=False)
    together.wait(600)
    start = time.perf_counter()
    visitor.upload(files, gap=number % 7 * 0.015)
    # Only the server can name both files with their rows.
    sign = f"From Source.csv ({rows:,} rows) to Target.csv (200 rows)"
    try:
        while sign not in visitor.text:
            if any(element.alert.format == element.alert.ERROR for element in visitor.elements):
                return REFUSED, time.perf_counter() - start
            visitor.listen()
    except TimeoutError:
        return LOST, time.perf_counter() - start
    return OWN, time.perf_counter() - start


def _thread_seconds(process: psutil.Process) -> dict[int, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in process.threads()}


def _searches(server: Server, searching: list[Client]) -> dict[str, str]:
    process = psutil.Process(server.pid)
    for number, visitor in enumerate(searching):
        upload(Barrier(1), 0, SEARCHED_FEATURES, number, visitor)
        visitor.wait()
    for visitor in searching:
        visitor.open(LONG_SWARM, wait=False)
        visitor.press("run_swarm")
    before, start = _thread_seconds(process), time.perf_counter()
    while time.perf_counter() - start < 20:
        for visitor in searching:
            visitor.poll()
    spent = {n: t - before[n] for n, t in _thread_seconds(process).items() if n in before}
    # The server's own thread has the process's number. The busiest others are the searches.
    jobs = sorted(set(spent) - {server.pid}, key=spent.__getitem__)[-len(searching) :]
    shares = [spent[job] / statistics.mean(spent[job] for job in jobs) for job in jobs]
    left = time.perf_counter()
    while set(jobs) & set(_thread_seconds(process)):
        if time.perf_counter() - left > 3 * ABANDON_SECONDS:
            raise RuntimeError("An abandoned search goes on.")
        time.sleep(0.5)
    ended = time.perf_counter() - left
    return {
        "A search's CPU time against the mean": f"{min(shares):.2f} to {max(shares):.2f}",
        f"Abandoned searches end (limit {ABANDON_SECONDS} s) after": f"{ended:.0f} s",
    }


def run(quick: bool = False) -> pd.DataFrame:
    n_visitors, n_searching, lessons = (4, 3, 2) if quick else (30, 5, 10)
    limits = {"TFS_ABANDON_SECONDS": str(ABANDON_SECONDS), "TFS_WORKERS": "2", "TFS_WARM_UP": "0"}
    with serve(None, **limits) as server, ExitStack() as stack:
        process, together = psutil.Process(server.pid), Barrier(n_visitors)
        visitors = [stack.enter_context(Client(server)) for _ in range(n_visitors)]
        pool = stack.enter_context(ThreadPoolExecutor(n_visitors))
        outcomes: list[tuple[str, float]] = []
        memory, marks = [], [set[bytes]() for _ in visitors]
        started = sum(process.cpu_times()[:2])
        for lesson in range(lessons):
            outcomes += pool.map(
                partial(upload, together, lesson, FEATURES), range(n_visitors), visitors
            )
            memory.append(process.memory_info().rss / 2**20)
            for seen, visitor in zip(marks, visitors, strict=True):
                seen.update(_MARK.findall(b"".join(visitor.received)))
                visitor.received.clear()
        cpu = (sum(process.cpu_times()[:2]) - started) / len(outcomes)
        for visitor in visitors[n_searching:]:
            visitor.press("forget")
        searches = _searches(server, visitors[:n_searching])
        faults = server.log.read_text().count("Traceback")
    counts, waits = Counter(got for got, _ in outcomes), [wait for _, wait in outcomes]
    own = [b"private%02d" % number for number in range(n_visitors)]
    found = {
        "Visitors × rounds": f"{n_visitors} × {lessons}",
        **{f"Uploads that got {got}": counts[got] for got in (OWN, REFUSED, LOST)},
        "Wait, median and longest": f"{statistics.median(waits):.0f} s, {max(waits):.0f} s",
        "Server CPU for a visitor's round": f"{cpu:.2f} s",
        "Visitors sent their own column name and no other": sum(
            seen == {mark} for seen, mark in zip(marks, own, strict=True)
        ),
        "Errors in the log": faults,
        "Server memory after each round": f"{', '.join(f'{size:.0f}' for size in memory)} MiB",
        **searches,
    }
    return pd.DataFrame(found.items(), columns=["measure", "value"])

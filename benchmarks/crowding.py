"""How much longer a visitor waits while five others watch their searches.

Nobody has a browser, so the server has the cores to itself. Spells with and without the searches
alternate. A new seed draws a new sample, so that page's analysis and figures are made afresh.
"""

import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pandas as pd

from benchmarks._browser import Server, serve
from benchmarks._client import Client

_SWARM = "swarm?task=gas&max_iterations=20000&patience=20000"
_WRAPPER = "wrapper?task=gas&patience=20&max_evaluations=20000"
SEARCHES = [
    _SWARM,
    f"{_SWARM}&fitness=f1",
    f"{_SWARM}&fitness=nb",
    f"{_WRAPPER}&classifier=knn",
    f"{_WRAPPER}&classifier=logistic",
]
PAGES = {
    "Domains": "",
    "PASS cut": "pass",
    "Shift": "shift",
    "PASS cut, new seed": "pass?seed={}",
    "Relevance, new seed": "relevance?seed={}",
    "Wrapper, new seed": "wrapper?seed={}",
}


def _watch(server: Server, address: str, begun: threading.Event, over: threading.Event) -> None:
    name = address.partition("?")[0]
    with Client(server) as client:
        try:
            client.open(address, wait=False)
            if not client.polls:
                client.press(f"run_{name}")
        finally:
            begun.set()
        while not over.is_set():
            if not client.polls:
                raise RuntimeError(f"{address} ended before the measurement did.")
            client.poll()
        client.press(f"stop_{name}")
        client.wait()


@contextmanager
def _searching(server: Server, addresses: list[str]) -> Iterator[None]:
    over, begun = threading.Event(), [threading.Event() for _ in addresses]
    with ThreadPoolExecutor(len(SEARCHES)) as threads:
        watchers = [
            threads.submit(_watch, server, address, event, over)
            for address, event in zip(addresses, begun, strict=True)
        ]
        try:
            for event in begun:
                event.wait()
            time.sleep(len(addresses))
            yield
        finally:
            over.set()
    for watcher in watchers:
        watcher.result()


def run(quick: bool = False) -> pd.DataFrame:
    waits: dict[tuple[str, int], list[float]] = defaultdict(list)
    seeds = count(1)
    with serve(TFS_WARM_UP="0", TFS_WORKERS="2") as server:
        for spell in range(2 if quick else 4):
            for searches in ([], SEARCHES):
                with _searching(server, searches):
                    for name, address in [*PAGES.items()] * (3 if spell else 1):
                        time.sleep(0.3)
                        with Client(server) as client:
                            waited = client.open(address.format(next(seeds)))
                        # The first spell compiles the kernels.
                        waits[name, len(searches)] += [waited] * bool(spell)
    rows = []
    for name in PAGES:
        alone, crowded = (statistics.median(waits[name, n]) for n in (0, len(SEARCHES)))
        rows.append((name, alone, crowded, crowded / alone, max(waits[name, len(SEARCHES)])))
    return pd.DataFrame(rows, columns=["page", "alone, s", "crowded, s", "ratio", "longest, s"])

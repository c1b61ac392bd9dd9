"""A dashboard on loopback and a Chromium to visit it, for benchmarks and browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from tfs_core.locations import APP_ROOT

# The whole browser also builds a window for each visitor, which nobody sees.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
FAULTS = '[data-testid="stException"], [class*="st-key-crash_"]'

_RUN = (sys.executable, "-m", "streamlit", "run")
_FROM_CHECKOUT = (*_RUN, str(APP_ROOT / "app.py"))
BARE = (
    *(*_RUN, str(Path(__file__).with_name("_bare_page.py"))),
    *("--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false"),
)
TUNED_BARE = (*BARE, "--server.fileWatcherType", "none", "--runner.postScriptGC", "false")
"""With our server's options. Most of a bare page's time is the collection after each run."""
_IDLE = """([jobs, quiet]) => {
  const app = document.querySelector('[data-testid="stApp"]');
  const busy = !app || app.dataset.testScriptState !== 'notRunning'
    || !document.querySelector('h1, [data-testid="stAlert"]')
    || document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
    || (jobs && document.querySelector('[class*="st-key-running_"]'))
    || [...document.querySelectorAll('.tfs-figure:not([data-value]), .stBidiComponent')]
         .some(part => part.clientWidth && !part.querySelector('[class^="tfs-"]'));
  if (busy || !window.idleSince) window.idleSince = performance.now();
  return !busy && performance.now() - window.idleSince >= quiet;
}"""


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    log: Path


@contextmanager
def serve(
    port: int | None = None, launch: Sequence[str | Path] = _FROM_CHECKOUT, **environment: str
) -> Iterator[Server]:
    """Start the dashboard on `port`, or TFS_TEST_PORT or the next free above it, or on any."""
    port = port or _free_port(int(os.environ.get("TFS_TEST_PORT", 0)))
    command = [*launch, "--server.port", str(port), "--server.headless", "true"]
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "wb") as log:
        # Outside the checkout, so that nothing is found only by being in the working folder.
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log
        )
        try:
            while not _healthy(port):
                if process.poll() is not None:
                    raise RuntimeError(f"The server ended:\n{Path(log.name).read_text()}")
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{port}", process.pid, Path(log.name))
        finally:
            process.kill()
            process.wait()


def _free_port(first: int) -> int:
    for port in range(first, first + 10):
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return probe.getsockname()[1]
    raise RuntimeError(f"Ports {first} to {first + 9} are all in use.")


def _healthy(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@contextmanager
def chromium() -> Iterator[Browser]:
    # Without a graphics card, WebGL scatters need the software renderer.
    flags = ["--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def wait_idle(page: Page, jobs: bool = True, seconds: float = 120) -> None:
    """Until the script has run, its charts are drawn and, with `jobs`, its analyses have ended."""
    page.evaluate("window.idleSince = 0")
    page.wait_for_function(
        _IDLE, arg=[jobs, 400 if jobs else 200], timeout=1000 * seconds, polling=50
    )

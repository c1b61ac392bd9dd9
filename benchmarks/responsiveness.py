"""How long a visitor waits, in Chromium, between moving a control and seeing its answer.

The clock runs in the page: from the key press or click until the script has ended, no analysis is
running, and Plotly has drawn for the last time. A slider's values are new, so none is cached.
Each move alternates with one of a bare Streamlit page's only slider, so both bear the same load.
"""

import statistics
from collections.abc import Mapping

import pandas as pd
from playwright.sync_api import Browser, Locator, Page

from benchmarks._browser import BARE, FAULTS, chromium, serve, wait_idle

CONTROLS = {
    "PASS threshold": ("pass", "threshold"),
    "PASS threshold, penguins": ("pass?task=penguins", "threshold"),
    "Wrapper: a feature switched by hand": ("wrapper", "features"),
    "Wrapper: patience (a whole new search)": ("wrapper", "patience"),
    "Swarm: scrub the replay": ("swarm?view=replay", "iteration"),
    "Predict: threshold": ("predict", "threshold"),
    "Lesson 1: turn the source": ("learn?lesson=more-data", "turn"),
    "Lesson 2: rows tested": ("learn?lesson=p-value", "tested"),
    "Lesson 3: threshold": ("learn?lesson=cut", "threshold"),
    "Lesson 4: features": ("learn?lesson=together", "features"),
    "Lesson 5: rows": ("learn?lesson=mmd", "rows"),
    "Lesson 6: move a cloud": ("learn?lesson=complexity", "across"),
    "Lesson 7: iteration": ("learn?lesson=swarm", "iteration"),
    "Lesson 8: labels": ("learn?lesson=search-score", "n_labelled"),
    "Playground: shift": ("learn?lesson=playground", "shift"),
}

_WATCH = """() => {
  window.began = window.followed = window.ended = 0;
  if (window.watching) return;
  window.watching = true;
  for (const kind of ['keydown', 'pointerdown'])
    addEventListener(kind, () => { window.began = performance.now(); }, true);
  const painted = () => requestAnimationFrame(() => { window.ended = performance.now(); });
  new MutationObserver(changes => {
    const shown = c => c.attributeName === 'data-test-script-state'
      || c.target.parentElement?.closest('[data-testid="stMain"]')
        // A table is painted at once, and copied for screen readers a while later.
        && !c.target.parentElement.closest('canvas');
    if (changes.some(shown)) painted();
    const redrawn = c => c.attributeName === 'data-value' && c.target.matches('.tfs-figure');
    if (changes.some(redrawn))
      requestAnimationFrame(() => { window.followed = window.ended = performance.now(); });
  }).observe(document.body, {
    subtree: true, childList: true, characterData: true,
    attributeFilter: ['data-test-script-state', 'data-value'],
  });
}"""


def _nudge(control: Locator, turn: int) -> None:
    if control.get_by_role("slider").count():
        control.get_by_role("slider").first.press("ArrowRight")
    else:
        options = control.locator("button[data-variant], [role=radio], [aria-pressed]")
        options.nth((turn + 2) % options.count()).click()


def _wait(page: Page, key: str, turn: int) -> tuple[float, float]:
    """Seconds until all has settled, and until the pictures that follow the hand had moved."""
    page.evaluate(_WATCH)
    _nudge(page.locator(f".st-key-{key}"), turn)
    page.wait_for_function("window.ended > window.began")
    wait_idle(page)
    if page.locator(FAULTS).count():
        raise RuntimeError(f"{page.url} shows a fault.")
    began, followed, ended = page.evaluate("[window.began, window.followed, window.ended]")
    return (ended - began) / 1000, (followed - began) / 1000 if followed else float("nan")


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(url)
    wait_idle(page)
    return page


def run(quick: bool = False, controls: Mapping[str, tuple[str, str]] = CONTROLS) -> pd.DataFrame:
    rows = []
    with serve(TFS_WARM_UP="0") as server, serve(launch=BARE) as bare, chromium() as browser:
        for name, (address, key) in controls.items():
            page, yardstick = _open(browser, f"{server.url}/{address}"), _open(browser, bare.url)
            _warm, *waits = [
                (*_wait(page, key, turn), _wait(yardstick, "bare", turn)[0])
                for turn in range(3 if quick else 8)
            ]
            settled, followed, least = map(statistics.median, zip(*waits, strict=True))
            rows.append((name, followed, settled, least, settled / least))
            page.close()
            yardstick.close()
    columns = ["control", "pictures follow, s", "settled, s", "bare slider, s", "times the bare"]
    return pd.DataFrame(rows, columns=columns)

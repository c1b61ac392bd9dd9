"""How long a visitor waits, in Chromium, between moving a control and seeing its answer.

The clock runs in the page: from the key press or click until the script has ended, no analysis is
running, and Plotly has drawn for the last time. A slider's values are new, so none is cached.
"""

import statistics

import pandas as pd
from playwright.sync_api import Locator, Page

from benchmarks._browser import FAULTS, chromium, serve, wait_idle

CONTROLS = {
    "PASS threshold": ("pass", "threshold"),
    "PASS threshold, penguins": ("pass?task=penguins", "threshold"),
    "Wrapper: a feature switched by hand": ("wrapper", "wrapper_features"),
    "Wrapper: patience (a whole new search)": ("wrapper", "patience"),
    "Swarm: scrub the replay": ("swarm?view=replay", "swarm_iteration"),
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
  window.began = window.ended = 0;
  if (window.watching) return;
  window.watching = true;
  for (const kind of ['keydown', 'pointerdown'])
    addEventListener(kind, () => { window.began = performance.now(); }, true);
  const painted = () => requestAnimationFrame(() => { window.ended = performance.now(); });
  new MutationObserver(changes => {
    const shown = c => c.attributeName === 'data-test-script-state'
      || (c.type === 'childList' && c.target.closest?.('.js-plotly-plot, .st-key-answer'));
    if (changes.some(shown)) painted();
  }).observe(document.body, {
    subtree: true, childList: true, attributeFilter: ['data-test-script-state'],
  });
}"""


def _nudge(control: Locator, turn: int) -> None:
    if control.get_by_role("slider").count():
        control.get_by_role("slider").first.press("ArrowRight")
    else:
        options = control.locator("button[data-variant], [role=radio], [aria-pressed]")
        options.nth((turn + 2) % options.count()).click()


def _wait(page: Page, key: str, turn: int) -> float:
    page.evaluate(_WATCH)
    _nudge(page.locator(f".st-key-{key}"), turn)
    page.wait_for_function("window.ended > window.began")
    wait_idle(page)
    if page.locator(FAULTS).count():
        raise RuntimeError(f"{page.url} shows a fault.")
    return page.evaluate("(window.ended - window.began) / 1000")


def run(quick: bool = False) -> pd.DataFrame:
    rows = []
    with serve(TFS_WARM_UP="0") as server, chromium() as browser:
        for name, (address, key) in CONTROLS.items():
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(f"{server.url}/{address}")
            wait_idle(page)
            _warm, *waits = [_wait(page, key, turn) for turn in range(3 if quick else 6)]
            rows.append((name, statistics.median(waits), max(waits)))
            page.close()
    return pd.DataFrame(rows, columns=["control", "median, s", "slowest, s"])

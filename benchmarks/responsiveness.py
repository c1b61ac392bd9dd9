"""How long a visitor waits, in Chromium, between moving a control and seeing its answer.

The clock runs in the page, from the key press or the end of a click or drag: until the first and
the last figure in view are redrawn, until the page's script has ended, and until every analysis has
too. No value is visited twice, but lessons prepare the stops beside a slider.
Each move alternates with one of a bare Streamlit page's only slider, so both bear the same load.
The tuned bare page has our server's options. Our server has warmed up, as it does by default.
"""

from collections.abc import Callable, Mapping

import pandas as pd
import psutil
from playwright.sync_api import Browser, Locator, Page

from benchmarks._browser import BARE, FAULTS, TUNED_BARE, chromium, serve, wait_idle

DRAG = "end of a drag"
CONTROLS = {
    f"PASS threshold, {DRAG}": ("pass", "threshold"),
    "PASS threshold": ("pass", "threshold"),
    "Wrapper: a feature switched by hand": ("wrapper", "features"),
    "Wrapper: patience (a whole new search)": ("wrapper", "patience"),
    "Swarm: scrub the replay": ("swarm?view=replay", "iteration"),
    "Swarm: fitness (a whole new search)": ("swarm?fitness=f1", "fitness"),
    "Shift: another feature": ("shift", "feature"),
    "Predict: threshold": ("predict", "threshold"),
    "Predict: coverage": ("predict", "coverage"),
    "Lesson 1: turn the source": ("learn?lesson=more-data", "turn"),
    "Lesson 2: rows tested": ("learn?lesson=p-value&tested=1", "tested"),
    "Lesson 3: threshold": ("learn?lesson=cut", "threshold"),
    "Lesson 4: features": ("learn?lesson=together", "features"),
    "Lesson 5: rows": ("learn?lesson=mmd", "rows"),
    "Lesson 6: move a cloud": ("learn?lesson=complexity", "across"),
    "Lesson 7: iteration": ("learn?lesson=swarm", "iteration"),
    "Lesson 8: labels": ("learn?lesson=search-score", "n_labelled"),
    "Lesson 9: labels shuffled": ("learn?lesson=placebo", "shuffled"),
    "Lesson on conflicts: labels": ("learn?lesson=seams", "labels"),
    "Playground: shift": ("learn?lesson=playground", "shift"),
}

_COLUMNS = {
    "picture": "first picture, × bare",
    "pictures": "last picture, × bare",
    "drawn": "page drawn, × bare",
    "settled": "all analyses, × bare",
}
_MOVES = 6
_BUTTONS = "button[data-variant], [role=radio], [aria-pressed]"
_WATCH = """() => {
  window.times = {};
  if (window.watching) return;
  window.watching = true;
  for (const kind of ['keydown', 'pointerup'])
    addEventListener(kind, () => { window.times = {began: performance.now()}; }, true);
  new MutationObserver(changes => {
    const shown = c => c.attributeName
      || c.target.parentElement?.closest('[data-testid="stMain"]')
        // A table is painted at once, and copied for screen readers a while later.
        && !c.target.parentElement.closest('canvas');
    const pictured = changes.some(c => c.attributeName === 'data-value');
    const drawn = changes.some(c => c.attributeName === 'data-test-script-state'
      && c.target.dataset.testScriptState === 'notRunning');
    const own = times;
    if (own.began && changes.some(shown)) requestAnimationFrame(() => {
      own.settled = (performance.now() - own.began) / 1000;
      if (pictured) [own.picture, own.pictures] = [own.picture ?? own.settled, own.settled];
      if (drawn) own.drawn ??= own.settled;
    });
  }).observe(document.body, {
    subtree: true, childList: true, characterData: true,
    attributeFilter: ['data-test-script-state', 'data-value'],
  });
}"""


def _nudge(control: Locator, turn: int) -> None:
    if control.get_by_role("slider").count():
        control.get_by_role("slider").first.press("ArrowRight")
    elif control.get_by_role("combobox").count():
        control.get_by_role("combobox").click()
        control.page.get_by_role("option").nth(turn + 1).click()
    else:
        control.locator(_BUTTONS).nth(turn + 1).click()


def _drag(control: Locator, turn: int) -> None:
    slider, mouse = control.get_by_role("slider"), control.page.mouse
    slider.hover()
    track = slider.bounding_box()
    assert track is not None
    mouse.down()
    mouse.move(track["x"] + (0.6 + turn / 50) * track["width"], track["y"] + 20, steps=4)
    control.page.wait_for_timeout(200)
    mouse.up()


def _moves_left(page: Page, key: str) -> int:
    control = page.locator(f".st-key-{key}")
    if (slider := control.get_by_role("slider")).count():
        return slider.evaluate("input => Math.round((input.max - input.value) / (input.step || 1))")
    is_menu = control.get_by_role("combobox").count()
    return _MOVES if is_menu else control.locator(_BUTTONS).count() - 1


def _wait(
    page: Page, key: str, turn: int, move: Callable[[Locator, int], None] = _nudge
) -> dict[str, float]:
    page.evaluate(_WATCH)
    move(page.locator(f".st-key-{key}"), turn)
    page.wait_for_function("times.settled")
    wait_idle(page)
    if page.locator(FAULTS).count():
        raise RuntimeError(f"{page.url} shows a fault.")
    # A very short run can begin and end between two frames.
    return page.evaluate("({drawn: times.settled, ...times})")


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(url)
    wait_idle(page)
    return page


def run(quick: bool = False, controls: Mapping[str, tuple[str, str]] = CONTROLS) -> pd.DataFrame:
    moves = []
    with (
        serve() as ours,
        serve(launch=BARE) as bare,
        serve(launch=TUNED_BARE) as tuned,
        chromium() as browser,
    ):
        while psutil.Process(ours.pid).cpu_percent(interval=2) > 10:
            pass
        yardsticks = {"bare": _open(browser, bare.url), "tuned": _open(browser, tuned.url)}
        for name, (address, key) in controls.items():
            page = _open(browser, f"{ours.url}/{address}")
            for turn in range(min(3 if quick else _MOVES, _moves_left(page, key))):
                times = _wait(page, key, turn, _drag if DRAG in name else _nudge)
                times |= {n: _wait(p, "bare", turn)["settled"] for n, p in yardsticks.items()}
                moves.append({"control": name, **times})
            page.close()
    table = pd.DataFrame(moves)
    medians, unit = table.groupby("control", sort=False).median(), table["bare"].median()
    ratios = medians[list(_COLUMNS)].rename(columns=_COLUMNS) / unit
    return ratios.assign(**{"bare, s": unit, "tuned bare, s": table["tuned"].median()})

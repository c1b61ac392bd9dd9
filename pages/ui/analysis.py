"""The one way in which a page shows long work: start, progress, stop, stale and kept."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st

from pages.server.cache import store_for
from pages.server.memory import weigh
from pages.server.visitor import workspace
from pages.server.workspace import POOL, Attempt, Run
from pages.ui import address
from pages.ui.text import duration, plain
from tfs_core.domains import Domains
from tfs_core.result import Result

R = TypeVar("R", bound=Result)

AUTO_SECONDS = 10
"""Work estimated to take no longer than this starts by itself."""
WARN_SECONDS = 60
POLL_SECONDS = 0.7
_BRIEF_SECONDS = 0.35


def analysis(
    name: str,
    function: Callable[..., R],
    domains: Domains,
    settings: dict[str, Any],
    *,
    label: str,
    seconds: float,
    live: Callable[[R], object] | None = None,
    cheaper: Mapping[str, Mapping[str, object]] | None = None,
    auto: bool = True,
    private: bool = False,
) -> Run[R] | None:
    """Run `function(domains, **settings, progress=...)` in the background, and show how it goes.

    Returns the run to draw, which may be stale, or None while there is none or one is under way.
    `name` is the result's name in exports, `label` a noun ("wrapper search"), and `seconds` a rough
    estimate. `live` draws a snapshot, without controls. `cheaper` maps a button's text to values of
    this page's controls, and is offered before a long run. `private` says that the settings hold
    the visitor's own data, so that the result is not shared even on a sample.
    """
    space = workspace()
    space.turn_to(domains)
    key = name, domains.digest, repr(sorted(settings.items()))
    store = space.cache if private else store_for(domains)

    def work(progress: Any) -> R:
        result = function(domains, **settings, progress=progress)
        if result.finished:
            store.put(key, result, weigh(result))
        return result

    def start(requested: bool) -> None:
        space.cancel(name)
        job = POOL.submit(space, work, brief=seconds <= AUTO_SECONDS)
        space.attempts[name] = Attempt(job, label, domains, settings, requested)
        # Quick work is drawn in this run, with no progress bar flashing by.
        job.ended.wait(_BRIEF_SECONDS)
        space.collect()

    def asked(earlier: Run[R] | Attempt | None) -> bool:
        return (
            earlier is not None
            and earlier.domains.digest == domains.digest
            and all(k in earlier.settings and earlier.settings[k] == v for k, v in settings.items())
        )

    run, attempt = space.runs.get(name), space.attempts.get(name)
    busy = attempt is not None and attempt.requested and attempt.job.active
    guarded = run is not None and run.restored and run.domains.digest == domains.digest
    if st.session_state.pop(f"_start_{name}", False):
        start(requested=True)
    elif not (asked(attempt) or guarded or busy):
        space.cancel(name)
        if not asked(run) and (known := store.get(key)) is not None:
            space.record(name, Run(known, domains, settings))
        elif not asked(run) and auto and seconds <= AUTO_SECONDS:
            start(requested=False)

    run, attempt = space.runs.get(name), space.attempts.get(name)
    with st.container(key=f"analysis_{name}"):
        if attempt is not None and (attempt.job.active or attempt.job.result is not None):
            if not asked(attempt):
                _offer(name, "This run began before the data or settings changed, so it is stale.")
            _follow(name, live if asked(attempt) else None)
            return None
        if attempt is not None and asked(attempt) and attempt.job.error:
            st.error(plain(attempt.job.error), icon=":material/error:")
            st.button("Try again", key=f"run_{name}", on_click=request, args=(name,))
            return None
        if run is None or not asked(run):
            state = "" if run is None else "Stale: the data or settings have changed since. "
            estimate = f"The {label} should take about {duration(seconds)}."
            _offer(name, state + estimate, cheaper if seconds > WARN_SECONDS else None, run is None)
        elif not run.result.finished:
            left = attempt is not None and attempt.job.abandoned
            cause = "Stopped because nobody was watching" if left else "Stopped early"
            _offer(name, f"{cause}: this is the best so far.", first=True)
    return None if run is None else replace(run, stale=not asked(run))


def keep(name: str, domains: Domains, result: R) -> Run[R]:
    """Record a result that the page computed itself, for exports and pins."""
    run = Run(result, domains, result.settings)
    workspace().record(name, run)
    return run


def results(domains: Domains) -> dict[str, Any]:
    """The latest result of each analysis that was made from these domains, by name."""
    space = workspace()
    space.turn_to(domains)
    return {n: run.result for n, run in space.runs.items() if run.domains.digest == domains.digest}


def restore(domains: Domains, saved: Mapping[str, Result]) -> None:
    """Put the results of a project file in the place of all others."""
    space = workspace()
    for name in {*space.attempts, *space.runs}:
        space.discard(name)
    for name, result in saved.items():
        space.record(name, Run(result, domains, result.settings, restored=True))


def request(name: str, changes: Mapping[str, object] | None = None) -> None:
    """Without `changes`, start on the next run. With them, only show the new estimate."""
    st.session_state[f"_start_{name}"] = changes is None
    for key, value in (changes or {}).items():
        address.put(key, value)


def _offer(
    name: str,
    message: str,
    cheaper: Mapping[str, Mapping[str, object]] | None = None,
    first: bool = False,
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        mark = ":material/schedule:" if first else ":orange[:material/history:]"
        st.markdown(f"{mark} {message}", width="stretch")
        for text, changes in (cheaper or {}).items():
            st.button(text, key=f"cheaper_{name}_{text}", on_click=request, args=(name, changes))
        st.button(
            "Run",
            key=f"run_{name}",
            type="primary",
            icon=":material/play_arrow:",
            on_click=request,
            args=(name,),
        )


def show_progress(attempt: Attempt, text: str) -> None:
    job = attempt.job
    # With no known end the bar nears its end ever more slowly.
    waited = time.monotonic() - job.submitted
    share = job.done / job.total if job.total else waited / (waited + 20)
    st.progress(min(1.0, max(0.0, share)), text)


@st.fragment(run_every=POLL_SECONDS)
def _follow(name: str, live: Callable[[Any], object] | None) -> None:
    attempt = workspace().attempts.get(name)
    if attempt is None or not attempt.job.active:
        st.rerun()
    job = attempt.job
    count = f"{job.done:,} of {job.total:,}" if job.total else f"{job.done:,}" if job.done else ""
    stage = "Stopping" if job.stopping else plain(job.stage[:1].upper() + job.stage[1:])
    with st.container(horizontal=True, vertical_alignment="center", key=f"running_{name}"):
        show_progress(attempt, f"{stage} · {count}" if count else stage)
        st.button(
            "Stop",
            key=f"stop_{name}",
            icon=":material/stop:",
            help="End now, and keep the best so far.",
            on_click=POOL.stop,
            args=(job,),
        )
    if live is not None and (snapshot := job.snapshot) is not None:
        live(snapshot)

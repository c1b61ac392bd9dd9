"""The one way in which a page shows long work: start, progress, stop, stale and kept."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

import streamlit as st

from pages.server.cache import SHARED, is_public, published, result_key
from pages.server.runs import Run
from pages.server.visitor import workspace
from pages.server.workspace import POOL, Submission
from pages.ui import address, origin, widgets
from pages.ui.text import duration, plain
from tfs_core.domains import Domains
from tfs_core.errors import InputError
from tfs_core.evaluation import estimate_seconds
from tfs_core.learners import is_named, suited
from tfs_core.progress import ProgressCallback
from tfs_core.result import Result
from tfs_core.swarm import suited_fitness

R = TypeVar("R", bound=Result)
Ways = Mapping[str, Mapping[str, object]]

AUTO_SECONDS = 10
"""Work estimated to take no longer than this starts by itself."""
WARN_SECONDS = 60
_POLL_SECONDS, _LONG_POLL_SECONDS = 0.25, 0.7
_GLANCE_SECONDS, _BRIEF_SECONDS = 0.025, 0.35
"""How long a page watches work to see if it ends soon, and how long it then waits at most."""
_SLOWER = 5
"""What another learner or fitness is taken to cost at most, against the last."""
_ASKED = "_asked"
"""In the session: by analysis, the digest and the settings that its page asked for last."""


def analysis(
    name: str,
    function: Callable[..., R],
    domains: Domains,
    settings: dict[str, Any],
    *,
    label: str,
    seconds: float | None = None,
    live: Callable[[R], object] | None = None,
    cheaper: Ways | Callable[[], Ways] | None = None,
    auto: bool = True,
    private: bool = False,
    later: bool = False,
) -> Run[R] | None:
    """Run `function(domains, **settings, progress=...)` in the background, and show how it goes.

    Returns the run to draw, or None while there is none on these domains or one is under way. A run
    with other settings is `stale`, and the page's answer says so.
    `name` is the result's name in exports, `label` a noun ("wrapper search"), and `seconds` stands
    in for `estimate_seconds`, which is otherwise asked once there is work to do.
    `live` draws a snapshot, without controls, and with `cached` figures: a job that stands aside
    shows the same one again. `cheaper` maps a button's text to values of this page's controls, and
    is offered before a long run. `private` says that the settings hold the visitor's own data, so
    that the result is not shared even on a sample. Work for `later` holds up no page.
    """
    space, tab = workspace(), address.tab_id()
    space.collect()
    key, public = result_key(name, domains, settings), is_public(domains) and not private

    def work(progress: ProgressCallback) -> R:
        job = partial(function, domains, **settings)
        return published(key, job, progress) if public else job(progress=progress)

    @cache
    def how_long() -> float:
        if seconds is not None:
            return seconds
        try:
            with st.spinner("Timing a trial"):
                return estimate_seconds(function, domains, **settings)
        except InputError:
            return 0.0  # The work itself says what is wrong.

    def is_brief() -> bool:
        """A trial would hold up the first picture, so a quick run in view stands in for it."""
        if seconds is None and _at_most(in_view(), settings) <= AUTO_SECONDS:
            return True
        return how_long() <= AUTO_SECONDS

    def start(requested: bool) -> None:
        space.cancel(name)
        brief = is_brief()
        job = POOL.submit(space, work, brief, key if public and brief else None, later)
        space.attempts[name] = Submission(job, label, domains, settings, tab, requested)
        # Quick work is drawn in this run, with no progress bar flashing by.
        if not later:
            POOL.wait(job, _GLANCE_SECONDS)
            ends_soon = 4 * job.done >= (job.total or math.inf)
            POOL.wait(job, _BRIEF_SECONDS, until_drawable=live is not None and not ends_soon)
        space.collect()

    def asked(earlier: Run[R] | Submission | None) -> bool:
        return earlier is not None and earlier.answers(domains, settings)

    def known() -> Run[R] | None:
        earlier = space.runs.find(name, domains, settings)
        if earlier is None and public and (result := SHARED.get(key)) is not None:
            return Run(result, domains, settings)
        return earlier

    def in_view() -> Run[R] | None:
        return space.runs.shown(domains, tab).get(name)

    st.session_state.setdefault(_ASKED, {})[name] = domains.digest, settings
    _claim(name, in_view(), settings)
    run, attempt = in_view(), space.attempts.get(name)
    busy = attempt is not None and attempt.requested and attempt.job.active
    own = attempt is not None and attempt.tab == tab
    guarded = run is not None and run.restored
    if st.session_state.pop(f"_start_{name}", False):
        start(requested=True)
    elif not (guarded or (busy and own)):
        if own and not asked(attempt):
            space.cancel(name)
        if not asked(run) and (earlier := known()) is not None:
            space.record(name, earlier, tab)
        elif not (asked(run) or asked(attempt) or busy) and auto and is_brief():
            start(requested=False)

    run, attempt = in_view(), space.attempts.get(name)
    with st.container(key=f"analysis_{name}"):
        pending = attempt is not None and (attempt.job.active or attempt.job.result is not None)
        # Another tab's job does not hide a result that answers this tab.
        if (
            attempt is not None
            and pending
            and (attempt.tab == tab or asked(attempt) or not asked(run))
        ):
            if not asked(attempt):
                _offer(name, "This run began before the data or settings changed, so it is stale.")
            every = _POLL_SECONDS if attempt.job.brief else _LONG_POLL_SECONDS
            poll = st.fragment(_poll, run_every=every)
            poll(name, live if asked(attempt) else None)
            return None
        if attempt is not None and asked(attempt) and attempt.job.error:
            st.error(plain(attempt.job.error), icon=":material/error:")
            st.button("Try again", key=f"run_{name}", on_click=request, args=(name,))
            return None
        if run is None or not asked(run):
            state = "" if run is None else _staleness(run, settings)
            estimate = f"The {label} should take about {duration(how_long())}."
            ways = cheaper if how_long() > WARN_SECONDS else None
            _offer(name, state + estimate, ways() if callable(ways) else ways, run is None)
        elif not run.result.finished:
            left = attempt is not None and attempt.job.abandoned
            cause = " Nobody was watching." if left else ""
            _offer(
                name, f"{plain(run.result.shortfall)}{cause} This is how far it came.", first=True
            )
    if run is None:
        return None
    space.runs.show(name, run, tab)
    widgets.answer_rests_on(stale=not asked(run))
    return replace(run, stale=not asked(run))


def _at_most(run: Run[Any] | None, settings: Mapping[str, Any]) -> float:
    """A generous guess at the seconds for these settings, from a run on the same data."""
    if run is None or run.restored or not run.result.finished:
        return math.inf
    guess = _SLOWER * run.result.seconds
    for key in (settings.keys() | run.request.keys()) - {"seed"}:
        old, new = run.request.get(key), settings.get(key)
        if old != new and isinstance(old, int) and isinstance(new, int) and old and new:
            guess *= max(1, new / old)
        elif old != new and (isinstance(old, int) or isinstance(new, int)):
            return math.inf  # A limit or a switch has come or gone.
    return guess


def _claim(name: str, run: Run[Any] | None, settings: dict[str, Any]) -> None:
    """A project holds all settings of a result, and its page asks for only some of them."""
    if run is None or not run.restored or run.claimed:
        return
    # The project lacks a setting that is younger than it, which is then off.
    if all(run.request[k] == v if k in run.request else not v for k, v in settings.items()):
        workspace().runs.show(name, replace(run, request=settings, claimed=True), address.tab_id())


def stale_results(domains: Domains) -> dict[str, str]:
    """Those `results` whose pages were left with other settings, with their own in words."""
    asked = st.session_state.get(_ASKED, {})
    return {
        name: _other_settings(run, asked[name][1])
        for name, run in workspace().runs.shown(domains, address.tab_id()).items()
        if name in asked and asked[name][0] == domains.digest and asked[name][1] != run.request
    }


def revise(name: str, run: Run[R], result: R) -> Run[R]:
    """Put what the page made of a run without new work, such as another cut, in its place."""
    run = replace(run, result=result, unrevised=run.unrevised or run.result)
    workspace().record(name, replace(run, stale=False), address.tab_id())
    return run


def results(domains: Domains) -> dict[str, Any]:
    """By name, the result of each analysis of these domains that this browser tab showed last."""
    space = workspace()
    space.collect()
    return {name: run.result for name, run in space.runs.shown(domains, address.tab_id()).items()}


def restore(domains: Domains, saved: Mapping[str, Result]) -> None:
    """Put the results of a project file in the place of all others."""
    space = workspace()
    space.discard()
    st.session_state.pop(_ASKED, None)
    for name, result in saved.items():
        asked = _as_the_controls_say(result.settings, domains)
        space.record(name, Run(result, domains, asked, restored=True), address.tab_id())


def _as_the_controls_say(settings: Mapping[str, Any], domains: Domains) -> dict[str, Any]:
    """A program may name a learner for the other kind of outcome. Controls show its stand-in."""
    named = dict(settings)
    if is_named(named.get("classifier")):
        named["classifier"] = suited(named["classifier"], domains.outcome.kind)
    if "fitness" in named:
        named["fitness"] = suited_fitness(named["fitness"], domains.outcome.kind)
    return named


def _staleness(run: Run[R], settings: Mapping[str, Any]) -> str:
    other = _other_settings(run, settings)
    return plain(f"Stale: this was made with {other}. {run.result.shortfall}") + " "


def _other_settings(run: Run[R], settings: Mapping[str, Any]) -> str:
    keys = [key for key in {**run.request, **settings} if run.request.get(key) != settings.get(key)]
    if run.restored and not run.claimed:
        keys = [key for key in keys if key in settings]
    return origin.in_words({**run.result.settings, **run.request}, keys) or "other settings"


def request(name: str, changes: Mapping[str, object] | None = None) -> None:
    """Without `changes`, start on the next run. With them, only show the new estimate."""
    st.session_state[f"_start_{name}"] = changes is None
    for key, value in (changes or {}).items():
        address.put(key, value)


def _offer(
    name: str,
    message: str,
    cheaper: Ways | None = None,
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


def show_progress(attempt: Submission, text: str) -> None:
    job = attempt.job
    # With no known end the bar nears its end ever more slowly.
    waited = time.monotonic() - job.submitted
    share = job.done / job.total if job.total else waited / (waited + 20)
    st.progress(min(1.0, max(0.0, share)), text)


def _poll(name: str, live: Callable[[Any], object] | None) -> None:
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

"""The sidebar: the pages, the current data and seed, running jobs, and forgetting."""

import streamlit as st

from pages.server.visitor import forget_visitor, has_cookie, workspace
from pages.server.workspace import EXPIRY_MINUTES, POOL, Submission
from pages.ui import address, controls, navigation
from pages.ui.analysis import show_progress
from pages.ui.data import OWN, Current, set_current, task_domains, undo_step
from pages.ui.text import duration, plain
from tfs_core.catalogue import DEFAULT_SAMPLE, TASKS
from tfs_core.errors import InputError
from tfs_core.wording import counted

MAX_SEED = 999_999
_MISSED = "_own_data_missed"
"""In the session: the page whose address asked for own data that is not here."""


def draw(here: str) -> None:
    """Draw the sidebar, and settle what `data.current()` returns."""
    with st.sidebar:
        menu, jobs = st.container(key="menu", gap=None), st.container()
        data = st.container(gap="xsmall")
        seed = _settings()
        with data:
            now = _choose_data(here, seed)
            _describe(now)
        set_current(now)
        with menu:
            navigation.menu(here)
        if _running():
            with jobs:
                _poll_jobs()
    # Always a place, so that the page below keeps its own.
    notice = st.empty()
    if st.session_state.get(_MISSED) == here and now.task == DEFAULT_SAMPLE:
        notice.info(
            "Uploaded data stays with the browser that sent it, until it expires or is forgotten. "
            "The example is shown in its place.",
            icon=":material/link_off:",
        )
    else:
        st.session_state.pop(_MISSED, None)


def _choose_data(here: str, seed: int) -> Current:
    with workspace().lock:  # A reload may come while an upload is still being read.
        own = workspace().own
    titles = {name: task.title for name, task in TASKS.items()}
    if own is not None:
        titles = {OWN: "Your data"} | titles
    if address.read("task", DEFAULT_SAMPLE, _parse_task, sticky=True) not in titles:
        address.put("task", DEFAULT_SAMPLE)
        st.session_state[_MISSED] = here
    name = address.setting("task", DEFAULT_SAMPLE, _parse_task, str, always=True)
    _data_menu(f"Data, with seed {seed}" if seed else "Data", titles, name)
    targets = () if name == OWN else TASKS[name].targets
    target = None
    if len(targets) > 1:
        target = controls.choice("Target", "target", targets)
    else:
        address.write("target", None)
    try:
        domains = own if own is not None and name == OWN else task_domains(name, target, seed)
    except InputError as error:
        if name == DEFAULT_SAMPLE:
            raise
        task = TASKS[name]
        lacking = f"{task.title} is not at hand: download it on Domains, under Samples and tasks."
        st.session_state["_refusal"] = str(error) if task.at_hand(target) else lacking
        # A task that cannot be had leaves the data as it was.
        name, target = st.session_state.pop("_loaded", (DEFAULT_SAMPLE, None))
        address.put("task", name)
        address.put("target", target)
        st.rerun()
    st.session_state["_loaded"] = name, target
    if refusal := st.session_state.pop("_refusal", None):
        st.error(plain(refusal))
    return Current(domains, seed, None if name == OWN else name, target)


def _data_menu(label: str, titles: dict[str, str], name: str) -> None:
    """A menu of its own for each value. With one for all, a click that left the browser just before
    an upload was loaded would bring the former value, and pass for a choice of it.
    """
    key = f"task_{name}"

    def changed() -> None:
        if st.session_state[key] != name:
            address.put("task", st.session_state[key])

    index = list(titles).index(name)
    if st.session_state.get(key, name) != name:  # A task that could not be had.
        st.session_state[key], index = name, 0
    st.selectbox(label, list(titles), index, titles.__getitem__, key, on_change=changed)


def _parse_task(text: str) -> str:
    if text != OWN and text not in TASKS:
        raise ValueError("there is no such sample or task")
    return text


def _describe(now: Current) -> None:
    domains, data = now.domains, workspace().data
    source = f"{plain(domains.source_name)} · {counted(len(domains.source), 'row')}"
    target = f"{plain(domains.target_name)} · {counted(len(domains.target), 'row')}"
    st.container(key="domains").markdown(
        f":small[:orange[● **Source**] {source}]  \n:small[:blue[◆ **Target**] {target}]"
    )
    names = {step.name: data.skipped.get(step) for step in data.steps} if now.task is None else {}
    for index, (name, reason) in enumerate(names.items()):
        st.button(
            plain(name) if reason is None else f":orange[Not applied:] {plain(name)}",
            key=f"step_{index}",
            help="Take this back." if reason is None else f"{plain(reason)} Press to remove it.",
            icon=":material/close:",
            icon_position="right",
            size="small",
            on_click=undo_step,
            args=(name,),
        )


def _settings() -> int:
    """What few visitors need. Returns the seed."""
    if not has_cookie():
        st.container(key="no_cookie").caption(
            ":orange[:material/warning:] Our cookie does not reach the server, so a reload or a "
            "new tab loses your uploads and results. To keep them, save a project on Export."
        )
    with st.container(horizontal=True, gap="small"):
        with st.popover("Forget my data", type="tertiary", size="small"):
            st.markdown(
                "Your uploads and results are held in the server's memory, for this browser only. "
                f"They are erased {duration(60 * EXPIRY_MINUTES)} after your last visit, or sooner "
                "if the server runs short of room."
            )
            st.button("Erase them now", key="forget", type="primary", on_click=_forget)
        with st.popover("Settings", type="tertiary", size="small"):
            seed = controls.number("Seed", "seed", 0, MAX_SEED, 0)
            formats = {"png": "PNG", "svg": "SVG"}
            label = "The camera on a figure saves it as"
            controls.choice(label, "figures", formats, style="buttons", linked=False)
    return seed


def _forget() -> None:
    forget_visitor()
    st.query_params.clear()
    st.toast("Your uploads and results are erased.", icon=":material/delete:")


def _running() -> dict[str, Submission]:
    return {name: a for name, a in list(workspace().attempts.items()) if a.job.active}


@st.fragment(run_every=2)
def _poll_jobs() -> None:
    """Asking for the workspace also tells the pool that the visitor is still here."""
    running = _running()
    if not running:
        st.rerun()
    for name, attempt in running.items():
        with st.container(
            horizontal=True, wrap=False, vertical_alignment="center", key=f"job_{name}"
        ):
            show_progress(attempt, f"Running: {attempt.label}")
            st.button(
                "Stop", key=f"halt_{name}", size="small", on_click=POOL.stop, args=(attempt.job,)
            )

"""The sidebar: the pages, the current data and seed, running jobs, and forgetting."""

import streamlit as st

from pages.server.visitor import forget_visitor, has_cookie, workspace
from pages.server.workspace import EXPIRY_MINUTES, POOL, Attempt
from pages.ui import address, controls, navigation
from pages.ui.analysis import show_progress
from pages.ui.data import OWN, Current, set_current, task_domains
from pages.ui.text import duration, plain
from tfs_core.catalogue import DEFAULT_SAMPLE, TASKS
from tfs_core.domains import Domains
from tfs_core.errors import InputError
from tfs_core.wording import counted

MAX_SEED = 999_999


def draw(here: str) -> None:
    """Draw the sidebar, and settle what `data.current()` returns."""
    with st.sidebar:
        menu, jobs = st.container(key="menu", gap=None), st.container()
        data = st.container(gap="xsmall")
        seed = controls.number("Seed", "seed", 0, MAX_SEED, 0)
        with data:
            task, domains = _choose_data(seed)
            _describe(domains)
        set_current(Current(domains, seed, None if task == OWN else task))
        _housekeeping()
        with menu:
            navigation.menu(here)
        if _running():
            with jobs:
                _poll_jobs()


def _choose_data(seed: int) -> tuple[str, Domains]:
    own = workspace().own
    titles = {name: task.title for name, task in TASKS.items()}
    if own is not None:
        titles = {OWN: "Your data"} | titles
    if address.read("task", DEFAULT_SAMPLE, _parse_task, sticky=True) not in titles:
        address.put("task", DEFAULT_SAMPLE)
        address.note(
            "Uploaded data stays with the browser that sent it, until it expires or is forgotten. "
            "The example is shown in its place."
        )
    name = controls.choice("Data", "task", titles, DEFAULT_SAMPLE, always_in_address=True)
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
    return name, domains


def _parse_task(text: str) -> str:
    if text != OWN and text not in TASKS:
        raise ValueError("there is no such sample or task")
    return text


def _describe(domains: Domains) -> None:
    source = f"{plain(domains.source_name)} · {counted(len(domains.source), 'row')}"
    target = f"{plain(domains.target_name)} · {counted(len(domains.target), 'row')}"
    st.container(key="domains").markdown(
        f":small[:orange[● **Source**] {source}]  \n:small[:blue[◆ **Target**] {target}]"
    )


def _housekeeping() -> None:
    if not has_cookie():
        st.container(key="no_cookie").caption(
            ":orange[:material/warning:] Our cookie does not reach the server, so a reload or a "
            "new tab loses your uploads and results. To keep them, save a project on Export."
        )
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Forget my data", type="tertiary", size="small"):
            st.markdown(
                "Your uploads and results are held in the server's memory, for this browser only. "
                f"They are erased {duration(60 * EXPIRY_MINUTES)} after your last visit, or sooner "
                "if the server runs short of room."
            )
            st.button("Erase them now", key="forget", type="primary", on_click=_forget)
        with st.popover("Figures", type="tertiary", size="small"):
            formats = {"png": "PNG", "svg": "SVG"}
            label = "The camera on a figure saves it as"
            controls.choice(label, "figures", formats, style="buttons", linked=False)


def _forget() -> None:
    forget_visitor()
    st.query_params.clear()
    st.toast("Your uploads and results are erased.", icon=":material/delete:")


def _running() -> dict[str, Attempt]:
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

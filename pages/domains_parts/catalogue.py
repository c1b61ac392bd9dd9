"""The samples and the papers' tasks, as cards to open."""

import streamlit as st

from pages.ui import navigation, widgets
from pages.ui.data import use_task
from pages.ui.text import plain
from tfs_core.catalogue import PAPER_TASKS, SAMPLES, Task
from tfs_core.wording import counted


def draw(loaded: str | None) -> None:
    for heading, caption, tasks in (
        ("Samples", "Small, and always at hand.", SAMPLES),
        (
            "The papers' tasks",
            "From the folder that TFS_DATA_DIR names, or downloaded.",
            PAPER_TASKS,
        ),
    ):
        widgets.section(heading, caption)
        names = list(tasks)
        for start in range(0, len(names), 3):
            for column, name in zip(st.columns(3), names[start : start + 3], strict=False):
                with column.container(border=True, height="stretch", gap="xsmall"):
                    _card(name, tasks[name], name == loaded)


def _card(name: str, task: Task, loaded: bool) -> None:
    st.markdown(f"**{plain(task.title)}**  \n{plain(task.description)}")
    st.caption(plain(task.credit))
    st.space("stretch")
    lacking = [target for target in task.targets or [None] if not task.at_hand(target)]
    with st.container(horizontal=True, gap="xsmall"):
        if at_hand := task.at_hand():
            st.button(
                "Open",
                f"open_{name}",
                type="primary" if loaded else "secondary",
                size="small",
                on_click=_open,
                args=(name,),
            )
        text = f"Download {counted(len(lacking), 'more target')}" if at_hand else "Download"
        asked = lacking and st.button(
            text, f"fetch_{name}", icon=":material/download:", size="small"
        )
    if asked:
        with widgets.guard():
            with st.spinner("Downloading"):
                task.download(*lacking)
            st.rerun()


def _open(name: str) -> None:
    use_task(name)
    navigation.turn_to("view", "overview")

"""Picking the sources to use from their ranking, and testing such a pick fairly."""

from typing import Any

import streamlit as st

from pages.server.visitor import workspace
from pages.ui import address, controls, navigation, widgets
from pages.ui.data import Current, use_own, use_task
from pages.ui.picking import just_picked
from tfs_core.borrowing import Relevance
from tfs_core.domains import Domains, pick_sources, was_picked
from tfs_core.wording import counted

CHART = "relevance_sources"
_BEFORE = "ranking_before"
"""In the stash: the digest of the picked domains, and the task, target and domains before."""
_CHOICE = "ranking_choice"


def offer_fair_test(domains: Domains) -> None:
    """For sources picked from the ranking: why they get no verdict, and the way to one."""
    if not was_picked(domains):
        return
    count = len(domains.source_names)
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(
            f":material/info: You picked {counted(count, 'source')} by looking at all target rows, "
            "so a test on those rows is optimistic and gives no verdict.",
            width="stretch",
        )
        digest, *before = workspace().stash.get(_BEFORE, (None,))
        if digest != domains.digest:
            return
        st.button("Use all again", key="ranking_all", on_click=_restore, args=tuple(before))
        if _fair_test_button(count):
            _restore(*before)
            navigation.go("compare", best_sources=count)


def draw(now: Current, result: Relevance) -> None:
    names = result.table.index.tolist()
    suggested = result.named("related") or names[:1]
    # A choice made from one ranking says nothing about the next.
    address.tie(_CHOICE, (result.data_digest, *names))
    if clicked := [names[row] for row in just_picked(CHART) if row < len(names)]:
        address.put(_CHOICE, list(dict.fromkeys([*address.recall(_CHOICE, suggested), *clicked])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = controls.choices(
            "Sources to use (or click them above)", _CHOICE, names, suggested, linked=False
        )
        some = 0 < len(picked) < len(names)
        st.button(
            "Use only these", "ranking_use", disabled=not some, on_click=_use, args=(now, picked)
        )
        if some and _fair_test_button(len(picked)):
            navigation.go("compare", best_sources=len(picked))
    replaced = " They would take the place of your own data, until you use all again."
    st.caption(
        "Auto needs no choice: it weighs each source itself."
        + replaced * (now.task is not None and workspace().own is not None)
    )


def _fair_test_button(count: int) -> bool:
    return st.button(
        f"Test “the best {count}”",
        key="ranking_test",
        icon=":material/balance:",
        help="Pick the best anew in every fold, without the rows that test them.",
    )


def _use(now: Current, names: list[str]) -> None:
    with widgets.guard():
        picked, space = pick_sources(now.domains, names), workspace()
        space.stash[_BEFORE] = picked.digest, now.task, address.recall("target", None), space.own
        use_own(picked)


def _restore(task: str | None, target: Any, own: Domains | None) -> None:
    workspace().stash.pop(_BEFORE, None)
    workspace().own = own
    if task is not None:
        use_task(task, target)

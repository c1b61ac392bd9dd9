"""Picking the sources to use from their ranking, and testing such a pick fairly."""

from functools import partial

import streamlit as st

from pages.ui import address, controls, navigation, widgets
from pages.ui.data import Current, add_step, has_step, undo_step
from pages.ui.picking import just_picked
from pages.ui.text import plain
from tfs_core.borrowing import Relevance
from tfs_core.domains import Domains, pick_sources
from tfs_core.errors import InputError
from tfs_core.wording import joined

CHART = "relevance_sources"
_STEP = "Only the picked sources"
_CHOICE = "ranking_choice"


def offer_fair_test(domains: Domains) -> None:
    """For sources picked from the ranking: why they get no verdict, and the way to one."""
    if not domains.picked:
        return
    count = len(domains.source_names)
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(
            f":material/info: The {plain(joined(domains.picked))} were picked by looking at the "
            "target's labels, so a test on those labels is optimistic and gives no verdict.",
            width="stretch",
        )
        if not has_step(_STEP):
            return
        st.button("Use all again", key="ranking_all", on_click=undo_step, args=(_STEP,))
        if _fair_test_button(count):
            undo_step(_STEP)
            navigation.go("compare", best_sources=count)


def draw(now: Current, result: Relevance) -> None:
    names = result.table.index.tolist()
    suggested = [name for name in names if name not in result.leave_out] if result.leave_out else []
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
    if not result.leave_out:
        st.caption("Auto needs no choice: it weighs each source itself. All stay in use.")


def _fair_test_button(count: int) -> bool:
    return st.button(
        f"Test “the best {count}”",
        key="ranking_test",
        icon=":material/balance:",
        help="Pick the best anew in every fold, without the rows that test them.",
    )


def _use(now: Current, names: list[str]) -> None:
    with widgets.guard():
        add_step(_STEP, partial(_leave_out, set(now.domains.source_names) - set(names)))


def _leave_out(unwanted: set[str], domains: Domains) -> Domains:
    """A source that is uploaded later was never turned down."""
    if not (names := [name for name in domains.source_names if name not in unwanted]):
        raise InputError("None of the picked sources is in use.")
    return pick_sources(domains, names)

"""The list of pages, and the ways from one to another."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn
from uuid import uuid4

import streamlit as st

from pages.ui import address
from tfs_core.locations import APP_ROOT


@dataclass(frozen=True)
class _Entry:
    file: str
    title: str
    icon: str
    purpose: str
    """What the page before it promises."""


GROUPS = {
    "The answer": {
        "domains": _Entry("domains.py", "Domains", "dataset", "try it on a sample or your files"),
        "relevance": _Entry(
            "relevance.py", "Relevance", "fact_check", "test if the source is worth borrowing from"
        ),
        "conflicts": _Entry(
            "conflicts.py", "Conflicts", "troubleshoot", "find the part of it that misleads"
        ),
        "predict": _Entry("predict.py", "Predict", "target", "predict the rows without a label"),
        "explain": _Entry(
            "explain.py", "Explain", "insights", "see what was learned, and from whom"
        ),
        "shift": _Entry("shift.py", "Shift", "compare_arrows", "see where the domains differ"),
        "export": _Entry("export.py", "Export", "download", "take your results away"),
    },
    "The papers' methods": {
        "pass": _Entry("pass_cut.py", "PASS cut", "content_cut", "keep the source rows that fit"),
        "wrapper": _Entry(
            "wrapper.py", "Wrapper", "account_tree", "choose features and rows together"
        ),
        "swarm": _Entry("swarm.py", "Swarm", "hive", "find the features that carry over"),
        "compare": _Entry("compare.py", "Compare", "balance", "test whether any of it helps"),
        "papers": _Entry("papers.py", "Papers", "article", "see if the published results hold"),
    },
    "Learn": {
        "learn": _Entry("learn.py", "Learn", "school", "see how it works, in short lessons"),
    },
}
PAGES = {name: entry for group in GROUPS.values() for name, entry in group.items()}
"""By address, in the order of the work."""
HOME = "domains"
_TO_TOP = """document.querySelector('[data-testid="stMain"]').scrollTo(0, 0)"""
_HISTORY = f"<script>{(APP_ROOT / 'pages' / 'ui' / 'history.js').read_text('utf-8')}</script>"


def _page(name: str) -> st.Page:
    """Without its icon, which the browser would ask an outside host for, to put on its tab."""
    entry = PAGES[name]
    return st.Page(
        APP_ROOT / "pages" / entry.file,
        title=entry.title,
        url_path=name,
        default=name == HOME,
    )


def route() -> st.Page:
    """The page that the address asks for."""
    page = st.navigation([_page(name) for name in PAGES], position="hidden")
    address.arrive(page.url_path or HOME)
    return page


def menu(here: str) -> None:
    """Every page, under what it is for."""
    for heading, group in GROUPS.items():
        st.caption(heading)
        for name in group:
            # A fragment changes its page's address but not this link, which would undo that.
            _link(name, address.query(name), disabled=name == here)


def lead_on(here: str) -> None:
    """The way to the page after this one, if there is any."""
    if following := dict(pairwise(PAGES)).get(here):
        onward(following)


def turn_to(key: str, view: str) -> None:
    """As a callback: put another view of this page on, to be read from its top."""
    address.put(key, view)
    st.session_state["_to_top"] = True


def scripts() -> None:
    st.html(_HISTORY, unsafe_allow_javascript=True)
    # Streamlit goes to the top only for another page.
    if st.session_state.pop("_to_top", False):
        # The same script twice in a row would run only once.
        st.html(f"<script>/* {uuid4()} */ {_TO_TOP}</script>", unsafe_allow_javascript=True)


def onward(page: str) -> None:
    entry = PAGES[page]
    with st.container(key="onward"):
        link(page, f"**Next, {entry.title}:** {entry.purpose}")


def link(page: str, label: str | None = None, **settings: str) -> None:
    """A link to another page. `settings` go into its address; the label is Markdown."""
    _link(page, address.query(page) | settings, label)


def _link(
    page: str, query: dict[str, str], label: str | None = None, disabled: bool = False
) -> None:
    icon = f":material/{PAGES[page].icon}:"
    st.page_link(_page(page), label=label, icon=icon, query_params=query, disabled=disabled)


def go(page: str, **settings: object) -> NoReturn:
    """Set controls of `page`, or the sidebar's (`task`, `target`, `seed`), and open it."""
    for key, value in settings.items():
        address.put(key, value, page)
    st.switch_page(_page(page), query_params=address.query(page))

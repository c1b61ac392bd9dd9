"""The list of pages, and the ways from one to another."""

from dataclasses import dataclass
from typing import NoReturn

import streamlit as st

from pages.ui import address
from tfs_core.locations import APP_ROOT


@dataclass(frozen=True)
class _Entry:
    file: str
    title: str
    icon: str


PAGES = {
    "domains": _Entry("domains.py", "Domains", "dataset"),
    "relevance": _Entry("relevance.py", "Relevance", "fact_check"),
    "shift": _Entry("shift.py", "Shift", "compare_arrows"),
    "pass": _Entry("pass_cut.py", "PASS cut", "content_cut"),
    "wrapper": _Entry("wrapper.py", "Wrapper", "account_tree"),
    "swarm": _Entry("swarm.py", "Swarm", "hive"),
    "compare": _Entry("compare.py", "Compare", "balance"),
    "predict": _Entry("predict.py", "Predict", "target"),
    "export": _Entry("export.py", "Export", "download"),
    "papers": _Entry("papers.py", "Papers", "article"),
    "learn": _Entry("learn.py", "Learn", "school"),
}
"""By address."""
HOME = "domains"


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


def link(page: str, label: str | None = None, **settings: str) -> None:
    """A link to another page. `settings` go into its address; the label is Markdown."""
    icon, query = f":material/{PAGES[page].icon}:", address.query(page) | settings
    st.page_link(_page(page), label=label, icon=icon, query_params=query)


def go(page: str, **settings: object) -> NoReturn:
    """Set controls of `page`, or the sidebar's (`task`, `target`, `classifier`), and open it."""
    for key, value in settings.items():
        address.put(key, value, page)
    st.switch_page(_page(page), query_params=address.query(page))
